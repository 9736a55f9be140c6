find_package(PNG REQUIRED)
kinegraph_test(mjcf_test SOURCES files_test.cpp mistakes_test.cpp LIBRARIES mujoco::mujoco PNG::PNG)
set_target_properties(mjcf_test PROPERTIES UNITY_BUILD ON)
target_compile_options(mjcf_test PRIVATE -O0)

set(compare ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_with_mujoco.py $<TARGET_FILE:kinegraph>)
set(shared ${PROJECT_SOURCE_DIR}/../shared/models)
file(GLOB models models/corner-cases/*.xml ${PROJECT_SOURCE_DIR}/assets/*/*.xml
  ${shared}/gymnasium/*.xml ${shared}/dm_control/*.xml ${shared}/mujoco/*/*.xml)
add_test(NAME Mujoco.CompilesModelFilesAlike COMMAND ${compare} --files ${models})
add_test(NAME Mujoco.CompilesRandomModelsAlike COMMAND ${compare} --model-only --first 1000 --count 150)
add_test(NAME Mujoco.MovesRandomModelsAlike COMMAND ${compare} --count 100)
add_test(NAME Precision.FollowsDoubleOnExtremeModels
  COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_precisions.py $<TARGET_FILE:kinegraph>)
