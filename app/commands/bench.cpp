#include <fmt/ranges.h>

#include <algorithm>

#include "app/commands/commands.hpp"
#include "sim/io/npz.hpp"
#include "sim/io/write_file.hpp"
#include "sim/rollout/benchmark.hpp"

namespace kinegraph {
namespace {

constexpr int kDefaultGpuWorlds = 4096, kDefaultCpuWorlds = 64;
constexpr double kBytesInMb = 1 << 20;
constexpr std::array kPhysicsStages{Stage::Collide, Stage::Integrate, Stage::Backward};

struct BenchReport {
  Workload workload;
  Precision precision;
  BenchmarkResult result;

  double stepsPerSecond(double ms) const { return 1000.0 * workload.worlds * workload.horizon / ms; }
};

/// An object with `valueOf(stage)` for each stage of the physics.
template <class ValueOf>
std::string jsonByStage(const ValueOf& valueOf) {
  std::vector<std::string> members;
  members.reserve(kPhysicsStages.size());
  for (const Stage stage : kPhysicsStages)
    members.push_back(fmt::format(R"("{}": {})", stageName(stage), valueOf(stage)));
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

std::string timesJson(const ModeTimes& times) {
  return fmt::format(R"("forward_ms": {:.6g}, "gradient_ms": {:.6g}, "launch_ms": {:.6g}, "stages": {})",
                     times.forwardMs, times.gradientMs, times.launchMs,
                     jsonByStage([&](Stage stage) { return fmt::format("{:.6g}", times.stageMs[stage]); }));
}

std::string kernelJson(const BenchmarkResult& r, Stage stage) {
  const StageStatus& s = r.pipeline.stages[stage];
  return fmt::format(
      R"({{"block_size": {}, "suggested_block_size": {}, "largest_block_size": {}, )"
      R"("registers": {}, "shared_bytes": {}, "occupancy": {:.3g}{}}})",
      s.blockSize, s.suggestedBlockSize, s.largestBlockSize, s.registers, s.sharedBytes, s.occupancy,
      r.sweep ? fmt::format(R"(, "sweep_ms": [{:.4g}])", fmt::join(r.sweep->times[stage], ", ")) : "");
}

void printJson(const BenchReport& report) {
  const BenchmarkResult& r = report.result;
  fmt::print(
      R"({{"device": {:?}, "device_name": {:?}, "precision": "{}", "worlds": {}, "horizon": {}, "graph": {}, "fused": {}, {}, )"
      R"("first_result_s": {:.3f}, "memory_mb": {:.1f}, "contact_capacity": {}, )"
      R"("mean_contacts": {:.3g}, "diverged_worlds": {}, "unconverged_steps": {})",
      r.device.flag(), r.device.name, precisionName(report.precision), report.workload.worlds,
      report.workload.horizon, r.mode != LaunchMode::Eager, r.mode == LaunchMode::Fused,
      timesJson(r.modes[r.mode].value()), r.firstResultSeconds, r.memoryBytes / kBytesInMb, r.contactCapacity,
      r.meanContacts, r.divergedWorlds, r.unconvergedSteps);
  if (r.device.isGpu()) {
    for (const LaunchMode mode : kLaunchModes) {
      if (const auto& times = r.modes[mode])
        fmt::print(R"(, "graph_{}": {{{}}})", launchModeName(mode), timesJson(*times));
    }
    fmt::print(R"(, "graph_nodes": {}, "capture_ms": {:.3g}, "kernels": {})", r.pipeline.graphNodes,
               r.pipeline.captureMs, jsonByStage([&](Stage stage) { return kernelJson(r, stage); }));
  }
  fmt::print("}}\n");
}

void printModes(const BenchReport& report) {
  const BenchmarkResult& r = report.result;
  fmt::print("{:<12}{:>11}{:>11}{:>15}{:>11}{:>11}{:>11}{:>11}\n", "", "forward ms", "steps/s",
             "+ gradient ms", "steps/s", "collide", "integrate", "backward");
  for (const LaunchMode mode : kLaunchModes) {
    const std::optional<ModeTimes>& times = r.modes[mode];
    if (!times) continue;
    fmt::print("{:<12}{:>11.3f}{:>11.3g}{:>15.3f}{:>11.3g}",
               r.device.isGpu() ? fmt::format("graph {}", launchModeName(mode)) : "", times->forwardMs,
               report.stepsPerSecond(times->forwardMs), times->gradientMs,
               report.stepsPerSecond(times->gradientMs));
    for (const Stage stage : kPhysicsStages) fmt::print("{:>11.3f}", times->stageMs[stage]);
    fmt::print("\n");
  }
}

void printKernels(const PipelineStatus& pipeline) {
  fmt::print("\nstage        block  suggested  largest  registers  shared KB  occupancy\n");
  for (const Stage stage : kStages) {
    const StageStatus& s = pipeline.stages[stage];
    if (s.launches == 0) continue;
    fmt::print("{:<12}{:>6}{:>11}{:>9}{:>11}{:>11.1f}{:>10.0f}%\n", stageName(stage), s.blockSize,
               s.suggestedBlockSize, s.largestBlockSize, s.registers, s.sharedBytes / 1024.0,
               100 * s.occupancy);
  }
}

void plotSweep(const BlockSweep& sweep, const PipelineStatus& pipeline) {
  constexpr int kLongestBar = 50;
  for (const Stage stage : kPhysicsStages) {
    const std::vector<double>& times = sweep.times[stage];
    if (times.empty()) continue;
    fmt::print("\n{}: milliseconds by block size\n", stageName(stage));
    int size = 0;
    for (const double ms : times) {
      size += kWarpSize;
      fmt::print("{:>6}{:>9.3f} {}{}{}\n", size, ms,
                 std::string(static_cast<size_t>(kLongestBar * ms / std::ranges::max(times)), '#'),
                 size == sweep.fastest(stage) ? " fastest" : "",
                 size == pipeline.stages[stage].suggestedBlockSize ? " suggested" : "");
    }
    if (size < kLargestBlock) fmt::print("{}\n", pipeline.stages[stage].limit);
  }
}

void printText(const BenchReport& report) {
  const BenchmarkResult& r = report.result;
  fmt::print("{} ({}), {}, {} worlds of {} steps\n\n", r.device.name, r.device.architecture,
             precisionName(report.precision), report.workload.worlds, report.workload.horizon);
  printModes(report);
  if (r.device.isGpu()) printKernels(r.pipeline);
  if (r.sweep) plotSweep(*r.sweep, r.pipeline);
  fmt::print("\nFirst gradient after {:.2f} s; {:.1f} MB; {:.1f} contacts a world, with room for {}.\n",
             r.firstResultSeconds, r.memoryBytes / kBytesInMb, r.meanContacts, r.contactCapacity);
  if (r.pipeline.graphNodes > 0) {
    fmt::print("The graph has {} nodes and took {:.1f} ms to capture.\n", r.pipeline.graphNodes,
               r.pipeline.captureMs);
  }
}

/// With mjData's names.
void saveStarts(const std::string& file, const Model& model, const std::vector<double>& rows) {
  const size_t width = model.stateSize(), count = width == 0 ? 0 : rows.size() / width;
  const auto columns = [&](size_t first, size_t size) {
    std::vector<double> values;
    for (size_t row = 0; row < count; ++row)
      std::ranges::copy(std::span(rows).subspan(row * width + first, size), std::back_inserter(values));
    return NpyArray::of(values, {count, size});
  };
  writeNpz(file, {{"qpos", columns(0, model.nq)},
                  {"qvel", columns(model.nq, model.nv)},
                  {"act", columns(model.nq + model.nv, model.na)},
                  {"qacc_warmstart", columns(width - model.nv, model.nv)}});
}

}  // namespace

void runBench(const Arguments& arguments) {
  const Stopwatch sinceStart;
  Paths inputs;
  Model model = openModel(arguments, &inputs);
  checkOutputs({{"--dot", arguments.dot, {".dot", ".gv"}, inputs},
                {"--save-starts", arguments.out, {".npz"}, inputs}});
  if (!arguments.integrator && model.options.integrator == Integrator::RK4) {
    fmt::print(stderr,
               "Timing Euler in place of the model's RK4, as other simulators' figures do; --integrator rk4 "
               "keeps it.\n");
    model.options.integrator = Integrator::Euler;
  }
  Execution execution = chooseExecution(arguments);
  execution.precision = announce(choosePrecision(arguments.precision, model, {model.qpos0}));
  const bool gpu = execution.device != kCpu;
  const Workload workload{arguments.worlds.value_or(gpu ? kDefaultGpuWorlds : kDefaultCpuWorlds),
                          arguments.horizon, arguments.seed.value_or(0), arguments.sweep, arguments.params};
  if (arguments.sweep && !gpu) throw InputError("--sweep times block sizes, which only a GPU has.");
  const BenchReport report{workload, execution.precision,
                           runBenchmark(model, workload, execution, sinceStart)};
  if (report.result.divergedWorlds > 0 || report.result.unconvergedSteps > 0) {
    fmt::print(stderr, "warning: {} worlds diverged, and the solver ran out of iterations at {} steps\n",
               report.result.divergedWorlds, report.result.unconvergedSteps);
  }
  if (gpu && execution.pipeline.mode == LaunchMode::Fused && report.result.mode != LaunchMode::Fused)
    fmt::print(stderr, "{}\n", kWhyNotFusible);
  (arguments.json ? printJson : printText)(report);
  if (!arguments.out.empty()) saveStarts(arguments.out, model, report.result.starts);
  if (!arguments.dot.empty()) writeFile(arguments.dot, formatDot(report.result.pipeline));
}

}  // namespace kinegraph
