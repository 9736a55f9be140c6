#include "sim/device/fault.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/device/buffer.hpp"
#include "sim/device/stray_write.hpp"

namespace kinegraph {
namespace {

/// The stray kernel comes half way through the pipeline's steps, so that only a checked run can name it.
void writeAstray(Device& device, const Pipeline& pipeline, bool checked) {
  const std::vector<Launch>& launches = *pipeline.status().launches;
  int lastStep = -1;
  for (const Launch& launch : launches) lastStep = std::max(lastStep, launch.watch.step);
  const int step = lastStep / 2;
  LaunchList list;
  for (auto launch = launches.begin(); launch != launches.end() && launch->watch.step < step; ++launch)
    list.add(*launch);
  list.add(StrayWrite{nullptr}, {}, {step});
  device.prepare(list, {.mode = LaunchMode::Eager, .checked = checked})->run();
}

/// The old buffer is kept, since a write to freed memory could be an illegal address, or hit the run.
void replaceBuffer(Device& device) {
  Buffer<int> result(device, 1);
  LaunchList list;
  list.add(StrayWrite{result.data()}, {});
  const std::unique_ptr<Pipeline> graph = device.prepare(list, {.mode = LaunchMode::Graph});
  graph->run();
  const Buffer<int> old = std::exchange(result, Buffer<int>(device, 1));
  graph->run();
  if (result.download()[0] != 0) return;
  throw DeviceError("iteration", "replaying kernel 'stray write'",
                    "its buffer was replaced, and the result went to the old one", false);
}

}  // namespace

void checkFaultSuits(Fault fault, int device) {
  if (infoOf(fault).needsGpu && device == kCpu)
    throw InputError(
        fmt::format("The fault '{}' needs a GPU, and the run is on the CPU.", infoOf(fault).name));
}

void commitFault(Fault fault, Device& device, Pipeline& pipeline, bool checked) {
  checkFaultSuits(fault, device.info().number);
  switch (fault) {
    case Fault::AllocationInCapture:
    case Fault::WaitInCapture:
    case Fault::BlockSize:
      pipeline.spoilCapture(fault);
      break;
    case Fault::ReplacedBuffer:
      replaceBuffer(device);
      break;
    case Fault::OutOfMemory:
      std::ignore = Buffer<std::byte>(device, 1024 * device.info().memoryBytes);
      break;
    case Fault::IllegalAddress:
      writeAstray(device, pipeline, checked);
      break;
    case Fault::Interop:
      throw InputError("The fault 'interop' needs the window.");
  }
  throw std::runtime_error(fmt::format("the device let the fault '{}' pass", infoOf(fault).name));
}

}  // namespace kinegraph
