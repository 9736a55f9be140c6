#include "app/state/optimizer_worker.hpp"

#include <climits>

#include "app/state/interrupt.hpp"
#include "app/state/verdict_wording.hpp"
#include "sim/run/verification.hpp"

namespace kinegraph {

OptimizerWorker::OptimizerWorker(const Execution& execution, Log& log, const OptimizerHooks& hooks,
                                 const std::atomic<bool>& stopping, const std::atomic<bool>& news)
    : log_(log),
      hooks_(hooks),
      stopping_(stopping),
      news_(news),
      prefersF64_(execution.precision == Precision::F64) {
  status_.execution = execution;
}

void OptimizerWorker::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const DeviceError& error) {
    if (!error.sticky() || !recover(error)) log_.error(error, "The optimiser stays as it was.");
  } catch (const std::exception& error) {
    log_.error(error, "The optimiser stays as it was.");
  }
}

void OptimizerWorker::open(std::optional<Problem> problem, const RunLimits& limits, const Wishes& wishes) {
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

void OptimizerWorker::close() {
  race_ = nullptr;
  endAutosave();
  optimization_.reset();
}

void OptimizerWorker::follow(const Wishes& wishes) {
  const Wishes before = std::exchange(wishes_, wishes);
  if (wishes.running != before.running || wishes.live != before.live) {
    halted_ = false;
    sinceDrive_ = {};
    status_.verifying = false;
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

SharedIteration OptimizerWorker::advance() {
  SharedIteration iteration;
  if (race_) {
    std::function<bool()> step = std::exchange(race_, nullptr);  // an error ends it
    attempt([&] {
      if (!step()) race_ = std::move(step);
    });
    return nullptr;
  }
  if (status_.verifying) {
    attempt([&] { runVerification(); });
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

void OptimizerWorker::execute(const std::function<void(Execution&)>& change) {
  Execution execution = status_.execution;
  change(execution);
  race_ = nullptr;
  if (optimization_) optimization_->setExecution(execution);
  noticeChange(std::exchange(status_.execution, execution));
  start();
}

void OptimizerWorker::provoke(Fault fault) {
  try {
    optimization().provoke(fault);
  } catch (const DeviceError& error) {
    const std::string lesson = std::string(infoOf(fault).lesson) + "\n";
    if (!recover(error, lesson)) log_.error(error, lesson + "The run goes on as it was.");
  }
}

void OptimizerWorker::restart() {
  if (!optimization_) return;
  if (wishes_.live) return optimization_->resetLiveRobot();
  endAutosave();
  optimization_->restart();
}

void OptimizerWorker::continueFrom(const Iteration& past) {
  endAutosave();
  optimization().continueFrom(past);
}

Optimization& OptimizerWorker::optimization() {
  if (!optimization_) throw InputError("There is no optimisation yet.");
  return *optimization_;
}

const OptimizerStatus& OptimizerWorker::status() {
  status_.ready = optimization_ != nullptr;
  status_.iterating = iterating();
  if (!race_) status_.measuring.clear();
  for (const LaunchMode mode : kLaunchModes) status_.times[mode] = summarize(timings_[mode]);
  status_.task = wishes_.task;
  if (optimization_) {
    status_.firstRival = optimization_->firstRival();
    status_.finished = optimization_->finished();
    status_.hasPolicy = optimization_->policy() != nullptr;
    status_.verdicts = optimization_->verdicts();
    followBestMotion();
    status_.headline = headline(optimization_->task(), status_.verdicts, status_.trials.get());
    status_.completion = optimization_->completion();
    status_.pipeline = optimization_->pipelineStatus();
    status_.products = optimization_->products();
  }
  status_.trying = trialsDue();
  return status_;
}

bool OptimizerWorker::trialsDue() const {
  return optimization_ && !wishes_.live && optimization_->finished() && triedLoss_ != latestLoss() &&
         (!triedLoss_ || !iterating() || trialPace_.due());
}

void OptimizerWorker::runTrials() {
  const std::optional<double> before = std::exchange(triedLoss_, latestLoss());  // an error is not repeated
  if (const Trials* trials = optimization_->trials([&] { return news_.load(); })) {
    status_.trials = std::make_shared<const Trials>(*trials);
  } else {
    triedLoss_ = before;
  }
}

void OptimizerWorker::runVerification() {
  status_.verifying = false;  // an error is not repeated
  std::optional<Trials> trials =
      optimization_->trials(kVerificationTrials, verificationKey(0), [&] { return news_.load(); });
  status_.verifying = !trials;
  if (!trials) return;
  triedLoss_ = latestLoss();
  std::string text = describe(optimization_->task(), *trials);
  text.pop_back();
  log_.add({trials->share() >= optimization_->task().uncertainty.share ? Severity::Note : Severity::Warning,
            text});
  status_.trials = std::make_shared<const Trials>(std::move(*trials));
}

void OptimizerWorker::followBestMotion() {
  const Task& task = optimization_->task();
  status_.timetable.clear();
  if (!status_.finished) {
    status_.trials.reset();
    status_.verifying = false;
    triedLoss_.reset();
  } else if (!task.stages.empty()) {
    status_.timetable = along(task, optimization_->motion(), 0).timetable;
  }
}

void OptimizerWorker::choosePrecisionFor(Problem& problem) {
  if (!problem.precision && prefersF64_) problem.precision = Precision::F64;
  const PrecisionChoice choice = choosePrecision(problem);
  status_.execution.precision = choice.precision;
  warnOf(choice.warning);
}

void OptimizerWorker::start() {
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

SharedIteration OptimizerWorker::iterate() {
  const Stopwatch clock;
  const StopCheck stops = [&] {
    return stopping_ ||
           (limits_.seconds && seconds_ + clock.seconds() >=
                                   std::max(*limits_.seconds, iterations_ == 0 ? kLeastFirstSeconds : 0));
  };
  SharedIteration iteration = optimization_->iterate(stops, [&] { return news_.load(); });
  seconds_ += clock.seconds();
  if (iteration) {
    ++iterations_;
    for (double* total : {&autosave_.seconds, &autosave_.unsavedSeconds}) *total += clock.seconds();
    iteratedSincePause_ = true;
  }
  if (iterations_ >= limits_.iterations.value_or(INT_MAX) || seconds_ >= limits_.seconds.value_or(INFINITY) ||
      (limits_.whenFinished && optimization_->finished())) {
    limits_ = {};
    halt();
  }
  return iteration;
}

SharedIteration OptimizerWorker::drive() {
  constexpr double kSmoothingSeconds = 0.5;
  const double seconds = std::exchange(sinceDrive_, {}).seconds();
  const bool first = !status_.live;
  status_.live = optimization_->drive(first ? 0 : seconds, wishes_.command);
  const double share = status_.plansPerSecond == 0 ? 1 : 1 - std::exp(-seconds / kSmoothingSeconds);
  const double simulated = status_.live->committedSteps * optimization_->task().model->options.timestep;
  if (!first) {
    status_.plansPerSecond += share * (1 / seconds - status_.plansPerSecond);
    status_.clockRate += share * (simulated / seconds - status_.clockRate);
  }
  return status_.live;
}

void OptimizerWorker::review(const Iteration& iteration) {
  status_.failed = false;
  status_.lastRun = iteration.timing;
  status_.execution = optimization_->execution();
  recordTime(iteration);
  const int index = wishes_.live ? -1 : iteration.index;
  for (const Message& message : iteration.messages) {
    log_.add({Severity::Warning, message.text, message.remedy, message.topic, index, message.time});
  }
  if (ghostPace_.due() || halted_) fetchGhosts();
  autosaveIfDue();
}

void OptimizerWorker::fetchGhosts() {
  status_.ghosts.reset();
  if (wishes_.ghosts == 0) return;
  ghostPace_.run(
      [&] { status_.ghosts = std::make_shared<const Ghosts>(optimization_->ghosts(wishes_.ghosts)); });
}

void OptimizerWorker::warnOf(const std::optional<std::string>& warning) {
  if (warning) log_.add({Severity::Warning, *warning});
}

bool OptimizerWorker::recover(const DeviceError& error, const std::string& lesson) {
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

void OptimizerWorker::noticeChange(const Execution& before) {
  const Execution& execution = status_.execution;
  if (execution.device != before.device) {
    log_.note("Moved to " + DeviceInfo{execution.device}.flag() + ".");
    status_.sweep.reset();
  }
  if (execution.pipeline.mode != before.pipeline.mode) status_.sweep.reset();
  if (execution.device != before.device || execution.precision != before.precision) status_.worldsSweep = {};
  if (execution.device != before.device || execution.precision != before.precision ||
      execution.pipeline.blockSize != before.pipeline.blockSize ||
      execution.pipeline.checked != before.pipeline.checked) {
    forgetTimes();
  }
}

void OptimizerWorker::report(const std::exception& error, std::string remedy) {
  LogEntry entry{Severity::Error, error.what(), std::move(remedy)};
  const auto* placed = dynamic_cast<const RunError*>(&error);
  if (placed != nullptr && optimization_ && !wishes_.live) {
    entry.iteration = static_cast<int>(optimization_->losses().size()) - 1;
    entry.taskTime = optimization_->timeOf(*placed);
  }
  log_.add(std::move(entry));
}

void OptimizerWorker::fail(const std::exception& error) {
  report(error, "The optimiser is paused; Resume tries again.");
  status_.failed = true;
  halt();
}

void OptimizerWorker::halt() {
  halted_ = true;
  ++status_.halts;
  status_.haltedLive = wishes_.live;
}

}  // namespace kinegraph
