#include "sim/device/cpu_device.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <span>

#include "sim/base/stopwatch.hpp"
#include "sim/device/thread_pool.hpp"

namespace kinegraph {
namespace {

std::string processorName() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

class CpuPipeline final : public Pipeline {
 public:
  CpuPipeline(ThreadPool& pool, const StopCheck& stops, const LaunchList& list, bool checked)
      : pool_(pool), stops_(stops), checked_(checked) {
    status_.launches = std::make_shared<const std::vector<Launch>>(list.launches());
    const std::span<const Launch> launches = *status_.launches;
    int workspaceBytes = 0;
    for (size_t i = 0; i < launches.size(); ++i) {
      const LaunchShape& shape = launches[i].shape;
      const bool continues = i > 0 && shape.chained && shape.items == launches[i - 1].shape.items;
      if (!continues) chains_.push_back(launches.subspan(i, 0));
      chains_.back() = {chains_.back().data(), chains_.back().size() + 1};
      workspaceBytes = std::max(workspaceBytes, shape.workspaceBytes);
      ++status_.stages[launches[i].stage].launches;
    }
    // A GPU's shared memory is not cleared either, and with NaNs a kernel that counts on that fails here too.
    CacheLine spoilt{};
    std::ranges::fill(spoilt.bytes, std::byte{0xff});
    workspaces_.assign(pool.size(), std::vector(workspaceBytes / sizeof(CacheLine) + 1, spoilt));
  }

  RunTiming run() override {
    const Stopwatch clock;
    if (checked_) {
      status_.finding =
          runChecked(*status_.launches, [&](const Launch& launch) { runChain({&launch, 1}, call); });
    } else {
      status_.finding.reset();
      runChains(call);
    }
    return {.totalMs = clock.milliseconds()};
  }

  void enqueue(Stream /*stream*/) override { runChains(call); }

  PerStage<double> runTimingStages() override {
    struct alignas(CacheLine) Tally {
      PerStage<double> ms{};
    };
    std::vector<Tally> tallies(pool_.size());
    const Stopwatch whole;
    runChains([&](const Launch& launch, int item, std::byte* workspace, int thread) {
      const Stopwatch clock;
      call(launch, item, workspace, thread);
      tallies[thread].ms[launch.stage] += clock.milliseconds();
    });
    const double totalMs = whole.milliseconds();

    // Stages overlap across threads, so each gets its share of the time that passed.
    PerStage<double> times{};
    double busyMs = 0;
    for (const Stage stage : kStages) {
      for (const Tally& tally : tallies) times[stage] += tally.ms[stage];
      busyMs += times[stage];
    }
    for (double& time : times) time *= busyMs > 0 ? totalMs / busyMs : 0;
    return times;
  }

  BlockSweep sweep() override { return {}; }
  void spoilCapture(Fault /*fault*/) override {}
  void configure(const PipelineSettings& settings) override { checked_ = settings.checked; }
  const PipelineStatus& status() const override { return status_; }

 private:
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  static void call(const Launch& launch, int item, std::byte* workspace, int /*thread*/) {
    launch.cpuFunction(launch.kernel.get(), item, launch.shape.lanes, workspace);
  }

  template <class Run>
  void runChain(std::span<const Launch> chain, const Run& run) {
    pool_.forEach(chain.front().shape.items, [&](int item, int thread) {
      auto* workspace = reinterpret_cast<std::byte*>(workspaces_[thread].data());
      for (const Launch& launch : chain) {
        if (stops_ && stops_()) throw Stopped();
        run(launch, item, workspace, thread);
      }
    });
  }

  template <class Run>
  void runChains(const Run& run) {
    for (const std::span<const Launch>& chain : chains_) runChain(chain, run);
  }

  ThreadPool& pool_;
  const StopCheck& stops_;
  bool checked_;
  std::vector<std::span<const Launch>> chains_;
  std::vector<std::vector<CacheLine>> workspaces_;  // one a thread
  PipelineStatus status_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : info_(describeCpu(threads)), pool_(threadCount(threads)) {}

  const DeviceInfo& info() const override { return info_; }
  int sharedBytesPerBlock() const override { return std::numeric_limits<int>::max(); }
  size_t allocatedBytes() const override { return allocated_; }

  void* allocate(size_t bytes) override {
    // Linux grants more than it has and kills the process later, so the limit is checked here.
    void* memory = allocated_ + bytes <= info_.memoryBytes ? std::calloc(bytes + 1, 1) : nullptr;
    if (memory == nullptr) {
      throw DeviceError("set-up", fmt::format("allocating {} MB", bytes >> 20),
                        "out of memory; lower the number of worlds or the horizon", false);
    }
    allocated_ += bytes;
    return memory;
  }

  void release(void* memory, size_t bytes) noexcept override {
    std::free(memory);
    allocated_ -= bytes;
  }

  std::shared_ptr<void> allocatePinned(size_t /*bytes*/) override { return nullptr; }

  void copy(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t bytes,
            size_t rows) override {
    for (size_t row = 0; row < rows && bytes > 0; ++row) {
      std::memcpy(static_cast<char*>(to) + row * toPitch, static_cast<const char*>(from) + row * fromPitch,
                  bytes);
    }
  }

  std::unique_ptr<Pipeline> prepare(const LaunchList& launches, const PipelineSettings& settings) override {
    return std::make_unique<CpuPipeline>(pool_, stopCheck, launches, settings.checked);
  }

 private:
  DeviceInfo info_;
  ThreadPool pool_;
  size_t allocated_ = 0;
};

}  // namespace

DeviceInfo describeCpu(int threads) {
  const int count = threadCount(threads);
  return {.number = kCpu,
          .name = processorName(),
          .architecture = fmt::format("{} thread{}", count, count == 1 ? "" : "s"),
          .memoryBytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)};
}

std::unique_ptr<Device> openCpu(int threads) { return std::make_unique<CpuDevice>(threads); }

}  // namespace kinegraph
