#include "kinegraph/robot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/base/limits.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/model/precision.hpp"
#include "sim/rollout/batch.hpp"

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

/// `values` if they are as many as `otherwise`, and that if there are none.
Numbers givenOr(const Numbers& values, Numbers otherwise, size_t world, const char* name) {
  if (values.empty()) return otherwise;
  if (values.size() != otherwise.size())
    throw InputError(fmt::format("world {}: {} has {} numbers; expected {}", world, name, values.size(),
                                 otherwise.size()));
  checkFinite(values, world, name);
  return values;
}

std::span<const double> wholeRows(const Numbers& slopes, size_t width, size_t mostNumbers, size_t world,
                                  const char* name) {
  if (slopes.size() > mostNumbers || (!slopes.empty() && slopes.size() % width != 0)) {
    throw InputError(
        fmt::format("world {}: the slopes by {} are {} numbers; expected rows of {}, and at most {} numbers",
                    world, name, slopes.size(), width, mostNumbers));
  }
  checkFinite(slopes, world, name);
  return slopes;
}

}  // namespace

struct Robot::Impl {
  Impl(const std::string& file, const Execution& chosen) : model(loadModel(file)), execution(chosen) {
    if (execution.precision == Precision::F32) widenFor(whyTooStiffForF32(model));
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
  std::optional<TrialRunner> runner;
  std::vector<TrialResult> latest;
};

Robot::Robot(const std::string& mjcfFile, const RobotOptions& options) {
  if (options.threads < 0 || options.threads > kMostThreads)
    throw InputError(fmt::format("threads is {}; expected 0 to {}", options.threads, kMostThreads));
  impl_ =
      std::make_unique<Impl>(mjcfFile, Execution{.device = findDevice(options.device),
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
const std::vector<std::string>& Robot::warnings() const { return impl_->model.warnings; }
std::string Robot::device() const { return DeviceInfo{impl_->execution.device}.flag(); }

std::vector<Trajectory> Robot::rollout(const std::vector<World>& worlds, int steps) {
  if (worlds.empty() || std::ssize(worlds) > kMostWorlds || steps < 0 || steps > kMostSteps) {
    throw InputError(fmt::format("a rollout takes 1 to {} worlds and 0 to {} steps, not {} and {}",
                                 kMostWorlds, kMostSteps, worlds.size(), steps));
  }
  std::vector<Trial> trials;
  for (const World& world : worlds) {
    const size_t i = trials.size();
    trials.push_back({givenOr(world.qpos, qpos0(), i, "qpos"), givenOr(world.qvel, Numbers(nv()), i, "qvel"),
                      givenOr(world.act, Numbers(na()), i, "act"),
                      givenOr(world.ctrl, Numbers(static_cast<size_t>(steps) * nu()), i, "ctrl")});
  }
  impl_->latest.clear();  // if this rollout fails, the last one's tape is gone all the same
  for (const Trial& trial : trials) {
    if (impl_->execution.precision == Precision::F32)
      impl_->widenFor(whyTooFarForF32(impl_->model, trial.qpos));
  }
  impl_->latest = impl_->runner->simulate(trials, steps);
  std::vector<Trajectory> trajectories;
  trajectories.reserve(worlds.size());
  for (const TrialResult& result : impl_->latest)
    trajectories.push_back({result.qpos, result.qvel, result.act, result.status.divergedAt});
  return trajectories;
}

std::vector<WorldGradient> Robot::backward(const std::vector<LossSlopes>& slopes) {
  std::vector<TrialResult>& results = impl_->latest;
  if (results.empty()) throw InputError("backward needs a rollout first");
  if (slopes.size() != results.size())
    throw InputError(fmt::format("there are slopes for {} worlds, and the latest rollout had {}",
                                 slopes.size(), results.size()));
  std::vector<StateWeights> weights;
  for (const LossSlopes& slope : slopes) {
    const size_t i = weights.size();
    weights.push_back({wholeRows(slope.qpos, nq(), results[i].qpos.size(), i, "qpos"),
                       wholeRows(slope.qvel, nv(), results[i].qvel.size(), i, "qvel"),
                       wholeRows(slope.act, na(), results[i].act.size(), i, "act")});
  }
  impl_->runner->differentiate(weights, results);
  std::vector<WorldGradient> gradients;
  gradients.reserve(results.size());
  for (TrialResult& result : results)
    gradients.push_back({std::move(result.byQpos), std::move(result.byQvel), std::move(result.byAct),
                         std::move(result.byCtrl)});
  return gradients;
}

}  // namespace kinegraph
