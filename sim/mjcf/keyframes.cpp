#include <fmt/format.h>

#include "sim/mjcf/compilation.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

/// `values` with as many replaced, from the start, as the attribute gives.
std::vector<double> overwritten(std::vector<double> values, const Node& node, std::string_view name) {
  const std::vector<double>& given = node.numbers(name);
  if (given.size() > values.size()) {
    node.failAt(name,
                fmt::format("{} has {} numbers, and the model takes {}", name, given.size(), values.size()));
  }
  std::ranges::copy(given, values.begin());
  return values;
}

void normalizeQuaternions(const Model& model, std::vector<double>& qpos) {
  for (const Joint& joint : model.joints) {
    if (dofCount(joint.type) == 1) continue;
    double* quat = &qpos[joint.qposAddress + positionCount(joint.type) - 4];
    normalized(Quatd::load(quat)).store(quat);
  }
}

}  // namespace

void compileKeyframes(Compilation& compilation) {
  Model& model = compilation.model;
  for (const Node* node : sectionItems(compilation.root, "keyframe")) {
    Keyframe key;
    identify(*node, key);
    node->read("time", key.time);
    key.qpos = overwritten(model.qpos0, *node, "qpos");
    key.qvel = overwritten(std::vector<double>(model.nv), *node, "qvel");
    key.act = overwritten(std::vector<double>(model.na), *node, "act");
    key.ctrl = overwritten(std::vector<double>(model.nu()), *node, "ctrl");
    normalizeQuaternions(model, key.qpos);
    compilation.add("key", model.keyframes, std::move(key));
  }
}

}  // namespace kinegraph::mjcf
