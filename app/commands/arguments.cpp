#include "app/commands/arguments.hpp"

#include <fmt/ranges.h>

#include "app/state/inputs.hpp"
#include "sim/task/bundled.hpp"

namespace kinegraph {
namespace {

int chooseDevice(const std::string& flag) {
  const int number = findDevice(flag);
  if (flag == "auto" && number == kCpu)
    fmt::print(stderr, "Running on the CPU. {}\n", availableDevices().whyNoGpu);
  return number;
}

void checkOutput(const Output& output) {
  const auto& [flag, file, extensions, inputs] = output;
  checkWritable(file, inputs);
  std::error_code ignored;
  if (hasExtension(file, extensions) || std::filesystem::is_other(file, ignored) || file == "/dev/stdout")
    return;
  throw InputError({file},
                   fmt::format("{} takes a name that ends in {}", flag, fmt::join(extensions, " or ")));
}

}  // namespace

Execution chooseExecution(const Arguments& arguments) {
  return {.device = chooseDevice(arguments.device),
          .threads = arguments.threads,
          .precision = arguments.precision.value_or(Precision::F32),
          .pipeline = arguments.pipeline,
          .products = arguments.products};
}

Precision announce(const PrecisionChoice& choice) {
  if (choice.warning) fmt::print(stderr, "warning: {}\n", *choice.warning);
  return choice.precision;
}

ProblemOptions problemOptions(const Arguments& arguments) {
  return {.goal = arguments.goal,
          .integrator = arguments.integrator,
          .seed = arguments.seed,
          .worlds = arguments.worlds,
          .method = arguments.method,
          .assignments = arguments.assignments,
          .floating = arguments.floating,
          .guess = arguments.guess,
          .beginningOnly = arguments.command == Command::Check};
}

void checkOutputs(const std::vector<Output>& outputs) {
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    if (output->file.empty()) continue;
    checkOutput(*output);
    for (auto other = outputs.begin(); other != output; ++other) {
      if (sameFile(output->file, other->file))
        throw InputError({output->file}, fmt::format("{} and {} name one file", other->flag, output->flag));
    }
  }
}

Model openModel(const Arguments& arguments, Paths* inputs) {
  Task task;
  if (isModelFile(arguments.file)) {
    loadTaskModel(arguments.file, task, arguments.floating);
  } else {
    task = openProblem(arguments.file, {.floating = arguments.floating}).task;
  }
  if (inputs != nullptr) *inputs = inputsOf(task, arguments.file);
  Model model = *task.model;
  for (const std::string& warning : model.warnings) fmt::print(stderr, "warning: {}\n", warning);
  if (arguments.integrator) model.options.integrator = *arguments.integrator;
  return model;
}

}  // namespace kinegraph
