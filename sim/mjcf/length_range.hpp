#pragma once

#include "sim/model/model.hpp"

namespace kinegraph::mjcf {

/// The attributes of `<lengthrange>`.
struct LengthRangeSearch {
  double acceleration = 20, mostForce = 0;  // a force of 0 is no limit
  double timeConstant = 1, timestep = 0.01;
  double duration = 10, finalInterval = 2;  // seconds
  double tolerance = 0.05;                  // of the range, for the motion within the final interval
};

/// Gives each muscle without a length range the one that MuJoCo finds: it pulls the damped, weightless robot
/// along the muscle each way until limits stop it. Needs the derived constants. Throws InputError.
void findLengthRanges(const LengthRangeSearch& search, Model& model);

inline bool isMuscle(const Actuator& actuator) {
  return actuator.gain == ActuatorGain::Muscle || actuator.bias == ActuatorBias::Muscle;
}

}  // namespace kinegraph::mjcf
