#pragma once

#include "sim/mjcf/node.hpp"

namespace kinegraph::mjcf {

/// The value of an attribute that is "false", "true" or "auto".
enum class Choice { No, Yes, Auto };

/// Reads a number whatever the locale. Returns what is wrong with it, or nothing.
std::string parseNumber(std::string_view word, double& value, bool integer = false);

/// Holds a document against MJCF's schema and parses its numbers and keywords. Throws InputError for a
/// mistake or for physics that Kinegraph lacks; a mistake that cannot change the physics is dropped with a
/// warning.
void checkSchema(Node& root, Warnings& warnings);

}  // namespace kinegraph::mjcf
