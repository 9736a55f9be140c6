// A team is the set of lanes that share one world: a warp or a part of one on a GPU, one thread on a CPU.
// Every lane of a team must reach each sync, sum, any, scan and broadcast. Only sync orders memory.
#pragma once

#include <atomic>
#include <cstddef>

#include "sim/math/scalar.hpp"

namespace kinegraph {

constexpr int kWarpSize = 32;

/// The indices begin, begin + stride, ... below end, for a range-for.
struct Share {
  int first, last, stride;

  struct Iterator {
    int index, stride;
    // A lane seldom goes round twice, and unrolled loops overflow a GPU's instruction cache. The pragma
    // holds back the assembler, and the hidden trip count the compiler.
    KG_HD int operator*() const {
#ifdef __CUDA_ARCH__
      asm volatile(".pragma \"nounroll\";");
#endif
      return index;
    }
    KG_HD void operator++() {
      index += stride;
#ifdef __CUDA_ARCH__
      asm("" : "+r"(index));
#endif
    }
    KG_HD bool operator!=(int end) const { return index < end; }
  };
  KG_HD Iterator begin() const { return {first, stride}; }
  KG_HD int end() const { return last; }
};

/// All of [begin, end) in each lane, as a loop that stays rolled.
KG_HD Share each(int begin, int end) { return {begin, end, 1}; }
KG_HD Share each(int count) { return each(0, count); }

struct Scan {
  int before;  // the sum over lower lanes
  int total;
};

/// The CPU's team of one.
struct SerialTeam {
  static constexpr bool kSerial = true;
  static constexpr int lane = 0, size = 1;

  Share share(int count) const { return {0, count, 1}; }
  Share share(int begin, int end) const { return {begin, end, 1}; }
  /// Holds the compiler back: arrays of different types overlay each other between syncs.
  void sync() const { std::atomic_signal_fence(std::memory_order_seq_cst); }
  template <class T>
  T sum(T x) const {
    return x;
  }
  bool any(bool x) const { return x; }
  Scan scan(int count) const { return {0, count}; }
  Scan scan(bool flag) const { return {0, flag}; }
  /// Of a team wider than a warp, the lanes below kWarpSize, as a team of their own.
  const SerialTeam& firstWarp() const { return *this; }
  /// The `x` of one lane.
  template <class T>
  T broadcast(T x, int /*from*/) const {
    return x;
  }
};

#ifdef __CUDACC__
/// With a constant mask, syncs and shuffles need no check of which lanes are there.
struct WholeWarp {
  static constexpr int size = kWarpSize;
  static constexpr unsigned mask = 0xffffffffU;
};

/// `size` neighbouring lanes, a power of two.
struct PartOfWarp {
  int size;
  unsigned mask;

  __device__ explicit PartOfWarp(int lanes)
      : size(lanes), mask((0xffffffffU >> (32 - lanes)) << (threadIdx.x & 31 & -lanes)) {}
};

template <class Lanes>
struct WarpTeam : Lanes {
  static constexpr bool kSerial = false;
  using Lanes::mask;
  using Lanes::size;
  int lane;

  __device__ explicit WarpTeam(const Lanes& lanes) : Lanes(lanes), lane(threadIdx.x & (size - 1)) {}

  __device__ Share share(int count) const { return {lane, count, size}; }
  __device__ Share share(int begin, int end) const { return {begin + lane, end, size}; }
  __device__ void sync() const { __syncwarp(mask); }

  /// A butterfly, which leaves the same bits in every lane.
  template <class T>
  __device__ T sum(T x) const {
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) {
      if (distance < size) x += __shfl_xor_sync(mask, x, distance);
    }
    return std::is_same_v<Lanes, WholeWarp> ? broadcast(x, 0) : x;  // which the compiler knows to be uniform
  }
  __device__ bool any(bool x) const { return __any_sync(mask, x) != 0; }
  __device__ Scan scan(int count) const {
    int inclusive = count;
    for (int distance = 1; distance < size; distance *= 2) {
      const int lower = __shfl_up_sync(mask, inclusive, distance, size);
      if (lane >= distance) inclusive += lower;
    }
    return {inclusive - count, __shfl_sync(mask, inclusive, size - 1, size)};
  }
  __device__ Scan scan(bool flag) const {
    const unsigned flags = __ballot_sync(mask, flag);
    return {__popc(flags & ((1U << (threadIdx.x & 31)) - 1)), __popc(flags)};
  }
  template <class T>
  __device__ T broadcast(T x, int from) const {
    return __shfl_sync(mask, x, from, size);
  }
};

/// A whole block, for the few large items of a kernel that sets `kBlockWide`. It has no sums or scans.
struct BlockTeam {
  static constexpr bool kSerial = false;
  int lane = threadIdx.x, size = blockDim.x;

  __device__ Share share(int count) const { return {lane, count, size}; }
  __device__ void sync() const { __syncthreads(); }
  __device__ WarpTeam<WholeWarp> firstWarp() const { return WarpTeam(WholeWarp{}); }
};
#endif

/// Hands out the arrays of a team's workspace. Over a null base it only measures them.
class Arena {
 public:
  static constexpr int kAlignment = 16;

  KG_HD explicit Arena(std::byte* base = nullptr) : base_(base) {}

  template <class T>
  KG_HD T* take(int count) {
    const int offset = used_;
    used_ += (count * static_cast<int>(sizeof(T)) + kAlignment - 1) & -kAlignment;
    peak_ = greater(peak_, used_);
#ifndef __CUDA_ARCH__
    if (base_ == nullptr) return nullptr;
#endif
    // A GPU then loads neighbouring members together, even through a reference to one of them.
    return static_cast<T*>(__builtin_assume_aligned(base_ + offset, kAlignment));
  }

  /// Arrays taken after `rewind(mark)` overlay those taken since `mark()`.
  KG_HD int mark() const { return used_; }
  KG_HD void rewind(int mark) { used_ = mark; }
  KG_HD void skipToEnd() { used_ = peak_; }

  KG_HD int bytes() const { return peak_; }

 private:
  std::byte* base_;
  int used_ = 0, peak_ = 0;
};

/// The bytes that `Workspace(arena, arguments...)` takes.
template <class Workspace, class... Arguments>
int workspaceBytes(const Arguments&... arguments) {
  Arena arena;
  [[maybe_unused]] const Workspace workspace(arena, arguments...);
  return arena.bytes();
}

}  // namespace kinegraph
