# The kernels once more, for a team of threads. These objects come before the library, and so replace its own.
if(CMAKE_CXX_FLAGS MATCHES "address")
  return()  # the two sanitizers exclude each other
endif()
get_property(kernels TARGET kinegraph_sim PROPERTY KINEGRAPH_KERNELS)
kinegraph_test(team_test SOURCES team_test.cpp ../physics/scenes.cpp ${kernels} LIBRARIES kinegraph_library)
target_include_directories(team_test BEFORE PRIVATE threaded)
target_compile_options(team_test PRIVATE -fsanitize=thread -g1)
target_link_options(team_test PRIVATE -fsanitize=thread)
