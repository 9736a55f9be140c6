kinegraph_host_code(kinegraph_motion plan.cpp plan_batch.cpp variants.cpp)
kinegraph_kernels(kinegraph_sim kernels.cpp)
