kinegraph_host_code(kinegraph_fit_files
  actuator_text.cpp element_tags.cpp fit_problem.cpp fit_report.cpp model_documents.cpp model_text.cpp pieces.cpp
  robot_log.cpp unknowns.cpp xml_text.cpp)
kinegraph_host_code(kinegraph_fit gauss_newton.cpp identify.cpp piece_batch.cpp quadratic.cpp residuals.cpp)
kinegraph_kernels(kinegraph_sim sensitivity_kernels.cpp)
# Its loops over columns are all of the time that it takes, and -O2 leaves them scalar.
set_property(SOURCE sensitivity_kernels.cpp TARGET_DIRECTORY kinegraph_sim APPEND PROPERTY COMPILE_OPTIONS -O3)
