#include "app/state/optimizer_thread.hpp"

#include "app/state/optimizer_worker.hpp"

namespace kinegraph {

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
  OptimizerWorker worker(execution, log, hooks_, stopping_, news_);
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

void OptimizerThread::post(std::function<void(OptimizerWorker&)> request) {
  const std::lock_guard lock(mutex_);
  requests_.push_back(std::move(request));
  news_ = true;
  requested_.notify_one();
}

void OptimizerThread::open(std::optional<Problem> problem, const RunLimits& limits, const Wishes& wishes) {
  const std::lock_guard lock(mutex_);
  requests_.emplace_back(
      [problem = std::move(problem), limits, wishes, generation = ++generation_](OptimizerWorker& worker) {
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
  post([=](OptimizerWorker& worker) {
    worker.execute([&](Execution& execution) { execution = movedTo(number, execution); });
  });
}

void OptimizerThread::setPrecision(Precision precision) {
  post([=](OptimizerWorker& worker) {
    worker.execute([&](Execution& execution) { execution.precision = precision; });
  });
}

void OptimizerThread::setLaunchMode(LaunchMode mode) {
  post([=](OptimizerWorker& worker) {
    worker.execute([&](Execution& execution) { execution.pipeline.mode = mode; });
  });
}

void OptimizerThread::setChecked(bool on) {
  post([=](OptimizerWorker& worker) {
    worker.execute([&](Execution& execution) { execution.pipeline.checked = on; });
  });
}

void OptimizerThread::setProducts(ProductForm form) {
  post([=](OptimizerWorker& worker) {
    worker.execute([&](Execution& execution) { execution.products = form; });
  });
}

void OptimizerThread::setBlockSize(Stage stage, int size) {
  post([=](OptimizerWorker& worker) {
    worker.execute([&](Execution& execution) { execution.pipeline.blockSize[stage] = size; });
  });
}

void OptimizerThread::compareGraphModes() { post(&OptimizerWorker::compareGraphModes); }
void OptimizerThread::sweepWorlds() { post(&OptimizerWorker::sweepWorlds); }
void OptimizerThread::stopMeasuring() { post(&OptimizerWorker::stopMeasuring); }
void OptimizerThread::sweepBlockSizes() { post(&OptimizerWorker::sweepBlockSizes); }
void OptimizerThread::verify() { post(&OptimizerWorker::verify); }
void OptimizerThread::restart() { post(&OptimizerWorker::restart); }

void OptimizerThread::continueFrom(SharedIteration past) {
  post([past = std::move(past)](OptimizerWorker& worker) { worker.continueFrom(*past); });
}

void OptimizerThread::provoke(Fault fault) {
  post([=](OptimizerWorker& worker) { worker.provoke(fault); });
}

void OptimizerThread::shove(int body, const Vec3d& point, const Vec3d& impulse) {
  post([=](OptimizerWorker& worker) { worker.optimization().shove(body, point, impulse); });
}

void OptimizerThread::shift(int body, const Vec3d& by) {
  post([=](OptimizerWorker& worker) { worker.optimization().shift(body, by); });
}

void OptimizerThread::exportPolicy(std::filesystem::path file) {
  post([file = std::move(file)](OptimizerWorker& worker) { worker.exportPolicy(file); });
}

void OptimizerThread::save(std::filesystem::path file) {
  post([file = std::move(file)](OptimizerWorker& worker) { worker.save(file); });
}

OptimizerStatus OptimizerThread::collect(std::vector<SharedIteration>& iterations) {
  const std::lock_guard lock(mutex_);
  iterations = std::exchange(fresh_, {});
  return status_;
}

}  // namespace kinegraph
