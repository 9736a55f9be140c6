target_sources(kinegraph_sim PRIVATE cpu_device.cpp device.cpp thread_pool.cpp)
if(KINEGRAPH_CUDA)
  target_sources(kinegraph_sim PRIVATE
    cuda_block_sizes.cpp cuda_device.cpp cuda_error.cpp cuda_pipeline.cpp cuda_probe.cu)
  target_link_libraries(kinegraph_sim PUBLIC CUDA::cudart_static)
endif()
