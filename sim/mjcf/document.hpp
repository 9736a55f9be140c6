#pragma once

#include <filesystem>

#include "sim/mjcf/model_files.hpp"
#include "sim/mjcf/node.hpp"

namespace kinegraph::mjcf {

/// What all stages of one load share.
struct Reading {
  ModelFiles& files;
  Warnings warnings;
  int elementCount = 0;

  /// Counts `count` new elements against the limit.
  void addElements(int count, const Place& place);
};

/// The `<mujoco>` element of `file`, with every `<include>` replaced by what it includes.
Node readDocument(const std::filesystem::path& file, Reading& reading);

/// A path as a model writes it, where a backslash is a separator too.
std::filesystem::path portablePath(std::string text);

/// The file that `attribute` names: under `folder`, or else beside the file in which the attribute stands.
/// Throws InputError if there is none.
std::filesystem::path findFile(const Node& node, std::string_view attribute,
                               const std::filesystem::path& folder, const ModelFiles& files);

}  // namespace kinegraph::mjcf
