kinegraph_host_code(kinegraph_search action_gradient.cpp adam.cpp ensemble.cpp ilqg.cpp ilqg_solver.cpp sampling.cpp)
kinegraph_kernels(kinegraph_sim kernels.cpp)
