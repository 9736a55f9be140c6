// The times of iterations, and the measurements that the Compute tab asks for.
#include "app/state/optimizer_worker.hpp"

namespace kinegraph {

void OptimizerWorker::compareGraphModes() {
  const auto measuring = std::make_shared<GraphRace>(optimization().task(), status_.execution);
  status_.comparison.reset();
  status_.measuring = "Comparing graph on and off";
  race_ = [this, measuring] { return (status_.comparison = measuring->step()).has_value(); };
}

void OptimizerWorker::sweepWorlds() {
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

void OptimizerWorker::stopMeasuring() { race_ = nullptr; }

void OptimizerWorker::sweepBlockSizes() {
  status_.sweep.reset();
  status_.measuring = "Timing every block size";
  race_ = [this] { return (status_.sweep = optimization().sweepBlockSizes()).has_value(); };
}

void OptimizerWorker::forgetTimes() {
  timings_ = {};
  timedLaunches_ = {};
  status_.comparison.reset();
}

void OptimizerWorker::recordTime(const Iteration& iteration) {
  constexpr size_t kTimedIterations = 31;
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
}

}  // namespace kinegraph
