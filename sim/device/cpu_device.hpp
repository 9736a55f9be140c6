#pragma once

#include "sim/device/device.hpp"

namespace kinegraph {

/// `threads` of 0 stands for every core that this process may use.
DeviceInfo describeCpu(int threads);
std::unique_ptr<Device> openCpu(int threads);

}  // namespace kinegraph
