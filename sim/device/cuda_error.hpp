#pragma once

#include <cuda_runtime_api.h>

#include <optional>
#include <string>

namespace kinegraph {

/// "cudaErrorName (what it means)".
std::string describeCudaError(cudaError_t error);

/// Throws DeviceError unless `result` is success, after clearing this thread's record of the error.
void checkCuda(cudaError_t result, const char* stage, const char* call, std::optional<int> step = {});

/// KG_CUDA("set-up", cudaMalloc, &memory, bytes) makes the call and checks it.
#define KG_CUDA(stage, function, ...) ::kinegraph::checkCuda(function(__VA_ARGS__), stage, #function)

}  // namespace kinegraph
