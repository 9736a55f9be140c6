# A stand-in for a driver that is too old, which CUDA's runtime finds by LD_LIBRARY_PATH.
add_library(old_driver SHARED old_driver.cpp)
set_target_properties(old_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/old-driver)

add_test(NAME recovery COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_recovery.py -v)
set_tests_properties(recovery PROPERTIES TIMEOUT 600 ENVIRONMENT KINEGRAPH=$<TARGET_FILE:kinegraph>)

add_test(NAME choosing_gpus COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_choosing_gpus.py -v)
set_tests_properties(choosing_gpus PROPERTIES ENVIRONMENT CMAKE=${CMAKE_COMMAND})
