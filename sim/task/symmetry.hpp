// A robot's left and right: its mirror image in the xz plane of its root, at the task's start.
#pragma once

#include "sim/task/task.hpp"

namespace kinegraph {

/// In the mirror image, a number is `sign` times the one at `index`.
struct Twin {
  int index;
  double sign;
};

/// By action. Empty unless the root is free, and every action is a joint's servo with a twin that is like it.
std::vector<Twin> actionTwins(const Task& task);

/// Mirrors qpos and qvel at the head of a state row. Joints that no action drives stay as they are.
void mirrorState(const Task& task, const std::vector<Twin>& actions, std::span<double> state);

/// Whether the image of each frame's origin is that of another, or its own.
bool areSymmetric(const Task& task, const std::vector<FrameId>& frames);

}  // namespace kinegraph
