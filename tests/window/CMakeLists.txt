kinegraph_test(window_tests SOURCES goal_editing_test.cpp robot_test.cpp state_test.cpp stress_test.cpp task_editing_test.cpp
  verdict_test.cpp LIBRARIES kinegraph_window)

# These click through the real window, each under an Xvfb of its own.
foreach(script test_compute test_displays test_files test_fit test_keeping_work test_looks test_mocap test_newcomer
    test_outputs test_real_motions test_robot test_scrubbing test_tasks lost_context)
  string(REPLACE test_ "" topic ${script})
  add_test(NAME window.${topic} COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py -v)
  set_tests_properties(window.${topic} PROPERTIES
    LABELS window TIMEOUT 900 ENVIRONMENT KINEGRAPH=$<TARGET_FILE:kinegraph>)
endforeach()
