#include "sim/device/device.hpp"

#include "sim/base/error.hpp"
#include "sim/device/cpu_device.hpp"
#if KINEGRAPH_CUDA
#include "sim/device/cuda_device.hpp"
#include "sim/device/cuda_gpus.hpp"
#endif

namespace kinegraph {

const DeviceList& availableDevices() {
  static const DeviceList list = [] {
#if KINEGRAPH_CUDA
    DeviceList found = findGpus();
#else
    DeviceList found{
        .whyNoGpu =
            "No NVIDIA GPU from Volta on was found when this program was built, so it has no CUDA code.",
        .remedy = "With such a card and its driver in place, ./run builds for it."};
#endif
    found.devices.insert(found.devices.begin(), describeCpu(0));
    return found;
  }();
  return list;
}

int findDevice(const std::string& name) {
  if (name == "cpu") return kCpu;
  const DeviceList& list = availableDevices();
  const bool hasGpu = list.devices.size() > 1;
  if (name == "auto" && !hasGpu) return kCpu;
  if (name == "auto" || (name == "cuda" && hasGpu)) return list.devices[1].number;

  std::string choices = "auto";
  for (const DeviceInfo& device : list.devices) {
    if (device.flag() == name) return device.number;
    choices += ", " + device.flag();
  }
  const std::string reason = name.starts_with("cuda") && !hasGpu ? " " + list.whyNoGpu : "";
  throw InputError("There is no device '" + name + "'; the choices here are " + choices + "." + reason);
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
