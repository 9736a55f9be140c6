find_package(assimp REQUIRED)
find_package(tinyxml2 REQUIRED)

kinegraph_host_code(kinegraph_urdf
  collada_check.cpp
  import.cpp
  masses.cpp
  mesh_library.cpp
  mesh_paths.cpp
  mesh_scene.cpp
  mjcf_writer.cpp
  overlaps.cpp
  posture.cpp
  read_links.cpp
  read_robot.cpp
  servos.cpp
  syntax.cpp)
target_link_libraries(kinegraph_urdf PRIVATE assimp::assimp tinyxml2::tinyxml2)
target_link_libraries(kinegraph_sim PRIVATE assimp::assimp)
