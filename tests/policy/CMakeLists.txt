kinegraph_test(policy_test SOURCES products_test.cpp training_test.cpp)
set_target_properties(policy_test PROPERTIES UNITY_BUILD ON)

foreach(topic commands export)
  add_test(NAME policy_${topic} COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.py $<TARGET_FILE:kinegraph>)
endforeach()
set_tests_properties(policy_commands policy_export PROPERTIES TIMEOUT 900)
