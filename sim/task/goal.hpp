#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kinegraph {

enum class GoalKind { Forward, Stand, Reach, Pose };

/// What the goal flags say. Whatever is left out is found by looking at the model.
struct Goal {
  std::optional<GoalKind> kind;
  std::optional<double> seconds;
  std::optional<double> speed;  // forward: m/s along +x
  std::string frame;            // reach: a site or body
  std::vector<double> target;   // reach: x y z
  std::vector<double> qpos;     // pose
  std::string keyframe;         // pose
  std::vector<double> startQpos;
  std::string startKeyframe;
};

}  // namespace kinegraph
