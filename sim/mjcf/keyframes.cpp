#include <fmt/format.h>

#include "sim/mjcf/compilation.hpp"
#include "sim/mjcf/values.hpp"
#include "sim/model/mocap.hpp"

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

/// Copies in what an attached model's keyframe left with a joint or an actuator.
void takeShare(const Node& owner, const Node& key, std::string_view name, std::vector<double>& values,
               int address) {
  for (const Node& share : owner.children) {
    if (share.has(name) && share.numbers("id") == key.numbers("id")) {
      std::ranges::copy(share.numbers(name), values.begin() + address);
    }
  }
}

void takeAttachedValues(const Node& node, const Compilation& compilation, Keyframe& key) {
  const Model& model = compilation.model;
  for (size_t i = 0; i < model.joints.size(); ++i) {
    takeShare(*compilation.jointNodes[i], node, "qpos", key.qpos, model.joints[i].qposAddress);
    takeShare(*compilation.jointNodes[i], node, "qvel", key.qvel, model.joints[i].dofAddress);
  }
  const std::vector<const Node*> actuators = sectionItems(compilation.root, "actuator");
  for (size_t i = 0; i < actuators.size(); ++i) {
    takeShare(*actuators[i], node, "ctrl", key.ctrl, model.actuators[i].ctrlAddress);
    takeShare(*actuators[i], node, "act", key.act, model.actuators[i].actAddress);
  }
}

std::vector<Posed> readMocapPoses(const Node& node, const Model& model) {
  return posesFrom(overwritten(positionsOf(model.mocap0), node, "mpos"),
                   overwritten(quatsOf(model.mocap0), node, "mquat"));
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
  model.mocap0 = mocapPoses(model);
  for (const Node* node : sectionItems(compilation.root, "keyframe")) {
    Keyframe key;
    identify(*node, key);
    node->read("time", key.time);
    key.qpos = overwritten(model.qpos0, *node, "qpos");
    key.qvel = overwritten(std::vector<double>(model.nv), *node, "qvel");
    key.act = overwritten(std::vector<double>(model.na), *node, "act");
    key.ctrl = overwritten(std::vector<double>(model.nu()), *node, "ctrl");
    if (node->has("id")) takeAttachedValues(*node, compilation, key);
    key.mocap = readMocapPoses(*node, model);
    normalizeQuaternions(model, key.qpos);
    compilation.add("key", model.keyframes, std::move(key));
  }
}

}  // namespace kinegraph::mjcf
