kinegraph_test(optim_test SOURCES optimization_test.cpp parts_test.cpp task_test.cpp)
set_target_properties(optim_test PROPERTIES UNITY_BUILD ON)
target_compile_options(optim_test PRIVATE -O0)

add_test(NAME optim_commands COMMAND ${KINEGRAPH_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/commands_test.py $<TARGET_FILE:kinegraph>)
set_tests_properties(optim_commands PROPERTIES TIMEOUT 900)
