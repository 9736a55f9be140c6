find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(state)
add_subdirectory(window)

# The Python package has these too.
add_library(kinegraph_json OBJECT commands/fit_json.cpp commands/model_json.cpp)
target_compile_options(kinegraph_json PRIVATE -O0)
target_link_libraries(kinegraph_json PRIVATE kinegraph_sim nlohmann_json::nlohmann_json)

add_executable(kinegraph
  main.cpp
  command_line.cpp
  commands/arguments.cpp
  commands/bench.cpp
  commands/convert.cpp
  commands/doctor.cpp
  commands/export.cpp
  commands/identify.cpp
  commands/inspect.cpp
  commands/optimize.cpp
  commands/rollout.cpp
  commands/rollout_json.cpp
  commands/verify.cpp
  commands/window.cpp)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS KINEGRAPH_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O0)
set_source_files_properties(commands/rollout_json.cpp PROPERTIES COMPILE_OPTIONS -O0)
# The files with no options of their own are compiled as one.
set_target_properties(kinegraph PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kinegraph PRIVATE -O1)
target_link_libraries(kinegraph PRIVATE kinegraph_sim kinegraph_window kinegraph_json CLI11::CLI11 nlohmann_json::nlohmann_json)
