kinegraph_host_code(kinegraph_cost cost.cpp gaps.cpp read_columns.cpp)
kinegraph_kernels(kinegraph_sim cost_kernels.cpp gap_kernel.cpp)
