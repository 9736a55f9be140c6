kinegraph_test(policy_test SOURCES products_test.cpp training_test.cpp)
set_target_properties(policy_test PROPERTIES UNITY_BUILD ON)

add_test(NAME policy_commands COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/commands_test.py $<TARGET_FILE:kinegraph>)
set_tests_properties(policy_commands PROPERTIES TIMEOUT 900)
