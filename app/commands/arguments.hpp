#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sim/base/extension.hpp"
#include "sim/device/fault.hpp"
#include "sim/identify/identify.hpp"
#include "sim/io/write_file.hpp"
#include "sim/model/model.hpp"
#include "sim/run/optimization.hpp"

namespace kinegraph {

enum class Command {
  Window,
  Inspect,
  Rollout,
  Optimize,
  Verify,
  Export,
  Identify,
  Check,
  Bench,
  Convert,
  Doctor
};

/// The command line, parsed. Each command reads the fields that it has flags for.
struct Arguments {
  Command command = Command::Window;
  std::string file;  // a model, task or run; empty for the bundled robot
  bool floating = false;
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
  std::string guess;
  int trials = 100;
  std::optional<int> iterations;
  std::optional<double> timeLimit;  // seconds
  bool keepGoing = false;
  std::optional<Fault> fault;
  std::optional<int> worlds;
  int horizon = 32;  // bench: steps
  bool sweep = false, params = false;

  std::vector<std::string> logs;
  FitOptions fit;
  bool inWindow = false;

  std::string input, out, csv, saveTask, dot, deploy;
  std::vector<int> motors;
  std::string screenshot, video, report;
  std::optional<int> frames, ghosts;
  std::vector<int> windowSize;  // width and height
  bool filmLearning = false;
};

/// Nothing if the command line asked only for help or the version. Throws InputError for bad usage.
std::optional<Arguments> parseArguments(int argc, char** argv);

/// The device and precision that the flags ask for. Says on standard error why `auto` has to take the CPU.
Execution chooseExecution(const Arguments& arguments);
/// Prints its warning on standard error.
Precision announce(const PrecisionChoice& choice);

/// What the flags change in a task.
ProblemOptions problemOptions(const Arguments& arguments);

/// A flag that names a file to write. Extensions are how a file is known again, and they keep a slip such as
/// `--report run.npz` from overwriting it.
struct Output {
  const char* flag;
  std::filesystem::path file;  // empty if the flag is not given
  Extensions extensions;
  Paths inputs;  // that it must not replace
};

/// Throws InputError unless each can be written, has one of its extensions, and is a file of its own.
void checkOutputs(const std::vector<Output>& outputs);

/// Of `identify`; it checks --out too.
FitProblem openFit(const Arguments& arguments);

/// Loads the model of `arguments.file`, prints its warnings and applies --integrator. `inputs`, if given,
/// gets the files that were read.
Model openModel(const Arguments& arguments, Paths* inputs = nullptr);

}  // namespace kinegraph
