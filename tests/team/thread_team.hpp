// A team of several CPU threads. It takes the lane-parallel branches that a GPU takes, and lets
// ThreadSanitizer find a missing barrier on a machine with none.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "sim/math/team.hpp"

namespace kinegraph::test {

/// A whole warp of threads is slow, so few tests ask for one.
constexpr int kUsualLanes = 4, kMostLanes = kWarpSize;

/// What the lanes of one team have in common.
class Meeting {
 public:
  explicit Meeting(int lanes) : lanes_(lanes) {}

  /// A barrier. Only with `Order` of acq_rel does it order memory, and so hide a race from the sanitizer.
  template <std::memory_order Order>
  void wait() {
    constexpr auto kLoad = Order == std::memory_order_relaxed ? Order : std::memory_order_acquire;
    std::atomic<unsigned>& arrivals = arrivals_[Order == std::memory_order_relaxed];
    const unsigned before = arrivals.fetch_add(1, Order), round = before / lanes_;
    // A yield would lose a whole time slice to any busy program, and std::atomic::wait orders memory.
    if ((before + 1) % lanes_ == 0) syscall(SYS_futex, &arrivals, FUTEX_WAKE_PRIVATE, lanes_);
    for (unsigned seen = 0; (seen = arrivals.load(kLoad)) / lanes_ == round;)
      syscall(SYS_futex, &arrivals, FUTEX_WAIT_PRIVATE, seen, nullptr);
  }

  /// Calls `take(lane, its number)` for every lane. Like a shuffle, it does not order memory. Relaxed atomics
  /// still keep their own order on x86-64, once the compiler is held back.
  template <class Take>
  void exchange(int lane, double value, const Take& take) {
    slots_[lane].store(value, std::memory_order_relaxed);
    shuffleBarrier();
    for (int i = 0; i < lanes_; ++i) take(i, slots_[i].load(std::memory_order_relaxed));
    shuffleBarrier();
  }

 private:
  void shuffleBarrier() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    wait<std::memory_order_relaxed>();
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  int lanes_;
  std::array<std::atomic<unsigned>, 2> arrivals_{};
  std::array<std::atomic<double>, kMostLanes> slots_{};
};

struct ThreadTeam {
  static constexpr bool kSerial = false;
  int lane, size;
  Meeting* meeting;

  Share share(int count) const { return {lane, count, size}; }
  Share share(int begin, int end) const { return {begin + lane, end, size}; }
  void sync() const { meeting->wait<std::memory_order_acq_rel>(); }

  template <class T>
  T sum(T x) const {
    T total = 0;
    meeting->exchange(lane, x, [&](int /*from*/, double part) { total += static_cast<T>(part); });
    return total;
  }
  bool any(bool x) const { return sum(int{x}) > 0; }
  Scan scan(int count) const {
    Scan result{};
    meeting->exchange(lane, count, [&](int from, double part) {
      if (from == lane) result.before = result.total;
      result.total += static_cast<int>(part);
    });
    return result;
  }
  Scan scan(bool flag) const { return scan(int{flag}); }
  template <class T>
  T broadcast(T x, int from) const {
    meeting->exchange(lane, x, [&](int other, double part) { x = other == from ? static_cast<T>(part) : x; });
    return x;
  }
  const ThreadTeam& firstWarp() const { return *this; }
};

/// The most lanes that a team gets. Tests change it between runs.
inline int laneLimit = kUsualLanes;

/// Calls `work` on a thread for each lane, and waits.
inline void runTeam(int lanes, const std::function<void(const ThreadTeam&)>& work) {
  lanes = std::min(lanes, laneLimit);
  Meeting meeting(lanes);
  std::vector<std::jthread> others;
  for (int lane = 1; lane < lanes; ++lane) others.emplace_back(work, ThreadTeam{lane, lanes, &meeting});
  work({0, lanes, &meeting});
}

}  // namespace kinegraph::test
