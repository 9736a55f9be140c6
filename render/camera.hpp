#pragma once

#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/mat4x4.hpp>
#include <optional>

#include "sim/math/rotation.hpp"

namespace kinegraph {

template <class T>
glm::vec3 toGlm(const Vec3<T>& v) {
  return {v.x, v.y, v.z};
}
inline Vec3<float> fromGlm(const glm::vec3& v) { return {v.x, v.y, v.z}; }

struct Ray {
  glm::vec3 origin, direction;
};

/// A perspective view. Screen points run from (-1, -1) at the bottom left to (1, 1) at the top right.
struct View {
  glm::vec3 eye{};
  glm::mat3 axes{1};      // right, up, backward
  float fieldOfView = 1;  // vertical, in radians
  float aspect = 1;
  float focusDistance = 1;  // to the subject; it scales the clipping planes, the shadow and the fading

  static View lookingAt(const glm::vec3& eye, const glm::vec3& focus, float fieldOfView, float aspect);

  glm::vec3 focus() const { return eye - axes[2] * focusDistance; }
  glm::mat4 worldToClip() const;
  /// Takes (x, y, 1) to the direction of that screen point's ray.
  glm::mat3 screenToRay() const;
  Ray rayThrough(const glm::vec2& screen) const;
  /// Nothing for a point behind the camera.
  std::optional<glm::vec2> project(const glm::vec3& point) const;

  bool operator==(const View&) const = default;
};

struct OrbitCamera {
  static constexpr float kFieldOfView = 0.62F;

  glm::vec3 focus{};
  float distance = 3;
  float azimuth = -1.15F;   // of the eye about the focus, from +x
  float elevation = 0.27F;  // of the eye above the focus

  View view(float aspect) const;

  /// Drags are in heights of the view, with y downward.
  void orbit(const glm::vec2& drag);
  void pan(const glm::vec2& drag);
  void zoom(float notches);
  /// Backs off until a ball about the focus fills the view's height.
  void fit(float radius);
};

}  // namespace kinegraph
