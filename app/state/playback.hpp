// The two scrubbers: which iteration is watched, and at what time.
#pragma once

#include <span>

#include "sim/run/history.hpp"

namespace kinegraph {

/// Reads an iteration's rows by time, in seconds from its first row.
class Motion {
 public:
  Motion(const Iteration& iteration, const Model& model) : iteration_(iteration), model_(model) {}

  double seconds() const { return iteration_.steps * model_.options.timestep; }
  double committedSeconds() const { return iteration_.committedSteps * model_.options.timestep; }
  bool hasPlan() const { return iteration_.committedSteps < iteration_.steps; }

  int stepAt(double time) const;
  /// Between rows too, for slow motion. Times outside the motion give its ends.
  std::vector<float> postureAt(double time) const;

 private:
  const Iteration& iteration_;
  const Model& model_;
};

/// A *posture* is qpos, then the poses of all mocap bodies, as a Scene takes them. `row`, from 0, may lie
/// between two rows of `qpos` and of `mocap`; with the latter empty, the bodies are where the model has them.
std::vector<float> blendRows(const Model& model, std::span<const float> qpos, std::span<const float> mocap,
                             double row);

struct Playback {
  SharedIteration held;    // the watched iteration; null to follow the latest
  SharedIteration pinned;  // shown as a ghost, to compare with
  double time = 0;
  bool playing = true, loop = true;
  bool scrubbing = false;  // the user holds the time still
  double speed = 1;

  /// `end` is the watched motion's length.
  void advance(double seconds, double end);
  void togglePlaying(double end);
  /// Moves by `places` among the iterations that are kept; past the last, it follows the latest again.
  void stepIteration(const History& history, int places);
};

}  // namespace kinegraph
