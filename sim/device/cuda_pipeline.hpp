#pragma once

#include "sim/device/cuda_device.hpp"

namespace kinegraph {

std::unique_ptr<Pipeline> prepareOnGpu(CudaDevice& device, const LaunchList& list,
                                       const PipelineSettings& settings);

}  // namespace kinegraph
