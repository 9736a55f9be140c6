#include <fmt/format.h>

#include <cmath>

#include "app/commands/commands.hpp"
#include "app/window/shell/desktop.hpp"
#include "render/instance_buffer.hpp"
#include "sim/run/analysis.hpp"

namespace kinegraph {
namespace {

void printLine(const std::string& subject, const std::string& text) {
  if (!text.empty()) fmt::print("{:<10}{}\n", subject, text);
  std::fflush(stdout);  // a broken driver may end the program at the next call
}

void examineCuda() {
  const DeviceList& list = availableDevices();
  if (!list.driver.empty()) printLine("Driver", "Runs CUDA " + list.driver + ".");
  for (const DeviceInfo& device : list.devices) {
    printLine(device.flag(), fmt::format("{}, {}, {:.0f} GB", device.name, device.architecture,
                                         static_cast<double>(device.memoryBytes) / (1 << 30)));
    if (device.watchdog)
      printLine("", "Its watchdog ends kernels that run for seconds. If one does, lower --worlds.");
  }
  for (const std::string& reason : list.unusable) printLine("GPU", reason);
  if (list.unusable.empty()) printLine("GPU", list.whyNoGpu);
  printLine("", list.remedy);
}

void examineDisplay(const Task& task) {
  try {
    const Desktop desktop;
    printLine("OpenGL", fmt::format("{}, by {}", reinterpret_cast<const char*>(glGetString(GL_VERSION)),
                                    glRendererName()));
    if (glIsSoftware())
      printLine("", "The CPU draws, which is slow. Install the graphics card's OpenGL driver.");
    const Scene scene(task.model);
    InstanceBuffer instances(scene);
    instances.fill(std::vector<float>(task.start.qpos.begin(), task.start.qpos.end()), 1, true);
    const TransformPath& path = instances.path();
    printLine("Interop", (path.interop ? "Works. " : "Transforms are copied from the host. ") + path.reason);
  } catch (const NoDisplay& reason) {
    printLine("OpenGL", reason.what());
    printLine("", "Every command but the window works. For pictures and videos, use xvfb-run.");
  }
}

/// Returns what was seen, or throws what went wrong. `cpuCost` is set by the CPU, and checked by a GPU.
std::string selfTest(const Task& task, const DeviceInfo& device, std::optional<double>& cpuCost) {
  const Plan plan = refitted(task, startOf(task), task.intervals(), {});
  const GradientCheck check = checkGradient(task, plan, {.device = device.number});
  if (!check.passes()) throw std::runtime_error("the gradient and its differences disagree");
  std::string seen = fmt::format("the gradient matches differences to {:.0e}", check.medianError());
  if (!device.isGpu()) {
    cpuCost = check.cost;
    return seen;
  }
  if (cpuCost && !(std::abs(check.cost / *cpuCost - 1) < 1e-6))
    throw std::runtime_error(fmt::format("a motion costs {} here and {} on the CPU", check.cost, *cpuCost));
  const auto motionIn = [&](LaunchMode mode) {
    return Optimization({task}, {.device = device.number, .pipeline = {.mode = mode}}).iterate()->qpos;
  };
  if (motionIn(LaunchMode::Graph) != motionIn(LaunchMode::Eager))
    throw std::runtime_error("the graph changes the result");
  return seen + ", the physics is the CPU's, and the graph changes no bit";
}

}  // namespace

void runDoctor(const Arguments& /*arguments*/) {
  const Task task = openProblem("runner", {.goal = {.seconds = 0.2}}).task;
  examineCuda();
  examineDisplay(task);

  int failures = 0;
  std::optional<double> cpuCost;
  for (const DeviceInfo& device : availableDevices().devices) {
    try {
      printLine("Test", fmt::format("{} passes: {}.", device.flag(), selfTest(task, device, cpuCost)));
    } catch (const std::exception& error) {
      printLine("Test", fmt::format("{} FAILS: {}.", device.flag(), error.what()));
      printLine("", "Choose another --device, and send this report to Kinegraph's maintainers.");
      ++failures;
    }
  }
  if (failures > 0) throw std::runtime_error("a device failed its test");
}

}  // namespace kinegraph
