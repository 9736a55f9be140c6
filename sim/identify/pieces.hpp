// Logs cut into short pieces on the model's steps. Each is simulated from a first state of its own, so that
// errors have no time to grow, and all can run side by side.
#pragma once

#include "sim/identify/robot_log.hpp"

namespace kinegraph {

struct Piece {
  int log = 0;
  double begin = 0;  // on its log's clock
  int first = 0;     // its first row among those of all pieces
  int steps = 0;
  bool continues = false;  // the piece before it, with no gap
  bool heldOut = false;
  State guess;              // of its first state
  std::vector<bool> known;  // by qpos's tangent | qvel | act: whether the log shows that part of the guess
};

struct Pieces {
  std::vector<Piece> list;
  /// As a log's, with a row for each step of each piece in turn. A sample counts at its nearest step.
  Rows measured;
  Rows qpos;                 // the same rows of the logs' positions, between samples too
  std::vector<int> sensors;  // that any log has
  int mostSteps = 0, gaps = 0;
};

/// `seconds` is the most that a piece lasts, or 0 to choose it. Throws InputError.
Pieces cutIntoPieces(const Model& model, const std::vector<RobotLog>& logs, double seconds,
                     double heldOutShare);

/// Writes the mean control over [time, time + timestep], and its derivative by a delay of the controls.
void meanControl(const RobotLog& log, double time, double timestep, double* ctrl, double* byDelay);

}  // namespace kinegraph
