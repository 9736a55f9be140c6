# The simulator for other programs: a shared library that shows one class.
add_library(kinegraph_library SHARED robot.cpp)
set_target_properties(kinegraph_library PROPERTIES
  OUTPUT_NAME kinegraph EXPORT_NAME Kinegraph SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_sources(kinegraph_library PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/kinegraph/robot.hpp)
target_compile_features(kinegraph_library INTERFACE cxx_std_17)
target_compile_options(kinegraph_library PRIVATE -O1)
target_link_libraries(kinegraph_library PRIVATE kinegraph_sim)
target_link_options(kinegraph_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
