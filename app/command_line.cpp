// The commands and their flags. CLI11 is slow to compile, so it stays in this file.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "app/commands/arguments.hpp"
#include "sim/base/limits.hpp"

namespace kinegraph {
namespace {

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

/// A flag that takes one of a few words, in either case.
template <class Target, class Value>
void addChoice(CLI::App& app, const std::string& flag, Target& target, const Choices<Value>& choices,
               const std::string& help) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  const auto choose = [=, &target](const std::string& word) {
    const auto found =
        std::ranges::find(choices, CLI::detail::to_lower(word), &Choices<Value>::value_type::first);
    if (found == choices.end()) throw InputError(flag + " " + word + ": expected " + words);
    target = found->second;
  };
  app.add_option_function<std::string>(flag, choose, help)->type_name(words);
}

/// Accepts finite numbers from `low` to `high`; CLI11's own ranges let NaN through.
CLI::Validator between(double low, double high, const std::string& expected) {
  const auto check = [=](const std::string& text) {
    double value = 0;
    const bool valid = CLI::detail::lexical_cast(text, value) && value >= low && value <= high;
    return valid ? std::string() : "expected " + expected + ", not " + text;
  };
  return {check, ""};
}
CLI::Validator finite() { return between(-1e12, 1e12, "a finite number"); }
CLI::Validator positive() { return between(1e-12, 1e12, "a positive number"); }
CLI::Validator countUpTo(int most) { return between(1, most, "a count from 1 to " + std::to_string(most)); }

void setBlockSize(const std::string& text, PerStage<int>& sizes) {
  const size_t equals = text.find('=');
  const std::string number = equals == std::string::npos ? text : text.substr(equals + 1);
  int size = kAutoBlockSize;
  if (number != "auto") {
    const char* end = std::from_chars(number.data(), number.data() + number.size(), size).ptr;
    if (end != number.data() + number.size() || size < kWarpSize || size > kLargestBlock ||
        size % kWarpSize != 0) {
      throw InputError("--block-size " + text + ": expected auto or a multiple of 32 from 32 to 1024");
    }
  }
  if (equals == std::string::npos) return sizes.fill(size);

  std::string names;
  for (const Stage stage : kStages) {
    if (text.substr(0, equals) == stageName(stage)) {
      sizes[stage] = size;
      return;
    }
    names += std::string(names.empty() ? "" : ", ") + stageName(stage);
  }
  throw InputError("--block-size " + text + ": the stages are " + names);
}

void addExecutionFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--device", arguments.device, "Where to compute; auto takes the first GPU, or the CPU")
      ->type_name("auto|cpu|cuda[:N]");
  addChoice(app, "--precision", arguments.precision,
            Choices<Precision>{{"f32", Precision::F32}, {"f64", Precision::F64}},
            "Floating point (f32, unless the model needs f64)");
  Choices<LaunchMode> modes{{launchModeName(LaunchMode::Auto), LaunchMode::Auto}};
  for (const LaunchMode mode : kLaunchModes) modes.emplace_back(launchModeName(mode), mode);
  addChoice(app, "--graph", arguments.pipeline.mode, modes,
            "Launch each kernel, replay a CUDA Graph, or one with fused steps (auto: the faster graph)");
  app.add_option("--block-size", "Threads in a GPU block, for all stages or for one; may be repeated")
      ->type_name("auto|N|STAGE=N")
      ->take_all()
      ->each([&](const std::string& text) { setBlockSize(text, arguments.pipeline.blockSize); });
  app.add_option("--threads", arguments.threads, "CPU threads (one a core)")->check(countUpTo(kMostThreads));
  app.add_option("--seed", arguments.seed, "Seed of all random numbers (0)");
  addChoice(app, "--integrator", arguments.integrator,
            Choices<Integrator>{{"euler", Integrator::Euler},
                                {"rk4", Integrator::RK4},
                                {"implicit", Integrator::Implicit},
                                {"implicitfast", Integrator::ImplicitFast}},
            "Replaces the model's integrator");
}

void addTaskFlags(CLI::App& app, Arguments& arguments) {
  Goal& goal = arguments.goal;
  app.validate_optional_arguments();  // so that a list of numbers ends at the file's name
  Choices<GoalKind> kinds;
  for (const char* name : kGoalNames) kinds.emplace_back(name, static_cast<GoalKind>(kinds.size()));
  addChoice(app, "--goal", goal.kind, kinds, "What the robot is to do");
  app.add_option("--speed", goal.speed, "forward: metres a second; joystick: the fastest")->check(finite());
  app.add_option("--heading", goal.heading, "forward: the direction, in radians from +x")->check(finite());
  app.add_option("--frame", goal.frame, "reach: the site or body; move: the hand");
  app.add_option("--target", goal.target, "reach, move: the point, in metres")->expected(3)->check(finite());
  app.add_option("--object", goal.object, "move: the loose body");
  app.add_option("--turn", goal.turn, "move: its orientation, as a quaternion W X Y Z")
      ->expected(4)
      ->check(finite());
  app.add_option("--qpos", goal.qpos, "pose: the joint positions, in radians and metres")->check(finite());
  app.add_option("--keyframe", goal.keyframe, "pose: a keyframe, in place of --qpos")->excludes("--qpos");
  app.add_option("--rough", goal.rough, "joystick: add ground with bumps of up to this many metres")
      ->check(between(0.001, 1, "0.001 to 1"));
  app.add_option("--motion", goal.motion, "track: a saved run, a clip or a table of joint positions");
  app.add_option("--seconds", goal.seconds, "Length of the motion")->check(positive());
  app.add_option("--start-qpos", goal.startQpos, "The first joint positions")->check(finite());
  app.add_option("--start-keyframe", goal.startKeyframe, "The first state")->excludes("--start-qpos");
  app.add_option("--set", arguments.assignments,
                 "Change a key of the task, as in term.speed.weight=2; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void addOptimizerFlags(CLI::App& app, Arguments& arguments) {
  addTaskFlags(app, arguments);
  Choices<Method> methods;
  for (const char* name : kMethodNames) methods.emplace_back(name, static_cast<Method>(methods.size()));
  addChoice(app, "--optimizer", arguments.method, methods, "The method (hybrid)");
  Choices<ProductForm> forms;
  for (const ProductFormInfo& form : kProductForms)
    forms.emplace_back(form.name, static_cast<ProductForm>(forms.size()));
  addChoice(app, "--products", arguments.products, forms, "How a policy's matrices are multiplied (auto)");
  app.add_option("--guess", arguments.guess, "Start from the controls of a saved run or a table");
  app.add_option("--worlds", arguments.worlds, "Worlds simulated side by side")
      ->check(countUpTo(kMostWorlds));
  app.add_option("--iterations", arguments.iterations, "Run this many, finished or not")
      ->check(countUpTo(1 << 30));
  app.add_flag("--checked", arguments.pipeline.checked,
               "Wait for each kernel, and name the first that goes wrong");
  Choices<Fault> faults;
  for (const FaultInfo& info : kFaults) faults.emplace_back(info.name, info.fault);
  addChoice(app, "--fault", arguments.fault, faults,
            "Commit a real fault after the first iteration, and recover");
  app.add_option("--time-limit", arguments.timeLimit, "Stop after this many seconds")->check(positive());
}

void addWindowFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--screenshot", arguments.screenshot, "Save the last frame as a PNG file");
  app.add_option("--frames", arguments.frames, "Draw this many frames, then exit")->check(countUpTo(1 << 30));
  app.add_option("--video", arguments.video, "Optimise, record a video (.mp4, .webm, .gif), then exit");
  addChoice(app, "--video-of", arguments.filmLearning, Choices<bool>{{"motion", false}, {"learning", true}},
            "What the video shows (motion)");
  app.add_option("--size", arguments.windowSize, "Width and height of the window")
      ->expected(2)
      ->check(between(320, 16384, "a size from 320 to 16384"));
  app.add_option("--ghosts", arguments.ghosts, "Candidate worlds to show")
      ->check(between(0, 256, "0 to 256"));
  app.add_flag("--keep-going", arguments.keepGoing, "Resume a saved run at once");
  app.add_option("--report", arguments.report, "Keep the window's state in this JSON file, for scripts");
}

void addModelFlags(CLI::App& app, Arguments& arguments) {
  app.add_flag("--floating", arguments.floating, "Give a URDF robot a free base and a floor");
}

CLI::App& addCommand(CLI::App& app, Arguments& arguments, Command command, const std::string& name,
                     const std::string& help, const std::string& fileHelp) {
  CLI::App& sub = *app.add_subcommand(name, help);
  sub.add_option("FILE", arguments.file, fileHelp)->required();
  addModelFlags(sub, arguments);
  sub.callback([&arguments, command] { arguments.command = command; });
  return sub;
}

void addHeadlessFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--out", arguments.out, "The .npz file to write; this, --csv or --save-task is needed");
  app.add_option("--csv", arguments.csv, "Write the motion as a table too");
  app.add_option("--save-task", arguments.saveTask,
                 "Write the task, to edit; by itself it optimises nothing");
  app.add_flag("--keep-going", arguments.keepGoing, "Go on past the end, until Ctrl-C or --time-limit");
  addOptimizerFlags(app, arguments);
  addExecutionFlags(app, arguments);
}

void addFitFlags(CLI::App& app, Arguments& arguments) {
  FitOptions& fit = arguments.fit;
  const auto addList = [&](const char* flag, std::vector<std::string>& list, const char* form,
                           const char* help) {
    // CLI11's own lists would take the brackets off a part.
    const auto split = [&list](const std::string& text) {
      for (const std::string& item : CLI::detail::split(text, ','))
        list.push_back(CLI::detail::trim_copy(item));
    };
    return app.add_option(flag)->description(help)->type_name(form)->take_all()->each(split);
  };
  app.add_option("LOG", arguments.logs, "Tables of time, controls and measurements (docs/identify.md)")
      ->required();
  addList("--fit", fit.parts, "PART,...",
          "Fields such as dof_damping, parts such as body_mass:hand, or delay")
      ->required();
  app.add_option("--out", arguments.out, "The .xml file to write");
  addList("--bounds", fit.bounds, "PART=LOW:HIGH,...", "Bounds in place of the physical ones");
  addList("--prior", fit.priors, "PART=SPREAD,...", "How far a value is expected to be from the model's");
  app.add_option("--piece", fit.pieceSeconds, "Seconds that are simulated from one first state (1)")
      ->check(positive());
  app.add_option("--hold-out", fit.heldOutShare, "The share of the pieces that only judges the fit (0.2)")
      ->check(between(0, 0.5, "0 to 0.5"));
  app.add_option("--iterations", arguments.iterations, "Stop after this many (60)")
      ->check(countUpTo(1 << 30));
  app.add_option("--time-limit", arguments.timeLimit, "Stop after this many seconds")->check(positive());
  app.add_flag("--json", arguments.json, "Print the report as JSON");
  app.add_flag("--window", arguments.inWindow, "Watch the fit in the window")
      ->excludes("--json", "--time-limit");
  addWindowFlags(app, arguments);
  for (const char* flag : {"--ghosts", "--keep-going"}) app.remove_option(app.get_option(flag));
  addExecutionFlags(app, arguments);
}

void addCommands(CLI::App& app, Arguments& arguments) {
  const std::string model =
      "An MJCF or URDF model, or a task, a saved run or a bundled task's name for its model";
  CLI::App& inspect =
      addCommand(app, arguments, Command::Inspect, "inspect", "Describe a compiled model", model);
  inspect.add_flag("--json", arguments.json, "Print mjModel's fields as JSON");

  CLI::App& rollout = addCommand(app, arguments, Command::Rollout, "rollout",
                                 "Simulate given controls; print states and gradients as JSON", model);
  rollout
      .add_option("--input", arguments.input,
                  "JSON file of first states, controls and weights (docs/formats.md)")
      ->required();
  addExecutionFlags(rollout, arguments);

  const std::string task = "An MJCF or URDF model, a task, a saved run or a bundled task's name";
  CLI::App& optimize =
      addCommand(app, arguments, Command::Optimize, "optimize", "Optimise a motion without a window", task);
  optimize.alias("optimise");
  addHeadlessFlags(optimize, arguments);

  CLI::App& train = addCommand(app, arguments, Command::Optimize, "train",
                               "Train a feedback policy without a window", task);
  addHeadlessFlags(train, arguments);
  train.remove_option(train.get_option("--optimizer"));
  train.preparse_callback([&arguments](size_t) { arguments.method = Method::Policy; });

  CLI::App& verify = addCommand(
      app, arguments, Command::Verify, "verify",
      "Replay a motion with its feedback, or a policy, on models that are a little wrong", "A saved run");
  verify.add_option("--trials", arguments.trials, "The number of those (100)")->check(countUpTo(kMostTrials));
  verify
      .add_option("--set", arguments.assignments,
                  "Change a range, as in uncertainty.mass=0.2; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  verify.add_flag("--json", arguments.json, "Print the shares as JSON");
  addExecutionFlags(verify, arguments);
  for (const char* flag : {"--floating", "--integrator", "--graph", "--block-size"})
    verify.remove_option(verify.get_option(flag));

  CLI::App& onnx = addCommand(app, arguments, Command::Export, "export",
                              "Write a trained policy for a robot's runtime", "A run from train");
  onnx.remove_option(onnx.get_option("--floating"));
  onnx.validate_optional_arguments();
  onnx.add_option("--onnx", arguments.out, "The .onnx file to write")->required();
  onnx.add_option("--deploy", arguments.deploy,
                  "Write the deploy.yaml of Unitree's runtime too; it needs --motors");
  onnx.add_option("--motors", arguments.motors,
                  "For each of the policy's joints, the number of its motor on the robot")
      ->delimiter(',')
      ->check(CLI::Number)
      ->needs("--deploy");

  addFitFlags(addCommand(app, arguments, Command::Identify, "identify",
                         "Fit a model's parameters to logs of a real robot", "An MJCF or URDF model"),
              arguments);

  CLI::App& check = addCommand(app, arguments, Command::Check, "check",
                               "Compare a task's gradient with finite differences, in f64", task);
  addTaskFlags(check, arguments);
  addExecutionFlags(check, arguments);

  CLI::App& bench = addCommand(app, arguments, Command::Bench, "bench", "Time the simulator", model);
  bench.add_option("--worlds", arguments.worlds, "Worlds simulated side by side")
      ->check(countUpTo(kMostWorlds));
  bench.add_option("--horizon", arguments.horizon, "Steps in a rollout (32)")->check(countUpTo(1 << 16));
  bench.add_flag("--sweep", arguments.sweep, "Time each stage at every block size, and plot the result");
  bench.add_flag("--params", arguments.params,
                 "Give each world all ten fields, and take the gradient by them too");
  bench.add_option("--save-starts", arguments.out,
                   "Write the start states to this .npz file, for timing a peer");
  bench.add_option("--dot", arguments.dot, "Write the graph of launches to this Graphviz file");
  bench.add_flag("--json", arguments.json, "Print the figures as JSON");
  addExecutionFlags(bench, arguments);

  CLI::App& convert =
      addCommand(app, arguments, Command::Convert, "convert", "Write a URDF robot as MJCF", "A URDF file");
  convert.add_option("--out", arguments.out, "The .xml file to write; meshes go into a folder beside it")
      ->required();

  app.add_subcommand("doctor", "Report on the driver, the GPUs, OpenGL and interop, and test each device")
      ->callback([&arguments] { arguments.command = Command::Doctor; });
}

constexpr const char* kExamples = R"(Examples:
  kinegraph
  kinegraph robot.xml --goal forward --speed 2
  kinegraph optimize robot.xml --goal pose --keyframe up --seconds 3 --out run.npz
  kinegraph optimize dog.urdf --floating --goal stand --out run.npz
  kinegraph optimize scene.xml --goal move --object cube --target 0.5 0.2 0.1 --out run.npz
  kinegraph verify run.npz
  kinegraph train scene.xml --goal joystick --out policy.npz
  kinegraph export policy.npz --onnx policy.onnx
  kinegraph identify robot.xml log.csv --fit dof_damping,dof_frictionloss --out fitted.xml
  kinegraph bench robot.xml --worlds 4096 --horizon 32
  kinegraph doctor)";

}  // namespace

std::optional<Arguments> parseArguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Optimises the motion of MJCF and URDF robots, live in a window or from the command line.",
               "kinegraph");
  app.set_version_flag("--version", "kinegraph " KINEGRAPH_VERSION);
  app.require_subcommand(0, 1);
  addCommands(app, arguments);
  app.footer(kExamples);
  app.add_option("FILE", arguments.file, "What to open in the window; a bundled robot if left out");
  addModelFlags(app, arguments);
  addWindowFlags(app, arguments);
  addOptimizerFlags(app, arguments);
  addExecutionFlags(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "\nRun with --help for the flags.");
  }
  return arguments;
}

}  // namespace kinegraph
