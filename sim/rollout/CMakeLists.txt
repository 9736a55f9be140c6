kinegraph_host_code(kinegraph_rollout batch.cpp benchmark.cpp simulator.cpp)
kinegraph_kernels(kinegraph_sim backward_kernels.cpp collide_kernels.cpp integrate_kernel.cpp)
