// KG_DEFINE_KERNEL(Kernel), inside namespace kinegraph, compiles a kernel (launch.hpp) for one device:
// the CPU under the C++ compiler, the GPU under nvcc.
#pragma once

#include "sim/device/launch.hpp"
#include "sim/math/team.hpp"

namespace kinegraph {

/// A kernel may set `kTuned` to be built twice, for speed: for whole warps, or for AVX2, and for the rest.
template <class Kernel>
constexpr bool isTuned() {
  if constexpr (requires { Kernel::kTuned; }) return Kernel::kTuned;
  return false;
}

#ifdef __CUDACC__

/// A kernel may set `kMaxBlockSize`, which caps its registers at 65536 / kMaxBlockSize a thread.
template <class Kernel>
constexpr int maxBlockSize() {
  if constexpr (requires { Kernel::kMaxBlockSize; }) return Kernel::kMaxBlockSize;
  return 512;
}

/// A kernel whose workspace never spills may set `kSharedOnly`, for narrow addresses and faster loads.
template <class Kernel>
constexpr bool sharedOnly() {
  if constexpr (requires { Kernel::kSharedOnly; }) return Kernel::kSharedOnly;
  return false;
}

template <class Kernel>
__device__ __forceinline__ std::byte* workspaceOf(const TeamGrid& grid, int item, int teamInBlock) {
  extern __shared__ __align__(Arena::kAlignment) std::byte sharedMemory[];
  if constexpr (!sharedOnly<Kernel>()) {
    if (grid.spill != nullptr) return grid.spill + static_cast<size_t>(item) * grid.workspaceBytes;
  }
  return sharedMemory + teamInBlock * grid.workspaceBytes;
}

template <class Kernel, class Lanes>
__device__ __forceinline__ void runTeam(const Kernel& kernel, const TeamGrid& grid, const Lanes& lanes) {
  const int shift = __ffs(lanes.size) - 1;
  int teamInBlock = threadIdx.x >> shift;
  // The shuffle shows the compiler that a whole warp has one world, whose addresses then take uniform
  // registers, and whose branches need no reconvergence.
  if constexpr (std::is_same_v<Lanes, WholeWarp>) teamInBlock = __shfl_sync(lanes.mask, teamInBlock, 0);
  const int item = grid.firstItem + blockIdx.x * (blockDim.x >> shift) + teamInBlock;
  if (item >= grid.endItem || *grid.stop != 0) return;
  kernel(WarpTeam(lanes), item, workspaceOf<Kernel>(grid, item, teamInBlock));
}

template <class Kernel>
__global__ void __launch_bounds__(maxBlockSize<Kernel>(), 1)
    runTeams(const __grid_constant__ Kernel kernel, const TeamGrid grid) {
  if constexpr (requires { Kernel::kBlockWide; }) {
    if (__syncthreads_or(*grid.stop)) return;
    const int item = grid.firstItem + blockIdx.x;
    kernel(BlockTeam{}, item, workspaceOf<Kernel>(grid, item, 0));
  } else {
    if constexpr (isTuned<Kernel>()) {
      if (grid.lanes == kWarpSize) return runTeam(kernel, grid, WholeWarp{});
    }
    runTeam(kernel, grid, PartOfWarp(grid.lanes));
  }
}

template <class Kernel>
const void* cudaEntry() {
  return reinterpret_cast<const void*>(&runTeams<Kernel>);
}

#define KG_DEFINE_KERNEL(...) template const void* cudaEntry<__VA_ARGS__>()

#else

/// A kernel that is not tuned may still set `kVectorized`, for the AVX2 build alone.
template <class Kernel>
constexpr bool isVectorized() {
  if constexpr (requires { Kernel::kVectorized; }) return Kernel::kVectorized;
  return isTuned<Kernel>();
}

#ifdef __x86_64__
template <class Kernel>
[[gnu::target("avx2,fma"), gnu::flatten]] void runWithAvx2(const Kernel& kernel, int item,
                                                           std::byte* workspace) {
  kernel(SerialTeam{}, item, workspace);
}
#endif

/// One thread does the work of all the lanes.
template <class Kernel>
void runOnCpu(const void* kernel, int item, int /*lanes*/, std::byte* workspace) {
#ifdef __x86_64__
  if constexpr (isVectorized<Kernel>()) {
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      return runWithAvx2(*static_cast<const Kernel*>(kernel), item, workspace);
    }
  }
#endif
  (*static_cast<const Kernel*>(kernel))(SerialTeam{}, item, workspace);
}

#define KG_DEFINE_KERNEL(...) template void runOnCpu<__VA_ARGS__>(const void*, int, int, std::byte*)

#endif

}  // namespace kinegraph
