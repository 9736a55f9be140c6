#pragma once

#include <filesystem>

#include "sim/io/model_files.hpp"
#include "sim/mjcf/node.hpp"

namespace kinegraph::mjcf {

/// What all stages of one load share.
struct Reading {
  ModelFiles& files;
  Warnings warnings;
  int attachedKeys = 0;
  int elementCount = 0;
  size_t treeBytes = 0;

  /// Counts the memory of a copy of `tree` against the limits, and each of its nodes as `elements` elements.
  /// Each attribute is about to grow by `growth` bytes at most.
  void account(const Node& tree, const Place& place, int elements = 1, size_t growth = 0);
};

/// The `<mujoco>` element of `file`, with every `<include>` replaced by what it includes.
Node readDocument(const std::filesystem::path& file, Reading& reading);

/// The root element of any XML file, within the same limits.
Node readXml(const std::filesystem::path& file, ModelFiles& files);

/// A path as a model writes it, where a backslash is a separator too.
std::filesystem::path portablePath(std::string text);

/// The file that `attribute` names: under `folder`, or else beside the file in which the attribute stands.
/// Throws InputError if there is none.
std::filesystem::path findFile(const Node& node, std::string_view attribute,
                               const std::filesystem::path& folder, ModelFiles& files);

/// MJCF as the first release read it, which took no notice of a declared encoding.
std::string withEncodingUndeclared(const std::string& bytes);

/// The file of an asset; `path` is empty if the element holds the data itself.
struct AssetFile {
  std::string path;
  std::string_view bytes;
};

AssetFile readAssetFile(const Node& node, std::string_view attribute, const std::filesystem::path& folder,
                        ModelFiles& files);

/// "stl", "png" and so on: from the asset's content_type, or else the extension of `path`.
std::string fileFormat(const Node& node, const std::string& path);

}  // namespace kinegraph::mjcf
