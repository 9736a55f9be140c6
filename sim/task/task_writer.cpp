// Tasks are written here rather than through toml++, which would sort their keys.
#include <fmt/ranges.h>

#include "sim/base/utf8.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/names.hpp"
#include "sim/task/servo.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

std::string inQuotes(const std::string& text) {
  std::string out = "\"";
  for (const char c : validUtf8(text)) {
    if (c == '"' || c == '\\') out += '\\';
    out += (c >= 0 && c < ' ') || c == '\x7f' ? fmt::format("\\u{:04x}", static_cast<int>(c))
                                              : std::string(1, c);
  }
  return out + '"';
}

std::string listOf(std::span<const double> values) {
  return values.size() == 1 ? fmt::format("{}", values[0]) : fmt::format("[{}]", fmt::join(values, ", "));
}

std::string listOf(const std::vector<std::string>& names, const std::vector<int>& chosen) {
  std::vector<std::string> entries;
  entries.reserve(chosen.size());
  for (const int index : chosen) entries.push_back(inQuotes(names[index]));
  return fmt::format("[{}]", fmt::join(entries, ", "));
}

class Writer {
 public:
  explicit Writer(const Task& task) : task_(task), model_(*task.model) {}

  std::string write(const std::string& modelPath, bool floating) {
    set("format", kTaskFormatVersion);
    set("title", inQuotes(task_.title));
    set("model", inQuotes(modelPath));
    if (floating) set("floating", "true");
    set("integrator", inQuotes(kIntegratorNames[static_cast<int>(model_.options.integrator)]));
    set("seconds", task_.seconds);
    set("interval", task_.interval);
    set("final_seconds", task_.finalSeconds);
    if (task_.period > 0) set("period", task_.period);
    writeStart();
    writeActions();
    for (const MocapMotion& motion : task_.mocap) writeMocap(motion);
    writeOptimizer();
    if (task_.trainsPolicy() || task_.policy != PolicySettings{}) writePolicy();
    if (task_.commands) writeCommands(*task_.commands);
    writeUncertainty();
    writeGuess();
    for (const TaskStage& stage : task_.stages) writeStage(stage);
    for (const Term& term : task_.terms) writeTerm(term);
    for (const Outcome& outcome : task_.outcomes) writeOutcome(outcome);
    for (const Observation& observation : task_.observations) writeObservation(observation);
    return text_;
  }

 private:
  template <class Value>
  void set(std::string_view key, const Value& value) {
    text_ += fmt::format("{} = {}\n", key, value);
  }

  void writeStart() {
    text_ += "\n[start]\n";
    set("qpos", listOf(task_.start.qpos));
    const auto moving = [](double value) { return value != 0; };
    if (std::ranges::any_of(task_.start.qvel, moving)) set("qvel", listOf(task_.start.qvel));
    if (std::ranges::any_of(task_.start.act, moving)) set("act", listOf(task_.start.act));
    if (hasMocapAt(model_, model_.mocap0)) return;
    set("mocap_pos", listOf(positionsOf(mocapPoses(model_))));
    set("mocap_quat", listOf(quatsOf(mocapPoses(model_))));
  }

  void writeActions() {
    std::vector<int> actuators;
    std::vector<double> low, high, scale, stiffness, damping;
    for (const Action& action : task_.actionSpace.actions) {
      if (action.actuator >= model_.nu()) continue;
      actuators.push_back(action.actuator);
      low.push_back(action.low);
      high.push_back(action.high);
      scale.push_back(action.scale);
      stiffness.push_back(action.stiffness);
      damping.push_back(action.damping);
    }
    text_ += "\n[actions]\n";
    set("actuators", listOf(namesOf(model_.controls), actuators));
    if (hasServos(task_)) {
      set("stiffness", listOf(stiffness));
      set("damping", listOf(damping));
    }
    set("low", listOf(low));
    set("high", listOf(high));
    set("scale", listOf(scale));
    set("rest", listOf(std::span(task_.actionSpace.rest).first(model_.nu())));
    set("shape", inQuotes(task_.actionSpace.spline ? "spline" : "held"));
  }

  void writeMocap(const MocapMotion& motion) {
    text_ += "\n[[mocap]]\n";
    set("body", inQuotes(namesOf(model_.bodies)[motion.body]));
    if (motion.mode == MocapMode::Waypoints) {
      set("times", fmt::format("[{}]", fmt::join(motion.waypoints.times, ", ")));
      writeRows("pos", motion.waypoints, 0, 3);
      return writeRows("quat", motion.waypoints, 3, 4);
    }
    set("action", inQuotes(kMocapActionNames[static_cast<int>(motion.mode) - 1]));
    set("low", listOf(motion.low));
    set("high", listOf(motion.high));
    set("speed", motion.speed);
    if (motion.mode == MocapMode::Pose) set("turn_speed", motion.turnSpeed);
  }

  void writeOptimizer() {
    const OptimizerSettings& settings = task_.optimizer;
    text_ += "\n[optimizer]\n";
    set("method", inQuotes(kMethodNames[static_cast<int>(settings.method)]));
    set("window", settings.window);
    set("commit", settings.commit);
    if (settings.coast) set("coast", *settings.coast);
    if (settings.timestep) set("timestep", *settings.timestep);
    if (!settings.colliders.empty()) {
      std::vector<std::string> geoms = namesOf(model_.geoms);
      for (const int geom : settings.colliders) geoms[geom] = frameName(model_, {FrameKind::Geom, geom});
      set("colliders", listOf(geoms, settings.colliders));
    }
    if (settings.iterations) set("iterations", *settings.iterations);
    if (settings.refinements) set("refinements", *settings.refinements);
    if (settings.tries > 1) set("tries", settings.tries);
    if (settings.worlds) set("worlds", *settings.worlds);
    if (settings.starts) set("starts", *settings.starts);
    if (settings.ilqgSteps) set("ilqg_steps", *settings.ilqgSteps);
    set("knot_spacing", settings.knotSpacing);
    set("noise", settings.noise);
    set("rate", settings.rate);
    set("seed", static_cast<int64_t>(settings.seed));  // TOML's integers have a sign
  }

  void writePolicy() {
    const PolicySettings& settings = task_.policy;
    text_ += "\n[policy]\n";
    set("learner", inQuotes(kLearnerNames[static_cast<int>(settings.learner)]));
    set("actor", fmt::format("[{}]", fmt::join(settings.actor, ", ")));
    set("critic", fmt::format("[{}]", fmt::join(settings.critic, ", ")));
    set("window", settings.window);
    set("episode", settings.episode);
    set("discount", settings.discount);
    set("rate", settings.rate);
    set("noise", settings.noise);
    set("clip", settings.clip);
    set("divergence", settings.divergence);
    set("epochs", settings.epochs);
    set("spread", settings.spread);
    set("push", settings.push);
    if (!settings.speeds.empty()) set("speeds", listOf(settings.speeds));
    if (settings.observesPlace) set("observes_place", *settings.observesPlace);
    set("mirror", settings.mirror);
    if (!settings.course.empty())
      writeRows("course", {std::vector<double>(settings.course.size() / 3), settings.course}, 0, 3);
  }

  void writeCommands(const Commands& commands) {
    text_ += "\n[command]\n";
    set("low", listOf(commands.low));
    set("high", listOf(commands.high));
    set("every", commands.every);
    set("still", commands.still);
    if (commands.script.times.size() == 1) return set("values", listOf(commands.script.values));
    set("times", listOf(commands.script.times));
    writeRows("values", commands.script, 0, 3);
  }

  void writeObservation(const Observation& observation) {
    text_ += "\n[[observation]]\n";
    set("name", inQuotes(observation.name));
    if (!observation.sensor.empty()) set("sensor", inQuotes(observation.sensor));
    if (!observation.expression.empty()) set("expression", inQuotes(observation.expression));
    if (observation.noise != 0) set("noise", observation.noise);
    if (observation.history != 1) set("history", observation.history);
    if (observation.criticOnly) set("critic_only", true);
  }

  void writeUncertainty() {
    const Uncertainty& ranges = task_.uncertainty;
    text_ += "\n[uncertainty]\n";
    set("mass", ranges.mass);
    if (ranges.frictions.empty()) set("friction", ranges.friction);
    if (!ranges.frictions.empty()) set("frictions", listOf(ranges.frictions));
    set("payload", ranges.payload);
    set("centre", ranges.centre);
    set("gains", ranges.gains);
    set("damping", ranges.damping);
    set("delay", ranges.delay);
    set("joints", ranges.joints);
    set("objects", ranges.objects);
    if (ranges.variants) set("variants", *ranges.variants);
    set("trials", ranges.trials);
    set("share", ranges.share);
  }

  void writeGuess() {
    if (task_.guess.values.empty()) return;
    text_ += "\n[guess]\n";
    set("times", listOf(task_.guess.times));
    writeRows("actions", task_.guess, 0, task_.guess.width());
    if (!task_.guessedPositions.values.empty()) writeRows("qpos", task_.guessedPositions, 0, model_.nq);
  }

  void writeStage(const TaskStage& stage) {
    text_ += "\n[[stage]]\n";
    set("name", inQuotes(stage.name));
    if (stage.until) set("until", inQuotes(stage.until->text));
    if (!stage.during) return;
    set("while", inQuotes(stage.during->text));
    set("otherwise", inQuotes(task_.stages[stage.otherwise].name));
  }

  void writeSpan(const Span& span) {
    if (span.final) return set("final", true);
    if (span.from != 0) set("from", span.from);
    if (isFinite(span.until)) set("until", span.until);
  }

  void writeTerm(const Term& term) {
    text_ += term.isConstraint() ? "\n[[constraint]]\n" : "\n[[term]]\n";
    set("name", inQuotes(term.name));
    if (term.residual != Residual::Expression) set("residual", inQuotes(infoOf(term.residual).name));
    writeSubject(term);
    const bool aimless = term.residual == Residual::Expression && term.target.times.size() == 1 &&
                         std::ranges::all_of(term.target.values, [](double value) { return value == 0; });
    if (!aimless && term.residual != Residual::Loop) writeTarget(term.target);
    if (term.ramp > 0) set("ramp", term.ramp);
    if (!term.scale.empty()) set("scale", listOf(term.scale));
    if (term.isConstraint()) {
      writeBound("low", term.low);
      writeBound("high", term.high);
      if (term.margin) set("margin", *term.margin);
    } else if (term.norm != Norm::Quadratic) {
      set("norm", inQuotes(kNormNames[static_cast<int>(term.norm)]));
    }
    if (term.norm == Norm::SmoothL1 || term.norm == Norm::L2) set("softness", term.softness);
    set("weight", term.weight);
    if (isFinite(term.limit)) set("limit", term.limit);
    writeSpan(term.span);
    if (!term.stages.empty()) set("stage", listOf(namesOf(task_.stages), term.stages));
  }

  void writeBound(std::string_view key, std::span<const double> rows) {
    const bool alike = std::ranges::adjacent_find(rows, std::not_equal_to()) == rows.end();
    set(key, listOf(alike ? rows.first(1) : rows));
  }

  void writeSubject(const Term& term) {
    const std::vector<std::string> keys = keysOf(term.residual);
    const auto takes = [&](const char* key) { return std::ranges::count(keys, key) > 0; };
    if (takes("expression")) set("expression", inQuotes(term.expression->text));
    if (takes("unit") && !term.unit.empty()) set("unit", inQuotes(term.unit));
    if (term.residual == Residual::Loop) set("period", term.period);
    if (takes("frame")) set("frame", inQuotes(frameName(model_, term.frame)));
    if (term.relativeTo) set("relative_to", inQuotes(frameName(model_, *term.relativeTo)));
    if (takes("axis")) set("axis", listOf(std::array{term.axis.x, term.axis.y, term.axis.z}));
    if (takes("joints")) set("joints", listOf(namesOf(model_.joints), term.joints));
    if (takes("sensor")) set("sensor", inQuotes(namesOf(model_.sensors)[term.sensor]));
    if (takes("wrap") && term.wrap) set("wrap", true);
    if (takes("feet")) {
      std::vector<std::string> feet;
      feet.reserve(term.feet.size());
      for (const FrameId foot : term.feet) feet.push_back(inQuotes(frameName(model_, foot)));
      set("feet", fmt::format("[{}]", fmt::join(feet, ", ")));
    }
    if (takes("lookahead")) set("lookahead", term.lookahead);
    if (!takes("phases")) return;
    set("phases", listOf(term.gait.phases));
    set("period", term.gait.period);
    set("lift", term.gait.lift);
    set("stance", term.gait.stance);
  }

  void writeTarget(const Track& track) {
    if (track.values.empty()) return;
    if (track.times.size() == 1) return set("target", listOf(track.values));
    set("times", listOf(track.times));
    writeRows("target", track, 0, track.width());
  }

  void writeRows(std::string_view key, const Track& track, int first, int count) {
    set(key, "[");
    for (size_t row = 0; row < track.times.size(); ++row)
      text_ +=
          fmt::format("  {},\n", listOf(std::span(track.values).subspan(row * track.width() + first, count)));
    text_ += "]\n";
  }

  void writeOutcome(const Outcome& outcome) {
    text_ += "\n[[outcome]]\n";
    set("term", inQuotes(outcome.term));
    writeSpan(outcome.span);
    set("within", outcome.within);
    if (outcome.measure == Measure::Average) set("average", true);
    if (outcome.measure == Measure::SignedAverage) set("signed_average", true);
  }

  const Task& task_;
  const Model& model_;
  std::string text_;
};

}  // namespace

std::vector<std::string> keysOf(Residual residual) {
  if (residual == Residual::Loop) return {"joints", "period"};
  const ResidualInfo& info = infoOf(residual);
  std::vector<std::string> keys;
  const auto add = [&](bool applies, std::initializer_list<const char*> more) {
    if (applies) keys.insert(keys.end(), more.begin(), more.end());
  };
  const bool framed = info.subject == Subject::Frame || info.subject == Subject::FramePair;
  const bool moving = std::string_view(info.unit).find("/s") != std::string_view::npos;
  add(framed || residual == Residual::Balance, {"frame"});
  add(info.subject == Subject::FramePair, {"relative_to"});
  add(info.subject == Subject::Joints, {"joints"});
  add(info.subject == Subject::Feet, {"feet"});
  add(info.targetWidth != kNone, {"target", "times", "reference", "array"});
  add(info.subject == Subject::Sensor, {"sensor"});
  add(info.subject == Subject::Expression, {"expression", "unit"});
  add(moving || info.subject == Subject::Expression, {"ramp"});
  add(info.targetWidth != kNone && !moving && (framed || info.subject == Subject::Joints), {"keyframe"});
  add(residual == Residual::Upright || residual == Residual::Heading, {"axis"});
  add(residual == Residual::JointPosition, {"wrap"});
  add(residual == Residual::Balance, {"lookahead"});
  add(residual == Residual::Gait, {"phases", "period", "lift", "stance"});
  return keys;
}

std::string formatTask(const Task& task, const std::string& modelPath, bool floating) {
  return Writer(task).write(modelPath.empty() ? storedModelPath(task) : modelPath, floating);
}

}  // namespace kinegraph
