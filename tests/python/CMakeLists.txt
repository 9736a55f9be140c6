foreach(topic numpy torch jax tasks)
  add_test(NAME python.${topic} COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(python.${topic} PROPERTIES TIMEOUT 600 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()

add_test(NAME python.view COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_view.py)
set_tests_properties(python.view PROPERTIES LABELS window TIMEOUT 600
  ENVIRONMENT "KINEGRAPH=$<TARGET_FILE:kinegraph>;PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/window")
