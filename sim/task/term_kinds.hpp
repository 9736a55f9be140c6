// What the host's cost terms and the kernels' have in common.
#pragma once

#include <array>

#include "sim/model/types.hpp"

namespace kinegraph {

/// Each has a function in cost/residuals.hpp, and a row of kResiduals.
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
  Gait,
  Sensor,
  Expression,
  Loop
};

/// What a residual measures, and so which fields of a Term it reads.
enum class Subject { Frame, FramePair, Feet, Joints, Actions, Sensor, Expression };

struct ResidualInfo {
  const char* name;  // in task files
  const char* unit;
  Subject subject;
  int rows,
      targetWidth;  // 0 where there is one for each foot, joint coordinate, action or number; kNone for none
};

/// In the order of Residual.
constexpr std::array kResiduals{
    ResidualInfo{"position", "m", Subject::FramePair, 3, 3},
    ResidualInfo{"height", "m", Subject::FramePair, 1, 1},
    ResidualInfo{"orientation", "rad", Subject::FramePair, 3, 4},
    ResidualInfo{"upright", "rad", Subject::Frame, 2, kNone},
    ResidualInfo{"heading", "rad", Subject::Frame, 1, 1},
    ResidualInfo{"velocity", "m/s", Subject::FramePair, 3, 3},
    ResidualInfo{"angular_velocity", "rad/s", Subject::FramePair, 3, 3},
    ResidualInfo{"com", "m", Subject::Frame, 3, 3},
    ResidualInfo{"com_velocity", "m/s", Subject::Frame, 3, 3},
    ResidualInfo{"balance", "m", Subject::Feet, 2, 2},
    ResidualInfo{"joint_position", "rad or m", Subject::Joints, 0, 0},
    ResidualInfo{"joint_speed", "rad/s or m/s", Subject::Joints, 0, 0},
    ResidualInfo{"effort", "actions", Subject::Actions, 0, 0},
    ResidualInfo{"smoothness", "actions", Subject::Actions, 0, kNone},
    ResidualInfo{"gait", "m", Subject::Feet, 0, 0},
    ResidualInfo{"sensor", "its units", Subject::Sensor, 0, 0},
    ResidualInfo{"expression", "", Subject::Expression, 0, 0},
    ResidualInfo{"loop", "rad or m", Subject::Joints, 0, 0},
};

constexpr const ResidualInfo& infoOf(Residual residual) { return kResiduals[static_cast<int>(residual)]; }

/// Above and Below are one-sided squares: they charge only for lying on that side of the target. Bounds
/// makes the term a constraint.
enum class Norm { Quadratic, SmoothL1, L2, Above, Below, Bounds };

}  // namespace kinegraph
