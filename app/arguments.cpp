#include "app/arguments.hpp"

#include <fmt/format.h>

#include "sim/mjcf/load.hpp"

namespace kinegraph {
namespace {

int chooseDevice(const std::string& flag) {
  const DeviceList& list = availableDevices();
  if (flag == "cpu") return kCpu;
  const bool hasGpu = list.devices.size() > 1;
  if (flag == "auto" && !hasGpu) {
    fmt::print(stderr, "Running on the CPU. {}\n", list.whyNoGpu);
    return kCpu;
  }
  if (flag == "auto" || (flag == "cuda" && hasGpu)) return list.devices[1].number;

  std::string choices = "auto";
  for (const DeviceInfo& device : list.devices) {
    if (device.flag() == flag) return device.number;
    choices += ", " + device.flag();
  }
  const std::string reason = flag.starts_with("cuda") && !hasGpu ? " " + list.whyNoGpu : "";
  throw InputError(
      fmt::format("--device {}: no such device; the choices here are {}.{}", flag, choices, reason));
}

}  // namespace

Execution chooseExecution(const Arguments& arguments) {
  return {.device = chooseDevice(arguments.device),
          .threads = arguments.threads,
          .precision = arguments.precision.value_or(Precision::F32),
          .pipeline = arguments.pipeline,
          .products = arguments.products};
}

ProblemOptions problemOptions(const Arguments& arguments) {
  return {.goal = arguments.goal,
          .integrator = arguments.integrator,
          .seed = arguments.seed,
          .worlds = arguments.worlds,
          .method = arguments.method,
          .assignments = arguments.assignments};
}

Model openModel(const Arguments& arguments) {
  if (!isModelFile(arguments.file) && arguments.file.find('.') != std::string::npos)
    throw InputError({arguments.file}, "this command takes an MJCF model, not a task or a run");
  Model model = loadModel(arguments.file);
  for (const std::string& warning : model.warnings) fmt::print(stderr, "warning: {}\n", warning);
  if (arguments.integrator) model.options.integrator = *arguments.integrator;
  return model;
}

}  // namespace kinegraph
