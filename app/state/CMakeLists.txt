# What the window shows and edits, and the optimiser's thread. It has no ImGui.
add_library(kinegraph_state STATIC app_state.cpp autosaves.cpp contact_finder.cpp document.cpp fit_thread.cpp
  free_simulation.cpp goal_editing.cpp graph_comparison.cpp interrupt.cpp log.cpp model_edit.cpp motions_file.cpp
  optimizer_thread.cpp optimizer_worker.cpp optimizer_worker_measuring.cpp optimizer_worker_saving.cpp placing.cpp
  playback.cpp posing.cpp row_places.cpp sandbox.cpp task_editing.cpp user_folders.cpp verdict_wording.cpp wording.cpp
  worlds_sweep.cpp)
set_target_properties(kinegraph_state PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kinegraph_state PRIVATE -O1)
set_source_files_properties(user_folders.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(kinegraph_state PUBLIC kinegraph_export kinegraph_render nlohmann_json::nlohmann_json)
