#include "sim/device/cuda_pipeline.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>

#include "sim/base/stopwatch.hpp"
#include "sim/device/cuda_error.hpp"
#include "sim/device/team.hpp"

namespace kinegraph {
namespace {
constexpr const char* kCapture = "capture";
constexpr const char* kIteration = "iteration";

/// Marks its lifetime on Nsight's timeline.
struct ProfilerRange {
  explicit ProfilerRange(const char* name) { nvtxRangePushA(name); }
  ProfilerRange(const ProfilerRange&) = delete;
  ~ProfilerRange() { nvtxRangePop(); }
};
}  // namespace

CudaPipeline::CudaPipeline(CudaDevice& device, LaunchList list, const PipelineSettings& settings)
    : device_(device), list_(std::move(list)), blockSizes_(device, list_) {
  size_t spillBytes = 0;
  for (const Launch& launch : list_.launches()) {
    if (!blockSizes_.spills(launch.shape)) continue;
    spillBytes = std::max(spillBytes, static_cast<size_t>(launch.shape.items) * launch.shape.workspaceBytes);
  }
  spill_ = Buffer<std::byte>(device, spillBytes);
  configure(settings);
}

void CudaPipeline::configure(const PipelineSettings& settings) {
  const PerStage<StageStatus> stages = blockSizes_.choose(settings.blockSize);
  graphStale_ |=
      !std::ranges::equal(stages, status_.stages, {}, &StageStatus::blockSize, &StageStatus::blockSize);
  status_.stages = stages;
  graphOn_ = settings.graph;
}

void CudaPipeline::enqueue(const Launch& launch, cudaStream_t stream) const {
  const ProfilerRange range(stageName(launch.stage));
  const LaunchShape& shape = launch.shape;
  const int blockSize = status_.stages[launch.stage].blockSize;
  const int teamsInBlock = blockSize / shape.lanes;
  TeamGrid grid{shape.items, shape.lanes, roundUp(shape.workspaceBytes, Arena::kAlignment),
                blockSizes_.spills(shape) ? spill_.data() : nullptr};
  void* arguments[] = {const_cast<void*>(launch.kernel.get()), &grid};
  const cudaError_t result =
      cudaLaunchKernel(launch.cudaFunction, dim3((shape.items + teamsInBlock - 1) / teamsInBlock),
                       dim3(blockSize), arguments, blockSizes_.sharedBytes(shape, blockSize), stream);
  if (result == cudaSuccess) return;
  checkCuda(result, stageName(launch.stage), (std::string("cudaLaunchKernel of ") + launch.name).c_str());
}

void CudaPipeline::enqueueAll(cudaStream_t stream) const {
  for (const Launch& launch : list_.launches()) enqueue(launch, stream);
}

CudaPipeline::Owned<cudaGraph_t> CudaPipeline::record(cudaStream_t stream) const {
  // Thread-local, so that the render thread may go on allocating and mapping meanwhile.
  KG_CUDA(kCapture, cudaStreamBeginCapture, stream, cudaStreamCaptureModeThreadLocal);
  cudaGraph_t graph = nullptr;
  try {
    enqueueAll(stream);
  } catch (...) {
    // The stream is unusable until its capture has ended, even a spoilt one.
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  KG_CUDA(kCapture, cudaStreamEndCapture, stream, &graph);
  return {graph, cudaGraphDestroy};
}

void CudaPipeline::capture(cudaStream_t stream) {
  const ProfilerRange range(kCapture);
  const Stopwatch clock;
  const Owned<cudaGraph_t> graph = record(stream);
  // New block sizes leave the topology alone, so the instance can usually be patched.
  cudaGraphExecUpdateResultInfo refusal{};
  if (!graph_ || cudaGraphExecUpdate(graph_.get(), graph.get(), &refusal) != cudaSuccess) {
    cudaGetLastError();
    cudaGraphExec_t instance = nullptr;
    KG_CUDA(kCapture, cudaGraphInstantiate, &instance, graph.get(), 0);
    graph_.reset(instance);
  }
  KG_CUDA(kCapture, cudaGraphUpload, graph_.get(), stream);
  KG_CUDA(kCapture, cudaStreamSynchronize, stream);
  size_t nodes = 0;
  KG_CUDA(kCapture, cudaGraphGetNodes, graph.get(), nullptr, &nodes);
  status_.graphNodes = static_cast<int>(nodes);
  status_.captureMs = clock.milliseconds();
  graphStale_ = false;
}

RunTiming CudaPipeline::run() {
  cudaStream_t stream = device_.activate();
  if (graphOn_ && graphStale_) capture(stream);
  const ProfilerRange range(kIteration);
  const Stopwatch clock;
  if (graphOn_) {
    KG_CUDA(kIteration, cudaGraphLaunch, graph_.get(), stream);
  } else {
    enqueueAll(stream);
  }
  const double launchMs = clock.milliseconds();
  KG_CUDA(kIteration, cudaStreamSynchronize, stream);
  return {.totalMs = clock.milliseconds(), .launchMs = launchMs, .graph = graphOn_};
}

PerStage<double> CudaPipeline::runTimingStages() {
  cudaStream_t stream = device_.activate();
  const std::vector<Launch>& launches = list_.launches();
  std::vector<Owned<cudaEvent_t>> marks;  // before each launch, and after the last
  for (size_t i = 0; i <= launches.size(); ++i) {
    cudaEvent_t event = nullptr;
    KG_CUDA(kIteration, cudaEventCreate, &event);
    marks.emplace_back(event, cudaEventDestroy);
  }
  for (size_t i = 0; i <= launches.size(); ++i) {
    KG_CUDA(kIteration, cudaEventRecord, marks[i].get(), stream);
    if (i < launches.size()) enqueue(launches[i], stream);
  }
  KG_CUDA(kIteration, cudaStreamSynchronize, stream);

  PerStage<double> times{};
  for (size_t i = 0; i < launches.size(); ++i) {
    float ms = 0;
    KG_CUDA(kIteration, cudaEventElapsedTime, &ms, marks[i].get(), marks[i + 1].get());
    times[launches[i].stage] += ms;
  }
  return times;
}

}  // namespace kinegraph
