#include "app/state/document.hpp"

#include <algorithm>
#include <ranges>

#include "app/state/inputs.hpp"
#include "app/state/motions_file.hpp"
#include "app/state/wording.hpp"
#include "sim/base/extension.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/task/bundled.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

fs::file_time_type stampOf(const std::string& file) {
  std::error_code missing;
  return fs::last_write_time(file, missing);
}

Source sourceOf(const std::string& file) {
  if (isModelFile(file)) return Source::Model;
  return isRunFile(file) ? Source::Run : Source::Task;
}

Document documentOfMotions(const std::string& file) {
  StoredMotions motions = readMotions(file);
  Document document{.file = file, .source = Source::Run, .bare = std::move(motions.bare)};
  document.scene = std::make_shared<const Scene>(document.bare.model);
  for (SharedIteration& world : motions.worlds) document.history.add(std::move(world));
  return document;
}

}  // namespace

void FileWatch::add(const std::string& file) {
  if (!file.empty() && !stamps_.contains(file)) stamps_[file] = stampOf(file);
}

bool FileWatch::changed() {
  bool any = false;
  for (auto& [file, stamp] : stamps_) {
    // An editor may take a file away for a moment while it saves.
    const fs::file_time_type now = stampOf(file);
    if (now != fs::file_time_type::min()) any |= std::exchange(stamp, now) != now;
  }
  return any;
}

void TaskEdits::editStart(Task task) {
  Goal moved = goal();
  moved.startKeyframe.clear();
  moved.startQpos = task.start.qpos;
  add(std::move(task), std::move(moved), builtFor());
}

void TaskEdits::add(Task task, Goal goal, Goal builtFor) {
  constexpr size_t kMostVersions = 200;
  versions_.resize(place_ + (std::exchange(inGesture_, true) ? 0 : 1));
  versions_.push_back({std::make_shared<const Task>(std::move(task)), std::move(goal), std::move(builtFor)});
  if (versions_.size() > kMostVersions) versions_.erase(versions_.begin());
  place_ = versions_.size() - 1;
}

std::string Document::title() const {
  if (task() != nullptr && !task()->title.empty()) return task()->title;
  return model().name.empty() || !whyUnopened.empty() ? fs::path(file).filename().string() : model().name;
}

void Document::addIterations(const std::vector<SharedIteration>& iterations, int firstRival) {
  const auto dropOutdatedBest = [&] {
    if (history.best() && history.best()->index < firstRival) history.reopenContest();
  };
  dropOutdatedBest();
  for (const SharedIteration& iteration : iterations) {
    history.add(iteration);
    dropOutdatedBest();
  }
}

Paths Document::inputs(std::optional<Source> saved) const {
  return fit ? inputsOf(*fit) : inputsOf(bare, saved == source ? "" : file);
}

Document loadDocument(const std::string& file, const ProblemOptions& options) {
  if (isMotionsFile(file)) return documentOfMotions(file);
  Document document{.file = file, .options = options, .source = sourceOf(file)};
  if (document.source != Source::Run) document.watch.add(file);
  if (document.source != Source::Model) document.taskStamps = {stampOf(file)};
  Task loaded;  // only its model, where there is no task
  try {
    document.problem = openProblem(file, options);
    loaded = document.problem->task;
    Goal goal = options.goal;
    goal.improvise |= !goal.named();  // as it just did, although it now gets a kind
    if (document.source == Source::Model || goal.named()) goal.kind = kindOfGoal(*loaded.model, goal);
    document.edits = TaskEdits(std::make_shared<const Task>(loaded), goal);
    document.addIterations(document.problem->history, document.problem->firstRival);
  } catch (const InputError& error) {
    if (document.source != Source::Model || options.goal.kind || !options.assignments.empty()) throw;
    loadTaskModel(file, loaded, options.floating);
    document.whyNoTask = inWindowsWords(error.what());
  }
  if (document.source != Source::Run && loaded.modelFiles) {
    for (const fs::path& part : std::views::keys(loaded.modelFiles->sources)) document.watch.add(part);
  }
  for (const std::string& reference : loaded.referenceFiles) {
    document.watch.add(reference);
    document.taskStamps.push_back(stampOf(reference));
  }
  document.bare = {
      .model = loaded.model, .modelFiles = loaded.modelFiles, .referenceFiles = loaded.referenceFiles};
  document.scene = std::make_shared<const Scene>(loaded.model);
  return document;
}

Document documentOfBroken(const std::string& file, const ProblemOptions& options, const InputError& error) {
  Document document{.file = file, .options = options, .whyUnopened = error.what()};
  document.watch.add(file);
  document.watch.add(error.where().file);
  document.bare.model = std::make_shared<const Model>(loadModel("<mujoco/>", file));
  document.scene = std::make_shared<const Scene>(document.bare.model);
  return document;
}

std::string shortPath(const fs::path& file) {
  std::error_code ignored;
  if (!fs::exists(file, ignored)) return file;
  return fs::absolute(file, ignored).lexically_normal().parent_path().filename() / file.filename();
}

Document documentOf(FitProblem fit, std::string fittedFile) {
  Document document{.file = fit.modelFile, .source = Source::Model, .fittedFile = std::move(fittedFile)};
  document.options.floating = fit.options.floating;
  document.bare.model = std::make_shared<const Model>(fit.model);
  document.scene = std::make_shared<const Scene>(document.bare.model);
  document.fit = std::make_shared<const FitProblem>(std::move(fit));
  return document;
}

bool isLogFile(const fs::path& file) { return hasExtension(file, {".csv", ".tsv"}); }

}  // namespace kinegraph
