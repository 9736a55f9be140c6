#include "sim/rollout/benchmark.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "sim/rollout/kernels.hpp"
#include "sim/rollout/transfers.hpp"

namespace kinegraph {
namespace {

constexpr int kDistinctStarts = 64;
constexpr double kSettleSeconds = 1.5;
constexpr double kMeasuredMs = 500;
constexpr size_t kLeastRepeats = 3;

template <class T>
void drawControls(const Model& model, const Rollout<T>& rollout, std::mt19937_64& random) {
  std::uniform_real_distribution<double> share;
  std::vector<T> controls(static_cast<size_t>(rollout.steps()) * rollout.worlds() * model.nu());
  for (size_t i = 0; i < controls.size(); ++i) {
    const Range& range = model.controls[i % model.nu()].range;
    const double control = std::lerp(range.low, range.high, share(random));
    controls[i] = T(std::isfinite(control) ? control : std::clamp(0.0, range.low, range.high));
  }
  rollout.simulator().device().copy(rollout.controls().data, controls.data(), controls.size() * sizeof(T));
}

/// State rows after kSettleSeconds of random controls from qpos0.
template <class T>
std::vector<T> settle(Device& device, const Model& model, int worlds, std::uint64_t seed) {
  const int steps = std::max(1, static_cast<int>(std::lround(kSettleSeconds / model.options.timestep)));
  std::vector<T> states;
  retryOnOverflow(0, [&](int capacity) {
    const Simulator<T> simulator(device, model, capacity);
    const Rollout<T> rollout(simulator, worlds, steps, Tape::Off);
    std::mt19937_64 random(seed + 1);
    drawControls(model, rollout, random);
    states.assign(worlds * rollout.states().width, 0);
    for (int world = 0; world < worlds; ++world)
      std::ranges::copy(model.qpos0, &states[world * rollout.states().width]);
    device.copy(rollout.states().data, states.data(), states.size() * sizeof(T));
    LaunchList list;
    rollout.enqueueForward(list);
    device.prepare(list, {.mode = LaunchMode::Eager})->run();
    device.copy(states.data(), rollout.states()(steps, 0), states.size() * sizeof(T));
    return rollout.contactUse();
  });
  return states;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

RunTiming measure(Pipeline& pipeline, const PipelineSettings& settings, bool sweep) {
  pipeline.configure(settings);
  pipeline.run();
  if (sweep || !pipeline.status().swept) {
    pipeline.sweep();
    pipeline.run();
  }
  std::vector<double> totals, launches;
  for (const Stopwatch clock; totals.size() < kLeastRepeats || clock.milliseconds() < kMeasuredMs;) {
    const RunTiming timing = pipeline.run();
    totals.push_back(timing.totalMs);
    launches.push_back(timing.launchMs);
  }
  return {median(totals), median(launches)};
}

/// The worlds keep the model's values, so its own friction is all that may need to give.
Variation everyField() {
  Variation varied;
  for (int i = 0; i < kFieldCount; ++i) varied.add(static_cast<Field>(i));
  varied.gripping = true;
  return varied;
}

template <class T>
class Benchmark {
 public:
  Benchmark(Device& device, const Model& model, const Workload& workload, const std::vector<T>& starts,
            int capacity, const PipelineSettings& settings)
      : settings_(settings),
        simulator_(device, model, capacity, workload.parameters ? everyField() : Variation{}),
        fields_(simulator_, model, workload.worlds),
        rollout_(simulator_, workload.worlds, workload.horizon, Tape::On, {.parameters = fields_.rows()}),
        gradient_(rollout_) {
    std::mt19937_64 random(workload.seed);
    drawControls(model, rollout_, random);
    std::vector<T> states(static_cast<size_t>(workload.worlds) * rollout_.states().width);
    for (size_t i = 0; i < states.size(); ++i) states[i] = starts[i % starts.size()];
    device.copy(rollout_.states().data, states.data(), states.size() * sizeof(T));

    for (int world = 0; world < workload.worlds; ++world) fields_.put({}, world);
    fields_.upload();

    LaunchList list;
    fields_.enqueueDerive(list);
    rollout_.enqueueForward(list);
    forward_ = device.prepare(list, settings);
    list.add(EffortKernel<T>{simulator_.model(), rollout_.states(), rollout_.controls(), gradient_.rows(),
                             workload.horizon},
             {.items = workload.worlds, .lanes = kWarpSize, .chained = true});
    if (workload.parameters) {
      byFields_.emplace(gradient_).enqueueClear(list);
      byFields_->enqueueBackward(list);
      fields_.enqueueStore(list, *byFields_);
    } else {
      gradient_.enqueueBackward(list);
    }
    whole_ = device.prepare(list, settings);
  }

  ContactUse firstRun() {
    mode_ = whole_->run().mode;
    return rollout_.contactUse();
  }

  BenchmarkResult run(double firstResultSeconds, bool sweep) {
    Device& device = simulator_.device();
    BenchmarkResult result{.device = device.info(),
                           .mode = mode_,
                           .firstResultSeconds = firstResultSeconds,
                           .memoryBytes = device.allocatedBytes(),
                           .contactCapacity = simulator_.contactCapacity()};
    for (const LaunchMode mode : kLaunchModes) {
      if (mode != LaunchMode::Eager && !device.info().isGpu()) break;
      if (mode == LaunchMode::Fused && !whole_->status().fusible) break;
      result.modes[mode] = time(mode, sweep);
    }
    whole_->configure(settings_);
    if (sweep && device.info().isGpu()) result.sweep = whole_->sweep();
    result.pipeline = whole_->status();
    for (const WorldStatus& status : rollout_.status().download()) {
      result.divergedWorlds += status.divergedAt != kNone;
      result.unconvergedSteps += status.unconvergedSteps;
    }
    std::vector<int> counts(static_cast<size_t>(rollout_.worlds()) * rollout_.steps() *
                            simulator_.model().evaluations());
    device.copy(counts.data(), rollout_.contacts().counts.data, counts.size() * sizeof(int));
    result.meanContacts = std::accumulate(counts.begin(), counts.end(), 0.0) / counts.size();
    return result;
  }

 private:
  ModeTimes time(LaunchMode mode, bool sweep) {
    const PipelineSettings settings{mode, settings_.blockSize};
    sweep &= mode != LaunchMode::Graph;  // it shares its block sizes with Eager
    const RunTiming forward = measure(*forward_, settings, sweep), whole = measure(*whole_, settings, sweep);
    return {forward.totalMs, whole.totalMs, whole.launchMs, whole_->runTimingStages()};
  }

  PipelineSettings settings_;
  LaunchMode mode_ = LaunchMode::Eager;
  Simulator<T> simulator_;
  FieldTransfer<T> fields_;
  Rollout<T> rollout_;
  Gradient<T> gradient_;
  std::optional<ParameterGradient<T>> byFields_;
  std::unique_ptr<Pipeline> forward_, whole_;
};

}  // namespace

BenchmarkResult runBenchmark(const Model& model, const Workload& workload, const Execution& execution,
                             const Stopwatch& sinceStart) {
  const std::unique_ptr<Device> device = openDevice(execution.device, execution.threads);
  return withPrecision(execution.precision, [&]<class T>(T) {
    const std::vector<T> starts =
        settle<T>(*device, model, std::min(workload.worlds, kDistinctStarts), workload.seed);
    BenchmarkResult result;
    retryOnOverflow(0, [&](int capacity) {
      Benchmark<T> benchmark(*device, model, workload, starts, capacity, execution.pipeline);
      const ContactUse use = benchmark.firstRun();
      if (use.fits()) result = benchmark.run(sinceStart.milliseconds() / 1000, workload.sweep);
      return use;
    });
    result.starts.assign(starts.begin(), starts.end());
    return result;
  });
}

}  // namespace kinegraph
