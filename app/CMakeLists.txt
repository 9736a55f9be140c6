find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(state)
add_subdirectory(window)

add_executable(kinegraph
  main.cpp
  command_line.cpp
  commands/arguments.cpp
  commands/bench.cpp
  commands/convert.cpp
  commands/doctor.cpp
  commands/fit_json.cpp
  commands/identify.cpp
  commands/inspect.cpp
  commands/model_json.cpp
  commands/optimize.cpp
  commands/rollout.cpp
  commands/rollout_json.cpp
  commands/window.cpp)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS KINEGRAPH_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O0)
set_source_files_properties(commands/fit_json.cpp commands/model_json.cpp commands/rollout_json.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
# The files with no options of their own are compiled as one.
set_target_properties(kinegraph PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kinegraph PRIVATE -O1)
target_link_libraries(kinegraph PRIVATE kinegraph_sim kinegraph_window CLI11::CLI11 nlohmann_json::nlohmann_json)
