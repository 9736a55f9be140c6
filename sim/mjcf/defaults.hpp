#pragma once

#include "sim/mjcf/document.hpp"

namespace kinegraph::mjcf {

/// Makes every element stand alone: gives it the attributes of its default class and the model's compiler
/// settings, and spells each actuator shortcut out as a `general`.
void applyDefaults(Node& root, Reading& reading);

}  // namespace kinegraph::mjcf
