#include "app/state/fit_thread.hpp"

#include <cmath>

namespace kinegraph {

FitThread::FitThread(std::shared_ptr<const FitProblem> problem, const Execution& execution, Log& log,
                     std::function<void()> published)
    : published_(std::move(published)),
      thread_([this, problem = std::move(problem), execution, &log] { work(*problem, execution, log); }) {}

FitThread::~FitThread() {
  stopping_ = true;
  setRunning(true);
  thread_.join();
}

void FitThread::setRunning(bool running) {
  const std::lock_guard lock(mutex_);
  running_ = running;
  resumed_.notify_one();
}

FitStatus FitThread::collect(std::vector<SharedIteration>& iterations) {
  const std::lock_guard lock(mutex_);
  iterations = std::exchange(fresh_, {});
  return status_;
}

void FitThread::work(const FitProblem& problem, const Execution& execution, Log& log) {
  FitStatus last;
  try {
    const FitHooks hooks{
        [&](const FitIteration& fit, const auto& motion) { return publish(problem, fit, motion()); },
        [this] { return stopping_.load(); }};
    last.result = std::make_shared<const FitResult>(identify(problem, execution, hooks));
  } catch (const std::exception& error) {
    if (!stopping_) log.error(error, "The fit has stopped.");
    last.failed = true;
  }
  {
    const std::lock_guard lock(mutex_);
    status_ = last;
  }
  published_();
}

bool FitThread::publish(const FitProblem& problem, const FitIteration& fit, FitMotion motion) {
  const int steps = problem.pieces.measured.count() - 1;
  Iteration iteration{
      .index = fit.index,
      .loss = fit.errors.loss,
      .steps = steps,
      .committedSteps = steps,
      .qpos = std::move(motion.qpos),
      .qvel = std::move(motion.qvel),
      .act = std::move(motion.act),
      .ctrl = std::move(motion.ctrl),
      .fit = std::make_shared<const FitSnapshot>(FitSnapshot{fit, std::move(motion.sensordata)})};
  std::unique_lock lock(mutex_);
  fresh_.push_back(std::make_shared<const Iteration>(std::move(iteration)));
  lock.unlock();
  published_();
  lock.lock();
  resumed_.wait(lock, [&] { return running_; });
  return !stopping_;
}

std::vector<float> loggedPosture(const FitProblem& problem, double time, std::vector<float> simulated) {
  const Rows& qpos = problem.pieces.qpos;
  const double row = std::clamp<double>(time / problem.model.options.timestep, 0, qpos.count() - 1);
  const int before = static_cast<int>(row), after = std::min(before + 1, qpos.count() - 1);
  for (int k = 0; k < qpos.width; ++k) {
    const double logged = std::lerp(qpos[before][k], qpos[after][k], row - before);
    if (!std::isnan(logged)) simulated[k] = static_cast<float>(logged);
  }
  return simulated;
}

}  // namespace kinegraph
