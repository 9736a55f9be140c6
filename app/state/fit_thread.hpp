// A fit on a thread of its own, which publishes iterations as the optimiser's thread does.
#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "app/state/log.hpp"
#include "sim/identify/identify.hpp"
#include "sim/run/iteration.hpp"

namespace kinegraph {

/// What an iteration of a fit has besides its motion.
struct FitSnapshot : FitIteration {
  std::vector<float> sensordata;
};

struct FitStatus {
  bool working = false, failed = false;
  std::shared_ptr<const FitResult> result;  // once it has ended
};

class FitThread {
 public:
  /// `published` is called on its thread.
  FitThread(std::shared_ptr<const FitProblem> problem, const Execution& execution, Log& log,
            std::function<void()> published);
  /// Stops the fit.
  ~FitThread();

  /// It pauses between iterations.
  void setRunning(bool running);
  /// The status, and the iterations since the last call.
  FitStatus collect(std::vector<SharedIteration>& iterations);

 private:
  void work(const FitProblem& problem, const Execution& execution, Log& log);
  bool publish(const FitProblem& problem, const FitIteration& fit, FitMotion motion);

  std::function<void()> published_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;  // over all that follows
  std::condition_variable resumed_;
  bool running_ = true;
  FitStatus status_{.working = true};
  std::vector<SharedIteration> fresh_;
  std::thread thread_;
};

/// The log's qpos at a time of the fit's motion. What the log lacks is as in `simulated`, a posture.
std::vector<float> loggedPosture(const FitProblem& problem, double time, std::vector<float> simulated);

}  // namespace kinegraph
