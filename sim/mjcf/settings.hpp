// The sections that hold settings rather than objects: <compiler>, <option>, <visual> and <statistic>.
#pragma once

#include <filesystem>

#include "sim/mjcf/length_range.hpp"
#include "sim/mjcf/node.hpp"
#include "sim/mjcf/schema.hpp"
#include "sim/model/model.hpp"

namespace kinegraph::mjcf {

struct CompilerSettings {
  bool degrees = true;
  std::string eulerSequence = "xyz";
  bool autoLimits = true;
  Choice inertiaFromGeom = Choice::Auto;
  std::array<int, 2> inertiaGroups{0, 5};
  double boundMass = 0, boundInertia = 0, totalMass = -1;
  bool balanceInertia = false, fitAabb = false, alignFree = false;
  bool discardVisual = false, fuseStatic = false, stripPath = false, conflictIsError = false;
  bool findsLengthRanges = true, keepsLengthRanges = true, lengthRangesFromLimits = false;
  LengthRangeSearch lengthRangeSearch;
  std::filesystem::path modelFolder, meshFolder, textureFolder;

  double radians(double angle) const { return degrees ? angle / 180 * kPi<double> : angle; }
};

/// The sections of `root` with this tag as one element, in which a later attribute replaces an earlier one.
Node mergedSection(const Node& root, std::string_view tag);

/// The children of all sections of `root` with this tag.
std::vector<const Node*> sectionItems(const Node& root, std::string_view tag);

CompilerSettings readCompilerSettings(const Node& root);
Options readOptions(const Node& root, Warnings& warnings);
ViewHints readViewHints(const Node& root);

/// With the flag `override`, writes the `o_` options into every geom and pair.
void applyContactOverride(const Node& root, Model& model);

}  // namespace kinegraph::mjcf
