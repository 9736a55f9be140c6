find_package(GTest REQUIRED)
find_package(mujoco 3.12 REQUIRED)
find_program(KINEGRAPH_PYTHON python3 REQUIRED)
include(GoogleTest)

# kinegraph_test(NAME SOURCES FILE... [LIBRARIES TARGET...] [LABEL LABEL]): one GoogleTest program.
function(kinegraph_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" LABEL "SOURCES;LIBRARIES")
  if(test_LABEL)
    set(label LABELS ${test_LABEL})
  endif()
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE kinegraph_sim GTest::gmock GTest::gtest_main ${test_LIBRARIES})
  target_compile_definitions(${name} PRIVATE KINEGRAPH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -O1)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600 ${label})
endfunction()

add_test(NAME layers COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py)

foreach(folder mjcf collide physics team optim policy window library recovery fuzz)
  add_subdirectory(${folder})
endforeach()
