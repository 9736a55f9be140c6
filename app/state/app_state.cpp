#include "app/state/app_state.hpp"

#include <fmt/ranges.h>

#include <climits>

#include "app/state/autosaves.hpp"
#include "app/state/goal_editing.hpp"
#include "sim/io/write_file.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/names.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {

AppState::AppState(Document first, const Execution& execution, const RunLimits& limits,
                   const OptimizerHooks& hooks)
    : log(hooks.published),
      settings(loadSettings(log)),
      wake_(hooks.published),
      optimizer(execution, log, hooks) {
  status.execution = execution;
  adopt(std::move(first), limits);
}

void AppState::open(const std::string& file, const ProblemOptions& options) {
  if (loaded_.valid()) {
    queued_ = {file, options};
    return;
  }
  if (isLogFile(file)) {
    const auto& files = document.bare.modelFiles;
    const std::filesystem::path model = modelFile();
    if (model.empty())
      return log.error(InputError({file}, "open the robot's model file first, and then its log"));
    const FitOptions usual{.parts = {"dof_armature", "dof_damping", "dof_frictionloss"},
                           .floating = files && files->floating};
    return loadFit(model, {file}, document.fit ? document.fit->options : usual);
  }
  reloading_ = false;
  loadingFile_ = file.empty() ? "the default task" : file;
  loaded_ = std::async(std::launch::async, loadDocument, file, options);
}

std::filesystem::path AppState::modelFile() const {
  const auto& files = document.bare.modelFiles;
  const std::filesystem::path model = document.source == Source::Model ? document.file
                                      : files                          ? files->origin.string()
                                                                       : "";
  std::error_code unreadable;
  return std::filesystem::is_regular_file(model, unreadable) ? model : "";
}

void AppState::loadFit(const std::filesystem::path& model, const Paths& logs, const FitOptions& options) {
  if (loaded_.valid()) return;
  reloading_ = document.fit != nullptr;
  loadingFile_ = logs.front();
  loaded_ = std::async(std::launch::async, [=] { return documentOf(openFit(model, logs, options)); });
}

void AppState::fitAgain(const FitOptions& options) {
  Paths logs;
  for (const RobotLog& it : document.fit->logs) logs.emplace_back(it.file);
  loadFit(document.fit->modelFile, logs, options);
}

void AppState::followFit() {
  std::vector<SharedIteration> fresh;
  const FitStatus before = std::exchange(fitStatus, fitting_->collect(fresh));
  for (SharedIteration& iteration : fresh) document.history.add(std::move(iteration));
  if (fitStatus.result && !before.result && !document.fittedFile.empty())
    unsavedFit_ = !saveFittedModel(*document.history.kept().back(), document.fittedFile);
  wishes.running = wishes.running && fitStatus.working;
  status.iterating = wishes.running;
  status.failed = fitStatus.failed || unsavedFit_;
}

bool AppState::saveFittedModel(const Iteration& iteration, const std::filesystem::path& file) {
  try {
    kinegraph::saveFittedModel(*document.fit, iteration.fit->values, file);
    log.note("Saved " + file.string());
    return true;
  } catch (const std::exception& error) {
    log.error(error);
    return false;
  }
}

void AppState::reloadIfChanged() {
  if (!loaded_.valid() && document.watch.changed()) reload();
}

void AppState::reload() {
  if (loaded_.valid()) return;
  ProblemOptions options = document.options;
  if (document.source == Source::Model && document.edits.edited()) options.goal = document.edits.goal();
  open(document.file, options);
  reloading_ = document.whyUnopened.empty();
  wake_();
}

void AppState::finishLoading() {
  if (!loaded_.valid() || loaded_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  const std::string file = std::exchange(loadingFile_, {});
  try {
    adopt(loaded_.get(), {});
  } catch (const InputError& error) {
    if (document.whyUnopened.empty()) {
      log.error(error, "Nothing was opened.");
    } else {
      adopt(documentOfBroken(file, file == document.file ? document.options : ProblemOptions{}, error), {});
    }
  } catch (const std::exception& error) {
    log.error(error, "Nothing was opened.");
  }
  if (const auto next = std::exchange(queued_, {})) open(next->first, next->second);
}

void AppState::followPhysicsEdits() {
  if (editedModel_.valid()) {
    if (editedModel_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    try {
      if (const Document edited = editedModel_.get(); editedDocument_ == documentNumber_)
        adoptPhysics(edited);
    } catch (const std::exception& error) {
      log.error(error, "The physics stays as it was.");
    }
  }
  if (physicsEdits_.empty()) return;
  editedDocument_ = documentNumber_;
  editedModel_ =
      std::async(std::launch::async, [bare = document.bare, edits = std::exchange(physicsEdits_, {})] {
        Document edited{.bare = withEditedModel(bare, edits)};
        edited.scene = std::make_shared<const Scene>(edited.bare.model);
        return edited;
      });
}

/// Past iterations and versions of the task are of the old model, and go with it.
void AppState::adoptPhysics(const Document& edited) {
  std::optional<Problem> problem;
  if (document.task() != nullptr) {
    problem = {.task = onEditedModel(*document.task(), edited.bare), .precision = status.execution.precision};
    const TaskEdits former = std::exchange(document.edits, {});
    document.edits.edit(problem->task, former.goal());
    document.edits.endGesture();
  }
  ++documentNumber_;
  reloaded_ = document.physicsEdited = true;
  document.bare = edited.bare;
  document.scene = edited.scene;
  document.history = {};
  log.forgetPlaces();
  playback.held = playback.pinned = lastHeld_ = nullptr;
  liveCosts.clear();
  wishes.running = wishes.running || sandbox.showing() == Showing::Motion;
  wishes.task = document.edits.current();
  status = {.execution = status.execution, .lostGpu = status.lostGpu};
  optimizer.open(std::move(problem), {}, wishes);
}

void AppState::adopt(Document loaded, const RunLimits& limits) {
  ++documentNumber_;
  reloaded_ = reloading_;
  const bool editsStay = reloaded_ && document.edits.edited() && carryEdits(loaded);
  if (!editsStay) leaveEdits();
  if (reloaded_ && document.physicsEdited) log.note("The physics is the file's again.");
  physicsEdits_.clear();
  sandbox.leave();
  document = std::move(loaded);
  log.forgetPlaces();
  if (std::filesystem::is_regular_file(document.file))
    settings.remember(std::filesystem::absolute(document.file));
  if (document.whyUnopened.empty()) {
    log.note((reloaded_ ? "Reloaded " : "Opened ") +
             (document.file.empty() ? kDefaultTask : shortPath(document.file)));
  } else {
    log.add({Severity::Error, document.whyUnopened});
  }
  for (const std::string& warning :
       document.fit ? document.fit->warnings : warningsAbout(document.model(), firstQpos()))
    log.add({Severity::Warning, warning});
  if (!document.whyNoTask.empty()) log.add({Severity::Warning, document.whyNoTask});

  selection.reset();
  liveCosts.clear();
  playback = {.loop = playback.loop, .speed = playback.speed};
  // A saved run is opened to be looked at; Resume goes on with it.
  const bool resume = limits.resume || limits.iterations || limits.seconds;
  wishes = {.running = document.source != Source::Run || resume, .ghosts = settings.ghosts};
  status = {.execution = status.execution, .lostGpu = status.lostGpu};
  if (document.problem) wishes.task = document.edits.current();
  optimizer.open(std::exchange(document.problem, {}), limits, wishes);
  fitting_.reset();
  fitStatus = {.working = document.fit != nullptr};
  unsavedFit_ = false;
  if (document.fit) fitting_.emplace(document.fit, status.execution, log, wake_);
  locateMoment();
}

/// They go on top of a reloaded model. A changed task file has the last word, and Redo brings them back.
/// Returns whether they are in force.
bool AppState::carryEdits(Document& loaded) {
  if (!loaded.problem) return false;
  Task& task = loaded.problem->task;
  try {
    loaded.edits.edit(parseTask(formatTask(*document.task()), {}, task), document.edits.goal());
    loaded.edits.endGesture();
  } catch (const InputError& error) {
    log.error(error, "The edits to the task do not fit the changed model.");
    return false;
  }
  if (loaded.taskStamps != document.taskStamps) {
    loaded.edits.undo();
    if (document.edits.unsaved())
      log.note("The file replaces your edits to the task. Redo brings them back.");
    return false;
  }
  if (!document.edits.unsaved()) loaded.edits.markSaved();
  task = *loaded.task();
  return true;
}

void AppState::autosaveEdits() {
  auto& [file, tried, saved] = editsAutosave_;
  if (!document.edits.unsaved()) {
    std::error_code ignored;
    if (!file.empty()) std::filesystem::remove(file, ignored);
    editsAutosave_ = {};
    return;
  }
  if (std::exchange(tried, document.edits.current()) == document.edits.current()) return;
  try {
    if (file.empty()) file = newAutosaveFile(document.title(), Autosave::Task);
    autosaveTask(*tried, file);
    saved = tried;
  } catch (const std::exception& error) {
    log.error(error, "The edits to the task are not autosaved.");
  }
}

/// Before the document goes. Later edits go into another file, so this one stays.
void AppState::leaveEdits() {
  auto& [file, tried, saved] = editsAutosave_;
  // A failure gets one more try, and so does a file that other windows have pruned.
  std::error_code ignored;
  tried = std::filesystem::exists(file, ignored) ? saved : nullptr;
  autosaveEdits();
  if (saved && saved == tried) {
    log.add({Severity::Warning, "The edited task was not saved, so it is kept in " + file.string()});
    pruneAutosaves(Autosave::Task, file);
  }
  editsAutosave_ = {};
}

void AppState::close() {
  leaveEdits();
  document.edits.markSaved();
  fitting_.reset();
  optimizer.close();
}

void AppState::update(double seconds) {
  finishLoading();
  followPhysicsEdits();
  std::vector<SharedIteration> fresh;
  const OptimizerStatus before = std::exchange(status, optimizer.collect(fresh));
  // An iteration that was under way during an edit is of the task before it.
  const int firstRival = status.task == wishes.task ? status.firstRival : INT_MAX;
  if (!fresh.empty()) document.addIterations(fresh, firstRival);
  if (fitting_) followFit();
  // A change of mode since then was a wish to go on.
  if (status.halts > before.halts && status.haltedLive == wishes.live) wishes.running = false;
  if (status.refusedTask && status.refusedTask == document.edits.current()) document.edits.undo();

  if (status.live != before.live) recordLiveCost();
  // The live robot's latest stretch is played out while the next is being planned.
  liveTime_ = status.live != before.live ? 0 : liveTime_ + seconds * status.clockRate;
  updateSandbox(seconds);
  locateMoment();
  if (moment.iteration && !inRealTime()) playback.advance(seconds, moment.end);
}

void AppState::updateSandbox(double seconds) {
  try {
    sandbox.update(*document.scene, document.physics(), playback.playing ? playback.speed * seconds : 0,
                   seconds);
  } catch (const std::exception& error) {
    log.error(error,
              "The robot is back in its pose. A shorter timestep or the integrator implicitfast may help.");
    sandbox.setPose(*sandbox.pose());
  }
}

Posture AppState::shownPosture() const {
  return sandbox.showing() == Showing::Pose ? *sandbox.pose()
                                            : Posture::from(document.model(), moment.posture);
}

void AppState::show(Showing showing) {
  if (showing == sandbox.showing()) return;
  if (showing == Showing::Motion) return sandbox.leave();
  if (sandbox.showing() != Showing::Pose) sandbox.setPose(shownPosture());
  wishes.live = false;
  if (showing == Showing::Pose) return;
  try {
    sandbox.simulate(document.physics());
    playback.playing = true;
  } catch (const std::exception& error) {
    log.error(error, "The model cannot be simulated.");
  }
}

void AppState::recordLiveCost() {
  if (!status.live) return liveCosts.clear();
  const double time = status.live->startTime;
  if (!liveCosts.empty() && liveCosts.back().time > time) liveCosts.clear();  // the robot was put back
  if (!liveCosts.empty() && liveCosts.back().time == time) liveCosts.pop_back();
  liveCosts.push_back({time, status.live->loss, status.live->termLosses});
  while (liveCosts.front().time < time - kLiveCostSeconds) liveCosts.pop_front();
}

const std::vector<double>& AppState::firstQpos() const {
  return document.task() != nullptr ? document.task()->start.qpos : document.model().qpos0;
}

void AppState::locateMoment() {
  const Model& model = document.model();
  const bool live = wishes.live && status.live;
  const SharedIteration latest = document.history.empty() ? nullptr : document.history.kept().back();
  moment = {.iteration = live ? status.live : playback.held ? playback.held : latest};
  const FreeSimulation* simulation = sandbox.simulation();
  if (sandbox.pose()) moment.iteration = simulation != nullptr ? simulation->recent() : nullptr;
  if (moment.iteration) {
    const Motion motion(*moment.iteration, *document.physics());
    moment.end = motion.seconds();
    moment.time = live ? std::min(liveTime_, motion.committedSeconds()) : std::min(playback.time, moment.end);
    if (simulation != nullptr) moment.time = moment.end;
    moment.posture = motion.postureAt(moment.time);
  } else {
    moment.posture = sandbox.pose().value_or(Posture{firstQpos(), mocapPoses(*document.physics())}).numbers();
  }
  moment.qpos.assign(moment.posture.begin(), moment.posture.begin() + model.nq);
  moment.bodies = document.scene->placeBodies(moment.posture);
}

void AppState::commit() {
  if (std::exchange(lastHeld_, playback.held) != playback.held) sandbox.leave();  // to see that iteration
  if (wishes.task != document.edits.current()) document.history.reopenContest();
  wishes.task = document.edits.current();
  wishes.ghosts = settings.ghosts;
  optimizer.wish(wishes);
  if (fitting_) fitting_->setRunning(wishes.running);
}

Task AppState::taskFor(const Goal& goal) const {
  Task task = taskForGoal(document.physics(), goal);
  task.modelFiles = document.bare.modelFiles;
  return task;
}

bool AppState::setGoal(const Goal& goal) {
  try {
    Task task = taskFor(goal);
    const bool first = document.task() == nullptr;
    document.edits.edit(task, goal);
    wishes.running = true;
    if (first) {
      document.history = {};
      playback = {.loop = playback.loop, .speed = playback.speed};
      status.halts = 0;
      wishes.task = document.edits.current();
      optimizer.open(Problem{std::move(task)}, {}, wishes);
    } else {
      restart();
    }
    return true;
  } catch (const InputError& error) {
    log.error(error);
    return false;
  }
}

bool AppState::changeGoal(const Goal& goal) {
  const bool changed = attempt([&] {
    const Task& edited = *document.task();
    Goal next = goal;
    next.seconds = edited.seconds;
    auto [task, lost] = withEditsOf(edited, taskFor(document.edits.builtFor()), taskFor(next));
    if (!lost.empty()) {
      log.add({Severity::Warning,
               fmt::format("The task now has other stages, which leaves none for {}.", fmt::join(lost, ", ")),
               "Undo brings the former task back."});
    }
    document.edits.edit(std::move(task), next);
  });
  if (changed && !wishes.live) restart();
  return changed;
}

void AppState::moveObject(int body, const Vec3d& place) {
  const Goal& former = document.edits.goal();
  const bool moves = former.kind == GoalKind::Move;
  Goal goal = moves ? former : goalAfter(former, document.task(), GoalKind::Move);
  const std::string name = namesOf(document.model().bodies)[body];
  if (std::exchange(goal.object, name) != name) goal.turn.clear();
  goal.target = {place.x, place.y, place.z};
  moves ? changeGoal(goal) : setGoal(goal);
}

void AppState::followDraggedTarget(const Term& term) {
  Goal goal = document.edits.goal();
  if (goal.kind != GoalKind::Move || term.name != "place" || !document.edits.inGesture()) return;
  goal.target = term.target.values;
  if (!changeGoal(goal)) document.edits.undo();
}

bool AppState::attempt(const std::function<void()>& edit) {
  try {
    edit();
    return true;
  } catch (const InputError& error) {
    log.error(error);
    return false;
  }
}

bool AppState::showsBest() const {
  return status.finished && moment.iteration && !wishes.live && !sandbox.pose() &&
         (!playback.held || playback.held == document.history.best());
}

int AppState::shownStage() const {
  const Task* task = document.task();
  if (task == nullptr || !moment.iteration || status.task != document.edits.current()) return kNone;
  int stage = kNone;
  if (showsBest()) {
    for (const StageStart& start : status.timetable) stage = start.time <= moment.time ? start.stage : stage;
    return stage;
  }
  for (int i = 0; i < std::ssize(task->stages); ++i) {
    if (moment.iteration->activity.ends_with(": " + task->stages[i].name)) stage = i;
  }
  return stage;
}

void AppState::setLive(bool live) {
  sandbox.leave();
  wishes.live = live;
  wishes.running = true;
}

void AppState::restart() {
  if (document.fit) return fitAgain(document.fit->options);
  sandbox.leave();
  wishes.running = true;
  playback.held.reset();
  playback.time = 0;
  commit();
  document.history.reopenContest();
  optimizer.restart();
}

void AppState::verify() {
  wishes.running = false;
  commit();
  optimizer.verify();
}

void AppState::continueFromHeld() {
  log.note("Going on from iteration " + std::to_string(playback.held->index) + ".");
  optimizer.continueFrom(std::exchange(playback.held, nullptr));
  document.history.reopenContest();
  wishes.running = true;
}

void AppState::saveTask(const std::filesystem::path& file) {
  try {
    if (const auto warning = kinegraph::saveTask(*document.task(), file))
      log.add({Severity::Warning, *warning});
    document.edits.markSaved();
    if (sameFile(file, editsAutosave_.file)) editsAutosave_ = {};  // it is the user's now
    document.watch.changed();                                      // our own writing is no reason to reload
    settings.remember(std::filesystem::absolute(file));
    log.note("Saved " + file.string());
  } catch (const std::exception& error) {
    log.error(error);
  }
}

void AppState::saveGraph(const std::filesystem::path& file) {
  try {
    writeFile(file, formatDot(status.pipeline));
    log.note("Saved " + file.string());
  } catch (const std::exception& error) {
    log.error(error);
  }
}

std::optional<int> travellingBody(const Model& model) {
  if (model.joints.empty()) return std::nullopt;
  const int root = model.joints.front().body;
  for (const Joint& joint : model.joints) {
    const bool roams =
        joint.type == JointType::Free || (joint.type == JointType::Slide && !joint.range.limited);
    if (joint.body == root && roams) return root;
  }
  return std::nullopt;
}

BodyPoint originOf(const Model& model, const FrameId& frame) {
  const auto on = [](const auto& item) { return BodyPoint{item.body, item.pose.pos.template as<float>()}; };
  if (frame.kind == FrameKind::Body) return {frame.id};
  return frame.kind == FrameKind::Site ? on(model.sites[frame.id]) : on(model.geoms[frame.id]);
}

std::string nameOf(const Element& element, const char* kind, int index) {
  return element.name.empty() ? std::string(kind) + " " + std::to_string(index) : element.name;
}

}  // namespace kinegraph
