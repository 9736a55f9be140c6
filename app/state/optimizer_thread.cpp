#include "app/state/optimizer_thread.hpp"

#include <climits>

#include "app/state/autosaves.hpp"
#include "app/state/interrupt.hpp"
#include "app/state/pacer.hpp"

namespace kinegraph {
namespace {

constexpr size_t kTimedIterations = 31;
constexpr double kAutosaveSeconds = 60;
constexpr double kChoreShare =
    0.04;  // of the optimiser's time, at most, for each of ghosts, trials and autosaves

}  // namespace

/// All that the optimiser's thread owns.
class OptimizerThread::Worker {
 public:
  Worker(const Execution& execution, Log& log, const OptimizerHooks& hooks, const std::atomic<bool>& stopping,
         const std::atomic<bool>& news)
      : log_(log),
        hooks_(hooks),
        stopping_(stopping),
        news_(news),
        prefersF64_(execution.precision == Precision::F64) {
    status_.execution = execution;
  }

  bool busy() const { return iterating() || trialsDue(); }

  /// An error is logged and survived.
  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const DeviceError& error) {
      if (!error.sticky() || !recover(error)) log_.error(error, "The optimiser stays as it was.");
    } catch (const std::exception& error) {
      log_.error(error, "The optimiser stays as it was.");
    }
  }

  void open(std::optional<Problem> problem, const RunLimits& limits, const Wishes& wishes) {
    close();
    status_ = {.execution = status_.execution, .lostGpu = status_.lostGpu};
    wishes_ = wishes;
    limits_ = limits;
    halted_ = false;
    triedLoss_.reset();
    iterations_ = 0;
    seconds_ = 0;
    forgetTimes();
    if (problem) choosePrecisionFor(*problem);
    waiting_ = std::move(problem);
    start();
  }

  void close() {
    race_ = nullptr;
    endAutosave();
    optimization_.reset();
  }

  /// Whatever happens to the process next, the work so far is in a file.
  void saveUnsaved() {
    // Other windows may have pruned the file.
    std::error_code ignored;
    const bool gone = !autosave_.file.empty() && !std::filesystem::exists(autosave_.file, ignored);
    if (optimization_ && (autosave_.unsavedSeconds > 0 || gone)) attempt([&] { autosave(); });
  }

  /// Once for each pause, so that a full disk is not tried at every click.
  void saveIfPaused() {
    const bool optimising = wishes_.running && !halted_ && !wishes_.live;
    if (!optimising && std::exchange(iteratedSincePause_, false)) saveUnsaved();
  }

  void follow(const Wishes& wishes) {
    const Wishes before = std::exchange(wishes_, wishes);
    if (wishes.running != before.running || wishes.live != before.live) {
      halted_ = false;
      sinceDrive_ = {};
    }
    if (waiting_ && wishes != before) {
      if (wishes.task != before.task) waiting_ = Problem{*wishes.task};
      return start();
    }
    if (!optimization_) return;
    if (wishes.live != before.live) {
      status_.live.reset();
      forgetTimes();
    }
    if (wishes.task && wishes.task != before.task) {
      status_.refusedTask = wishes.task;
      if (!optimization_->keepsProgress(*wishes.task)) {
        endAutosave();
        log_.note("The motion or policy so far is set aside, until the task fits it again.");
      }
      optimization_->setTask(*wishes.task);
      status_.refusedTask.reset();
      status_.comparison.reset();
    }
    if (wishes.ghosts != before.ghosts && iterations_ > 0) fetchGhosts();
  }

  /// One iteration, the trials, or one step of a graph comparison. Returns the iteration if it belongs in the
  /// history.
  SharedIteration advance() {
    SharedIteration iteration;
    if (race_) {
      std::function<bool()> step = std::exchange(race_, nullptr);  // an error ends it
      attempt([&] {
        if (!step()) race_ = std::move(step);
      });
      return nullptr;
    }
    if (trialsDue()) {
      attempt([&] { trialPace_.run([&] { runTrials(); }); });
      return nullptr;
    }
    try {
      iteration = wishes_.live ? drive() : iterate();
    } catch (const DeviceError& error) {
      if (!recover(error)) fail(error);
    } catch (const std::exception& error) {
      fail(error);
    }
    if (iteration) attempt([&] { review(*iteration); });
    return wishes_.live ? nullptr : iteration;
  }

  void execute(const std::function<void(Execution&)>& change) {
    Execution execution = status_.execution;
    change(execution);
    race_ = nullptr;
    if (optimization_) optimization_->setExecution(execution);
    noticeChange(std::exchange(status_.execution, execution));
    start();
  }

  void provoke(Fault fault) {
    try {
      optimization().provoke(fault);
    } catch (const DeviceError& error) {
      const std::string lesson = std::string(infoOf(fault).lesson) + "\n";
      if (!recover(error, lesson)) log_.error(error, lesson + "The run goes on as it was.");
    }
  }

  void compareGraphModes() {
    const auto measuring = std::make_shared<GraphRace>(optimization().task(), status_.execution);
    status_.comparison.reset();
    status_.measuring = "Comparing graph on and off";
    race_ = [this, measuring] { return (status_.comparison = measuring->step()).has_value(); };
  }

  void sweepWorlds() {
    const auto sweeper = std::make_shared<WorldsSweeper>(optimization().task(), status_.execution);
    const auto announce = [this, sweeper] {
      status_.measuring = "Timing " + std::to_string(sweeper->worlds()) + " worlds";
    };
    status_.worldsSweep = {};
    announce();
    race_ = [this, sweeper, announce] {
      const bool ended = sweeper->step(status_.worldsSweep);
      announce();
      return ended;
    };
  }

  void stopMeasuring() { race_ = nullptr; }

  void sweepBlockSizes() {
    status_.sweep.reset();
    status_.measuring = "Timing every block size";
    race_ = [this] { return (status_.sweep = optimization().sweepBlockSizes()).has_value(); };
  }

  void restart() {
    if (!optimization_) return;
    if (wishes_.live) return optimization_->resetLiveRobot();
    endAutosave();
    optimization_->restart();
  }

  void continueFrom(const Iteration& past) {
    endAutosave();
    optimization().continueFrom(past);
  }

  Optimization& optimization() {
    if (!optimization_) throw InputError("There is no optimisation yet.");
    return *optimization_;
  }

  void save(const std::filesystem::path& file) {
    warnOf(optimization().save(file));
    autosave_.unsavedSeconds = 0;
    status_.lastSaved = file;
    log_.note("Saved " + file.string());
  }

  const OptimizerStatus& status() {
    status_.ready = optimization_ != nullptr;
    status_.iterating = iterating();
    if (!race_) status_.measuring.clear();
    for (const LaunchMode mode : kLaunchModes) status_.times[mode] = summarize(timings_[mode]);
    status_.task = wishes_.task;
    if (optimization_) {
      status_.firstRival = optimization_->firstRival();
      status_.finished = optimization_->finished();
      status_.verdicts = optimization_->verdicts();
      followBestMotion();
      status_.completion = optimization_->completion();
      status_.pipeline = optimization_->pipelineStatus();
      status_.products = optimization_->products();
    }
    status_.trying = trialsDue();
    return status_;
  }

  int generation = 0;

 private:
  bool iterating() const { return optimization_ && (race_ || (wishes_.running && !halted_)); }

  /// It tells one finished motion from the next.
  double latestLoss() const { return optimization_->losses().empty() ? 0 : optimization_->losses().back(); }

  /// At once for a motion that has just finished or been paused, and now and then while it improves.
  bool trialsDue() const {
    return optimization_ && !wishes_.live && optimization_->finished() &&
           !optimization_->task().trainsPolicy() && triedLoss_ != latestLoss() &&
           (!triedLoss_ || !iterating() || trialPace_.due());
  }

  void runTrials() {
    const std::optional<double> before = std::exchange(triedLoss_, latestLoss());  // an error is not repeated
    if (const Trials* trials = optimization_->trials([&] { return news_.load(); })) {
      status_.trials = std::make_shared<const Trials>(*trials);
    } else {
      triedLoss_ = before;
    }
  }

  void followBestMotion() {
    const Task& task = optimization_->task();
    status_.timetable.clear();
    if (!status_.finished) {
      status_.trials.reset();
      triedLoss_.reset();
    } else if (!task.stages.empty()) {
      status_.timetable = along(task, optimization_->motion(), 0).timetable;
    }
  }

  void choosePrecisionFor(Problem& problem) {
    if (!problem.precision && prefersF64_) problem.precision = Precision::F64;
    const PrecisionChoice choice = choosePrecision(problem);
    status_.execution.precision = choice.precision;
    warnOf(choice.warning);
  }

  /// A problem that this device cannot take waits for another device, or for a smaller task.
  void start() {
    if (!waiting_) return;
    try {
      optimization_ = std::make_unique<Optimization>(*waiting_, status_.execution);
      waiting_.reset();
      status_.failed = false;
    } catch (const BlockSizeError& error) {
      log_.error(error, "Every block size is now auto.");
      status_.execution.pipeline.blockSize.fill(kAutoBlockSize);
      start();
    } catch (...) {
      status_.failed = true;
      throw;
    }
  }

  SharedIteration iterate() {
    const Stopwatch clock;
    SharedIteration iteration = optimization_->iterate([&] {
      return stopping_ ||
             (limits_.seconds && seconds_ + clock.seconds() >=
                                     std::max(*limits_.seconds, iterations_ == 0 ? kLeastFirstSeconds : 0));
    });
    seconds_ += clock.seconds();
    if (iteration) {
      ++iterations_;
      for (double* total : {&autosave_.seconds, &autosave_.unsavedSeconds}) *total += clock.seconds();
      iteratedSincePause_ = true;
    }
    if (iterations_ >= limits_.iterations.value_or(INT_MAX) ||
        seconds_ >= limits_.seconds.value_or(INFINITY) ||
        (limits_.whenFinished && optimization_->finished())) {
      limits_ = {};
      halt();
    }
    return iteration;
  }

  SharedIteration drive() {
    constexpr double kSmoothingSeconds = 0.5;
    const double seconds = std::exchange(sinceDrive_, {}).seconds();
    const bool first = !status_.live;
    status_.live = optimization_->drive(first ? 0 : seconds);
    const double share = status_.plansPerSecond == 0 ? 1 : 1 - std::exp(-seconds / kSmoothingSeconds);
    const double simulated = status_.live->committedSteps * optimization_->task().model->options.timestep;
    if (!first) {
      status_.plansPerSecond += share * (1 / seconds - status_.plansPerSecond);
      status_.clockRate += share * (simulated / seconds - status_.clockRate);
    }
    return status_.live;
  }

  void review(const Iteration& iteration) {
    status_.failed = false;
    status_.lastRun = iteration.timing;
    status_.execution = optimization_->execution();
    // Times are comparable only for the same launches.
    auto& timed = timedLaunches_[iteration.timing.mode == LaunchMode::Fused ? 1 : 0];
    const auto& launches = optimization_->pipelineStatus().launches;
    if (timed && timed != launches) {
      timings_ = {};
      timedLaunches_ = {};
      status_.sweep.reset();
    }
    timed = launches;
    std::deque<RunTiming>& timings = timings_[iteration.timing.mode];
    timings.push_back(iteration.timing);
    if (timings.size() > kTimedIterations) timings.pop_front();
    const int index = wishes_.live ? -1 : iteration.index;
    for (const Message& message : iteration.messages) {
      log_.add({Severity::Warning, message.text, message.remedy, message.topic, index, message.time});
    }
    if (ghostPace_.due() || halted_) fetchGhosts();
    if (autosave_.unsavedSeconds > kAutosaveSeconds && autosavePace_.due())
      autosavePace_.run([&] { autosave(); });
  }

  void fetchGhosts() {
    status_.ghosts.reset();
    if (wishes_.ghosts == 0) return;
    ghostPace_.run(
        [&] { status_.ghosts = std::make_shared<const Ghosts>(optimization_->ghosts(wishes_.ghosts)); });
  }

  void warnOf(const std::optional<std::string>& warning) {
    if (warning) log_.add({Severity::Warning, *warning});
  }

  void autosave() {
    warnOf(autosaveRun(*optimization_, autosave_.seconds, autosave_.file));
    autosave_.unsavedSeconds = 0;
  }

  /// Before the motion is given up. What follows goes into another file, so this one stays.
  void endAutosave() {
    // A dragged slider gives up a motion at every step.
    if (!autosave_.file.empty() || autosave_.seconds > kBriefSeconds) saveUnsaved();
    if (!autosave_.file.empty()) log_.note("The run up to here is in " + autosave_.file.string());
    autosave_ = {};
  }

  /// Returns whether there was a way round the error. If so, the log has both, with `lesson` between them.
  bool recover(const DeviceError& error, const std::string& lesson = {}) {
    const Execution before = status_.execution;
    std::optional<std::string> remedy;
    if (error.sticky()) {
      race_ = nullptr;
      // On the CPU, it was the move to a GPU that failed.
      if (!status_.lostGpu)
        status_.lostGpu = before.device != kCpu ? before.device : availableDevices().devices.back().number;
      status_.execution = movedTo(kCpu, before);
    }
    try {
      if (optimization_) {
        remedy = optimization_->recover(error);
        status_.execution = optimization_->execution();
      }
      noticeChange(before);
      if (remedy) {
        report(error, lesson + *remedy +
                          (error.sticky() ? " The Compute tab offers a restart on the GPU."
                                          : " It can be switched on again."));
      }
      if (error.sticky()) saveAtOnce(error);
    } catch (const std::exception& next) {
      fail(next);
    }
    return remedy.has_value();
  }

  /// A fault on the GPU that draws can freeze the window, so the user may get no other chance.
  void saveAtOnce(const DeviceError& error) {
    start();
    if (!optimization_) return;
    autosave();
    log_.add({Severity::Warning, "The run so far is in " + autosave_.file.string()});
    hooks_.cudaLost(error, autosave_.file, status_.execution);
  }

  void noticeChange(const Execution& before) {
    const Execution& execution = status_.execution;
    if (execution.device != before.device) {
      log_.note("Moved to " + DeviceInfo{execution.device}.flag() + ".");
      status_.sweep.reset();
    }
    if (execution.pipeline.mode != before.pipeline.mode) status_.sweep.reset();
    if (execution.device != before.device || execution.precision != before.precision)
      status_.worldsSweep = {};
    if (execution.device != before.device || execution.precision != before.precision ||
        execution.pipeline.blockSize != before.pipeline.blockSize ||
        execution.pipeline.checked != before.pipeline.checked) {
      forgetTimes();
    }
  }

  /// The entry leads to the error's step in the latest motion, since the failed iteration left none.
  void report(const std::exception& error, std::string remedy) {
    LogEntry entry{Severity::Error, error.what(), std::move(remedy)};
    const auto* placed = dynamic_cast<const RunError*>(&error);
    if (placed != nullptr && optimization_ && !wishes_.live) {
      entry.iteration = static_cast<int>(optimization_->losses().size()) - 1;
      entry.taskTime = optimization_->timeOf(*placed);
    }
    log_.add(std::move(entry));
  }

  void fail(const std::exception& error) {
    report(error, "The optimiser is paused; Resume tries again.");
    status_.failed = true;
    halt();
  }

  void halt() {
    halted_ = true;
    ++status_.halts;
  }
  void forgetTimes() {
    timings_ = {};
    timedLaunches_ = {};
    status_.comparison.reset();
  }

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

OptimizerThread::OptimizerThread(const Execution& execution, Log& log, OptimizerHooks hooks)
    : hooks_(std::move(hooks)),
      status_{.execution = execution},
      thread_([this, execution, &log] { work(execution, log); }) {}

OptimizerThread::~OptimizerThread() { close(); }

void OptimizerThread::close() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    news_ = true;
    stopping_ = true;
  }
  requested_.notify_one();
  thread_.join();
}

void OptimizerThread::work(const Execution& execution, Log& log) {
  Worker worker(execution, log, hooks_, stopping_, news_);
  const auto publish = [&](SharedIteration iteration) {
    worker.saveIfPaused();
    const OptimizerStatus& status = worker.status();
    {
      const std::lock_guard lock(mutex_);
      if (worker.generation != generation_) return;
      status_ = status;
      if (iteration) fresh_.push_back(std::move(iteration));
    }
    hooks_.published();
  };
  for (bool closing = false; !closing;) {
    std::unique_lock lock(mutex_);
    requested_.wait(lock, [&] { return news_ || worker.busy(); });
    const bool news = news_.exchange(false);
    const auto requests = std::exchange(requests_, {});
    const Wishes wishes = wishes_;
    const int generation = generation_;
    closing = closing_;
    stopping_ = false;
    lock.unlock();

    // Wishes go first, so that "restart" and "save" meet the task that the user saw.
    const auto follow = [&] { worker.attempt([&] { worker.follow(wishes); }); };
    if (worker.generation == generation) follow();
    for (const auto& request : requests) worker.attempt([&] { request(worker); });
    follow();
    if (news) publish(nullptr);
    if (worker.busy() && !closing) publish(worker.advance());
  }
  worker.saveUnsaved();
  worker.close();
}

void OptimizerThread::post(std::function<void(Worker&)> request) {
  const std::lock_guard lock(mutex_);
  requests_.push_back(std::move(request));
  news_ = true;
  requested_.notify_one();
}

void OptimizerThread::open(std::optional<Problem> problem, const RunLimits& limits, const Wishes& wishes) {
  const std::lock_guard lock(mutex_);
  requests_.emplace_back(
      [problem = std::move(problem), limits, wishes, generation = ++generation_](Worker& worker) {
        worker.generation = generation;
        worker.open(problem, limits, wishes);
      });
  wishes_ = wishes;
  status_ = {.execution = status_.execution, .lostGpu = status_.lostGpu};
  fresh_.clear();
  stopping_ = true;
  news_ = true;
  requested_.notify_one();
}

void OptimizerThread::wish(const Wishes& wishes) {
  const std::lock_guard lock(mutex_);
  if (wishes == wishes_) return;
  stopping_ = stopping_ || !wishes.running || wishes.live;
  wishes_ = wishes;
  news_ = true;
  requested_.notify_one();
}

void OptimizerThread::setDevice(int number) {
  post([=](Worker& worker) {
    worker.execute([&](Execution& execution) { execution = movedTo(number, execution); });
  });
}

void OptimizerThread::setPrecision(Precision precision) {
  post([=](Worker& worker) {
    worker.execute([&](Execution& execution) { execution.precision = precision; });
  });
}

void OptimizerThread::setLaunchMode(LaunchMode mode) {
  post(
      [=](Worker& worker) { worker.execute([&](Execution& execution) { execution.pipeline.mode = mode; }); });
}

void OptimizerThread::setChecked(bool on) {
  post([=](Worker& worker) {
    worker.execute([&](Execution& execution) { execution.pipeline.checked = on; });
  });
}

void OptimizerThread::setProducts(ProductForm form) {
  post([=](Worker& worker) { worker.execute([&](Execution& execution) { execution.products = form; }); });
}

void OptimizerThread::setBlockSize(Stage stage, int size) {
  post([=](Worker& worker) {
    worker.execute([&](Execution& execution) { execution.pipeline.blockSize[stage] = size; });
  });
}

void OptimizerThread::compareGraphModes() { post(&Worker::compareGraphModes); }
void OptimizerThread::sweepWorlds() { post(&Worker::sweepWorlds); }
void OptimizerThread::stopMeasuring() { post(&Worker::stopMeasuring); }
void OptimizerThread::sweepBlockSizes() { post(&Worker::sweepBlockSizes); }
void OptimizerThread::restart() { post(&Worker::restart); }

void OptimizerThread::continueFrom(SharedIteration past) {
  post([past = std::move(past)](Worker& worker) { worker.continueFrom(*past); });
}

void OptimizerThread::provoke(Fault fault) {
  post([=](Worker& worker) { worker.provoke(fault); });
}

void OptimizerThread::shove(int body, const Vec3d& point, const Vec3d& impulse) {
  post([=](Worker& worker) { worker.optimization().shove(body, point, impulse); });
}

void OptimizerThread::shift(int body, const Vec3d& by) {
  post([=](Worker& worker) { worker.optimization().shift(body, by); });
}

void OptimizerThread::save(std::filesystem::path file) {
  post([file = std::move(file)](Worker& worker) { worker.save(file); });
}

OptimizerStatus OptimizerThread::collect(std::vector<SharedIteration>& iterations) {
  const std::lock_guard lock(mutex_);
  iterations = std::exchange(fresh_, {});
  return status_;
}

}  // namespace kinegraph
