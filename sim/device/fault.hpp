// Real faults, committed on request: to show what each looks like, and to test the recovery from it.
#pragma once

#include <array>

#include "sim/device/device.hpp"

namespace kinegraph {

enum class Fault {
  AllocationInCapture,
  WaitInCapture,
  ReplacedBuffer,
  BlockSize,
  OutOfMemory,
  Interop,
  IllegalAddress
};

struct FaultInfo {
  Fault fault;
  const char* name;   // as `--fault` spells it
  const char* title;  // for a menu
  bool needsGpu;
  const char* lesson;  // why it goes wrong, and how a program avoids it
};

constexpr std::array kFaults{
    FaultInfo{Fault::AllocationInCapture, "capture-allocation", "Allocate during a capture", true,
              "A capture records launches and runs nothing, so it cannot hold a cudaMalloc. The call fails "
              "and spoils the capture, which must still be ended. Allocate every buffer beforehand."},
    FaultInfo{Fault::WaitInCapture, "capture-wait", "Synchronise during a capture", true,
              "A stream under capture has no work to wait for, so waiting fails and spoils the capture. "
              "Reading a result back does the same. Keep decisions on the device."},
    FaultInfo{Fault::ReplacedBuffer, "replaced-buffer", "Replace a buffer after a capture", false,
              "A graph keeps the addresses that it was captured with, and goes on writing to the old buffer. "
              "CUDA reports nothing. Copy into buffers, or capture again."},
    FaultInfo{Fault::BlockSize, "block-size", "Launch an illegal block size", true,
              "A block has at most 1024 threads, and fewer if a kernel needs many registers. The launch is "
              "refused before anything runs. Ask the device for its limits."},
    FaultInfo{Fault::OutOfMemory, "out-of-memory", "Run out of memory", false,
              "An allocation beyond the device's memory fails and harms nothing else. Memory grows with the "
              "number of worlds times the horizon."},
    FaultInfo{Fault::Interop, "interop", "Fail to register an OpenGL buffer", false,
              "CUDA can register only a buffer that has storage, on an NVIDIA GPU that draws. Laptops with "
              "two GPUs and remote desktops often fail here. Keep a path through host memory."},
    FaultInfo{Fault::IllegalAddress, "illegal-address", "Write to an illegal address", true,
              "A kernel that strays outside its memory destroys the CUDA context, and every later call fails "
              "until the program starts again. Keep a copy on the host, and find the kernel with Checked."},
};

constexpr const FaultInfo& infoOf(Fault fault) { return kFaults[static_cast<int>(fault)]; }

/// Throws InputError if the fault needs a GPU and the device, by its number, is none.
void checkFaultSuits(Fault fault, int device);

/// Throws the DeviceError that the fault leads to. `pipeline` belongs to the device, and stays whole unless
/// the error is sticky. Fault::Interop is the renderer's to commit, and is refused here.
[[noreturn]] void commitFault(Fault fault, Device& device, Pipeline& pipeline, bool checked);

}  // namespace kinegraph
