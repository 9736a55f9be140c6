// The state that the panels share. It belongs to the window's thread, and knows nothing of ImGui or OpenGL.
#pragma once

#include <future>

#include "app/state/document.hpp"
#include "app/state/fit_thread.hpp"
#include "app/state/model_edit.hpp"
#include "app/state/optimizer_thread.hpp"
#include "app/state/playback.hpp"
#include "app/state/sandbox.hpp"
#include "app/state/user_folders.hpp"

namespace kinegraph {

/// A point that is fixed in a body.
struct BodyPoint {
  int body = 0;
  Vec3<float> local{};

  glm::vec3 in(const BodyPoses& poses) const { return toGlm(poses[body] * local); }
  bool operator==(const BodyPoint& other) const {
    return body == other.body && toGlm(local) == toGlm(other.local);
  }
};

/// What the scrubbers, live control or the sandbox point at.
struct Moment {
  SharedIteration iteration;  // null before the first
  double time = 0;            // from the iteration's first row
  double end = 0;             // the length of its motion
  std::vector<float> qpos;
  std::vector<float> posture;  // qpos, then the mocap bodies
  BodyPoses bodies;

  /// On the task's clock.
  double taskTime() const { return iteration ? iteration->startTime + time : 0; }
};

/// The cost of one plan under live control.
struct LiveCost {
  double time, loss;  // on the live robot's clock
  std::vector<double> termLosses;
};
constexpr double kLiveCostSeconds = 10;

class AppState {
 public:
  /// `hooks.published` is called on other threads too, whenever there is something new to draw.
  AppState(Document first, const Execution& execution, const RunLimits& limits, const OptimizerHooks& hooks);

  /// Loads in the background. If that fails, the log says why and the present document stays. A log begins
  /// a fit of the present model.
  void open(const std::string& file, const ProblemOptions& options = {});
  /// The file being loaded, if any.
  const std::string& loading() const { return loadingFile_; }
  /// Counts the documents that have been opened.
  int documentNumber() const { return documentNumber_; }
  /// Whether the present one came from a change on disk, or to its physics.
  bool reloaded() const { return reloaded_; }
  void reloadIfChanged();
  /// Keeps the edits to the task, and drops those to the physics.
  void reload();
  /// In the background. A simulation then goes on under the new physics, and the task is planned afresh.
  void editPhysics(ModelEdit edit) { physicsEdits_.push_back(std::move(edit)); }
  bool editingPhysics() const { return editedModel_.valid() || !physicsEdits_.empty(); }

  /// Takes in what the other threads have made and moves the clock on: once a frame, before the panels.
  void update(double seconds);
  /// Works out `moment` anew, after a scrubber has moved.
  void locateMoment();
  /// Hands the panels' changes to the optimiser: once a frame, after them.
  void commit();

  /// Replaces the task by the one for a goal, and plans afresh. If it does not suit the model, logs why.
  bool setGoal(const Goal& goal);
  /// The same for a change within the present goal, such as its speed or target. The task's edits stay.
  bool changeGoal(const Goal& goal);
  /// The goal of moving a loose body's origin to a point.
  void moveObject(int body, const Vec3d& place);
  /// After the ring of a term has been dragged. Move's other terms have the target in their expressions, so
  /// its task is built again.
  void followDraggedTarget(const Term& term);
  /// Returns whether the edit went through. If not, logs why.
  bool attempt(const std::function<void()>& edit);
  void setLive(bool live);
  /// A pose or a simulation begins from what is shown.
  void show(Showing showing);
  /// Whether the moment follows a clock, and not the scrubbers.
  bool inRealTime() const { return wishes.live || sandbox.showing() == Showing::Simulation; }
  /// Whether the moment is of the finished motion, which the verdicts and trials are about.
  bool showsBest() const;
  /// Of the moment in that motion, else the one that was being planned; kNone if there is none to tell.
  int shownStage() const;
  Posture shownPosture() const;
  void restart();
  /// Pauses, and tries the finished motion in many worlds that it has not met.
  void verify();
  /// Takes the optimiser back to the iteration that is held.
  void continueFromHeld();
  void saveTask(const std::filesystem::path& file);
  /// Keeps the task among the autosaves for as long as it has edits that are in no other file.
  void autosaveEdits();
  /// Stops the optimiser, and autosaves all work that is in no file.
  void close();
  void saveGraph(const std::filesystem::path& file);
  /// The model's own file, which a fit needs; empty if it has none on disk.
  std::filesystem::path modelFile() const;
  /// To the same logs, from the model's file as it is now.
  void fitAgain(const FitOptions& options);
  /// With the values of an iteration of the fit. Returns whether it could.
  bool saveFittedModel(const Iteration& iteration, const std::filesystem::path& file);

  Log log;
  Settings settings;
  Document document;
  Wishes wishes;
  OptimizerStatus status;
  FitStatus fitStatus;
  Playback playback;
  Sandbox sandbox;
  Moment moment;
  std::deque<LiveCost> liveCosts;  // of the last kLiveCostSeconds, by rising time
  std::optional<BodyPoint> selection;

 private:
  Task taskFor(const Goal& goal) const;
  void adopt(Document loaded, const RunLimits& limits);
  bool carryEdits(Document& loaded);
  void leaveEdits();
  void finishLoading();
  void followPhysicsEdits();
  void adoptPhysics(const Document& edited);
  void updateSandbox(double seconds);
  void loadFit(const std::filesystem::path& model, const Paths& logs, const FitOptions& options);
  void followFit();
  void recordLiveCost();
  const std::vector<double>& firstQpos() const;

  std::function<void()> wake_;
  std::string loadingFile_;
  std::optional<std::pair<std::string, ProblemOptions>> queued_;
  std::future<Document> loaded_;
  std::vector<ModelEdit> physicsEdits_;  // that wait for their turn
  std::future<Document> editedModel_;    // only its model and scene
  int editedDocument_ = 0;
  SharedIteration lastHeld_;
  int documentNumber_ = 0;
  bool reloading_ = false, reloaded_ = false, unsavedFit_ = false;
  double liveTime_ = 0;  // within status.live
  struct {
    std::filesystem::path file;
    std::shared_ptr<const Task> tried, saved;
  } editsAutosave_;
  std::optional<FitThread> fitting_;

 public:
  OptimizerThread optimizer;  // last, so that its thread ends before the log goes
};

/// The body that carries the robot about, if it is free to travel.
std::optional<int> travellingBody(const Model& model);
BodyPoint originOf(const Model& model, const FrameId& frame);
/// Its name, or "body 3" if it has none.
std::string nameOf(const Element& element, const char* kind, int index);

}  // namespace kinegraph
