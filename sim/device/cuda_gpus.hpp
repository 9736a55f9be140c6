// Which GPUs this build can use, and why not the others.
#pragma once

#include "sim/device/device.hpp"

namespace kinegraph {

DeviceList findGpus();

/// A kernel that loads only where this build's code can run.
const void* probeKernel();

}  // namespace kinegraph
