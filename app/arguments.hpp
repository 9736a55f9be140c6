#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sim/base/extension.hpp"
#include "sim/device/fault.hpp"
#include "sim/model/model.hpp"
#include "sim/optim/optimization.hpp"

namespace kinegraph {

enum class Command { Window, Inspect, Rollout, Optimize, Check, Bench, Doctor };

/// The command line, parsed. Each command reads the fields that it has flags for.
struct Arguments {
  Command command = Command::Window;
  std::string file;  // a model, task or run; empty for the bundled robot
  bool json = false;

  std::string device = "auto";
  std::optional<Precision> precision;
  int threads = 0;
  PipelineSettings pipeline;
  ProductForm products = ProductForm::Auto;
  std::optional<Integrator> integrator;
  std::optional<std::uint64_t> seed;

  Goal goal;
  std::optional<Method> method;
  std::vector<std::string> assignments;
  std::optional<int> iterations;
  std::optional<double> timeLimit;  // seconds
  bool keepGoing = false;
  std::optional<Fault> fault;
  std::optional<int> worlds;
  int horizon = 32;  // bench: steps
  bool sweep = false;

  std::string input, out, csv, saveTask, dot;
  std::string screenshot, video, report;
  std::optional<int> frames, ghosts;
  std::vector<int> windowSize;  // width and height
  bool filmLearning = false;
};

/// Nothing if the command line asked only for help or the version. Throws InputError for bad usage.
std::optional<Arguments> parseArguments(int argc, char** argv);

/// The device and precision that the flags ask for. Says on standard error why `auto` has to take the CPU.
Execution chooseExecution(const Arguments& arguments);

/// What the flags change in a task.
ProblemOptions problemOptions(const Arguments& arguments);

/// Throws InputError unless the flag's file, if it has one, can be written and has one of the extensions.
/// They are how a file is known again, and they keep a slip such as `--report run.npz` from overwriting it.
void checkOutput(const std::filesystem::path& file, const char* flag, const Extensions& extensions);

/// Loads the model of `arguments.file`, prints its warnings and applies --integrator.
Model openModel(const Arguments& arguments);

}  // namespace kinegraph
