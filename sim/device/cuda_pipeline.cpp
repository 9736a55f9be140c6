#include "sim/device/cuda_pipeline.hpp"

#include "sim/device/cuda_sequence.hpp"

namespace kinegraph {
namespace {

/// Chooses between a list's launches by stage and its fused ones.
class CudaPipeline final : public Pipeline {
 public:
  CudaPipeline(CudaDevice& device, const LaunchList& list, const PipelineSettings& settings)
      : staged_(device, list.launches()), fusionPays_(device.fusionPays(list)) {
    if (list.fusible()) fused_.emplace(device, list.fused());
    configure(settings);
  }

  void configure(const PipelineSettings& settings) override {
    // A block size for the collide stage asks for its launches.
    const bool suitsFusion = fusionPays_ && settings.blockSize[Stage::Collide] == kAutoBlockSize;
    const bool fuses =
        settings.mode == LaunchMode::Fused || (settings.mode == LaunchMode::Auto && suitsFusion);
    CudaSequence& chosen = fuses && fused_ && !settings.checked ? *fused_ : staged_;
    chosen.setBlockSizes(settings.blockSize);
    chosen.status.fusible = fused_.has_value();
    current_ = &chosen;
    settings_ = settings;
  }

  RunTiming run() override {
    if (settings_.checked) return current_->runChecked();
    RunTiming timing = current_->run(asGraph());
    if (current_ != &staged_) timing.mode = LaunchMode::Fused;
    return timing;
  }

  void enqueue(Stream stream) override { current_->enqueue(static_cast<cudaStream_t>(stream), asGraph()); }

  PerStage<double> runTimingStages() override { return current_->runTimingStages(asGraph()); }
  BlockSweep sweep() override { return current_->sweep(); }
  void spoilCapture(Fault fault) override { current_->spoilCapture(fault); }
  const PipelineStatus& status() const override { return current_->status; }

 private:
  bool asGraph() const { return settings_.mode != LaunchMode::Eager; }

  CudaSequence staged_;
  bool fusionPays_;
  std::optional<CudaSequence> fused_;
  CudaSequence* current_ = &staged_;
  PipelineSettings settings_;
};

}  // namespace

std::unique_ptr<Pipeline> prepareOnGpu(CudaDevice& device, const LaunchList& list,
                                       const PipelineSettings& settings) {
  return std::make_unique<CudaPipeline>(device, list, settings);
}

}  // namespace kinegraph
