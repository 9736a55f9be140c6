#include "tests/physics/scenes.hpp"

#include <algorithm>
#include <random>

#include "sim/mjcf/load.hpp"
#include "tests/support/paths.hpp"

namespace kinegraph::test {
namespace {

std::vector<std::string> modelsIn(const std::filesystem::path& folder) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".xml") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<Scene> underEachIntegrator(const std::filesystem::path& folder) {
  std::vector<Scene> scenes;
  for (const std::string& file : modelsIn(folder)) {
    for (const Integrator integrator :
         {Integrator::Euler, Integrator::RK4, Integrator::Implicit, Integrator::ImplicitFast}) {
      scenes.push_back({file, integrator});
    }
  }
  return scenes;
}

}  // namespace

Model Scene::load() const {
  Model model = loadModel(file);
  model.options.integrator = integrator.value_or(model.options.integrator);
  return model;
}

std::string Scene::name() const {
  constexpr std::array kNames{"euler", "rk4", "implicit", "implicitfast"};
  std::string stem = std::filesystem::path(file).stem();
  std::ranges::replace(stem, '-', '_');
  return integrator ? stem + "_" + kNames[static_cast<int>(*integrator)] : stem;
}

std::vector<Scene> featureScenes() { return underEachIntegrator(sourceDir() / "tests/physics/models"); }

std::vector<Scene> noSlipScenes() { return underEachIntegrator(sourceDir() / "tests/physics/models/noslip"); }

std::vector<Scene> bundledRobots() {
  std::vector<Scene> scenes;
  for (const std::string& file : modelsIn(sourceDir() / "assets/robots")) scenes.push_back({file});
  return scenes;
}

std::vector<WorldInput> randomWorlds(const Model& model, int count, int steps, unsigned seed) {
  std::mt19937 random(seed);
  const auto draw = [&](int size, double low, double high) {
    std::vector<double> values(size);
    for (double& value : values) value = std::uniform_real_distribution(low, high)(random);
    return values;
  };
  std::vector<WorldInput> inputs;
  for (int i = 0; i < count; ++i) {
    WorldInput input{draw(model.nq, -0.01, 0.01),         draw(model.nv, -1, 1), draw(model.na, 0.05, 0.25),
                     draw(steps * model.nu(), -0.3, 0.9), draw(model.nq, -1, 1), draw(model.nv, -1, 1)};
    for (int k = 0; k < model.nq; ++k) input.qpos[k] += model.qpos0[k];
    for (const Joint& joint : model.joints) {
      if (dofCount(joint.type) == 1) continue;
      double* quat = &input.qpos[joint.qposAddress + positionCount(joint.type) - 4];
      normalized(Quatd::load(quat)).store(quat);
    }
    input.sensorWeights = draw(steps * model.sensorDataSize(), -0.01, 0.01);
    inputs.push_back(input);
  }
  return inputs;
}

void moveMocap(const Model& model, int steps, WorldInput& world) {
  for (int step = 0; step < steps; ++step) {
    for (const auto& [pos, quat] : model.mocap0) {
      for (const double own : {pos.x, pos.y, pos.z, quat.w, quat.v.x, quat.v.y, quat.v.z})
        world.mocap.push_back(own + 0.02 * RandomKey{5}[world.mocap.size()].uniform());
    }
  }
}

void varyFields(const Model& model, RandomKey key, WorldInput& world) {
  for (int index = 0; index < kFieldCount; ++index) {
    const auto field = static_cast<Field>(index);
    std::vector<double>& values = world.fields[field] = fieldOf(model, field);
    const bool ofJoints = field >= Field::DofArmature && field <= Field::JntStiffness;
    for (size_t i = 0; i < values.size(); ++i) {
      const double draw = key[index][i].uniform();
      values[i] = values[i] * (0.95 + 0.1 * draw) + (ofJoints ? 0.01 * draw : 0);
    }
  }
  // Mass that is added along each axis keeps the moments those of a real body.
  std::vector<double>& moments = world.fields[Field::BodyInertia];
  for (size_t i = 0; i < moments.size(); ++i) {
    const Vec3d& own = model.bodies[i / 3].inertia;
    const auto added = [&](size_t k) { return 0.05 * own[largestAxis(-own)] * key[i / 3][k % 3].uniform(); };
    moments[i] = own[static_cast<int>(i % 3)] + added(i + 1) + added(i + 2);
  }
}

double relativeError(const std::vector<double>& a, const std::vector<double>& b, double floor) {
  if (a.size() != b.size()) return kInfinity<double>;
  double difference = 0, size = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    difference += square(a[i] - b[i]);
    size += square(b[i]);
  }
  return isFinite(difference) ? sqrt(difference) / (sqrt(size) + floor) : kInfinity<double>;
}

std::vector<double> wholeGradient(const WorldResult& result) {
  std::vector<double> whole;
  for (const auto* part : {&result.byQpos, &result.byQvel, &result.byAct, &result.byCtrl}) {
    whole.insert(whole.end(), part->begin(), part->end());
  }
  for (const std::vector<double>& part : result.byFields) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

}  // namespace kinegraph::test
