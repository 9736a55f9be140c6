#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace kinegraph {

/// `asked`, or for 0 the number of cores that the process may use.
int threadCount(int asked);

/// Runs loops over the calling thread and `threads - 1` others.
class ThreadPool {
 public:
  using Body = std::function<void(int item, int thread)>;

  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int size() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `body` for each item in [0, items) and waits. Throws what the lowest item that failed threw.
  void forEach(int items, const Body& body);

 private:
  void work(int thread);
  void takeItems(int thread);

  const Body* body_ = nullptr;  // null tells the workers to stop
  int items_ = 0, chunk_ = 1;
  std::atomic<int> nextItem_{0}, busyWorkers_{0}, round_{0};
  std::mutex failureMutex_;
  std::exception_ptr failure_;
  int failedChunk_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace kinegraph
