// A trained policy, for runtimes that have no Kinegraph (docs/export.md). Each function throws InputError for
// a policy that its format cannot hold.
#pragma once

#include <span>
#include <string>

#include "sim/policy/training.hpp"

namespace kinegraph {

/// The bytes of an ONNX file.
std::string policyAsOnnx(const Task& task, const Training& policy);

/// Unitree's deploy.yaml. `motors` has the number of each action's motor on the robot.
std::string unitreeDeployYaml(const Task& task, std::span<const int> motors);

}  // namespace kinegraph
