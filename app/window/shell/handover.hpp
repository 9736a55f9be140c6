// Going on in a new process, since nothing less gives a new CUDA context.
#pragma once

#include <filesystem>
#include <glm/vec2.hpp>

#include "sim/device/device.hpp"

namespace kinegraph {

/// What a new process needs to go on where a window left off.
struct Handover {
  std::filesystem::path run;
  Execution execution;
  std::optional<glm::ivec2> size;  // if the command line gave one
  std::string report;              // likewise
  std::string error;               // that froze the window, if one did; the next then draws in software
};

/// Replaces this process. Any thread may call it.
[[noreturn]] void startAgain(const Handover& handover);

/// The `error` of the handover that began this process; empty after the first call.
std::string takeInheritedError();

}  // namespace kinegraph
