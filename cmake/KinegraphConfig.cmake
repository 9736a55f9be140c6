# What `find_package(Kinegraph)` reads: it gives the target Kinegraph::Kinegraph.
if(TARGET Kinegraph::Kinegraph)
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/KinegraphTargets.cmake)

# A program has one C++ library, and an older compiler's lacks what Kinegraph and its dependencies call.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 15)
  get_filename_component(kinegraph_cxx_library ${CMAKE_CURRENT_LIST_DIR}/../../kinegraph/libstdc++.so.6 ABSOLUTE)
  set_property(TARGET Kinegraph::Kinegraph APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${kinegraph_cxx_library})
endif()
