// What is open in the window.
#pragma once

#include <map>

#include "render/scene.hpp"
#include "sim/identify/identify.hpp"
#include "sim/io/write_file.hpp"
#include "sim/run/history.hpp"
#include "sim/run/optimization.hpp"

namespace kinegraph {

/// Notices when files change on disk.
class FileWatch {
 public:
  void add(const std::string& file);
  /// Whether any has changed since the last call.
  bool changed();

 private:
  std::map<std::string, std::filesystem::file_time_type> stamps_;
};

/// A task and the ones before it, for undo. Edits within one gesture, such as a drag, count as one.
class TaskEdits {
 public:
  TaskEdits() : TaskEdits(nullptr) {}
  explicit TaskEdits(std::shared_ptr<const Task> task, const Goal& goal = {})
      : versions_{{std::move(task), goal, goal}} {}

  /// Null for a model that has no task.
  const std::shared_ptr<const Task>& current() const { return versions_[place_].task; }
  /// The last one to build the current task; it has no kind if none did.
  const Goal& goal() const { return versions_[place_].goal; }
  /// The same as it was then, before any `editStart`.
  const Goal& builtFor() const { return versions_[place_].builtFor; }
  bool edited() const { return place_ > 0; }
  bool canUndo() const { return edited() && versions_[place_ - 1].task != nullptr; }
  bool canRedo() const { return place_ + 1 < versions_.size(); }

  /// Whether the current task is in no file.
  bool unsaved() const { return edited() && current() != saved_; }
  void markSaved() { saved_ = current(); }

  void edit(Task task) { add(std::move(task), goal(), builtFor()); }
  void edit(Task task, const Goal& goal) { add(std::move(task), goal, goal); }
  /// Later goals begin where this task does.
  void editStart(Task task);
  bool inGesture() const { return inGesture_; }
  void endGesture() { inGesture_ = false; }
  void undo() {
    place_ -= canUndo() ? 1 : 0;
    inGesture_ = false;
  }
  void redo() {
    place_ += canRedo() ? 1 : 0;
    inGesture_ = false;
  }

 private:
  struct Version {
    std::shared_ptr<const Task> task;
    Goal goal, builtFor;
  };

  void add(Task task, Goal goal, Goal builtFor);

  std::vector<Version> versions_;
  std::shared_ptr<const Task> saved_;
  std::size_t place_ = 0;
  bool inGesture_ = false;
};

enum class Source { Model, Task, Run };

struct Document {
  std::string file;  // as openProblem takes it
  ProblemOptions options;
  Source source = Source::Task;
  std::shared_ptr<const Scene> scene;
  std::optional<Problem> problem;  // until the optimiser takes it
  TaskEdits edits;
  std::string whyNoTask;
  std::string whyUnopened;  // if the file is broken, and an empty world stands in for it
  Task bare;  // only the model and the files that were read, which a document with no task has too
  bool physicsEdited = false;             // the model differs from its files on disk
  std::shared_ptr<const FitProblem> fit;  // in place of a task
  std::string fittedFile;                 // to write when the fit ends; may be empty
  History history;
  FileWatch watch;
  std::vector<std::filesystem::file_time_type> taskStamps;  // of the task file and its references, when read

  const Model& model() const { return scene->model(); }
  const Task* task() const { return edits.current().get(); }
  /// As it is simulated: a task has its own integrator, and its own places for mocap bodies.
  const std::shared_ptr<const Model>& physics() const {
    return task() != nullptr ? task()->model : bare.model;
  }
  /// Whether its history has the worlds of a file of motions, in place of iterations.
  bool showsWorlds() const { return task() == nullptr && !fit && !history.empty(); }
  std::string title() const;
  /// Those before `firstRival` cannot be the best.
  void addIterations(const std::vector<SharedIteration>& iterations, int firstRival);
  /// The files that no output may replace. A run or a task may be saved onto itself, if that is `saved`.
  Paths inputs(std::optional<Source> saved = {}) const;
};

/// Any thread may call it. A model for which no goal is asked, and none is found, opens without a task.
/// Throws InputError.
Document loadDocument(const std::string& file, const ProblemOptions& options);

/// An empty world, which is replaced once the file or the one at fault changes.
Document documentOfBroken(const std::string& file, const ProblemOptions& options, const InputError& error);

/// A file's name after that of its folder, since many robots are a "scene.xml".
std::string shortPath(const std::filesystem::path& file);

Document documentOf(FitProblem fit, std::string fittedFile = {});
/// Whether it is a table, which opens as a log of the present model.
bool isLogFile(const std::filesystem::path& file);

}  // namespace kinegraph
