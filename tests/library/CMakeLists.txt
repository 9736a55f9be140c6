kinegraph_test(library_test SOURCES robot_test.cpp LIBRARIES kinegraph_library mujoco::mujoco)

# Here it is only compiled, for the warnings and the linters; the test below builds it as a user would.
add_library(gradient_example OBJECT ${PROJECT_SOURCE_DIR}/examples/gradient/gradient.cpp)
target_link_libraries(gradient_example PRIVATE kinegraph_library)

add_test(NAME install COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_install.py)
set_tests_properties(install PROPERTIES TIMEOUT 600 ENVIRONMENT KINEGRAPH_BUILD=${PROJECT_BINARY_DIR})
