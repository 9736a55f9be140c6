find_package(GTest REQUIRED)
find_program(KINEGRAPH_PYTHON python3 REQUIRED)
include(GoogleTest)

# The reference is the wheel of MuJoCo's makers, which holds the library and its headers too.
execute_process(COMMAND ${KINEGRAPH_PYTHON} -c "import mujoco; print(mujoco.__path__[0], end='')"
  OUTPUT_VARIABLE wheel COMMAND_ERROR_IS_FATAL ANY)
file(GLOB library ${wheel}/libmujoco.so.4.2.*)
if(NOT library)
  message(FATAL_ERROR "The tests need MuJoCo 4.2, and ${wheel} holds another version.")
endif()
add_library(mujoco::mujoco SHARED IMPORTED)
set_target_properties(mujoco::mujoco PROPERTIES IMPORTED_LOCATION ${library} INTERFACE_INCLUDE_DIRECTORIES ${wheel}/include
  SYSTEM OFF)  # so that its headers come before those of any other MuJoCo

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
  # Starting hundreds of programs only to skip them takes long, so the GPU's physics tests run as one.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST TEST_FILTER -*GpuPhysics.* PROPERTIES TIMEOUT 600 ${label})
endfunction()

add_test(NAME layers COMMAND ${KINEGRAPH_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py)

foreach(folder mjcf urdf collide physics team optim policy identify window library python recovery fuzz)
  add_subdirectory(${folder})
endforeach()
