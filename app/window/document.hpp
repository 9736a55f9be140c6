// What is open in the window.
#pragma once

#include <map>

#include "app/window/history.hpp"
#include "render/scene.hpp"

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
  explicit TaskEdits(std::shared_ptr<const Task> task) : versions_{std::move(task)} {}

  /// Null for a model that has no task.
  const std::shared_ptr<const Task>& current() const { return versions_[place_]; }
  bool canUndo() const { return place_ > 0 && versions_[place_ - 1] != nullptr; }
  bool canRedo() const { return place_ + 1 < versions_.size(); }

  void edit(Task task);
  void endGesture() { inGesture_ = false; }
  void undo() { place_ -= canUndo() ? 1 : 0, inGesture_ = false; }
  void redo() { place_ += canRedo() ? 1 : 0, inGesture_ = false; }

 private:
  std::vector<std::shared_ptr<const Task>> versions_;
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
  History history;
  FileWatch watch;

  const Model& model() const { return scene->model(); }
  const Task* task() const { return edits.current().get(); }
  std::string title() const;
};

/// Any thread may call it. A model for which no goal is asked, and none is found, opens without a task.
/// Throws InputError.
Document loadDocument(const std::string& file, const ProblemOptions& options);

}  // namespace kinegraph
