# The simulator and the optimisers: a library with no OpenGL and no ImGui.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(kinegraph_sim STATIC)
target_include_directories(kinegraph_sim PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(kinegraph_sim PUBLIC KINEGRAPH_CUDA=$<BOOL:${KINEGRAPH_CUDA}>)
target_link_libraries(kinegraph_sim PUBLIC fmt::fmt Threads::Threads)

foreach(folder base model mjcf collide dynamics device rollout task optim)
  add_subdirectory(${folder})
endforeach()
