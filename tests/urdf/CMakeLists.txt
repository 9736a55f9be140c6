foreach(topic translation files mistakes motions)
  add_test(NAME urdf.${topic} COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py -v)
  set_tests_properties(urdf.${topic} PROPERTIES TIMEOUT 600 ENVIRONMENT KINEGRAPH=$<TARGET_FILE:kinegraph>)
endforeach()

add_test(NAME urdf.public_robots COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_public_robots.py -v)
set_tests_properties(urdf.public_robots PROPERTIES
  TIMEOUT 900 ENVIRONMENT KINEGRAPH=$<TARGET_FILE:kinegraph> SKIP_REGULAR_EXPRESSION "OK \\(skipped")
