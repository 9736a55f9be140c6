#include "sim/device/cuda_gpus.hpp"

#include <fmt/format.h>

#include "sim/device/cuda_error.hpp"

namespace kinegraph {
namespace {

constexpr const char* kSearch = "set-up";
constexpr const char* kInstallDriver = "For an NVIDIA card, install its driver, version 525 or later.";

std::string remedyForNoGpu(cudaError_t error) {
  if (error == cudaErrorSystemDriverMismatch || error == cudaErrorCompatNotSupportedOnDevice)
    return "The driver's library and its kernel module differ, as after an update; restart the machine.";
  if (error == cudaErrorNoDevice)
    return "See whether nvidia-smi lists a card, and whether CUDA_VISIBLE_DEVICES hides it.";
  return kInstallDriver;
}

/// Adds the GPU to the list's devices, or says there why not.
void examineGpu(int number, DeviceList& list) {
  constexpr int kVolta = 7;
  cudaDeviceProp properties{};
  KG_CUDA(kSearch, cudaGetDeviceProperties, &properties, number);
  const std::string architecture = fmt::format("{}{}", properties.major, properties.minor);
  // Before it gets a context, which would take memory from a card that may well drive the display.
  if (properties.major < kVolta) {
    list.unusable.push_back(
        fmt::format("GPU {}, {} (sm_{}), is too old: Kinegraph needs a card from Volta (sm_70) on.", number,
                    properties.name, architecture));
    return;
  }
  KG_CUDA(kSearch, cudaSetDevice, number);
  // The default spins a core for as long as the GPU works.
  KG_CUDA(kSearch, cudaSetDeviceFlags, cudaDeviceScheduleBlockingSync);
  cudaFuncAttributes attributes{};
  if (const cudaError_t error = cudaFuncGetAttributes(&attributes, probeKernel()); error != cudaSuccess) {
    cudaGetLastError();
    list.unusable.push_back(fmt::format("This build has no code that runs on GPU {}, {} (sm_{}): {}.", number,
                                        properties.name, architecture, describeCudaError(error)));
    list.remedy = fmt::format("Build for it: CUDAARCHS={} ./run", architecture);
    return;
  }
  int watchdog = 0;
  KG_CUDA(kSearch, cudaDeviceGetAttribute, &watchdog, cudaDevAttrKernelExecTimeout, number);
  list.devices.push_back({.number = number,
                          .name = properties.name,
                          .architecture = "sm_" + architecture,
                          .memoryBytes = properties.totalGlobalMem,
                          .watchdog = watchdog != 0});
}

}  // namespace

DeviceList findGpus() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    cudaGetLastError();
    return {.whyNoGpu = "No NVIDIA driver is installed.", .remedy = kInstallDriver};
  }
  DeviceList list{.driver = fmt::format("{}.{}", driver / 1000, driver % 1000 / 10)};
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    cudaGetLastError();
    list.whyNoGpu =
        error == cudaErrorInsufficientDriver
            ? fmt::format("The NVIDIA driver is too old: it runs CUDA {}, and this build needs {}.",
                          list.driver, CUDART_VERSION / 1000)
            : "CUDA found no GPU: " + describeCudaError(error) + ".";
    list.remedy = remedyForNoGpu(error);
    return list;
  }
  for (int number = 0; number < count; ++number) {
    try {
      examineGpu(number, list);
    } catch (const DeviceError& error) {
      list.unusable.push_back(fmt::format("GPU {} cannot be used: {}.", number, error.what()));
      list.remedy = "See whether nvidia-smi shows it busy, full or in an exclusive compute mode.";
    }
  }
  if (list.devices.empty())
    list.whyNoGpu = list.unusable.empty() ? "CUDA found no GPU." : list.unusable.front();
  return list;
}

}  // namespace kinegraph
