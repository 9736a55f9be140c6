#include "app/arguments.hpp"

#include <fmt/ranges.h>

#include "sim/base/write_file.hpp"
#include "sim/mjcf/load.hpp"

namespace kinegraph {
namespace {

int chooseDevice(const std::string& flag) {
  const int number = findDevice(flag);
  if (flag == "auto" && number == kCpu)
    fmt::print(stderr, "Running on the CPU. {}\n", availableDevices().whyNoGpu);
  return number;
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

void checkOutput(const std::filesystem::path& file, const char* flag, const Extensions& extensions) {
  if (file.empty()) return;
  checkWritable(file);
  std::error_code ignored;
  if (hasExtension(file, extensions) || std::filesystem::is_other(file, ignored) || file == "/dev/stdout")
    return;
  throw InputError({file},
                   fmt::format("{} takes a name that ends in {}", flag, fmt::join(extensions, " or ")));
}

Model openModel(const Arguments& arguments) {
  Model model =
      isModelFile(arguments.file) ? loadModel(arguments.file) : *openProblem(arguments.file).task.model;
  for (const std::string& warning : model.warnings) fmt::print(stderr, "warning: {}\n", warning);
  if (arguments.integrator) model.options.integrator = *arguments.integrator;
  return model;
}

}  // namespace kinegraph
