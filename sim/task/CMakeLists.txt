find_package(tinyxml2 REQUIRED)
find_package(tomlplusplus REQUIRED)

kinegraph_host_code(kinegraph_task anatomy.cpp bundled.cpp geom_sets.cpp host_robot.cpp mocap_motion.cpp names.cpp
  observations.cpp save_task.cpp search_step.cpp servo.cpp simulated_model.cpp symmetry.cpp task.cpp)
kinegraph_host_code(kinegraph_expressions expression.cpp expression_readings.cpp expression_syntax.cpp symbols.cpp)
kinegraph_host_code(kinegraph_arms arm.cpp clearances.cpp free_path.cpp grasp.cpp hand.cpp limb.cpp load.cpp push.cpp)
kinegraph_host_code(kinegraph_goals goal.cpp goal_arm.cpp goal_carry.cpp goal_handle.cpp goal_joystick.cpp goal_move.cpp
  goal_push.cpp goal_standing.cpp goal_stepping.cpp goal_track.cpp resting_start.cpp terrain.cpp)
target_link_libraries(kinegraph_goals PRIVATE tinyxml2::tinyxml2)
kinegraph_host_code(kinegraph_references guess.cpp reference.cpp reference_columns.cpp reference_label.cpp)
kinegraph_host_code(kinegraph_task_files policy_reader.cpp task_assignments.cpp task_reader.cpp task_writer.cpp
  term_reader.cpp)
target_compile_options(kinegraph_task_files PRIVATE -O0)
target_link_libraries(kinegraph_task_files PRIVATE tomlplusplus::tomlplusplus)

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/assets
  ${PROJECT_SOURCE_DIR}/assets/robots/*.xml ${PROJECT_SOURCE_DIR}/assets/tasks/*.toml)
kinegraph_embed(kinegraph_sim assetFiles ${PROJECT_SOURCE_DIR}/assets ${assets})
