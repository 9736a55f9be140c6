#include "sim/device/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <utility>

namespace kinegraph {

int threadCount(int asked) {
  cpu_set_t cores;
  if (asked > 0) return asked;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) workers_.emplace_back([this, thread] { work(thread); });
}

ThreadPool::~ThreadPool() {
  body_ = nullptr;
  ++round_;
  round_.notify_all();
}

void ThreadPool::forEach(int items, const Body& body) {
  if (items == 1 || workers_.empty()) {
    for (int item = 0; item < items; ++item) body(item, 0);
    return;
  }
  body_ = &body;
  items_ = items;
  // Neighbouring items share cache lines, so they go to one thread; enough chunks remain to even out the
  // load.
  chunk_ = std::max(1, items / (16 * size()));
  nextItem_ = 0;
  busyWorkers_ = static_cast<int>(workers_.size());
  ++round_;
  round_.notify_all();
  takeItems(0);
  while (const int busy = busyWorkers_) busyWorkers_.wait(busy);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::work(int thread) {
  for (int round = 0;; ++round) {
    round_.wait(round);
    if (body_ == nullptr) return;
    takeItems(thread);
    if (--busyWorkers_ == 0) busyWorkers_.notify_one();
  }
}

void ThreadPool::takeItems(int thread) {
  for (int first = 0; (first = nextItem_.fetch_add(chunk_)) < items_;) {
    try {
      for (int item = first; item < std::min(first + chunk_, items_); ++item) (*body_)(item, thread);
    } catch (...) {
      const std::scoped_lock lock(failureMutex_);
      if (failure_ && failedChunk_ < first) continue;
      failure_ = std::current_exception();
      failedChunk_ = first;
    }
  }
}

}  // namespace kinegraph
