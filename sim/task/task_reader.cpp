#include "sim/task/task_reader.hpp"

#include <cmath>

#include "sim/base/extension.hpp"
#include "sim/base/limits.hpp"
#include "sim/mjcf/first_release.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/goal.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/reference.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

constexpr int kMostIterations = 1 << 30;

/// A path as the task file at `folder` means it; Windows' backslashes work too.
std::string pathFrom(const fs::path& folder, std::string path) {
  std::ranges::replace(path, '\\', '/');
  return isBundled(path) ? path : (folder / path).lexically_normal().string();
}

std::vector<int> findAll(const Section& section, const std::string& key,
                         const std::vector<std::string>& names, const std::string& kind) {
  std::vector<int> found;
  for (const std::string& name : section.texts(key)) {
    const int index = findName(names, name, kind, section.where(key));
    if (std::ranges::count(found, index) > 0) section.fail(key, fmt::format("names '{}' twice", name));
    found.push_back(index);
  }
  return found;
}

Span readSpan(const Section& section) {
  Span span;
  section.read("from", kFinite, span.from);
  section.read("until", kLimit, span.until);
  if (span.until < span.from) section.fail("until", "is before 'from'");
  return span;
}

std::vector<double> readTimes(const Section& section) {
  std::vector<double> times = section.numbers("times", kNone);
  if (times.empty() || std::ranges::adjacent_find(times, std::greater_equal()) != times.end())
    section.fail("times", "must rise");
  return times;
}

class TermReader {
 public:
  TermReader(const Task& task, fs::path folder)
      : task_(task),
        model_(*task.model),
        folder_(std::move(folder)),
        atStart_(withMocapAt(task.model, firstMocapPoses(task))),
        robot_(*atStart_),
        anatomy_(model_) {}

  fs::path referenceFile(const Section& section) const {
    return pathFrom(folder_, section.text("reference"));
  }

  Term read(const Section& section) {
    std::vector<std::string> residuals;
    residuals.reserve(kResiduals.size());
    for (const ResidualInfo& info : kResiduals) residuals.emplace_back(info.name);
    Term term;
    term.residual = section.choice("residual", residuals, term.residual);
    std::vector<std::string> keys = keysOf(term.residual);
    keys.insert(keys.end(),
                {"name", "residual", "norm", "softness", "weight", "scale", "from", "until", "limit"});
    section.allow(keys, section.has("residual") ? section.text("residual") + " term" : "term");
    term.name = section.text("residual");
    section.read("limit", kPositive, term.limit);
    if (section.has("name")) term.name = section.text("name");

    term.norm = section.choice("norm", kNormNames, term.norm);
    section.read("softness", kPositive, term.softness);
    section.read("weight", kNotNegative, term.weight);
    term.span = readSpan(section);
    readSubject(section, term);
    if (const auto reason = whyBlindToMocap(task_, term)) throw InputError(section.where(), *reason);
    if (section.has("scale")) term.scale = section.numbers("scale", rowCount(task_, term));
    term.target = readTarget(section, term);
    if (hasZeroQuaternion(task_, term)) section.fail("target", "holds a quaternion of length zero");
    for (const int column : quaternionColumns(task_, term)) alignQuaternions(term.target, column);
    return term;
  }

 private:
  FrameId frame(const Section& section, const std::string& key) const {
    return findFrame(model_, section.text(key), section.where(key));
  }

  void readSubject(const Section& section, Term& term) {
    const Subject subject = infoOf(term.residual).subject;
    if (subject == Subject::Actions) return;
    if (subject == Subject::Sensor) return readSensor(section, term);
    if (subject == Subject::Joints) {
      term.joints = section.has("joints") ? findAll(section, "joints", namesOf(model_.joints), "joint")
                                          : anatomy_.postureJoints;
      if (term.joints.empty()) section.fail("joints", "is missing, and the robot has none but its root's");
      term.wrap = section.flag("wrap");
      return;
    }
    if (term.residual != Residual::Gait)
      term.frame = section.has("frame") ? frame(section, "frame") : anatomy_.rootFrame();
    if (section.has("relative_to")) term.relativeTo = frame(section, "relative_to");
    if (term.residual == Residual::Upright || term.residual == Residual::Heading) readAxis(section, term);
    if (subject == Subject::Feet) readFeet(section, term);
  }

  void readSensor(const Section& section, Term& term) const {
    if (!section.has("sensor")) section.fail("sensor", "is missing");
    term.sensor =
        findName(namesOf(model_.sensors), section.text("sensor"), "sensor", section.where("sensor"));
    const Sensor& sensor = model_.sensors[term.sensor];
    if (!sensor.whyNotSimulated.empty())
      section.fail("sensor", "is not simulated: " + sensor.whyNotSimulated);
    if (sensor.history.lags())
      section.fail("sensor", "has a delay or an interval, which terms do not support; name one without");
    if (sensor.kind == SensorKind::Clock) section.fail("sensor", "is a clock, which no motion changes");
  }

  void readAxis(const Section& section, Term& term) {
    robot_.place(model_.qpos0);
    term.axis =
        robot_.pose(term.frame).quat.inverse() * Vec3d::unit(term.residual == Residual::Upright ? 2 : 0);
    if (section.has("axis")) term.axis = Vec3d::load(section.numbers("axis", 3).data());
    if (norm(term.axis) < 1e-6) section.fail("axis", "must not be zero");
  }

  void readFeet(const Section& section, Term& term) const {
    for (const std::string& name : section.texts("feet"))
      term.feet.push_back(findFrame(model_, name, section.where("feet")));
    section.read("lookahead", kNotNegative, term.lookahead);
    if (term.residual != Residual::Gait) return;
    section.read("period", kPositive, term.gait.period);
    section.read("lift", kNotNegative, term.gait.lift);
    section.read("stance", {0, 0.99, "a share from 0 to 0.99"}, term.gait.stance);
    term.gait.phases = section.numbers("phases", static_cast<int>(term.feet.size()));
  }

  Track readTarget(const Section& section, const Term& term) {
    const int width = targetWidth(task_, term);
    if (section.has("target") + section.has("keyframe") + section.has("reference") > 1) {
      throw InputError(section.where(), "a term takes only one of 'target', 'keyframe' and 'reference'");
    }
    if (section.has("array") && !section.has("reference")) section.fail("array", "goes with 'reference'");
    Track track;
    if (section.has("times")) {
      if (!section.has("target") && !section.has("keyframe"))
        section.fail("times", "goes with 'target' or 'keyframe'");
      track.times = readTimes(section);
    }
    if (section.has("reference")) return readReferenceOf(section, term);
    if (section.has("target")) {
      track.values = section.has("times") ? section.table("target", track.times.size(), width)
                                          : section.numbers("target", width);
    } else if (section.has("keyframe")) {
      const std::vector<std::string> names = section.texts("keyframe");
      if (names.size() != track.times.size())
        section.fail("keyframe", "needs one name for each entry of 'times'");
      for (const std::string& name : names) {
        const Keyframe keyframe = findKeyframe(model_, name, section.where("keyframe"));
        const std::shared_ptr<const Model> posed = withMocapAt(atStart_, keyframe.mocap);
        std::optional<HostRobot> moved;
        if (posed != atStart_) moved.emplace(*posed);
        for (const double value : valueIn(term, moved ? *moved : robot_, keyframe.qpos))
          track.values.push_back(value);
      }
    } else {
      track.values = term.relativeTo && term.residual != Residual::Orientation
                         ? std::vector<double>(width)
                         : valueIn(term, robot_, task_.start.qpos);
    }
    return track;
  }

  /// The target that a robot at rest in a pose meets.
  std::vector<double> valueIn(const Term& term, HostRobot& robot, const std::vector<double>& qpos) const {
    robot.place(qpos);
    const Posed pose = robot.pose(term.frame), base = robot.pose(term.relativeTo.value_or(FrameId{}));
    const Vec3d place =
        term.residual == Residual::CentreOfMass ? robot.centreOfMass(term.frame) : pose.pos - base.pos;
    const Quatd turn = base.quat.inverse() * pose.quat;
    std::vector<double> values(targetWidth(task_, term));
    if (term.residual == Residual::Position || term.residual == Residual::CentreOfMass)
      place.store(values.data());
    if (term.residual == Residual::Height) values = {place.z};
    if (term.residual == Residual::Orientation) turn.store(values.data());
    if (term.residual == Residual::Heading) values = {std::atan2((turn * term.axis).y, (turn * term.axis).x)};
    if (term.residual == Residual::JointPosition) values = positionsOf(model_, term.joints, qpos);
    for (size_t foot = 0; term.residual == Residual::Gait && foot < values.size(); ++foot) {
      values[foot] = robot.pose(term.feet[foot]).pos.z;
    }
    return values;
  }

  Track readReferenceOf(const Section& section, const Term& term) {
    const fs::path file = referenceFile(section);
    if (std::error_code ignored; !fs::exists(file, ignored))
      section.fail("reference", "names no file: " + file.string());
    if (section.has("array") && !hasExtension(file, {".npz"}))
      section.fail("array", "goes with an .npz file");
    return readReference(file, section.has("array") ? section.text("array") : "", task_, term,
                         valueIn(term, robot_, task_.start.qpos));
  }

  /// q and -q are one rotation, but only the nearer of them may be interpolated to.
  static void alignQuaternions(Track& track, int column) {
    Quatd before{};
    for (size_t row = 0; row < track.times.size(); ++row) {
      double* at = &track.values[row * track.width() + column];
      Quatd turn = Quatd::load(at);
      if (turn.w * before.w + dot(turn.v, before.v) < 0) turn = {-turn.w, -turn.v};
      (before = turn).store(at);
    }
  }

  const Task& task_;
  const Model& model_;
  fs::path folder_;
  std::shared_ptr<const Model> atStart_;
  HostRobot robot_;
  Anatomy anatomy_;
};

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

ActionSpace readActions(const Section& section, const Model& model, ActionSpace space) {
  section.allow({"actuators", "low", "high", "scale", "rest", "shape"}, "[actions]");
  const std::vector<Action> all = space.actions;
  const std::vector<std::string> names = namesOf(model.controls);
  if (section.has("actuators")) {
    space.actions.clear();
    if (!section.isEmptyList("actuators")) {
      for (const int actuator : findAll(section, "actuators", names, "actuator"))
        space.actions.push_back(all[actuator]);
    }
  }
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
        key,
        fmt::format("does not fit actuator '{}': its ctrlrange is {} to {}, and 'low' must be below 'high'",
                    names[actuator], all[actuator].low, all[actuator].high));
  };
  for (const Action& action : space.actions) {
    require(action.low >= all[action.actuator].low, "low", action.actuator);
    require(action.high <= all[action.actuator].high && action.low < action.high,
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

OptimizerSettings readOptimizer(const Section& section) {
  section.allow({"method", "window", "commit", "timestep", "iterations", "refinements", "worlds", "starts",
                 "ilqg_steps", "knot_spacing", "noise", "rate", "seed"},
                "[optimizer]");
  OptimizerSettings settings;
  settings.method = section.choice("method", kMethodNames, settings.method);
  section.read("window", kNotNegative, settings.window);
  section.read("commit", kPositive, settings.commit);
  if (section.has("timestep")) section.read("timestep", kPositive, settings.timestep.emplace());
  settings.iterations = section.integer("iterations", 1, kMostIterations / 2);
  settings.refinements = section.integer("refinements", 1, kMostIterations);
  settings.worlds = section.integer("worlds", 1, kMostWorlds);
  settings.starts = section.integer("starts", 1, 1024);
  settings.ilqgSteps = section.integer("ilqg_steps", 1, 64);
  section.read("knot_spacing", kPositive, settings.knotSpacing);
  section.read("noise", kNotNegative, settings.noise);
  section.read("rate", kPositive, settings.rate);
  settings.seed = section.integer("seed", INT64_MIN, INT64_MAX).value_or(0);
  return settings;
}

void readWidths(const Section& section, const std::string& key, std::vector<int>& widths) {
  if (!section.has(key)) return;
  const std::vector<double> numbers = section.numbers(key, kNone, {16, 1024, "widths from 16 to 1024"});
  widths.assign(numbers.begin(), numbers.end());
  if (widths.size() > 6 || !std::ranges::equal(widths, numbers))
    section.fail(key, "takes up to six whole numbers");
}

PolicySettings readPolicy(const Section& section) {
  section.allow({"actor", "critic", "window", "episode", "discount", "rate", "noise", "clip", "spread",
                 "push", "speeds", "observes_place"},
                "[policy]");
  PolicySettings settings;
  readWidths(section, "actor", settings.actor);
  readWidths(section, "critic", settings.critic);
  section.read("window", {1e-6, 60, "up to 60 seconds"}, settings.window);
  section.read("episode", {1e-6, 3600, "up to 3600 seconds"}, settings.episode);
  section.read("discount", {0.5, 0.9999, "a number from 0.5 to 0.9999"}, settings.discount);
  section.read("rate", kPositive, settings.rate);
  section.read("noise", kNotNegative, settings.noise);
  section.read("clip", kPositive, settings.clip);
  section.read("spread", kNotNegative, settings.spread);
  section.read("push", kNotNegative, settings.push);
  if (section.has("speeds")) settings.speeds = section.numbers("speeds", 2);
  if (!std::ranges::is_sorted(settings.speeds)) section.fail("speeds", "takes the slowest first");
  if (section.has("observes_place")) settings.observesPlace = section.flag("observes_place");
  return settings;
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
  top.allow({"format", "title", "model", "floating", "integrator", "seconds", "interval", "final_seconds",
             "start", "actions", "mocap", "optimizer", "policy", "term", "outcome"},
            "");
  Task task{.title = top.has("title") ? top.text("title") : file.stem().string(),
            .model = base.model,
            .modelFiles = base.modelFiles,
            .referenceFiles = base.referenceFiles};
  readModel(top, file.parent_path(), task);
  top.read("seconds", kPositive, task.seconds);
  top.read("interval", kPositive, task.interval);
  top.read("final_seconds", kNotNegative, task.finalSeconds);
  const std::vector<double> ctrl = readStart(top.section("start"), task);
  task.actionSpace = readActions(top.section("actions"), *task.model,
                                 defaultActionSpace(*task.model, task.start.qpos, ctrl));
  setMocapMotions(task, readMocapMotions(top, task));
  task.optimizer = readOptimizer(top.section("optimizer"));
  task.policy = readPolicy(top.section("policy"));

  TermReader reader(task, file.parent_path());
  for (const Section& section : top.sections("term")) {
    Term term = reader.read(section);
    if (std::ranges::count(task.terms, term.name, &Term::name) > 0) {
      section.fail("name", fmt::format("must set this term apart from the other one called '{}'", term.name));
    }
    task.terms.push_back(std::move(term));
    if (section.has("reference")) task.referenceFiles.push_back(reader.referenceFile(section));
  }
  for (const Section& section : top.sections("outcome")) task.outcomes.push_back(readOutcome(section, task));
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
  refuseIdle(task, task.terms, top.sections("term"));
  refuseIdle(task, task.outcomes, top.sections("outcome"));
  return task;
}

}  // namespace kinegraph
