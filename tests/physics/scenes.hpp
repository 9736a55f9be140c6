// The models that the physics is tested on, and random states of them.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "sim/math/random.hpp"
#include "sim/rollout/world_runner.hpp"

namespace kinegraph::test {

struct Scene {
  std::string file;
  std::optional<Integrator> integrator;  // in place of the file's

  Model load() const;
  friend std::ostream& operator<<(std::ostream& out, const Scene& scene) { return out << scene.name(); }
  std::string name() const;
};

/// Each model of models/ under each integrator, then the bundled robots under their own.
std::vector<Scene> featureScenes();
std::vector<Scene> bundledRobots();
/// As `featureScenes`. MuJoCo's sweeps stop short of noslip's solution, so it is no judge of single steps.
std::vector<Scene> noSlipScenes();

inline std::string sceneName(const testing::TestParamInfo<Scene>& info) { return info.param.name(); }

/// Near qpos0, in motion, with random controls and loss weights.
std::vector<WorldInput> randomWorlds(const Model& model, int count, int steps, unsigned seed = 1);

/// Gives a world its own value of every number of every field; what is zero may become positive.
void varyFields(const Model& model, RandomKey key, WorldInput& world);

/// Has a world's mocap bodies wander about their places.
void moveMocap(const Model& model, int steps, WorldInput& world);

constexpr Execution kExact{.device = kCpu, .threads = 1, .precision = Precision::F64};

/// |a - b| / (|b| + floor); infinite if the sizes differ or a number is not finite.
double relativeError(const std::vector<double>& a, const std::vector<double>& b, double floor = 1e-6);

/// All four parts of a result's gradient, in the order of a gradient row.
std::vector<double> wholeGradient(const WorldResult& result);

}  // namespace kinegraph::test
