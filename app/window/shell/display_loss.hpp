#pragma once

#include <functional>

namespace kinegraph {

/// Xlib ends the process from inside any call once its server or window is gone. While this object lives,
/// `lastWork` runs first. On Wayland, GLFW closes the window in good order instead.
class DisplayLossGuard {
 public:
  explicit DisplayLossGuard(std::function<void()> lastWork);
  ~DisplayLossGuard();
  DisplayLossGuard(const DisplayLossGuard&) = delete;
  DisplayLossGuard& operator=(const DisplayLossGuard&) = delete;
};

}  // namespace kinegraph
