#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "sim/base/stopwatch.hpp"

namespace kinegraph {

/// Lets another thread see whether the window's is still drawing, or is stuck in a driver.
class RenderWatchdog {
 public:
  void beat() { ++frames_; }
  /// The window has closed in good order.
  void retire() { retired_ = true; }

  /// Waits for a few frames, since a driver queues some before it blocks. `wake` asks for one.
  bool goesOn(double patienceSeconds, const std::function<void()>& wake) const {
    constexpr int kFrames = 5;
    const int enough = frames_ + kFrames;
    for (const Stopwatch clock; frames_ < enough && !retired_;) {
      if (clock.seconds() > patienceSeconds) return false;
      wake();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return true;
  }

 private:
  std::atomic<int> frames_ = 0;
  std::atomic<bool> retired_ = false;
};

}  // namespace kinegraph
