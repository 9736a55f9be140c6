// Lines and marks over the picture of the scene: paths, contacts, joints and the like.
#pragma once

#include "app/state/app_state.hpp"
#include "app/state/contact_finder.hpp"
#include "app/window/widgets/widgets.hpp"

namespace kinegraph {

/// Draws at points of the world, into ImGui's current window.
struct Canvas {
  View view;
  ui::Box box;

  std::optional<glm::vec2> pixelOf(const glm::vec3& point) const;
  Ray rayThrough(const glm::vec2& pixel) const;

  void path(std::span<const glm::vec3> points, ImU32 color, float width) const;
  void line(const glm::vec3& from, const glm::vec3& to, ImU32 color, float width) const;
  void arrow(const glm::vec3& from, const glm::vec3& to, ImU32 color, float width) const;
  void dot(const glm::vec3& point, ImU32 color, float radius) const;
};

/// Words on a dark plate, with `pivot` of it (from 0 to 1 each way) at `place`. Returns its size.
glm::vec2 plate(const glm::vec2& place, const glm::vec2& pivot, const std::string& text, ImU32 color);

/// For one document.
class OverlayPainter {
 public:
  void paint(const AppState& state, const Canvas& canvas);

 private:
  /// Where the traced point goes in one iteration.
  struct Trace {
    std::vector<glm::vec3> points;
    int firstOfPlan = 0;
  };

  void paintPaths(const AppState& state, const Canvas& canvas);
  void paintContacts(const AppState& state, const Canvas& canvas);

  BodyPoint traced_;
  std::map<SharedIteration, Trace> traces_;  // those of the last frame
  std::optional<ContactFinder> contacts_;
};

}  // namespace kinegraph
