# The simulator and the optimisers: a library with no OpenGL and no ImGui.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(kinegraph_sim STATIC)
target_include_directories(kinegraph_sim PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(kinegraph_sim PUBLIC KINEGRAPH_CUDA=$<BOOL:${KINEGRAPH_CUDA}>)
target_link_libraries(kinegraph_sim PUBLIC fmt::fmt Threads::Threads)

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

# From the bottom up: a folder includes only those before it, as tests/test_layers.py checks.
set(layers base io math device model packed kinematics collide dynamics sense rollout mjcf urdf task cost motion search
  policy export identify run library arrays)
foreach(folder IN LISTS layers)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
