# Only the Python package links this.
add_library(kinegraph_arrays STATIC EXCLUDE_FROM_ALL rollouts.cpp episodes.cpp engine.cpp gpu_streams.cpp)
set_target_properties(kinegraph_arrays PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
kinegraph_kernels(kinegraph_arrays kernels.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/kernels.cpp.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(kinegraph_arrays PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
target_link_libraries(kinegraph_arrays PUBLIC kinegraph_sim)
