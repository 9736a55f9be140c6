// The optimisers that a task can name. Each also has a line of KG_DEFINE_OPTIMIZER (motion/optimizer.hpp).
#pragma once

#include <algorithm>
#include <array>

namespace kinegraph {

enum class Method { Hybrid, Ilqg, Sampling, Ensemble, Adam, Policy };

struct ByDevice {
  int cpu = 1, gpu = 1;

  constexpr int on(bool isGpu) const { return isGpu ? gpu : cpu; }
};

struct MethodInfo {
  const char* name;   // in task files and flags
  const char* label;  // in the window
  bool usesIlqg = false, trainsPolicy = false;
  // The defaults of OptimizerSettings.
  ByDevice worlds;  // 0 where they follow from the starts
  ByDevice starts;
  int iterationsPerWindow = 1;
  int refinementsAfterPass = 4;  // of a receding window over the motion
  int refinementsAlone;          // with no window
};

/// In the order of Method.
constexpr std::array kMethods{
    MethodInfo{.name = "hybrid",
               .label = "Hybrid",
               .usesIlqg = true,
               .worlds = {.cpu = 0, .gpu = 1024},
               .starts = {.cpu = 3, .gpu = 24},
               .iterationsPerWindow = 2,
               .refinementsAlone = 30},
    MethodInfo{.name = "ilqg",
               .label = "iLQG",
               .usesIlqg = true,
               .worlds = {.cpu = 0, .gpu = 0},
               .starts = {.cpu = 2, .gpu = 24},
               .iterationsPerWindow = 2,
               .refinementsAlone = 60},
    MethodInfo{.name = "sampling",
               .label = "Sampling",
               .worlds = {.cpu = 96, .gpu = 2048},
               .iterationsPerWindow = 8,
               .refinementsAlone = 300},
    MethodInfo{.name = "ensemble",
               .label = "Ensemble",
               .worlds = {.cpu = 240, .gpu = 1240},  // over all its variants
               .iterationsPerWindow = 2,
               .refinementsAfterPass = 1,
               .refinementsAlone = 150},
    MethodInfo{.name = "adam",
               .label = "Adam",
               .worlds = {.cpu = 16, .gpu = 256},
               .iterationsPerWindow = 16,
               .refinementsAlone = 400},
    MethodInfo{.name = "policy",
               .label = "Policy",
               .trainsPolicy = true,
               .worlds = {.cpu = 32, .gpu = 1024},
               .refinementsAlone = 60},
};

/// PPO takes no gradient through the physics, and makes up for that by more worlds.
constexpr ByDevice kPpoWorlds{.cpu = 256, .gpu = 4096};

constexpr const MethodInfo& infoOf(Method method) { return kMethods[static_cast<int>(method)]; }

constexpr auto methodColumn(const char* MethodInfo::* field) {
  std::array<const char*, kMethods.size()> column{};
  std::ranges::transform(kMethods, column.begin(), field);
  return column;
}
constexpr auto kMethodNames = methodColumn(&MethodInfo::name);
constexpr auto kMethodLabels = methodColumn(&MethodInfo::label);

}  // namespace kinegraph
