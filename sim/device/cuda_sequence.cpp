#include "sim/device/cuda_sequence.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <thread>

#include "sim/base/stopwatch.hpp"
#include "sim/device/cuda_error.hpp"
#include "sim/device/fault.hpp"
#include "sim/math/team.hpp"

namespace kinegraph {
namespace {
constexpr const char* kCapture = "capture";
constexpr const char* kIteration = "iteration";
constexpr int kMostBranches = 4, kFewestItemsInBranch = 1024;
constexpr size_t kShortestBranch = 4;  // launches

/// Marks its lifetime on Nsight's timeline.
struct ProfilerRange {
  explicit ProfilerRange(const char* name) { nvtxRangePushA(name); }
  ProfilerRange(const ProfilerRange&) = delete;
  ~ProfilerRange() { nvtxRangePop(); }
};

void checkLaunch(cudaError_t result, const char* call, const Launch& launch) {
  if (result == cudaSuccess) return;
  const int step = launch.watch.step;
  checkCuda(result, stageName(launch.stage), (call + describeLaunch(launch)).c_str(),
            step < 0 ? std::nullopt : std::optional(step));
}
}  // namespace

/// Instants on the GPU's own clock.
class CudaSequence::Marks {
 public:
  Marks(cudaStream_t stream, size_t count, bool inGraph) : stream_(stream), inGraph_(inGraph) {
    while (events_.size() < count) {
      cudaEvent_t event = nullptr;
      KG_CUDA(kIteration, cudaEventCreate, &event);
      events_.emplace_back(event, cudaEventDestroy);
    }
  }

  void add() {
    KG_CUDA(kIteration, cudaEventRecordWithFlags, events_.at(used_++).get(), stream_,
            inGraph_ ? cudaEventRecordExternal : cudaEventRecordDefault);
  }

  /// From mark `first` to the next, once the stream has passed both.
  double milliseconds(size_t first) const {
    float ms = 0;
    KG_CUDA(kIteration, cudaEventElapsedTime, &ms, events_[first].get(), events_[first + 1].get());
    return ms;
  }

 private:
  cudaStream_t stream_;
  bool inGraph_;
  std::vector<Owned<cudaEvent_t>> events_;
  size_t used_ = 0;
};

CudaSequence::CudaSequence(CudaDevice& device, std::vector<Launch> launches)
    : status{.launches = std::make_shared<const std::vector<Launch>>(std::move(launches))},
      device_(device),
      stream_(device.activate()),
      blockSizes_(device, *status.launches),
      stop_(device, 1) {
  size_t spillBytes = 0;
  for (const Launch& launch : *status.launches) {
    const LaunchShape& shape = launch.shape;
    if (!launch.ownGrid && blockSizes_.spills(shape))
      spillBytes = std::max(spillBytes, size_t{1} * shape.items * shape.workspaceBytes);
  }
  spill_ = Buffer<std::byte>(device, spillBytes);
  KG_CUDA(kCapture, cudaStreamSynchronize,
          stream_);  // a caller's stream would not wait for `stop_` to be cleared
  cudaEvent_t event = nullptr;
  KG_CUDA(kCapture, cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
  junction_ = {event, cudaEventDestroy};
  for (int index = 1; index < kMostBranches; ++index) {
    cudaStream_t stream = nullptr;
    KG_CUDA(kCapture, cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
    branches_.emplace_back(stream, cudaStreamDestroy);
  }
}

void CudaSequence::setBlockSizes(const PerStage<int>& asked) {
  const PerStage<StageStatus> stages = blockSizes_.choose(asked);
  graphStale_ |=
      !std::ranges::equal(stages, status.stages, {}, &StageStatus::blockSize, &StageStatus::blockSize);
  status.stages = stages;
  status.swept = blockSizes_.swept();
  asked_ = asked;
}

void CudaSequence::launchKernel(cudaStream_t stream, const Launch& launch, int blockSize,
                                Branch branch) const {
  const ProfilerRange range(stageName(launch.stage));
  const LaunchShape& shape = launch.shape;
  if (launch.hasFixedBlock()) blockSize = shape.lanes;
  const int teamsInBlock = blockSize / shape.lanes;
  const auto boundary = [&](int index) {
    return static_cast<int>(int64_t{shape.items} * index / branch.count);
  };
  TeamGrid grid{boundary(branch.index),
                boundary(branch.index + 1),
                shape.lanes,
                roundUp(shape.workspaceBytes, Arena::kAlignment),
                blockSizes_.spills(shape) ? spill_.data() : nullptr,
                stop_.data()};
  void* arguments[] = {const_cast<void*>(launch.kernel.get()), &grid};
  const auto start = [&](dim3 blocks, int threads, int sharedBytes) {
    checkLaunch(cudaLaunchKernel(launch.cudaFunction, blocks, dim3(threads), arguments, sharedBytes, stream),
                "cudaLaunchKernel of ", launch);
  };
  if (const auto& own = launch.ownGrid) return start(dim3((*own)[0], (*own)[1], (*own)[2]), shape.lanes, 0);
  start(dim3((grid.endItem - grid.firstItem + teamsInBlock - 1) / teamsInBlock), blockSize,
        blockSizes_.sharedBytes(shape, blockSize));
}

void CudaSequence::enqueueAll(const std::function<void()>& between) const {
  for (const Launch& launch : *status.launches) {
    between();
    launchKernel(stream_, launch, status.stages[launch.stage].blockSize);
  }
  between();
}

/// A launch lasts as long as its slowest world, while most of the GPU waits. So the worlds of a long chain go
/// through it in a few branches, each of which fills the gaps of the others.
void CudaSequence::enqueueInBranches(cudaStream_t trunk) const {
  const std::vector<Launch>& launches = *status.launches;
  const auto follow = [&](cudaStream_t follower, cudaStream_t leader) {
    KG_CUDA(kCapture, cudaEventRecord, junction_.get(), leader);
    KG_CUDA(kCapture, cudaStreamWaitEvent, follower, junction_.get(), 0);
  };
  for (size_t begin = 0, end = 0; begin < launches.size(); begin = end) {
    const int items = launches[begin].shape.items;
    // Spilt workspaces of different sizes would overlap between branches.
    const auto splits = [&](const Launch& launch) {
      return launch.shape.items == items && !launch.ownGrid && !blockSizes_.spills(launch.shape);
    };
    for (end = begin + 1; end < launches.size() && splits(launches[begin]); ++end) {
      if (!launches[end].shape.chained || !splits(launches[end])) break;
    }
    const int count =
        end - begin < kShortestBranch ? 1 : std::clamp(items / kFewestItemsInBranch, 1, kMostBranches);
    for (int index = 1; index < count; ++index) follow(branches_[index - 1].get(), trunk);
    // In turns, or without a graph the last branch would start only once the host had launched all the
    // others.
    for (size_t i = begin; i < end; ++i) {
      for (int index = 0; index < count; ++index) {
        launchKernel(index == 0 ? trunk : branches_[index - 1].get(), launches[i],
                     status.stages[launches[i].stage].blockSize, {index, count});
      }
    }
    for (int index = 1; index < count; ++index) follow(trunk, branches_[index - 1].get());
  }
}

CudaSequence::Owned<cudaGraph_t> CudaSequence::record(const std::function<void()>& enqueueWork) const {
  // Thread-local, so that the render thread may go on allocating and mapping meanwhile.
  KG_CUDA(kCapture, cudaStreamBeginCapture, stream_, cudaStreamCaptureModeThreadLocal);
  cudaGraph_t graph = nullptr;
  try {
    enqueueWork();
  } catch (...) {
    // The stream is unusable until its capture has ended, even a spoilt one.
    if (cudaStreamEndCapture(stream_, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  KG_CUDA(kCapture, cudaStreamEndCapture, stream_, &graph);
  return {graph, cudaGraphDestroy};
}

CudaSequence::Owned<cudaGraphExec_t> CudaSequence::instantiate(cudaGraph_t graph) {
  cudaGraphExec_t instance = nullptr;
  KG_CUDA(kCapture, cudaGraphInstantiate, &instance, graph, 0);
  return {instance, cudaGraphExecDestroy};
}

void CudaSequence::capture() {
  const ProfilerRange range(kCapture);
  const Stopwatch clock;
  const Owned<cudaGraph_t> graph = record([&] { enqueueInBranches(stream_); });
  // New block sizes leave the topology alone, so the instance can usually be patched.
  cudaGraphExecUpdateResultInfo refusal{};
  const bool patched = graph_ && cudaGraphExecUpdate(graph_.get(), graph.get(), &refusal) == cudaSuccess;
  if (!patched) {
    cudaGetLastError();
    graph_ = instantiate(graph.get());
  }
  KG_CUDA(kCapture, cudaGraphUpload, graph_.get(), stream_);
  KG_CUDA(kCapture, cudaStreamSynchronize, stream_);
  size_t nodes = 0;
  KG_CUDA(kCapture, cudaGraphGetNodes, graph.get(), nullptr, &nodes);
  status.graphNodes = static_cast<int>(nodes);
  if (!patched) status.captureMs = clock.milliseconds();
  graphStale_ = false;
}

void CudaSequence::spoilCapture(Fault fault) {
  device_.activate();
  const std::vector<Launch>& launches = *status.launches;
  record([&] {
    enqueueAll([] {});
    if (fault == Fault::AllocationInCapture) {
      void* late = nullptr;
      KG_CUDA(kCapture, cudaMalloc, &late, 1);
      cudaFree(late);
    }
    if (fault == Fault::WaitInCapture) KG_CUDA(kCapture, cudaStreamSynchronize, stream_);
    const auto resizable =
        std::ranges::find_if(launches, [](const Launch& launch) { return !launch.hasFixedBlock(); });
    if (fault == Fault::BlockSize && resizable != launches.end())
      launchKernel(stream_, *resizable, kLargestBlock + kWarpSize);
  });
}

void CudaSequence::enqueue(cudaStream_t stream, bool asGraph) {
  device_.activate();
  if (!asGraph) return enqueueInBranches(stream);
  if (graphStale_) capture();
  KG_CUDA(kIteration, cudaGraphLaunch, graph_.get(), stream);
}

void CudaSequence::stopIfAsked() const {
  if (!device_.stopCheck || !device_.stopCheck()) return;
  // A copy on another stream overtakes the kernels, and needs no room among them.
  const int set = 1;
  KG_CUDA(kIteration, cudaMemcpyAsync, stop_.data(), &set, sizeof(set), cudaMemcpyHostToDevice,
          branches_.front().get());
  KG_CUDA(kIteration, cudaStreamSynchronize, branches_.front().get());
  KG_CUDA(kIteration, cudaMemsetAsync, stop_.data(), 0, sizeof(set), stream_);
  KG_CUDA(kIteration, cudaStreamSynchronize, stream_);
  throw Stopped();
}

RunTiming CudaSequence::run(bool asGraph) {
  device_.activate();
  status.finding.reset();
  if (asGraph && graphStale_) capture();  // outside the time
  const ProfilerRange range(kIteration);
  const Stopwatch clock;
  if (asGraph) {
    enqueue(stream_, true);
  } else {
    enqueueAll([&] { stopIfAsked(); });  // a launch waits while the queue is full
  }
  const double launchMs = clock.milliseconds();
  while (device_.stopCheck && cudaStreamQuery(stream_) == cudaErrorNotReady) {
    stopIfAsked();
    std::this_thread::yield();
  }
  KG_CUDA(kIteration, cudaStreamSynchronize, stream_);
  return {clock.milliseconds(), launchMs, asGraph ? LaunchMode::Graph : LaunchMode::Eager};
}

RunTiming CudaSequence::runChecked() {
  device_.activate();
  const Stopwatch clock;
  status.finding = kinegraph::runChecked(*status.launches, [&](const Launch& launch) {
    stopIfAsked();
    launchKernel(stream_, launch, status.stages[launch.stage].blockSize);
    checkLaunch(cudaStreamSynchronize(stream_), "", launch);
  });
  return {.totalMs = clock.milliseconds()};
}

PerStage<double> CudaSequence::runTimingStages(bool asGraph) {
  device_.activate();
  const std::vector<Launch>& launches = *status.launches;
  Marks marks(stream_, launches.size() + 1, asGraph);
  if (asGraph) {
    const Owned<cudaGraphExec_t> timed = instantiate(record([&] { enqueueAll([&] { marks.add(); }); }).get());
    KG_CUDA(kIteration, cudaGraphUpload, timed.get(), stream_);
    KG_CUDA(kIteration, cudaGraphLaunch, timed.get(), stream_);
  } else {
    enqueueAll([&] { marks.add(); });
  }
  KG_CUDA(kIteration, cudaStreamSynchronize, stream_);
  PerStage<double> times{};
  for (size_t i = 0; i < launches.size(); ++i) times[launches[i].stage] += marks.milliseconds(i);
  return times;
}

/// A group's last launch stands for all of it, since only that one's inputs are still whole.
BlockSweep CudaSequence::sweep() {
  constexpr int kMostRepeats = 3;
  constexpr double kEnoughMs = 30;  // for a kernel; long launches vary little
  device_.activate();
  BlockSweep sweep;
  for (const auto& [launch, count] : blockSizes_.groups()) {
    std::vector<double>& times = sweep.times[launch->stage];
    times.resize(blockSizes_.largest(launch->stage) / kWarpSize);
    std::vector<double> least(times.size(), kInfinity<double>);
    const Stopwatch clock;
    for (int repeat = 0; repeat < kMostRepeats && clock.milliseconds() < kEnoughMs; ++repeat) {
      Marks marks(stream_, times.size() + 1, false);
      for (int size = 1; size <= std::ssize(times); ++size) {
        marks.add();
        launchKernel(stream_, *launch, kWarpSize * size);
      }
      marks.add();
      checkLaunch(cudaStreamSynchronize(stream_), "sweeping ", *launch);
      for (size_t i = 0; i < times.size(); ++i) least[i] = std::min(least[i], marks.milliseconds(i));
    }
    for (size_t i = 0; i < times.size(); ++i) times[i] += count * least[i];
  }
  blockSizes_.remember(sweep);
  setBlockSizes(asked_);
  return sweep;
}

}  // namespace kinegraph
