#include "sim/device/device.hpp"

#include "sim/base/error.hpp"
#include "sim/device/cpu_device.hpp"
#if KINEGRAPH_CUDA
#include "sim/device/cuda_device.hpp"
#endif

namespace kinegraph {

const DeviceList& availableDevices() {
  static const DeviceList list = [] {
#if KINEGRAPH_CUDA
    DeviceList found = findGpus();
#else
    DeviceList found{.whyNoGpu =
                         "No NVIDIA GPU was found when this program was built, so it has no CUDA code."};
#endif
    found.devices.insert(found.devices.begin(), describeCpu(0));
    return found;
  }();
  return list;
}

std::unique_ptr<Device> openDevice(int number, int threads) {
  if (number == kCpu) return openCpu(threads);
#if KINEGRAPH_CUDA
  for (const DeviceInfo& info : availableDevices().devices) {
    if (info.number == number) return openGpu(info);
  }
#endif
  throw InputError("There is no device cuda:" + std::to_string(number) + ". " + availableDevices().whyNoGpu);
}

}  // namespace kinegraph
