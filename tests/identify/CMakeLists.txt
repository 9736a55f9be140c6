kinegraph_test(identify_test SOURCES equations_test.cpp ../physics/scenes.cpp)
set_target_properties(identify_test PROPERTIES UNITY_BUILD ON)
target_compile_options(identify_test PRIVATE -O0)

add_test(NAME identify_commands COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_identify.py)
set_tests_properties(identify_commands PROPERTIES TIMEOUT 600 ENVIRONMENT KINEGRAPH=$<TARGET_FILE:kinegraph>)
