kinegraph_host_code(kinegraph_planners analysis.cpp batch.cpp engine.cpp planner.cpp verdict.cpp)
kinegraph_host_code(kinegraph_optimization optimization.cpp plan.cpp problem.cpp progress.cpp report.cpp saved_run.cpp
  shelf.cpp)
kinegraph_kernels(kinegraph_sim kernels.cpp)
