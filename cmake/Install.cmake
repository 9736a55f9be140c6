# `cmake --install` and CPack: the program and the simulator's library, with the libraries of their
# environment, relocatable as a whole.
include(CMakePackageConfigHelpers)
set(libraries lib/kinegraph)
set(staged [[$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}]])  # expanded while installing

add_dependencies(kinegraph kinegraph_library)  # so that whatever ./run has built can be installed
install(TARGETS kinegraph RUNTIME_DEPENDENCY_SET needed DESTINATION bin)
install(TARGETS kinegraph_library EXPORT KinegraphTargets RUNTIME_DEPENDENCY_SET needed
  LIBRARY DESTINATION lib FILE_SET HEADERS DESTINATION include)
# conda's compiler adds its own environment to the search path, so that is replaced whole.
set_target_properties(kinegraph kinegraph_library PROPERTIES INSTALL_RPATH "$ORIGIN/../${libraries}")
foreach(binary bin/kinegraph lib/$<TARGET_FILE_NAME:kinegraph_library>)
  install(CODE "file(RPATH_SET FILE \"${staged}/${binary}\" NEW_RPATH [[$ORIGIN/../${libraries}]])")
endforeach()

write_basic_package_version_file(KinegraphConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT KinegraphTargets NAMESPACE Kinegraph:: DESTINATION lib/cmake/Kinegraph)
install(FILES cmake/KinegraphConfig.cmake ${PROJECT_BINARY_DIR}/KinegraphConfigVersion.cmake
  DESTINATION lib/cmake/Kinegraph)

# Dear ImGui links an SDL2 that opens SDL3 at start, which no list of dependencies shows.
find_library(KINEGRAPH_SDL3 libSDL3.so.0)
if(KINEGRAPH_SDL3)
  file(REAL_PATH ${KINEGRAPH_SDL3} sdl3)
  add_library(kinegraph_sdl3 SHARED IMPORTED)
  set_target_properties(kinegraph_sdl3 PROPERTIES IMPORTED_LOCATION ${sdl3} IMPORTED_SONAME libSDL3.so.0)
  install(IMPORTED_RUNTIME_ARTIFACTS kinegraph_sdl3 RUNTIME_DEPENDENCY_SET needed LIBRARY DESTINATION ${libraries})
endif()

install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()")  # paths are normalised
# The C library belongs to the user's system.
install(RUNTIME_DEPENDENCY_SET needed
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|util)\\.so"
  DIRECTORIES ${CMAKE_PREFIX_PATH}/lib
  LIBRARY DESTINATION ${libraries})
if(EXISTS ${CMAKE_PREFIX_PATH}/conda-meta)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    [[${CMAKE_PREFIX_PATH}/bin/python3]] [[${PROJECT_SOURCE_DIR}/cmake/collect_licences.py]] [[${CMAKE_PREFIX_PATH}]]
    \"${staged}/${libraries}\" \"${staged}/share/doc/kinegraph/licences\")")
endif()

install(DIRECTORY assets/robots assets/tasks examples DESTINATION share/kinegraph PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/kinegraph)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/kinegraph)
install(FILES assets/desktop/kinegraph.desktop DESTINATION share/applications)
install(FILES assets/desktop/kinegraph.svg DESTINATION share/icons/hicolor/scalable/apps)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME kinegraph-${PROJECT_VERSION}-linux-x86_64)
include(CPack)
