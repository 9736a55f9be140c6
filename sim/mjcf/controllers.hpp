// The actuators that have several controls and states: `pid` and `dcmotor`.
#pragma once

#include "sim/mjcf/node.hpp"
#include "sim/model/model.hpp"

namespace kinegraph::mjcf {

constexpr std::array<std::string_view, kActuatorInputs> kInputNames{"pos", "vel", "ff", "voltage"};

// The force laws of the two shortcuts. Each takes from `lent` what `node` does not say.
Actuator pidShortcut(const Node& node, const Actuator& lent);
/// `node` must have the damping of its class, which slows the motor at its nominal point.
Actuator dcMotorShortcut(const Node& node, const Actuator& lent);

/// Of any actuator whose force law is read.
Slots inputsOf(const Node& node, const Actuator& actuator);
Slots statesOf(const Actuator& actuator);

/// Refuses types, inputs and parameters that do not go together.
void checkController(const Node& node, const Actuator& actuator);

}  // namespace kinegraph::mjcf
