target_sources(kinegraph_sim PRIVATE
  analysis.cpp
  batch.cpp
  engine.cpp
  optimization.cpp
  plan.cpp
  planner.cpp
  problem.cpp
  progress.cpp
  report.cpp
  saved_run.cpp)
kinegraph_kernels(kinegraph_sim kernels.cpp)
# Set-up and bookkeeping: the time goes into the kernels, and these compile much faster this way.
set_source_files_properties(analysis.cpp batch.cpp planner.cpp problem.cpp report.cpp saved_run.cpp
  TARGET_DIRECTORY kinegraph_sim PROPERTIES COMPILE_OPTIONS -O1)
