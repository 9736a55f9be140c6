find_package(tinyxml2 REQUIRED)
find_package(tinyobjloader REQUIRED)
find_package(Qhull REQUIRED)
find_package(PNG REQUIRED)

add_library(kinegraph_mjcf OBJECT
  actuator_shortcuts.cpp
  actuators.cpp
  assembly.cpp
  assets.cpp
  bodies.cpp
  body_draft.cpp
  body_parts.cpp
  compilation.cpp
  connections.cpp
  controllers.cpp
  defaults.cpp
  document.cpp
  first_release.cpp
  images.cpp
  inertia.cpp
  keyframes.cpp
  length_range.cpp
  load.cpp
  mesh_formats.cpp
  meshes.cpp
  node.cpp
  portable_model.cpp
  schema.cpp
  schema_rules.cpp
  sensors.cpp
  settings.cpp
  taxel_meshes.cpp
  values.cpp
  visuals.cpp)
# The files share their headers: in batches they compile three times faster.
set_target_properties(kinegraph_mjcf PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
set_source_files_properties(first_release.cpp length_range.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(kinegraph_mjcf PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(kinegraph_mjcf PRIVATE $<TARGET_PROPERTY:kinegraph_sim,INTERFACE_COMPILE_DEFINITIONS>)
target_compile_options(kinegraph_mjcf PRIVATE -O1)
target_link_libraries(kinegraph_mjcf PRIVATE fmt::fmt tinyxml2::tinyxml2 tinyobjloader::tinyobjloader Qhull::qhull_r PNG::PNG)
target_link_libraries(kinegraph_sim PRIVATE kinegraph_mjcf)
