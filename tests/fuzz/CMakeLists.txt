# The fuzzer needs the preset `fuzz`. Any other build only compiles it, so that it keeps up with the readers.
find_package(libzip REQUIRED)
find_package(nlohmann_json REQUIRED)
add_library(fuzz_target OBJECT readers.cpp)
target_compile_definitions(fuzz_target PRIVATE KINEGRAPH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_target PRIVATE -O0)
target_link_libraries(fuzz_target PUBLIC kinegraph_sim libzip::zip)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  # The kernels keep their sanitizers, but tracing them would leave the fuzzer ten inputs a second.
  target_compile_options(kinegraph_sim PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
  add_executable(fuzz_readers ${PROJECT_SOURCE_DIR}/app/commands/rollout_json.cpp)
  target_link_libraries(fuzz_readers PRIVATE fuzz_target nlohmann_json::nlohmann_json)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()
