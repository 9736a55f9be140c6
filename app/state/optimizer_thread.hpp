// The optimiser's thread. The window sends it requests and draws what it publishes; neither waits for the
// other.
#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "app/state/log.hpp"
#include "app/state/worlds_sweep.hpp"
#include "sim/device/fault.hpp"
#include "sim/run/history.hpp"
#include "sim/run/trials.hpp"

namespace kinegraph {

/// What the user wants of the optimiser. Only the latest wishes count, so a dragged slider queues nothing.
struct Wishes {
  bool running = true;
  bool live = false;
  Twist command{};                   // under live control
  int ghosts = 0;                    // worlds to fetch for ghosts
  std::shared_ptr<const Task> task;  // at `open`, the problem's own

  bool operator==(const Wishes&) const = default;
};

/// Where the optimiser pauses by itself, once.
struct RunLimits {
  std::optional<int> iterations;
  std::optional<double> seconds;
  bool whenFinished = false;
  bool resume = false;  // a saved run goes on at once, as it does under a limit
};

/// What is really happening.
struct OptimizerStatus {
  bool ready = false;  // there is an optimisation
  bool iterating = false;
  int halts = 0;            // times that it has paused by itself: at a limit, or after an error
  bool haltedLive = false;  // the last time
  bool failed = false;
  std::shared_ptr<const Task> refusedTask;  // the latest wish that could not be met
  std::filesystem::path lastSaved;          // on request
  bool finished = false, hasPolicy = false;
  std::vector<Verdict> verdicts;         // on the best motion, once it is finished
  std::string headline;                  // of those and the trials
  std::vector<StageStart> timetable;     // of that motion
  std::shared_ptr<const Trials> trials;  // of it; while it is being improved, of a recent one
  bool trying = false;                   // trials come next
  bool verifying = false;                // or those of `verify`
  double completion = 0;
  std::shared_ptr<const Task> task;  // the latest wish that the optimiser has seen
  int firstRival = 0;                // see Optimization

  Execution execution;
  PipelineStatus pipeline;
  ProductForm products = ProductForm::Plain;  // in use
  std::optional<int> lostGpu;                 // to a sticky error, which takes all of CUDA with it
  RunTiming lastRun;
  PerLaunchMode<TimingSummary> times{};  // of recent iterations
  std::string measuring;                 // what is being measured, if anything
  std::optional<GraphComparison> comparison;
  std::optional<BlockSweep> sweep;
  WorldsSweep worldsSweep;

  std::shared_ptr<const Ghosts> ghosts;
  SharedIteration live;
  double plansPerSecond = 0, clockRate = 0;  // under live control; the rate is simulated over real time
};

/// Both are called on the optimiser's thread.
struct OptimizerHooks {
  std::function<void()> published = [] {};
  /// After a sticky error, once the run is on the CPU and saved.
  std::function<void(const DeviceError& error, const std::filesystem::path& run, const Execution& execution)>
      cudaLost = [](auto&&...) {};
};

class OptimizerWorker;

class OptimizerThread {
 public:
  OptimizerThread(const Execution& execution, Log& log, OptimizerHooks hooks);
  ~OptimizerThread();
  /// Stops the iteration under way, and autosaves what is in no file. Later requests come to nothing.
  void close();

  /// Replaces the optimisation; without a problem there is none. What the old one still publishes is dropped.
  void open(std::optional<Problem> problem, const RunLimits& limits, const Wishes& wishes);
  void wish(const Wishes& wishes);

  void setDevice(int number);
  void setPrecision(Precision precision);
  void setLaunchMode(LaunchMode mode);
  void setChecked(bool on);
  void setProducts(ProductForm form);
  void setBlockSize(Stage stage, int size);
  void compareGraphModes();
  void sweepWorlds();
  void stopMeasuring();
  void sweepBlockSizes();
  void provoke(Fault fault);
  void restart();
  /// The trials of `kinegraph verify` take the place of the motion's own, unless the optimiser resumes first.
  void verify();
  void continueFrom(SharedIteration past);
  void shove(int body, const Vec3d& point, const Vec3d& impulse);
  void shift(int body, const Vec3d& by);
  void save(std::filesystem::path file);
  void exportPolicy(std::filesystem::path file);

  /// The status, and the iterations since the last call.
  OptimizerStatus collect(std::vector<SharedIteration>& iterations);

 private:
  void post(std::function<void(OptimizerWorker&)> request);
  void work(const Execution& execution, Log& log);

  OptimizerHooks hooks_;
  std::atomic<bool> stopping_ = false;  // the iteration under way is no longer wanted
  std::atomic<bool> news_ = false;      // set under the mutex; trials give way to it
  std::mutex mutex_;                    // over all that follows
  std::condition_variable requested_;
  std::deque<std::function<void(OptimizerWorker&)>> requests_;
  Wishes wishes_;
  bool closing_ = false;
  int generation_ = 0;  // counts the calls of `open`
  OptimizerStatus status_;
  std::vector<SharedIteration> fresh_;
  std::thread thread_;
};

}  // namespace kinegraph
