kinegraph_host_code(kinegraph_motion plan.cpp plan_batch.cpp)
kinegraph_kernels(kinegraph_sim kernels.cpp)
