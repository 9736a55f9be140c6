kinegraph_test(optim_test SOURCES expression_test.cpp live_test.cpp mocap_test.cpp optimization_test.cpp parts_test.cpp task_test.cpp
  tries_test.cpp)
set_target_properties(optim_test PROPERTIES UNITY_BUILD ON)
target_compile_options(optim_test PRIVATE -O0)

kinegraph_test(reference_test SOURCES reference_test.cpp)
target_compile_options(reference_test PRIVATE -O0)

foreach(topic actuators commands constraints files goals mocap sensors trials verdicts)
  add_test(NAME optim_${topic} COMMAND ${KINEGRAPH_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.py $<TARGET_FILE:kinegraph>)
  set_tests_properties(optim_${topic} PROPERTIES TIMEOUT 900)
endforeach()
