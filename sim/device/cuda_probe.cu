#include "sim/device/cuda_device.hpp"

namespace kinegraph {
namespace {
__global__ void doNothing() {}
}  // namespace

const void* probeKernel() { return reinterpret_cast<const void*>(&doNothing); }

}  // namespace kinegraph
