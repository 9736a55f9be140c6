// The CPU or one GPU: memory, and a place to run launches. One thread uses a device and all that it made.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/device/pipeline.hpp"
#include "sim/device/product_form.hpp"

namespace kinegraph {

enum class Precision { F32, F64 };
constexpr const char* precisionName(Precision p) { return p == Precision::F32 ? "f32" : "f64"; }

/// Calls `function(float{})` or `function(double{})`.
template <class Function>
auto withPrecision(Precision precision, Function&& function) {
  return precision == Precision::F32 ? function(float{}) : function(double{});
}

/// A device's number is its CUDA ordinal, or this.
constexpr int kCpu = -1;

struct DeviceInfo {
  int number = kCpu;
  std::string name;             // "NVIDIA H100 80GB HBM3"
  std::string architecture;     // "sm_90", or "2 threads"
  std::size_t memoryBytes = 0;  // in all
  bool watchdog = false;        // the driver ends kernels that run for seconds

  bool isGpu() const { return number != kCpu; }
  /// As `--device` spells it: "cpu" or "cuda:0".
  std::string flag() const { return isGpu() ? "cuda:" + std::to_string(number) : "cpu"; }
};

struct DeviceList {
  std::vector<DeviceInfo> devices;    // the CPU first, then each GPU that this build can use
  std::string whyNoGpu;               // a sentence, if there is none
  std::string remedy;                 // for that, or for `unusable`
  std::vector<std::string> unusable;  // a sentence on each GPU that is left out
  std::string driver;                 // the newest CUDA that the driver runs, as "12.8"; empty without one
};

/// Looks once; any thread may call it.
const DeviceList& availableDevices();

/// The number of "cpu", "cuda" or "cuda:N", or of "auto": the first GPU, else the CPU. Throws InputError.
int findDevice(const std::string& name);

/// A call to the device failed. `what()` names the stage, the call and the error.
class DeviceError : public RunError {
 public:
  DeviceError(const std::string& stage, const std::string& call, const std::string& error, bool sticky,
              std::optional<int> step = {})
      : RunError(stage + ": " + call + ": " + error, step), sticky_(sticky) {}

  /// CUDA is lost to this process; only the CPU can go on.
  bool sticky() const { return sticky_; }

 private:
  bool sticky_;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  /// The most workspace that the teams of one warp can hold in shared memory.
  virtual int sharedBytesPerBlock() const = 0;
  virtual std::size_t allocatedBytes() const = 0;

  /// Zeroed memory. Use Buffer rather than these.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;
  /// Host memory that a GPU copies at full speed; null on the CPU. Use MirroredBuffer.
  virtual std::shared_ptr<void> allocatePinned(std::size_t bytes) = 0;
  /// Copies `rows` pieces of `bytes` between any two of host and device memory, and waits.
  virtual void copy(void* to, std::size_t toPitch, const void* from, std::size_t fromPitch, std::size_t bytes,
                    std::size_t rows) = 0;
  void copy(void* to, const void* from, std::size_t bytes) { copy(to, bytes, from, bytes, bytes, 1); }

  /// Loads the kernels and allocates all that they need; runs nothing. The device must outlive the result.
  virtual std::unique_ptr<Pipeline> prepare(const LaunchList& launches, const PipelineSettings& settings) = 0;

  /// While it is set, a pipeline's `run` asks it often, and throws Stopped. The CPU asks before each launch
  /// of each item; a GPU's host asks as it waits, and the GPU drops the teams that have yet to start.
  StopCheck stopCheck;

  /// Whether the list runs faster with its fusions.
  virtual bool fusionPays(const LaunchList& /*launches*/) const { return false; }
};

/// `threads` is for the CPU; 0 takes every core. Throws InputError if there is no such device.
std::unique_ptr<Device> openDevice(int number, int threads = 0);

/// The user's choices of where and how to compute. Only the device, the precision and the products
/// change results.
struct Execution {
  int device = kCpu;
  int threads = 0;
  Precision precision = Precision::F32;
  PipelineSettings pipeline;
  ProductForm products = ProductForm::Auto;
};

}  // namespace kinegraph
