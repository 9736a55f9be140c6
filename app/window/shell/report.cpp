#include "app/window/shell/report.hpp"

#include <nlohmann/json.hpp>

#include "sim/io/write_file.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

using Json = nlohmann::json;

Json indexOf(const SharedIteration& iteration) { return iteration ? Json(iteration->index) : Json(); }

Json textOf(const SharedExpression& expression) { return expression ? Json(expression->text) : Json(); }

Json describe(const PerLaunchMode<TimingSummary>& times) {
  Json json;
  for (const LaunchMode mode : kLaunchModes) {
    const TimingSummary& t = times[mode];
    json[launchModeName(mode)] = {
        {"count", t.count}, {"ms", t.median}, {"spread_ms", t.spread}, {"launch_ms", t.launchMedian}};
  }
  return json;
}

Json describe(const GraphComparison& comparison) {
  Json json = describe(comparison.times);
  for (const LaunchMode mode : kLaunchModes) {
    Json& one = json[launchModeName(mode)];
    one["identical"] = comparison.identical[mode];
    for (const Stage stage : kStages) one["stages"][stageName(stage)] = comparison.stageMs[mode][stage];
  }
  return json;
}

Json describe(const OptimizerStatus& status) {
  Json json{{"iterating", status.iterating},
            {"finished", status.finished},
            {"failed", status.failed},
            {"device", DeviceInfo{status.execution.device}.flag()},
            {"precision", precisionName(status.execution.precision)},
            {"graph", launchModeName(status.lastRun.mode)},
            {"products", infoOf(status.products).name},
            {"checked", status.execution.pipeline.checked},
            {"graph_nodes", status.pipeline.graphNodes},
            {"capture_ms", status.pipeline.captureMs},
            {"times", describe(status.times)},
            {"comparison", status.comparison ? describe(*status.comparison) : Json()},
            {"plans_per_second", status.plansPerSecond}};
  json["measuring"] = status.measuring;
  json["worlds_sweep"] = Json::array();
  for (const auto& [worlds, comparison] : status.worldsSweep.points) {
    json["worlds_sweep"].push_back(describe(comparison));
    json["worlds_sweep"].back()["worlds"] = worlds;
  }
  json["headline"] = status.headline;
  json["trying"] = status.trying || status.verifying;
  json["verdicts"] = Json::array();
  for (const Verdict& verdict : status.verdicts)
    json["verdicts"].push_back({{"term", verdict.asked.term},
                                {"met", verdict.met()},
                                {"error", verdict.error},
                                {"time", verdict.time}});
  json["trials"] = status.trials ? Json{{"count", status.trials->all.size()},
                                        {"met", status.trials->metCount()},
                                        {"share", status.trials->share()}}
                                 : Json();
  for (const Stage stage : kStages) {
    const StageStatus& sizes = status.pipeline.stages[stage];
    json["blocks"][stageName(stage)] = {{"size", sizes.blockSize},
                                        {"suggested", sizes.suggestedBlockSize},
                                        {"largest", sizes.largestBlockSize}};
    if (status.sweep) json["blocks"][stageName(stage)]["sweep_ms"] = status.sweep->times[stage];
  }
  return json;
}

Json describe(const Task* task) {
  if (task == nullptr) return nullptr;
  Json json{{"method", kMethodNames[static_cast<int>(task->optimizer.method)]},
            {"learner", kLearnerNames[static_cast<int>(task->policy.learner)]},
            {"seconds", task->seconds},
            {"start", task->start.qpos},
            {"actions", task->actionSpace.size()},
            {"tries", task->optimizer.tries},
            {"coast", task->optimizer.coast ? Json(*task->optimizer.coast) : Json()},
            {"search_step", task->optimizer.timestep ? Json(*task->optimizer.timestep) : Json()},
            {"stages", Json::array()},
            {"servos", Json::array()}};
  const Uncertainty& ranges = task->uncertainty;
  json["uncertainty"] = {{"mass", ranges.mass},
                         {"friction", ranges.friction},
                         {"gains", ranges.gains},
                         {"delay", ranges.delay},
                         {"trials", ranges.trials}};
  for (const TaskStage& stage : task->stages)
    json["stages"].push_back(
        {{"name", stage.name}, {"until", textOf(stage.until)}, {"while", textOf(stage.during)}});
  for (const Action& action : task->actionSpace.actions) {
    if (action.hasServo())
      json["servos"].push_back({{"stiffness", action.stiffness}, {"damping", action.damping}});
  }
  for (const Term& term : task->terms) {
    json["terms"].push_back({{"name", term.name},
                             {"weight", term.weight},
                             {"target", term.target.at(0)},
                             {"expression", textOf(term.expression)},
                             {"low", term.low},
                             {"high", term.high},
                             {"stages", term.stages}});
  }
  for (const MocapMotion& motion : task->mocap) {
    json["mocap"].push_back({{"body", motion.body},
                             {"actions", motion.axes()},
                             {"speed", motion.speed},
                             {"times", motion.waypoints.times},
                             {"poses", motion.waypoints.values}});
  }
  return json;
}

Json describe(const AppState& state) {
  const Moment& moment = state.moment;
  const History& history = state.document.history;
  return {{"title", state.document.title()},
          {"document", state.documentNumber()},
          {"task", describe(state.document.task())},
          {"fit",
           moment.iteration && moment.iteration->fit
               ? Json{{"values", moment.iteration->fit->values}, {"ended", state.fitStatus.result != nullptr}}
               : Json()},
          {"optimiser", describe(state.status)},
          {"latest", indexOf(history.empty() ? nullptr : history.kept().back())},
          {"activity", history.empty() ? "" : history.kept().back()->activity},
          {"best", indexOf(history.best())},
          {"pinned", indexOf(state.playback.pinned)},
          {"watched", indexOf(moment.iteration)},
          {"loss", moment.iteration ? moment.iteration->loss : 0},
          {"has_plan", moment.iteration && moment.iteration->committedSteps < moment.iteration->steps},
          {"following", !state.playback.held},
          {"playing", state.playback.playing},
          {"live", state.wishes.live && state.status.live},
          {"command", state.wishes.command},
          {"live_costs", state.liveCosts.size()},
          {"showing", std::array{"motion", "pose", "simulation"}[static_cast<int>(state.sandbox.showing())]},
          {"physics_edited", state.document.physicsEdited},
          {"time", moment.taskTime()},
          {"stage", state.shownStage() == kNone ? Json() : Json(state.shownStage())},
          {"end", moment.end},
          {"qpos", moment.qpos},
          {"mocap", std::vector(moment.posture.begin() + std::ssize(moment.qpos), moment.posture.end())},
          {"selected", state.selection ? Json(state.selection->body) : Json()}};
}

}  // namespace

void writeReport(const std::string& file, const AppState& state, const Viewport& viewport,
                 const FrameFacts& frame) {
  const OrbitCamera& orbit = viewport.camera.orbit;
  Json json = describe(state);
  json.update(
      {{"version", 1},
       {"frame", frame.number},
       {"frame_ms", {{"median", frame.clock.percentile(0.5)}, {"p99", frame.clock.percentile(0.99)}}},
       {"quality", std::array{"low", "medium", "high"}[static_cast<int>(frame.quality)]},
       {"settled", frame.settled},
       {"dialog", frame.dialog},
       {"recording", frame.recording},
       {"ghosts", viewport.ghostCount()},
       {"interop", {{"on", viewport.transformPath().interop}, {"reason", viewport.transformPath().reason}}},
       {"camera",
        {{"azimuth", orbit.azimuth}, {"distance", orbit.distance}, {"moving", viewport.animating()}}},
       {"log", Json::array()}});
  for (const LogEntry& entry : frame.log) {
    json["log"].push_back(
        {{"error", entry.severity == Severity::Error}, {"text", entry.text}, {"count", entry.count}});
  }
  for (const auto& [name, mark] : frame.landmarks) {
    json["widgets"][name] = {{"box", {mark.box.low.x, mark.box.low.y, mark.box.high.x, mark.box.high.y}},
                             {"enabled", mark.enabled}};
  }

  const Draft draft(file);
  draft.write(json.dump(-1, ' ', false, Json::error_handler_t::replace));
  draft.commitAtOnce();
}

}  // namespace kinegraph
