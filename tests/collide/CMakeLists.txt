kinegraph_test(collide_tests
  SOURCES shape_pair.cpp narrow_phase_test.cpp outcome_test.cpp support_map_test.cpp
  LIBRARIES mujoco::mujoco)
set_target_properties(collide_tests PROPERTIES UNITY_BUILD ON)
