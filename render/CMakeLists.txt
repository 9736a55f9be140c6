# Draws a model in given states. It knows nothing of optimisers or of ImGui.
find_package(glm REQUIRED)
find_package(meshoptimizer REQUIRED)
find_package(PNG REQUIRED)
find_library(KINEGRAPH_EPOXY epoxy REQUIRED)

set(sources camera.cpp geometry.cpp gl.cpp image.cpp instance_buffer.cpp lighting.cpp props.cpp renderer.cpp scene.cpp
  scene_buffers.cpp targets.cpp)
add_library(kinegraph_render STATIC ${sources})
# These files are short and their headers long, so they are compiled as one.
set_target_properties(kinegraph_render PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP render)
kinegraph_kernels(kinegraph_render place_frames.cpp)
if(KINEGRAPH_CUDA)
  target_sources(kinegraph_render PRIVATE interop.cpp)
endif()
kinegraph_embed(kinegraph_render shaderFiles ${PROJECT_SOURCE_DIR}/shaders
  backdrop.frag backdrop.vert common.glsl depth.frag ghost.frag layer.frag lighting.glsl shape.frag shape.vert)
target_link_libraries(kinegraph_render
  PUBLIC kinegraph_sim glm::glm-header-only ${KINEGRAPH_EPOXY}
  PRIVATE meshoptimizer::meshoptimizer PNG::PNG)
