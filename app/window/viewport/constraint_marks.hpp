// Where the finished motion presses on its constraints, or breaks them, at the watched moment.
#pragma once

#include "app/window/viewport/overlays.hpp"
#include "sim/task/clearances.hpp"

namespace kinegraph {

/// For one document.
class ConstraintPainter {
 public:
  void paint(const AppState& state, const Canvas& canvas);

 private:
  /// Draws the gap, and returns its middle.
  std::optional<glm::vec3> paintGap(const AppState& state, const Canvas& canvas, const Gap& gap, ImU32 color);

  std::optional<Clearances> clearances_;  // made for the first gap, since it copies the meshes
};

}  // namespace kinegraph
