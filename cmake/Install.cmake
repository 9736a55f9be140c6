# `cmake --install` and CPack: the program with the libraries of its environment, relocatable as a whole.
set(libraries lib/kinegraph)
set_target_properties(kinegraph PROPERTIES INSTALL_RPATH "$ORIGIN/../${libraries}")
install(TARGETS kinegraph RUNTIME_DEPENDENCY_SET needed DESTINATION bin)
# conda's compiler adds its own environment to the search path.
install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/kinegraph\" NEW_RPATH [[$ORIGIN/../${libraries}]])")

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

install(DIRECTORY assets/robots assets/tasks examples DESTINATION share/kinegraph PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/kinegraph)
install(FILES README.md LICENSE DESTINATION share/doc/kinegraph)
install(FILES assets/desktop/kinegraph.desktop DESTINATION share/applications)
install(FILES assets/desktop/kinegraph.svg DESTINATION share/icons/hicolor/scalable/apps)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME kinegraph-${PROJECT_VERSION}-linux-x86_64)
include(CPack)
