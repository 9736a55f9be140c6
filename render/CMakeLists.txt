# Draws a model in given states. It knows nothing of optimisers or of ImGui.
find_package(glm REQUIRED)
find_package(PNG REQUIRED)
find_library(KINEGRAPH_EPOXY epoxy REQUIRED)

add_library(kinegraph_render STATIC
  camera.cpp
  geometry.cpp
  gl.cpp
  image.cpp
  instance_buffer.cpp
  renderer.cpp
  scene.cpp
  scene_buffers.cpp
  targets.cpp)
kinegraph_kernels(kinegraph_render place_frames.cpp)
if(KINEGRAPH_CUDA)
  target_sources(kinegraph_render PRIVATE interop.cpp)
endif()
kinegraph_embed(kinegraph_render shaderFiles ${PROJECT_SOURCE_DIR}/shaders
  backdrop.frag backdrop.vert common.glsl depth.frag ghost.frag shape.frag shape.vert)
target_link_libraries(kinegraph_render
  PUBLIC kinegraph_sim glm::glm-header-only ${KINEGRAPH_EPOXY}
  PRIVATE PNG::PNG)
