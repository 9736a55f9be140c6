#pragma once

#include "sim/mjcf/document.hpp"

namespace kinegraph::mjcf {

/// The model of `file` as a tree in which every element stands alone: checked against the schema, with its
/// defaults filled in, and with each `<replicate>` and `<attach>` replaced by the elements that it stands
/// for.
///
/// A keyframe of an attached model keeps only its name, time and an `id`. Its values become `<key>` children,
/// with that id, of the joints and actuators, because only those find their place in the whole.
Node assembleModel(const std::filesystem::path& file, Reading& reading);

/// The kind of object that an element of the kinematic tree or of `section` makes, as references call it.
std::string kindOf(const Node& node, const std::string& section = "worldbody");

}  // namespace kinegraph::mjcf
