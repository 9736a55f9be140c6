kinegraph_host_code(kinegraph_analysis analysis.cpp delayed_feedback.cpp optimizer_cache.cpp verdict.cpp)
kinegraph_host_code(kinegraph_optimization
  displaced_runs.cpp history.cpp optimization.cpp problem.cpp progress.cpp report.cpp saved_run.cpp)
