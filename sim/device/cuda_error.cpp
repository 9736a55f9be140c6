#include "sim/device/cuda_error.hpp"

#include <algorithm>
#include <array>

#include "sim/device/device.hpp"

namespace kinegraph {
namespace {

bool isSticky(cudaError_t error) {
  constexpr std::array kSticky{
      cudaErrorIllegalAddress,      cudaErrorLaunchTimeout,      cudaErrorAssert,
      cudaErrorHardwareStackError,  cudaErrorIllegalInstruction, cudaErrorMisalignedAddress,
      cudaErrorInvalidAddressSpace, cudaErrorInvalidPc,          cudaErrorLaunchFailure,
      cudaErrorECCUncorrectable,    cudaErrorContained,          cudaErrorTensorMemoryLeak,
      cudaErrorMpsClientTerminated, cudaErrorExternalDevice};
  return std::ranges::find(kSticky, error) != kSticky.end();
}

}  // namespace

std::string describeCudaError(cudaError_t error) {
  return std::string(cudaGetErrorName(error)) + " (" + cudaGetErrorString(error) + ")";
}

void checkCuda(cudaError_t result, const char* stage, const char* call, std::optional<int> step) {
  if (result == cudaSuccess) return;
  cudaGetLastError();
  const char* remedy =
      result == cudaErrorMemoryAllocation ? "; lower the number of worlds or the horizon" : "";
  throw DeviceError(stage, call, describeCudaError(result) + remedy, isSticky(result), step);
}

}  // namespace kinegraph
