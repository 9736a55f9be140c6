#include "sim/device/cuda_block_sizes.hpp"

#include <cuda_runtime.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <tuple>

#include "sim/base/error.hpp"
#include "sim/base/user_folder.hpp"
#include "sim/device/cuda_error.hpp"
#include "sim/io/write_file.hpp"
#include "sim/math/team.hpp"

namespace kinegraph {
namespace {

int workspaceBytesOfWarp(const LaunchShape& shape) {
  return std::max(1, kWarpSize / shape.lanes) * roundUp(shape.workspaceBytes, Arena::kAlignment);
}

cudaFuncAttributes attributesOf(const Launch& launch) {
  cudaFuncAttributes attributes{};
  KG_CUDA(stageName(launch.stage), cudaFuncGetAttributes, &attributes, launch.cudaFunction);
  return attributes;
}

auto identityOf(const Launch& launch) {
  return std::tuple(launch.cudaFunction, launch.shape.items, launch.shape.lanes, launch.shape.workspaceBytes);
}

}  // namespace

BlockSizes::BlockSizes(const CudaDevice& device, const std::vector<Launch>& launches) : device_(device) {
  device.activate();
  for (const Launch& launch : launches) {
    ++limits_[launch.stage].launches;
    if (launch.hasFixedBlock()) {
      attributesOf(launch);
      if (!launch.ownGrid) allowSharedMemory(launch);
      continue;
    }
    const auto group = std::ranges::find(groups_, identityOf(launch),
                                         [](const Group& known) { return identityOf(*known.last); });
    if (group == groups_.end()) {
      groups_.push_back({&launch, 1});
    } else {
      *group = {&launch, group->count + 1};
    }
  }
  PerStage<std::pair<int, int>> most{};  // launches, then workspace
  for (const auto& [launch, count] : groups_) {
    admit(*launch);
    if (const std::pair weight{count, launch->shape.workspaceBytes}; weight > most[launch->stage]) {
      most[launch->stage] = weight;
      typical_[launch->stage] = launch;
    }
  }
  recall();
  for (const Stage stage : kStages) {
    if (typical_[stage] == nullptr) continue;
    const Launch& launch = *typical_[stage];
    StageStatus& limits = limits_[stage];
    limits.registers = attributesOf(launch).numRegs;
    int blocksToFill = 0;
    KG_CUDA(
        stageName(stage), cudaOccupancyMaxPotentialBlockSizeVariableSMem, &blocksToFill,
        &limits.suggestedBlockSize, launch.cudaFunction,
        [&](int blockSize) { return static_cast<size_t>(sharedBytes(launch.shape, blockSize)); },
        limits.largestBlockSize);
  }
}

void BlockSizes::allowSharedMemory(const Launch& launch) const {
  KG_CUDA(stageName(launch.stage), cudaFuncSetAttribute, launch.cudaFunction,
          cudaFuncAttributeMaxDynamicSharedMemorySize, device_.sharedBytesPerBlock());
}

void BlockSizes::admit(const Launch& launch) {
  const cudaFuncAttributes attributes = attributesOf(launch);
  const int sharedLimit = device_.sharedBytesPerBlock();
  allowSharedMemory(launch);

  StageStatus& limits = limits_[launch.stage];
  const auto lower = [&](int largest, std::string reason) {
    if (limits.largestBlockSize != 0 && limits.largestBlockSize <= largest) return;
    limits.largestBlockSize = largest;
    limits.limit = std::move(reason);
  };
  lower(attributes.maxThreadsPerBlock,
        fmt::format("The kernel \"{}\" has {} registers a thread and is built for blocks of at most {}.",
                    launch.name, attributes.numRegs, attributes.maxThreadsPerBlock));
  if (const int perWarp = sharedBytes(launch.shape, kWarpSize); perWarp > 0) {
    lower(sharedLimit / perWarp * kWarpSize,
          fmt::format("The kernel \"{}\" needs {:.1f} KB of shared memory a warp, and a block has {} KB.",
                      launch.name, perWarp / 1024.0, sharedLimit / 1024));
  }
}

bool BlockSizes::spills(const LaunchShape& shape) const {
  return workspaceBytesOfWarp(shape) > device_.sharedBytesPerBlock();
}

int BlockSizes::sharedBytes(const LaunchShape& shape, int blockSize) const {
  return spills(shape) ? 0 : blockSize / std::max(kWarpSize, shape.lanes) * workspaceBytesOfWarp(shape);
}

int BlockSizes::residentThreads(const Launch& launch, int blockSize) const {
  int blocks = 0;
  KG_CUDA(stageName(launch.stage), cudaOccupancyMaxActiveBlocksPerMultiprocessor, &blocks,
          launch.cudaFunction, blockSize, sharedBytes(launch.shape, blockSize));
  return blocks * blockSize;
}

/// Until there is a sweep: the smallest block that keeps most of the threads resident that the launch could.
/// Worlds differ in their work and a block lasts as long as its slowest, so small blocks do well.
int BlockSizes::estimate(const Launch& launch, int largest) const {
  const int64_t threads = static_cast<int64_t>(launch.shape.items) * launch.shape.lanes;
  const int64_t wanted = threads / device_.attribute(cudaDevAttrMultiProcessorCount);
  std::vector<int64_t> resident;
  for (int size = kWarpSize; size <= largest; size += kWarpSize) {
    resident.push_back(std::min<int64_t>(wanted, residentThreads(launch, size)));
  }
  const int64_t enough = std::ranges::max(resident) * 9 / 10;
  const auto first = std::ranges::find_if(resident, [&](int64_t count) { return count >= enough; });
  return kWarpSize * static_cast<int>(first - resident.begin() + 1);
}

/// One for each card and each set of kernels and shapes, which the model and the number of worlds decide.
std::filesystem::path BlockSizes::cacheFile() const {
  std::string facts = fmt::format("{} {}", device_.info().name, device_.sharedBytesPerBlock());
  for (const auto& [launch, count] : groups_) {
    facts += fmt::format(" {} {} {} {} {}", launch->name, attributesOf(*launch).numRegs, launch->shape.items,
                         launch->shape.workspaceBytes, count);
  }
  return userFolder("XDG_CACHE_HOME", ".cache") / "block-sizes" /
         fmt::format("{:016x}", std::hash<std::string>{}(facts));
}

void BlockSizes::recall() {
  std::ifstream file(cacheFile());
  PerStage<int> sizes{};
  for (const Stage stage : kStages) {
    int& size = sizes[stage];
    const int least = typical_[stage] == nullptr ? 0 : kWarpSize;
    if (!(file >> size) || size < least || size > largest(stage) || size % kWarpSize != 0) return;
  }
  fastest_ = sizes;
}

void BlockSizes::remember(const BlockSweep& sweep) {
  PerStage<int>& sizes = fastest_.emplace();
  for (const Stage stage : kStages) sizes[stage] = sweep.fastest(stage);
  try {
    const std::filesystem::path file = cacheFile();
    std::filesystem::create_directories(file.parent_path());
    writeFile(file, fmt::format("{}\n", fmt::join(sizes.begin(), sizes.end(), " ")));
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "warning: the block sizes will have to be measured again next time: {}\n",
               error.what());
  }
}

PerStage<StageStatus> BlockSizes::choose(const PerStage<int>& asked) const {
  device_.activate();
  PerStage<StageStatus> stages = limits_;
  for (const Stage stage : kStages) {
    if (typical_[stage] == nullptr) continue;
    const Launch& launch = *typical_[stage];
    StageStatus& status = stages[stage];
    const int size = asked[stage] != kAutoBlockSize ? asked[stage]
                     : fastest_                     ? (*fastest_)[stage]
                                                    : estimate(launch, status.largestBlockSize);
    if (size < kWarpSize || size % kWarpSize != 0 || size > status.largestBlockSize) {
      throw BlockSizeError(
          fmt::format("The {} stage cannot launch blocks of {}; it takes multiples of 32 up to {}. {}",
                      stageName(stage), size, status.largestBlockSize, status.limit));
    }
    status.blockSize = size;
    status.sharedBytes = sharedBytes(launch.shape, size);
    status.occupancy = static_cast<double>(residentThreads(launch, size)) /
                       device_.attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  }
  return stages;
}

}  // namespace kinegraph
