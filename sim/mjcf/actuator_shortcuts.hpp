#pragma once

#include "sim/mjcf/node.hpp"
#include "sim/model/model.hpp"

namespace kinegraph::mjcf {

bool isActuatorTag(std::string_view tag);
std::vector<std::string> actuatorShortcuts();

/// The types and parameters of a `general`'s dynamics, gain and bias.
void readForceLaw(const Node& node, Actuator& actuator);

/// Whether a shortcut takes its gains from this default: one of its own kind, or a `general` of its gain
/// type.
bool lendsTo(const Node& base, const std::string& shortcut);

/// Replaces the attributes of a shortcut such as `position` by the whole force law of a `general`. The gains
/// that it does not give come from `lender`, if there is one. `node` must not have inherited anything yet
/// from `base`, the default of its class.
void expandActuatorShortcut(Node& node, const Node* lender, const Node* base);

/// Keeps a `general` from inheriting the `input` of a default of another gain type.
void keepInputWithGainType(Node& general, const Node& base);

}  // namespace kinegraph::mjcf
