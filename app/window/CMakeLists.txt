find_package(imgui REQUIRED)
find_package(implot REQUIRED)
find_path(KINEGRAPH_FONTS Inter-Regular.ttf PATH_SUFFIXES fonts share/fonts PATHS ${CMAKE_PREFIX_PATH} REQUIRED)

add_library(kinegraph_window STATIC
  camera_rig.cpp
  compute_panel.cpp
  contact_finder.cpp
  desktop.cpp
  document.cpp
  file_dialog.cpp
  frame_clock.cpp
  gallery.cpp
  history.cpp
  keys.cpp
  log.cpp
  log_panel.cpp
  overlays.cpp
  playback.cpp
  recording.cpp
  report.cpp
  scrubber.cpp
  session.cpp
  task_panel.cpp
  theme.cpp
  timeline.cpp
  toolbar.cpp
  trials.cpp
  user_folders.cpp
  video.cpp
  view_panel.cpp
  viewport.cpp
  widgets.cpp
  window.cpp
  workspace.cpp)
kinegraph_kernels(kinegraph_window stray_write.cpp)
kinegraph_embed(kinegraph_window fontFiles ${KINEGRAPH_FONTS} Inter-Regular.ttf Inter-SemiBold.ttf)
# A frame's time goes to ImGui and OpenGL, so these gain nothing from a slower build.
target_compile_options(kinegraph_window PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
set_source_files_properties(user_folders.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(kinegraph_window PUBLIC kinegraph_render imgui::imgui implot::implot nlohmann_json::nlohmann_json)
