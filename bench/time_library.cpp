// Times kinegraph::Robot on the benchmark's workload, beside the benchmark and the copies of its arrays.
//
//     time_library MODEL [DEVICE [WORLDS [STEPS]]]
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "kinegraph/robot.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/device/buffer.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/rollout/benchmark.hpp"

namespace kinegraph {
namespace {

/// After a warm-up.
template <class Work>
double medianMs(const Work& work) {
  std::vector<double> times;
  for (int i = 0; i < 12; ++i) {
    const Stopwatch clock;
    work();
    if (i >= 3) times.push_back(clock.milliseconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Of that many doubles to the device and that many back, between it and ordinary memory.
double transferMs(Device& device, size_t up, size_t down) {
  std::vector<double> host(std::max(up, down), 1);
  const Buffer<double> buffer(device, host.size());
  return medianMs([&] {
    device.copy(buffer.data(), host.data(), up * sizeof(double));
    device.copy(host.data(), buffer.data(), down * sizeof(double));
  });
}

std::vector<World> randomControls(const Model& model, int count, int steps) {
  std::mt19937_64 random(count);
  std::uniform_real_distribution<double> share;
  std::vector<World> worlds(count);
  for (World& world : worlds) {
    for (int i = 0; i < steps * model.nu(); ++i) {
      const Range& range = model.controls[i % model.nu()].range;
      world.ctrl.push_back(std::lerp(range.low, range.high, share(random)));
    }
  }
  return worlds;
}

void report(const std::string& file, const std::string& device, int count, int steps) {
  const Model model = loadModel(file);
  const Execution execution{.device = findDevice(device)};
  const BenchmarkResult bench = runBenchmark(model, {.worlds = count, .horizon = steps}, execution, {});
  const ModeTimes bare = bench.modes[bench.mode].value();

  Robot robot(file, {.device = device});
  const int settling = static_cast<int>(1.5 / robot.timestep());
  const std::vector<Trajectory> settled = robot.rollout(randomControls(model, 64, settling), settling);
  std::vector<World> worlds = randomControls(model, count, steps);
  for (int i = 0; i < count; ++i) {
    const Trajectory& start = settled[i % settled.size()];
    worlds[i].qpos.assign(start.qpos.end() - model.nq, start.qpos.end());
    worlds[i].qvel.assign(start.qvel.end() - model.nv, start.qvel.end());
  }
  const std::vector<LossSlopes> loss(count, {.qvel = std::vector<double>(model.nv, 1)});
  const double forward = medianMs([&] { robot.rollout(worlds, steps); });
  const double whole = medianMs([&] {
    robot.rollout(worlds, steps);
    robot.backward(loss);
  });

  const size_t state = model.nq + model.nv + model.na;
  const size_t inputs = count * (state + steps * model.nu()), outputs = count * state * (steps + 1);
  const std::unique_ptr<Device> copier = openDevice(execution.device);
  fmt::println("{:<14}{:>10}{:>12}{:>12}", "ms", "Robot", "benchmark", "transfers");
  fmt::println("{:<14}{:>10.2f}{:>12.2f}{:>12.2f}", "forward", forward, bare.forwardMs,
               transferMs(*copier, inputs, outputs));
  fmt::println("{:<14}{:>10.2f}{:>12.2f}{:>12.2f}", "with gradient", whole, bare.gradientMs,
               transferMs(*copier, inputs + count * model.nv, outputs + inputs));
}

}  // namespace
}  // namespace kinegraph

int main(int count, char** arguments) try {
  if (count < 2) throw std::runtime_error("usage: time_library MODEL [DEVICE [WORLDS [STEPS]]]");
  kinegraph::report(arguments[1], count > 2 ? arguments[2] : "auto",
                    count > 3 ? std::stoi(arguments[3]) : 4096, count > 4 ? std::stoi(arguments[4]) : 32);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
