kinegraph_test(library_test SOURCES robot_test.cpp LIBRARIES kinegraph_library mujoco::mujoco)

add_test(NAME install COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_install.py)
set_tests_properties(install PROPERTIES TIMEOUT 600 ENVIRONMENT KINEGRAPH_BUILD=${PROJECT_BINARY_DIR})
