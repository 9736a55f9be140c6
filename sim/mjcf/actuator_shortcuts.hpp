#pragma once

#include "sim/mjcf/node.hpp"
#include "sim/model/model.hpp"

namespace kinegraph::mjcf {

bool isActuatorTag(std::string_view tag);

/// The types and parameters of a `general`'s dynamics, gain and bias.
void readForceLaw(const Node& node, Actuator& actuator);

/// Replaces the attributes of a shortcut such as `position` by those of a `general`. All shortcuts of a class
/// share one default, so `node` must hold what it inherits already.
void expandActuatorShortcut(Node& node);

}  // namespace kinegraph::mjcf
