#include "sim/device/cuda_gpus.hpp"

namespace kinegraph {
namespace {
__global__ void doNothing() {}
}  // namespace

const void* probeKernel() { return reinterpret_cast<const void*>(&doNothing); }

}  // namespace kinegraph
