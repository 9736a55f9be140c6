// Bounds on what may be asked of the simulator. Those on a model's files are in sim/mjcf/limits.hpp.
#pragma once

namespace kinegraph {

constexpr int kMostWorlds = 1 << 20;
constexpr int kMostSteps = 200'000;  // of physics, in one motion
constexpr int kMostThreads = 1024;
constexpr int kMostDofs = 16384;
/// Of one tree, or of trees that equalities and tendons join: a step costs up to the cube of this count.
constexpr int kMostJoinedDofs = 1024;
constexpr double kLargestInput = 1e10;  // of a state, a control or a weight; beyond it a world has diverged

}  // namespace kinegraph
