cmake_minimum_required(VERSION 3.28)
project(Kinegraph VERSION 0.1.0 LANGUAGES CXX)

option(KINEGRAPH_TESTS "Build the tests" OFF)
option(KINEGRAPH_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
set(KINEGRAPH_GPUS present CACHE STRING "CUDA architectures to build for: a list, 'present' or 'none'")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# The simulator goes into a shared library too. With its symbols hidden, that costs no speed.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Cuda.cmake)
include(cmake/Embed.cmake)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${KINEGRAPH_WARNINGS_AS_ERRORS})

add_subdirectory(sim)
add_subdirectory(render)
add_subdirectory(app)
include(cmake/Install.cmake)

if(KINEGRAPH_TESTS OR SKBUILD)
  add_subdirectory(python)
endif()

if(KINEGRAPH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
