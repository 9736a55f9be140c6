// How a hand is held to push an object, and the way there.
#pragma once

#include "sim/task/arm.hpp"

namespace kinegraph {

struct Push {
  Vec3d ahead;  // along which the hand points, in the world
  bool forked;  // with open fingers, side by side
  /// Metres from the load's centre to the hand's tip: back from the way, up while it waits, and up as it
  /// pushes.
  double behind, hover, low;
  Path approach;  // in joint space, to where the hand waits; empty if a pull does as well, or none was found
};

/// Of the ways to hold the hand, the first with which the arm gets furthest.
Push planPush(const Hand& hand, const Load& load, Arm& arm);

}  // namespace kinegraph
