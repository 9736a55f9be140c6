#include "kinegraph/robot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/base/limits.hpp"
#include "sim/base/spelling.hpp"
#include "sim/packed/precision.hpp"
#include "sim/rollout/world_runner.hpp"
#include "sim/urdf/import.hpp"

namespace kinegraph {
namespace {

using Numbers = std::vector<double>;

void checkFinite(const Numbers& values, size_t world, const char* name) {
  const auto bad =
      std::ranges::find_if_not(values, [](double value) { return std::abs(value) <= kLargestInput; });
  if (bad == values.end()) return;
  throw InputError(fmt::format("world {}: {}[{}] is {}; expected a number within {:g}", world, name,
                               bad - values.begin(), *bad, kLargestInput));
}

std::span<const double> whole(const Numbers& values, size_t count, size_t world, const char* name) {
  if (values.size() != count)
    throw InputError(
        fmt::format("world {}: {} has {} numbers; expected {}", world, name, values.size(), count));
  checkFinite(values, world, name);
  return values;
}

std::span<const double> emptyOrWhole(const Numbers& values, size_t count, size_t world, const char* name) {
  return values.empty() ? std::span<const double>{} : whole(values, count, world, name);
}

std::span<const double> wholeRows(const Numbers& slopes, size_t width, size_t mostRows, size_t world,
                                  const char* name) {
  const size_t mostNumbers = mostRows * width;
  if (slopes.size() > mostNumbers || (!slopes.empty() && slopes.size() % width != 0)) {
    throw InputError(
        fmt::format("world {}: the slopes by {} are {} numbers; expected rows of {}, and at most {} numbers",
                    world, name, slopes.size(), width, mostNumbers));
  }
  checkFinite(slopes, world, name);
  return slopes;
}

Field fieldNamed(const std::string& name, const std::string& subject) {
  const auto* found = std::ranges::find(kFieldNames, name);
  if (found != kFieldNames.end()) return static_cast<Field>(found - kFieldNames.begin());
  throw InputError(fmt::format("{}'{}' is no field of the parameters{}", subject, name,
                               didYouMean(name, {kFieldNames.begin(), kFieldNames.end()})));
}

Model modelIn(const std::string& file, bool floating) {
  ModelFiles files;
  return importModel(file, files, {.floating = floating}).model;
}

}  // namespace

struct Robot::Impl {
  Impl(const std::string& file, bool floating, const Execution& chosen)
      : model(modelIn(file, floating)), execution(chosen) {
    if (execution.precision == Precision::F32) widenFor(whyTooStiffForF32(model));
    for (int i = 0; i < kFieldCount; ++i)
      fields[static_cast<Field>(i)] = fieldOf(model, static_cast<Field>(i));
    if (!runner) runner.emplace(model, execution);
  }

  /// Goes on in f64, if there is a reason to.
  void widenFor(const std::optional<std::string>& reason) {
    if (!reason) return;
    model.warnings.push_back(runsInF64(*reason));
    execution.precision = Precision::F64;
    runner.emplace(model, execution);
  }

  Model model;
  Execution execution;
  std::optional<WorldRunner> runner;
  PerField<Numbers> fields;
  size_t latestWorlds = 0;              // of the rollout whose tape there is
  std::vector<Variation> latestFields;  // by world
  int latestSteps = 0;
};

Robot::Robot(const std::string& modelFile, const RobotOptions& options) {
  if (options.threads < 0 || options.threads > kMostThreads)
    throw InputError(fmt::format("threads is {}; expected 0 to {}", options.threads, kMostThreads));
  impl_ = std::make_unique<Impl>(modelFile, options.floating,
                                 Execution{.device = findDevice(options.device),
                                           .threads = options.threads,
                                           .precision = options.f64 ? Precision::F64 : Precision::F32});
}

Robot::~Robot() = default;
Robot::Robot(Robot&& other) noexcept = default;
Robot& Robot::operator=(Robot&& other) noexcept = default;

int Robot::nq() const { return impl_->model.nq; }
int Robot::nv() const { return impl_->model.nv; }
int Robot::na() const { return impl_->model.na; }
int Robot::nu() const { return impl_->model.nu(); }
double Robot::timestep() const { return impl_->model.options.timestep; }
const Numbers& Robot::qpos0() const { return impl_->model.qpos0; }
Numbers Robot::param(const std::string& field) const { return impl_->fields[fieldNamed(field, "")]; }
const std::vector<std::string>& Robot::warnings() const { return impl_->model.warnings; }
std::string Robot::device() const { return DeviceInfo{impl_->execution.device}.flag(); }

std::vector<Trajectory> Robot::rollout(const std::vector<World>& worlds, int steps) {
  if (worlds.empty() || std::ssize(worlds) > kMostWorlds || steps < 0 || steps > kMostSteps) {
    throw InputError(fmt::format("a rollout takes 1 to {} worlds and 0 to {} steps, not {} and {}",
                                 kMostWorlds, kMostSteps, worlds.size(), steps));
  }
  const int count = static_cast<int>(worlds.size());
  std::vector<WorldStart> starts(count);
  std::vector<std::optional<std::string>> tooFar(count);
  std::vector<Variation> given(count);
  impl_->runner->threads().forEach(count, [&](int i, int /*thread*/) {
    const World& world = worlds[i];
    starts[i] = {emptyOrWhole(world.qpos.empty() ? qpos0() : world.qpos, nq(), i, "qpos"),
                 emptyOrWhole(world.qvel, nv(), i, "qvel"), emptyOrWhole(world.act, na(), i, "act"),
                 emptyOrWhole(world.ctrl, static_cast<size_t>(steps) * nu(), i, "ctrl")};
    for (const auto& [name, values] : world.params) {
      const Field field = fieldNamed(name, fmt::format("world {}: ", i));
      starts[i].fields[field] = whole(values, impl_->fields[field].size(), i, name.c_str());
      given[i].add(field);
    }
    if (impl_->execution.precision == Precision::F32)
      tooFar[i] = whyTooFarForF32(impl_->model, starts[i].qpos);
  });
  impl_->latestWorlds = 0;  // if this rollout fails, the last one's tape is gone all the same
  for (const std::optional<std::string>& reason : tooFar) {
    if (impl_->execution.precision == Precision::F32) impl_->widenFor(reason);
  }
  std::vector<WorldResult> results = impl_->runner->simulate(starts, steps);
  impl_->latestWorlds = worlds.size();
  impl_->latestFields = std::move(given);
  impl_->latestSteps = steps;
  std::vector<Trajectory> trajectories;
  trajectories.reserve(worlds.size());
  for (WorldResult& result : results) {
    trajectories.push_back(
        {std::move(result.qpos), std::move(result.qvel), std::move(result.act), result.status.divergedAt});
  }
  return trajectories;
}

std::vector<WorldGradient> Robot::backward(const std::vector<LossSlopes>& slopes) {
  if (impl_->latestWorlds == 0) throw InputError("backward needs a rollout first");
  if (slopes.size() != impl_->latestWorlds) {
    throw InputError(fmt::format("there are slopes for {} worlds, and the latest rollout had {}",
                                 slopes.size(), impl_->latestWorlds));
  }
  const size_t rows = impl_->latestSteps + size_t{1};
  std::vector<StateWeights> weights(slopes.size());
  impl_->runner->threads().forEach(static_cast<int>(slopes.size()), [&](int i, int /*thread*/) {
    weights[i] = {wholeRows(slopes[i].qpos, nq(), rows, i, "qpos"),
                  wholeRows(slopes[i].qvel, nv(), rows, i, "qvel"),
                  wholeRows(slopes[i].act, na(), rows, i, "act")};
  });
  std::vector<WorldResult> results(slopes.size());
  impl_->runner->differentiate(weights, results);
  std::vector<WorldGradient> gradients;
  gradients.reserve(results.size());
  for (WorldResult& result : results) {
    const Variation given = impl_->latestFields[gradients.size()];
    gradients.push_back({std::move(result.byQpos), std::move(result.byQvel), std::move(result.byAct),
                         std::move(result.byCtrl)});
    for (int i = 0; i < kFieldCount; ++i) {
      const auto field = static_cast<Field>(i);
      if (given.has(field)) gradients.back().params[kFieldNames[i]] = std::move(result.byFields[field]);
    }
  }
  return gradients;
}

}  // namespace kinegraph
