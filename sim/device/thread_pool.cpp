#include "sim/device/thread_pool.hpp"

#include <algorithm>

namespace kinegraph {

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
    for (int item = first; item < std::min(first + chunk_, items_); ++item) (*body_)(item, thread);
  }
}

}  // namespace kinegraph
