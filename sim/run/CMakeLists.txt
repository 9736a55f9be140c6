kinegraph_host_code(kinegraph_analysis analysis.cpp constraints.cpp delayed_feedback.cpp feedback.cpp gauge.cpp
  optimizer_cache.cpp policy_trials.cpp schedule.cpp stages.cpp tracking_gains.cpp trial_worlds.cpp trials.cpp verdict.cpp)
kinegraph_host_code(kinegraph_optimization
  coasting.cpp displaced_runs.cpp history.cpp optimization.cpp problem.cpp progress.cpp report.cpp saved_run.cpp
  verification.cpp)
