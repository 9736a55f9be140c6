find_package(libzip REQUIRED)
find_package(tomlplusplus REQUIRED)

# kinegraph_host_code(NAME FILE...): set-up and bookkeeping for kinegraph_sim. The files are short and their
# headers long, so they are compiled as one, and lightly optimised: the time of a run goes into kernels.
function(kinegraph_host_code name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:kinegraph_sim,INTERFACE_COMPILE_DEFINITIONS>)
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_sources(kinegraph_sim PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

kinegraph_host_code(kinegraph_task
  anatomy.cpp bundled.cpp cost.cpp host_robot.cpp names.cpp npz.cpp reference.cpp task.cpp)
kinegraph_host_code(kinegraph_task_files goal.cpp task_reader.cpp task_writer.cpp)
target_compile_options(kinegraph_task_files PRIVATE -O0)
kinegraph_kernels(kinegraph_sim cost_kernels.cpp)
target_link_libraries(kinegraph_task PRIVATE libzip::zip)
target_link_libraries(kinegraph_task_files PRIVATE tomlplusplus::tomlplusplus)
target_link_libraries(kinegraph_sim PRIVATE libzip::zip)

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/assets
  ${PROJECT_SOURCE_DIR}/assets/robots/*.xml ${PROJECT_SOURCE_DIR}/assets/tasks/*.toml)
kinegraph_embed(kinegraph_sim assetFiles ${PROJECT_SOURCE_DIR}/assets ${assets})
