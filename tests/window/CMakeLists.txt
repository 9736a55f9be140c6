kinegraph_test(window_tests SOURCES state_test.cpp stress_test.cpp LIBRARIES kinegraph_window)

# These click through the real window, each under an Xvfb of its own.
foreach(topic compute files scrubbing tasks)
  add_test(NAME window.${topic} COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py -v)
  set_tests_properties(window.${topic} PROPERTIES
    LABELS window TIMEOUT 900 ENVIRONMENT KINEGRAPH=$<TARGET_FILE:kinegraph>)
endforeach()
