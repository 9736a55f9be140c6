find_package(imgui REQUIRED)
find_package(implot REQUIRED)
find_path(KINEGRAPH_FONTS Inter-Regular.ttf PATH_SUFFIXES fonts share/fonts PATHS ${CMAKE_PREFIX_PATH} REQUIRED)

set(state autosaves.cpp document.cpp frame_folder.cpp history.cpp log.cpp playback.cpp recording.cpp session.cpp
  trials.cpp video.cpp workspace.cpp)
set(scene camera_rig.cpp contact_finder.cpp gallery.cpp outcomes_section.cpp overlays.cpp scrubber.cpp timeline.cpp viewport.cpp)
set(panels compute_panel.cpp diagnostics_menu.cpp graph_section.cpp keys.cpp log_panel.cpp task_panel.cpp
  toolbar.cpp view_panel.cpp)
set(shell desktop.cpp display_loss.cpp file_dialog.cpp frame_clock.cpp handover.cpp interrupt.cpp theme.cpp
  widgets.cpp window.cpp)
add_library(kinegraph_window STATIC ${state} ${scene} ${panels} ${shell} report.cpp user_folders.cpp)
# These files are short and their headers long, so each group is compiled as one.
set_target_properties(kinegraph_window PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group state scene panels shell)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
kinegraph_embed(kinegraph_window fontFiles ${KINEGRAPH_FONTS} Inter-Regular.ttf Inter-SemiBold.ttf)
# A frame's time goes to ImGui and OpenGL, so these gain nothing from a slower build.
target_compile_options(kinegraph_window PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
set_source_files_properties(user_folders.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(kinegraph_window PUBLIC kinegraph_render imgui::imgui implot::implot nlohmann_json::nlohmann_json
  PRIVATE ${CMAKE_DL_LIBS})
