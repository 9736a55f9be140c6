kinegraph_host_code(kinegraph_device cpu_device.cpp device.cpp fault.cpp launch.cpp pipeline.cpp thread_pool.cpp)
kinegraph_kernels(kinegraph_sim stray_write.cpp)
if(KINEGRAPH_CUDA)
  target_sources(kinegraph_device PRIVATE
    cuda_block_sizes.cpp cuda_device.cpp cuda_error.cpp cuda_gpus.cpp cuda_pipeline.cpp cuda_sequence.cpp)
  target_link_libraries(kinegraph_device PRIVATE CUDA::cudart_static CUDA::nvtx3)
  target_sources(kinegraph_sim PRIVATE cuda_probe.cu)
  target_link_libraries(kinegraph_sim PUBLIC CUDA::cudart_static)
endif()
