find_package(libzip REQUIRED)
find_package(tomlplusplus REQUIRED)

target_sources(kinegraph_sim PRIVATE
  anatomy.cpp
  bundled.cpp
  cost.cpp
  goal.cpp
  host_robot.cpp
  names.cpp
  npz.cpp
  reference.cpp
  task.cpp
  task_reader.cpp
  task_writer.cpp)
kinegraph_kernels(kinegraph_sim cost_kernels.cpp)
target_link_libraries(kinegraph_sim PRIVATE libzip::zip tomlplusplus::tomlplusplus)
# These run once, and optimising them would take longer than they do.
set_source_files_properties(goal.cpp task_reader.cpp task_writer.cpp TARGET_DIRECTORY kinegraph_sim
  PROPERTIES COMPILE_OPTIONS -O0)

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/assets
  ${PROJECT_SOURCE_DIR}/assets/robots/*.xml ${PROJECT_SOURCE_DIR}/assets/tasks/*.toml)
kinegraph_embed(kinegraph_sim assetFiles ${PROJECT_SOURCE_DIR}/assets ${assets})
