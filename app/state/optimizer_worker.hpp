// All that the optimiser's thread owns.
#pragma once

#include "app/state/optimizer_thread.hpp"
#include "app/state/pacer.hpp"

namespace kinegraph {

class OptimizerWorker {
 public:
  OptimizerWorker(const Execution& execution, Log& log, const OptimizerHooks& hooks,
                  const std::atomic<bool>& stopping, const std::atomic<bool>& news);

  bool busy() const { return iterating() || trialsDue() || status_.verifying; }
  /// An error is logged and survived.
  void attempt(const std::function<void()>& action);
  void open(std::optional<Problem> problem, const RunLimits& limits, const Wishes& wishes);
  void close();
  void follow(const Wishes& wishes);
  /// One iteration, the trials, or one step of a graph comparison. Returns the iteration if it belongs in the
  /// history.
  SharedIteration advance();
  void execute(const std::function<void(Execution&)>& change);
  void provoke(Fault fault);
  void restart();
  void verify() { status_.verifying = status_.trials != nullptr; }
  void continueFrom(const Iteration& past);
  Optimization& optimization();
  const OptimizerStatus& status();

  // optimizer_worker_saving.cpp
  void save(const std::filesystem::path& file);
  void exportPolicy(const std::filesystem::path& file);
  /// Whatever happens to the process next, the work so far is in a file.
  void saveUnsaved();
  /// Once for each pause, so that a full disk is not tried at every click.
  void saveIfPaused();

  // optimizer_worker_measuring.cpp
  void compareGraphModes();
  void sweepWorlds();
  void stopMeasuring();
  void sweepBlockSizes();

  int generation = 0;

 private:
  static constexpr double kAutosaveSeconds = 60;
  /// Of the optimiser's time, at most, for each of ghosts, trials and autosaves.
  static constexpr double kChoreShare = 0.04;

  bool iterating() const { return optimization_ && (race_ || (wishes_.running && !halted_)); }
  /// It tells one finished motion from the next.
  double latestLoss() const { return optimization_->losses().empty() ? 0 : optimization_->losses().back(); }
  /// At once for a motion that has just finished or been paused, and now and then while it improves.
  bool trialsDue() const;
  void runTrials();
  void runVerification();
  void followBestMotion();
  void choosePrecisionFor(Problem& problem);
  /// A problem that this device cannot take waits for another device, or for a smaller task.
  void start();
  SharedIteration iterate();
  SharedIteration drive();
  void review(const Iteration& iteration);
  void fetchGhosts();
  void warnOf(const std::optional<std::string>& warning);
  /// Returns whether there was a way round the error. If so, the log has both, with `lesson` between them.
  bool recover(const DeviceError& error, const std::string& lesson = {});
  void noticeChange(const Execution& before);
  /// The entry leads to the error's step in the latest motion, since the failed iteration left none.
  void report(const std::exception& error, std::string remedy);
  void fail(const std::exception& error);
  void halt();

  // optimizer_worker_saving.cpp
  void autosave();
  void autosaveIfDue();
  /// Before the motion is given up. What follows goes into another file, so this one stays.
  void endAutosave();
  /// A fault on the GPU that draws can freeze the window, so the user may get no other chance.
  void saveAtOnce(const DeviceError& error);

  // optimizer_worker_measuring.cpp
  void recordTime(const Iteration& iteration);
  void forgetTimes();

  Log& log_;
  const OptimizerHooks& hooks_;
  const std::atomic<bool>&stopping_, &news_;
  bool prefersF64_;  // but for a saved run, which goes on in its own
  std::optional<Problem> waiting_;
  std::unique_ptr<Optimization> optimization_;
  std::function<bool()> race_;  // takes one step of a measurement, and says whether that was the last
  OptimizerStatus status_;
  Wishes wishes_;
  RunLimits limits_;
  bool halted_ = false;  // until the window has seen it and wishes anew
  bool iteratedSincePause_ = false;
  int iterations_ = 0;
  double seconds_ = 0;
  PerLaunchMode<std::deque<RunTiming>> timings_;
  std::array<std::shared_ptr<const std::vector<Launch>>, 2> timedLaunches_;  // by stage, and fused
  Stopwatch sinceDrive_;
  Pacer ghostPace_{kChoreShare, 1.0 / 30}, autosavePace_{kChoreShare, kAutosaveSeconds};
  Pacer trialPace_{kChoreShare, 2};
  std::optional<double> triedLoss_;
  struct {
    std::filesystem::path file;
    double seconds = 0, unsavedSeconds = 0;  // of optimising
  } autosave_;
};

}  // namespace kinegraph
