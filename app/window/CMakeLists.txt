find_package(imgui REQUIRED)
find_package(implot REQUIRED)
find_path(KINEGRAPH_FONTS Inter-Regular.ttf PATH_SUFFIXES fonts share/fonts PATHS ${CMAKE_PREFIX_PATH} REQUIRED)

set(widgets scrubber.cpp system_fonts.cpp text_fields.cpp theme.cpp widgets.cpp)
set(capture frame_folder.cpp recording.cpp video.cpp)
set(viewport camera_rig.cpp constraint_marks.cpp frame_clock.cpp marks.cpp overlays.cpp viewport.cpp)
set(panels compute_panel.cpp diagnostics_menu.cpp file_dialog.cpp fit_panel.cpp gallery.cpp graph_section.cpp keys.cpp
  log_panel.cpp physics_fields.cpp robot_panel.cpp timeline.cpp toolbar.cpp view_panel.cpp worlds_sweep_plot.cpp)
set(task actuators_section.cpp goal_section.cpp mocap_section.cpp new_term_menu.cpp optimizer_section.cpp
  outcomes_section.cpp policy_section.cpp stages_section.cpp task_panel.cpp term_details.cpp terms_section.cpp
  uncertainty_section.cpp)
set(shell desktop.cpp display_loss.cpp handover.cpp window.cpp)

add_library(kinegraph_window STATIC shell/report.cpp)
# These files are short and their headers long, so each folder is compiled as one.
set_target_properties(kinegraph_window PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(folder widgets capture viewport panels task shell)
  list(TRANSFORM ${folder} PREPEND ${folder}/)
  target_sources(kinegraph_window PRIVATE ${${folder}})
  set_source_files_properties(${${folder}} PROPERTIES UNITY_GROUP ${folder})
endforeach()
kinegraph_embed(kinegraph_window fontFiles ${KINEGRAPH_FONTS} Inter-Regular.ttf Inter-SemiBold.ttf)
# A frame's time goes to ImGui and OpenGL, so these gain nothing from a slower build.
target_compile_options(kinegraph_window PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
set_source_files_properties(shell/report.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(kinegraph_window PUBLIC kinegraph_state imgui::imgui implot::implot PRIVATE ${CMAKE_DL_LIBS})
