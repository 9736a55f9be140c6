#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "sim/rollout/benchmark.hpp"

namespace kinegraph {
namespace {

constexpr int kDefaultGpuWorlds = 4096, kDefaultCpuWorlds = 64;
constexpr double kBytesInMb = 1 << 20;

struct Report {
  Workload workload;
  Precision precision;
  bool graph;  // the mode of the headline figures
  BenchmarkResult result;

  double stepsPerSecond(double ms) const { return 1000.0 * workload.worlds * workload.horizon / ms; }
};

std::string timesJson(const ModeTimes& times) {
  return fmt::format(R"("forward_ms": {:.6g}, "gradient_ms": {:.6g}, "launch_ms": {:.6g})", times.forwardMs,
                     times.gradientMs, times.launchMs);
}

void printJson(const Report& report) {
  const BenchmarkResult& r = report.result;
  std::string stages, kernels;
  for (const Stage stage : {Stage::Collide, Stage::Integrate, Stage::Backward}) {
    const char* comma = stages.empty() ? "" : ", ";
    const StageStatus& s = r.pipeline.stages[stage];
    stages += fmt::format(R"({}"{}": {:.6g})", comma, stageName(stage), r.stageMs[stage]);
    kernels +=
        fmt::format(R"({}"{}": {{"block_size": {}, "suggested_block_size": {}, "largest_block_size": {}, )"
                    R"("registers": {}, "shared_bytes": {}, "occupancy": {:.3g}}})",
                    comma, stageName(stage), s.blockSize, s.suggestedBlockSize, s.largestBlockSize,
                    s.registers, s.sharedBytes, s.occupancy);
  }
  fmt::print(
      R"({{"device": {:?}, "device_name": {:?}, "precision": "{}", "worlds": {}, "horizon": {}, "graph": {}, {}, )"
      R"("first_result_s": {:.3f}, "memory_mb": {:.1f}, "stages": {{{}}}, "contact_capacity": {}, )"
      R"("mean_contacts": {:.3g}, "diverged_worlds": {}, "unconverged_steps": {})",
      r.device.flag(), r.device.name, precisionName(report.precision), report.workload.worlds,
      report.workload.horizon, report.graph, timesJson(report.graph ? r.graph : r.eager),
      r.firstResultSeconds, r.memoryBytes / kBytesInMb, stages, r.contactCapacity, r.meanContacts,
      r.divergedWorlds, r.unconvergedSteps);
  if (r.device.isGpu()) {
    fmt::print(
        R"(, "graph_on": {{{}}}, "graph_off": {{{}}}, "graph_nodes": {}, "capture_ms": {:.3g}, "kernels": {{{}}})",
        timesJson(r.graph), timesJson(r.eager), r.pipeline.graphNodes, r.pipeline.captureMs, kernels);
  }
  fmt::print("}}\n");
}

void printMode(const Report& report, const char* name, const ModeTimes& times) {
  fmt::print("{:<10} {:>10.3f} {:>12.4g} {:>14.3f} {:>12.4g}\n", name, times.forwardMs,
             report.stepsPerSecond(times.forwardMs), times.gradientMs,
             report.stepsPerSecond(times.gradientMs));
}

void printText(const Report& report) {
  const BenchmarkResult& r = report.result;
  fmt::print("{} ({}), {}, {} worlds of {} steps\n\n", r.device.name, r.device.architecture,
             precisionName(report.precision), report.workload.worlds, report.workload.horizon);
  fmt::print("{:<10} {:>10} {:>12} {:>14} {:>12}\n", "", "forward ms", "steps/s", "+ gradient ms", "steps/s");
  if (r.device.isGpu()) printMode(report, "graph on", r.graph);
  printMode(report, r.device.isGpu() ? "graph off" : "", r.eager);

  fmt::print("\n{:<10} {:>10}{}\n", "stage", "ms",
             r.device.isGpu() ? "  block  suggested  largest  registers  shared KB  occupancy" : "");
  for (const Stage stage : kStages) {
    const StageStatus& s = r.pipeline.stages[stage];
    if (s.launches == 0) continue;
    fmt::print("{:<10} {:>10.3f}", stageName(stage), r.stageMs[stage]);
    if (r.device.isGpu()) {
      fmt::print(" {:>6} {:>10} {:>8} {:>10} {:>10.1f} {:>9.0f}%", s.blockSize, s.suggestedBlockSize,
                 s.largestBlockSize, s.registers, s.sharedBytes / 1024.0, 100 * s.occupancy);
    }
    fmt::print("\n");
  }
  fmt::print("\nFirst gradient after {:.2f} s; {:.1f} MB; {:.1f} contacts a world, with room for {}.\n",
             r.firstResultSeconds, r.memoryBytes / kBytesInMb, r.meanContacts, r.contactCapacity);
  if (r.device.isGpu())
    fmt::print("The graph has {} nodes and took {:.1f} ms to capture.\n", r.pipeline.graphNodes,
               r.pipeline.captureMs);
}

}  // namespace

void runBench(const Arguments& arguments) {
  const Stopwatch sinceStart;
  Model model = openModel(arguments);
  if (!arguments.integrator && model.options.integrator == Integrator::RK4) {
    fmt::print(stderr,
               "Timing Euler in place of the model's RK4, as other simulators' figures do; --integrator rk4 "
               "keeps it.\n");
    model.options.integrator = Integrator::Euler;
  }
  const Execution execution = chooseExecution(arguments);
  const bool gpu = execution.device != kCpu;
  const Workload workload{arguments.worlds.value_or(gpu ? kDefaultGpuWorlds : kDefaultCpuWorlds),
                          arguments.horizon, arguments.seed.value_or(0)};
  const Report report{workload, execution.precision, gpu && execution.pipeline.graph,
                      runBenchmark(model, workload, execution, sinceStart)};
  if (report.result.divergedWorlds > 0 || report.result.unconvergedSteps > 0) {
    fmt::print(stderr, "warning: {} worlds diverged, and the solver ran out of iterations at {} steps\n",
               report.result.divergedWorlds, report.result.unconvergedSteps);
  }
  (arguments.json ? printJson : printText)(report);
}

}  // namespace kinegraph
