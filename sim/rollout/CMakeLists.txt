kinegraph_host_code(kinegraph_rollout
  benchmark.cpp choose_precision.cpp inspections.cpp parameter_gradient.cpp sensor_batch.cpp simulator.cpp
  world_parameters.cpp world_runner.cpp)
kinegraph_kernels(kinegraph_sim array_kernels.cpp backward_kernels.cpp collide_kernels.cpp derive_kernel.cpp
  integrate_kernel.cpp parameter_kernels.cpp sensor_kernels.cpp)
# Most of a CPU's time goes here, and whole unrolling of the short loops saves a tenth of it.
set_property(SOURCE integrate_kernel.cpp TARGET_DIRECTORY kinegraph_sim APPEND PROPERTY COMPILE_OPTIONS -O3)
if(KINEGRAPH_CUDA)
  target_sources(kinegraph_sim PRIVATE fused_kernel.cu)
endif()
