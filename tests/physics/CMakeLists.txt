kinegraph_test(physics_tests
  SOURCES scenes.cpp gpu_test.cpp gradient_test.cpp long_rollout_test.cpp mujoco_test.cpp parameters_test.cpp
    status_test.cpp tape_test.cpp
  LIBRARIES mujoco::mujoco)
set_target_properties(physics_tests PROPERTIES UNITY_BUILD ON)
target_compile_options(physics_tests PRIVATE -O0)

add_test(NAME Commands.RolloutAndBench COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_commands.py)
set_tests_properties(Commands.RolloutAndBench PROPERTIES ENVIRONMENT KINEGRAPH=$<TARGET_FILE:kinegraph>)
add_test(NAME GpuPhysics COMMAND physics_tests --gtest_filter=*GpuPhysics.* --gtest_brief=1)
set_tests_properties(GpuPhysics PROPERTIES TIMEOUT 3600 SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests")
