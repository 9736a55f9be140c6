#include "sim/task/task_reader.hpp"

#include <cmath>

#include "sim/base/extension.hpp"
#include "sim/base/limits.hpp"
#include "sim/mjcf/first_release.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/goal.hpp"
#include "sim/task/guess.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/policy_reader.hpp"
#include "sim/task/reference.hpp"
#include "sim/task/servo.hpp"
#include "sim/task/task_file.hpp"
#include "sim/task/term_reader.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

constexpr int kMostIterations = 1 << 30;

/// A task of the first release may count the activations that the model had under MuJoCo 3.12's rules. Then
/// each actuator that still has one keeps its own.
std::vector<double> readActivations(const Section& section, const Task& task) {
  const Model& model = *task.model;
  const std::vector<double> given = section.numbers("act", kNone);
  if (!task.modelFiles || std::ssize(given) == model.na || (given.size() == 1 && model.na > 0))
    return section.numbers("act", model.na);
  ModelFiles files(mjcf::asFirstReleaseCompiled(task.modelFiles->mainFile, task.modelFiles->files));
  const Model former = loadModel(task.modelFiles->mainFile, files);
  if (std::ssize(given) != former.na) return section.numbers("act", model.na);
  std::vector<double> act(model.na);
  for (size_t i = 0; i < model.actuators.size(); ++i) {
    const int from = former.actuators[i].actAddress, to = model.actuators[i].actAddress;
    if (from != kNone && to != kNone) act[to] = given[from];
  }
  return act;
}

/// Returns the keyframe's controls, if there is one.
std::vector<double> readStart(const Section& section, Task& task) {
  const Model& model = *task.model;
  section.allow({"keyframe", "qpos", "qvel", "act", "mocap_pos", "mocap_quat"}, "[start]");
  task.start = restState(model);
  std::vector<double> ctrl;
  std::vector<Posed> mocap = model.mocap0;
  if (section.has("keyframe")) {
    const Keyframe keyframe = findKeyframe(model, section.text("keyframe"), section.where("keyframe"));
    task.start = {keyframe.qpos, keyframe.qvel, keyframe.act};
    ctrl = keyframe.ctrl;
    mocap = keyframe.mocap;
  }
  if (section.has("qpos")) task.start.qpos = section.numbers("qpos", model.nq);
  if (section.has("qvel")) task.start.qvel = section.numbers("qvel", model.nv);
  if (section.has("act")) task.start.act = readActivations(section, task);
  const auto givenOr = [&](const char* key, const std::vector<double>& otherwise) {
    return section.has(key) ? section.numbers(key, static_cast<int>(otherwise.size())) : otherwise;
  };
  task.model = withMocapAt(
      task.model, posesFrom(givenOr("mocap_pos", positionsOf(mocap)), givenOr("mocap_quat", quatsOf(mocap))));
  return ctrl;
}

/// Of the actions that are driven so far.
void readServos(const Section& section, const Task& task, ActionSpace& space) {
  const Model& model = *task.model;
  // A saved task has these in torques, which would silently become setpoints.
  if (section.flag("servo") && section.has("rest") && !section.has("stiffness"))
    section.fail("servo",
                 "makes 'low', 'high', 'scale' and 'rest' setpoints: remove those, or give 'stiffness' and "
                 "'damping' too");
  if (section.flag("servo") && addServos(model, task.start.qpos, space) == 0)
    section.fail("servo",
                 "needs a motor on a hinge or a slide, with a limited force and no dynamics or delay");
  if (section.has("damping") && !section.has("stiffness")) section.fail("damping", "goes with 'stiffness'");
  if (!section.has("stiffness")) return;
  const std::vector<double> stiffness = section.numbers("stiffness", space.size(), kNotNegative),
                            damping = section.numbers("damping", space.size(), kNotNegative);
  for (int i = 0; i < space.size(); ++i) {
    if (stiffness[i] == 0 && !space.actions[i].hasServo()) continue;
    if (stiffness[i] == 0 || !takesServo(model, space.actions[i].actuator)) {
      section.fail("stiffness", fmt::format("does not fit actuator '{}': a servo stands before a motor on a "
                                            "hinge or a slide, and 0 says that there is none",
                                            namesOf(model.controls)[space.actions[i].actuator]));
    }
    setServo(model, task.start.qpos, {stiffness[i], damping[i]}, i, space);
  }
}

ActionSpace readActions(const Section& section, const Task& task, ActionSpace space) {
  const Model& model = *task.model;
  section.allow({"actuators", "low", "high", "scale", "rest", "shape", "servo", "stiffness", "damping"},
                "[actions]");
  std::vector<Action> all = space.actions;
  const std::vector<std::string> names = namesOf(model.controls);
  if (section.has("actuators")) {
    space.actions.clear();
    if (!section.isEmptyList("actuators")) {
      for (const int actuator : findAll(section, "actuators", names, "actuator"))
        space.actions.push_back(all[actuator]);
    }
  }
  readServos(section, task, space);
  for (const Action& action : space.actions) all[action.actuator] = action;
  const auto readEach = [&](const std::string& key, double Action::* field, const Allowed& allowed) {
    if (!section.has(key)) return;
    const std::vector<double> values = section.numbers(key, space.size(), allowed);
    for (int i = 0; i < space.size(); ++i) space.actions[i].*field = values[i];
  };
  readEach("low", &Action::low, kLimit);
  readEach("high", &Action::high, kLimit);
  readEach("scale", &Action::scale, kPositive);
  if (section.has("rest")) space.rest = section.numbers("rest", model.nu());
  space.spline = section.choice("shape", std::array{"held", "spline"}, false);

  const auto require = [&](bool holds, const std::string& key, int actuator) {
    if (holds) return;
    section.fail(
        key, fmt::format(
                 "does not fit actuator '{}': its ctrlrange is {} to {}, and 'low' must not be above 'high'",
                 names[actuator], all[actuator].low, all[actuator].high));
  };
  for (const Action& action : space.actions) {
    require(action.low >= all[action.actuator].low, "low", action.actuator);
    require(action.high <= all[action.actuator].high && action.low <= action.high &&
                action.low < kInfinity<double> && action.high > -kInfinity<double>,
            section.has("high") ? "high" : "low", action.actuator);
  }
  for (int i = 0; i < model.nu(); ++i)
    require(space.rest[i] >= all[i].low && space.rest[i] <= all[i].high, "rest", i);
  return space;
}

Track readWaypoints(const Section& section, const Posed& first) {
  if (!section.has("pos") && !section.has("quat"))
    throw InputError(section.where(), "a [[mocap]] needs 'times' with 'pos' or 'quat', or else an 'action'");
  Track track{readTimes(section)};
  const size_t count = track.times.size();
  const auto givenOr = [&](const char* key, const std::vector<double>& otherwise) {
    const int width = static_cast<int>(otherwise.size() / count);
    return section.has(key) ? section.table(key, count, width) : otherwise;
  };
  const std::vector<Posed> still(count, first);
  const std::vector<double> quats = givenOr("quat", quatsOf(still));
  for (size_t i = 0; i < count; ++i) {
    if (std::abs(quats[4 * i]) + norm(Vec3d::load(&quats[4 * i + 1])) < 1e-6)
      section.fail("quat", "holds a quaternion of length zero");
  }
  track.values = numbersOf(posesFrom(givenOr("pos", positionsOf(still)), quats));
  // As they were written, so that a task reads back to the bit.
  for (size_t i = 0; i < count; ++i) std::copy_n(&quats[4 * i], 4, &track.values[kMocapNumbers * i + 3]);
  return track;
}

MocapMotion readMocap(const Section& section, const Task& task) {
  const Model& model = *task.model;
  section.allow({"body", "times", "pos", "quat", "action", "low", "high", "speed", "turn_speed"},
                "[[mocap]]");
  const int body = findName(namesOf(model.bodies), section.text("body"), "body", section.where("body"));
  if (!model.bodies[body].mocap)
    section.fail("body", "must name a mocap body, and '" + section.text("body") + "' is not one");
  const MocapMode mode = section.has("action")
                             ? static_cast<MocapMode>(1 + section.choice("action", kMocapActionNames, 0))
                             : MocapMode::Waypoints;
  const auto refuse = [&](bool refused, std::initializer_list<const char*> keys, const char* cause) {
    for (const char* key : keys) {
      if (refused && section.has(key)) section.fail(key, cause);
    }
  };
  refuse(mode != MocapMode::Waypoints, {"times", "pos", "quat"},
         "is for waypoints, and this body has an 'action'");
  refuse(mode == MocapMode::Waypoints, {"low", "high", "speed"}, "goes with 'action'");
  refuse(mode != MocapMode::Pose, {"turn_speed"}, "goes with action = \"pose\"");

  MocapMotion motion = defaultMocapMotion(model, task.start.qpos, body, mode);
  if (mode == MocapMode::Waypoints) motion.waypoints = readWaypoints(section, model.bodies[body].pose);
  if (section.has("low")) std::ranges::copy(section.numbers("low", 3, kLimit), motion.low.begin());
  if (section.has("high")) std::ranges::copy(section.numbers("high", 3, kLimit), motion.high.begin());
  section.read("speed", kPositive, motion.speed);
  section.read("turn_speed", kPositive, motion.turnSpeed);
  if (const auto reason = whyUnfit(model, motion)) throw InputError(section.where(), *reason);
  return motion;
}

OptimizerSettings readOptimizer(const Section& section, const Model& model) {
  section.allow({"method", "window", "commit", "coast", "timestep", "colliders", "iterations", "refinements",
                 "tries", "worlds", "starts", "ilqg_steps", "knot_spacing", "noise", "rate", "seed"},
                "[optimizer]");
  OptimizerSettings settings;
  settings.method = section.choice("method", kMethodNames, settings.method);
  section.read("window", kNotNegative, settings.window);
  section.read("commit", kPositive, settings.commit);
  if (section.has("coast")) section.read("coast", kPositive, settings.coast.emplace());
  if (section.has("timestep")) section.read("timestep", kPositive, settings.timestep.emplace());
  if (section.has("colliders") && !section.isEmptyList("colliders")) {
    for (const std::string& name : section.texts("colliders")) {
      const std::vector<int> geoms = geomsOf(model, findSolid(model, name, section.where("colliders")));
      if (geoms.empty())
        section.fail("colliders", fmt::format("names '{}', which has no geom that can collide", name));
      std::ranges::copy(geoms, std::back_inserter(settings.colliders));
    }
  }
  settings.iterations = section.integer("iterations", 1, kMostIterations / 2);
  settings.refinements = section.integer("refinements", 1, kMostIterations);
  settings.tries = section.integer("tries", 1, kMostMotionTries).value_or(1);
  settings.worlds = section.integer("worlds", 1, kMostWorlds);
  settings.starts = section.integer("starts", 1, 1024);
  settings.ilqgSteps = section.integer("ilqg_steps", 1, 64);
  section.read("knot_spacing", kPositive, settings.knotSpacing);
  section.read("noise", kNotNegative, settings.noise);
  section.read("rate", kPositive, settings.rate);
  settings.seed = section.integer("seed", INT64_MIN, INT64_MAX).value_or(0);
  return settings;
}

Uncertainty readUncertainty(const Section& section) {
  section.allow({"mass", "friction", "frictions", "payload", "centre", "gains", "damping", "delay", "joints",
                 "objects", "variants", "trials", "share"},
                "[uncertainty]");
  constexpr Allowed kShare{0, 0.9, "a share from 0 to 0.9"};
  Uncertainty ranges;
  section.read("mass", kShare, ranges.mass);
  section.read("friction", kShare, ranges.friction);
  if (section.has("frictions")) ranges.frictions = section.numbers("frictions", 2, kPositive);
  if (!std::ranges::is_sorted(ranges.frictions)) section.fail("frictions", "takes the least first");
  if (section.has("frictions") && section.has("friction"))
    section.fail("frictions", "does not go with 'friction'");
  section.read("payload", kNotNegative, ranges.payload);
  section.read("centre", kNotNegative, ranges.centre);
  section.read("gains", kShare, ranges.gains);
  section.read("damping", kShare, ranges.damping);
  section.read("delay", {0, 1, "from 0 to 1 second"}, ranges.delay);
  section.read("joints", kNotNegative, ranges.joints);
  section.read("objects", kNotNegative, ranges.objects);
  ranges.variants = section.integer("variants", 1, 256);
  ranges.trials = static_cast<int>(section.integer("trials", 1, kMostTrials).value_or(ranges.trials));
  section.read("share", {0, 1, "a share from 0 to 1"}, ranges.share);
  return ranges;
}

void readGuess(const Section& section, const fs::path& folder, Task& task) {
  section.allow({"file", "times", "actions", "qpos"}, "[guess]");
  if (section.has("file")) {
    for (const char* key : {"actions", "qpos"}) {
      if (section.has(key)) section.fail(key, "does not go with 'file'");
    }
    const std::string file = pathFrom(folder, section.text("file"));
    if (std::error_code ignored; !fs::exists(file, ignored)) section.fail("file", "names no file: " + file);
    task.guess = guessFrom(file, task);
    task.referenceFiles.push_back(file);
  } else if (section.has("times") || section.has("actions") || section.has("qpos")) {
    task.guess.times = readTimes(section);
    task.guess.values = section.table("actions", task.guess.times.size(), task.actionSpace.size());
    if (!section.has("qpos")) return;
    task.guessedPositions = {task.guess.times,
                             section.table("qpos", task.guess.times.size(), task.model->nq)};
  }
}

void readStages(const std::vector<Section>& sections, Task& task) {
  for (const Section& section : sections) {
    section.allow({"name", "until", "while", "otherwise"}, "[[stage]]");
    if (std::ranges::count(task.stages, section.text("name"), &TaskStage::name) > 0)
      section.fail("name", "is that of an earlier stage too");
    task.stages.push_back({section.text("name")});
  }
  for (size_t i = 0; i < sections.size(); ++i) {
    const Section& section = sections[i];
    TaskStage& stage = task.stages[i];
    const bool last = i + 1 == sections.size();
    if (last && section.has("until")) section.fail("until", "leads nowhere, since this is the last stage");
    if (!last) stage.until = readExpression(section, "until", task, ExpressionKind::Condition);
    if (section.has("while"))
      stage.during = readExpression(section, "while", task, ExpressionKind::Condition);
    if (!section.has("otherwise")) continue;
    if (!stage.during) section.fail("otherwise", "goes with 'while'");
    stage.otherwise =
        findName(namesOf(task.stages), section.text("otherwise"), "stage", section.where("otherwise"));
  }
}

Outcome readOutcome(const Section& section, const Task& task) {
  section.allow({"term", "from", "until", "within", "average", "signed_average"}, "[[outcome]]");
  const int term = findName(namesOf(task.terms), section.text("term"), "term", section.where("term"));
  const bool average = section.flag("average"), signedAverage = section.flag("signed_average");
  if (average && signedAverage)
    throw InputError(section.where("average"), "an outcome takes only one of 'average' and 'signed_average'");
  return {task.terms[term].name, readSpan(section), section.number("within", kNotNegative),
          average         ? Measure::Average
          : signedAverage ? Measure::SignedAverage
                          : Measure::Largest};
}

template <class Part>
void refuseIdle(const Task& task, const std::vector<Part>& parts, const std::vector<Section>& sections) {
  for (size_t i = 0; i < parts.size(); ++i) {
    if (const auto reason = whyIdle(task, parts[i])) throw InputError(sections[i].where("from"), *reason);
  }
}

void readModel(const Section& top, const fs::path& folder, Task& task) {
  if (!task.model) {
    const std::string path = pathFrom(folder, top.text("model"));
    if (std::error_code ignored; !isBundled(path) && !fs::exists(path, ignored))
      top.fail("model", "names no file: " + path);
    loadTaskModel(path, task, top.flag("floating"));
  }
  setIntegrator(task, top.choice("integrator", kIntegratorNames, task.model->options.integrator));
}

}  // namespace

std::vector<MocapMotion> readMocapMotions(const Section& top, const Task& task) {
  std::vector<MocapMotion> motions;
  for (const Section& section : top.sections("mocap")) {
    motions.push_back(readMocap(section, task));
    if (std::ranges::count(motions, motions.back().body, &MocapMotion::body) > 1)
      section.fail("body", "is moved by an earlier [[mocap]] too");
  }
  return motions;
}

Task readTask(const toml::table& table, const fs::path& file, const Task& base) {
  const Section top(table, file);
  if (const auto version = top.integer("format", 1, INT32_MAX); version > kTaskFormatVersion) {
    top.fail("format", fmt::format("is {}, and this program reads up to {}; use a newer Kinegraph", *version,
                                   kTaskFormatVersion));
  }
  top.allow(
      {"format",  "title", "model",   "floating",   "integrator", "seconds",     "interval", "final_seconds",
       "period",  "start", "actions", "mocap",      "optimizer",  "uncertainty", "guess",    "policy",
       "command", "stage", "term",    "constraint", "outcome",    "observation"},
      "");
  Task task{.title = top.has("title") ? top.text("title") : file.stem().string(),
            .model = base.model,
            .modelFiles = base.modelFiles,
            .referenceFiles = base.referenceFiles};
  readModel(top, file.parent_path(), task);
  top.read("seconds", kPositive, task.seconds);
  top.read("interval", kPositive, task.interval);
  top.read("final_seconds", kNotNegative, task.finalSeconds);
  top.read("period", kPositive, task.period);
  const std::vector<double> ctrl = readStart(top.section("start"), task);
  task.actionSpace =
      readActions(top.section("actions"), task, defaultActionSpace(*task.model, task.start.qpos, ctrl));
  setMocapMotions(task, readMocapMotions(top, task));
  task.optimizer = readOptimizer(top.section("optimizer"), *task.model);
  readPolicy(top, task);
  task.uncertainty = readUncertainty(top.section("uncertainty"));
  readGuess(top.section("guess"), file.parent_path(), task);
  readStages(top.sections("stage"), task);
  readTerms(top, file.parent_path(), task);
  for (const Section& section : top.sections("outcome")) task.outcomes.push_back(readOutcome(section, task));
  readObservations(top, task);
  checkTask(task, {file});
  return task;
}

Task parseTask(std::string_view text, const fs::path& file, const Task& base) {
  return readTask(parseToml(text, file), file, base);
}

Task loadTask(const fs::path& file) {
  const toml::table table = parseToml(readBundledOrFile(file), file);
  Task task = readTask(table, file, {});
  const Section top(table, file);
  refuseIdle(task, task.terms, termSections(top));
  refuseIdle(task, task.outcomes, top.sections("outcome"));
  return task;
}

}  // namespace kinegraph
