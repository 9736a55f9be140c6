// What the host's cost terms and the kernels' have in common.
#pragma once

#include "sim/model/types.hpp"

namespace kinegraph {

/// Each has a function in residuals.hpp and a row in task.cpp's catalogue.
enum class Residual {
  Position,
  Height,
  Orientation,
  Upright,
  Heading,
  Velocity,
  AngularVelocity,
  CentreOfMass,
  CentreOfMassVelocity,
  Balance,
  JointPosition,
  JointSpeed,
  Effort,
  Smoothness,
  Gait
};

/// Above and Below are one-sided squares: they charge only for lying on that side of the target.
enum class Norm { Quadratic, SmoothL1, L2, Above, Below };

}  // namespace kinegraph
