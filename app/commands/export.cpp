#include "sim/export/export.hpp"

#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "sim/run/progress.hpp"
#include "sim/run/saved_run.hpp"

namespace kinegraph {

void runExport(const Arguments& arguments) {
  const SourceLocation where{arguments.file};
  if (!isRunFile(arguments.file))
    throw InputError(where, "export takes a saved run, which `train --out` writes");
  checkOutputs({{"--onnx", arguments.out, {".onnx"}, {arguments.file}},
                {"--deploy", arguments.deploy, {".yaml", ".yml"}, {arguments.file}}});
  const Problem run = readRun(arguments.file);
  const Progress& progress = *run.progress;
  if (!progress.training)
    throw InputError(where, "the run holds no policy; `train` with --goal track makes one of its motion");
  std::string onnx, yaml;
  try {
    onnx = policyAsOnnx(run.task, *progress.training);
    if (!arguments.deploy.empty()) yaml = unitreeDeployYaml(run.task, arguments.motors);
  } catch (const InputError& error) {
    throw InputError(where, error.what());
  }
  writeFile(arguments.out, onnx);
  if (!arguments.deploy.empty()) writeFile(arguments.deploy, yaml);
  fmt::print("Wrote {}{}{}. The policy has run in simulation only.\n", arguments.out,
             yaml.empty() ? "" : " and ", arguments.deploy);
  if (!progress.finished || !run.task.trainsPolicy()) {
    fmt::print(stderr, "warning: its training was not finished\n");
  } else if (const int missed = missedCount(judge(run.task, {run.task, progress.best})); missed > 0) {
    fmt::print(stderr, "warning: it misses {} of its task's outcomes\n", missed);
  }
}

}  // namespace kinegraph
