// URDF's values, and the mistakes that its text can hold. Every function throws InputError.
#pragma once

#include "sim/urdf/robot.hpp"

namespace kinegraph::urdf {

/// Refuses a xacro template, and warns of words that look misspelt. Other unknown words are extensions.
void checkWords(const Node& robot, Warnings& warnings);

/// Null if there is none. URDF has room for one, so a second is an error.
const Node* optionalChild(const Node& node, std::string_view tag);
const Node& requiredChild(const Node& node, std::string_view tag);
const std::string& requiredText(const Node& node, std::string_view attribute);

std::vector<double> readNumbers(const Node& node, std::string_view attribute, size_t count);
/// The attribute is required unless there is a `fallback`.
double readNumber(const Node& node, std::string_view attribute, std::optional<double> fallback = {});
double readAmount(const Node& node, std::string_view attribute, std::optional<double> fallback = {});
Vec3d readVector(const Node& node, std::string_view attribute, const Vec3d& fallback);
/// Of the `<origin>` within `node`.
Posed readOrigin(const Node& node);

}  // namespace kinegraph::urdf
