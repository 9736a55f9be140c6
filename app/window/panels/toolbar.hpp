// The things that a user can ask for by the bar along the top, or by a key.
#pragma once

#include "app/window/viewport/viewport.hpp"

namespace kinegraph {

/// Those that the window itself carries out.
enum class Request {
  None,
  Open,
  OpenLog,
  OpenMotion,
  ExportPolicy,
  SaveRun,
  SaveTask,
  SaveFitted,
  SaveGraph,
  SavePicture,
  RecordMotion,
  RecordLearning,
  ShowKeys,
  StartAgain,
  Quit
};

/// `recording` is the progress of a video, if one is being made.
Request drawToolbar(AppState& state, std::optional<double> recording);

Request handleKeys(AppState& state, Viewport& viewport);
/// From W, A, S, D, Q and E, and from a gamepad's `sticks`: forward, left and anticlockwise, each from -1
/// to 1. Keys count only if `keysAreOurs`.
Twist commandFrom(const Commands& range, Twist sticks, bool keysAreOurs);
/// `appear` opens it.
void drawKeySheet(bool appear);

}  // namespace kinegraph
