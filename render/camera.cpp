#include "render/camera.hpp"

#include <algorithm>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

namespace kinegraph {
namespace {
constexpr float kNearShare = 0.02F, kFarShare = 200;  // of the distance to the focus
}

View View::lookingAt(const glm::vec3& eye, const glm::vec3& focus, float fieldOfView, float aspect) {
  const glm::vec3 backward = toGlm(normalized(fromGlm(eye - focus)));
  const glm::vec3 right = toGlm(normalized(Vec3<float>{-backward.y, backward.x, 0}));
  return {.eye = eye,
          .axes = {right, glm::cross(backward, right), backward},
          .fieldOfView = fieldOfView,
          .aspect = aspect,
          .focusDistance = std::max(glm::distance(eye, focus), 1e-3F)};
}

glm::mat4 View::worldToClip() const {
  return glm::perspective(fieldOfView, aspect, kNearShare * focusDistance, kFarShare * focusDistance) *
         glm::translate(glm::mat4(glm::transpose(axes)), -eye);
}

glm::mat3 View::screenToRay() const {
  const float halfHeight = std::tan(fieldOfView / 2);
  return {axes[0] * halfHeight * aspect, axes[1] * halfHeight, -axes[2]};
}

Ray View::rayThrough(const glm::vec2& screen) const {
  return {eye, glm::normalize(screenToRay() * glm::vec3(screen, 1))};
}

std::optional<glm::vec2> View::project(const glm::vec3& point) const {
  const glm::vec3 local = (point - eye) * axes;
  if (!(-local.z > kNearShare * focusDistance)) return std::nullopt;
  return glm::vec2(local.x / aspect, local.y) / (-local.z * std::tan(fieldOfView / 2));
}

View OrbitCamera::view(float aspect) const {
  const glm::vec3 toEye{std::cos(elevation) * std::cos(azimuth), std::cos(elevation) * std::sin(azimuth),
                        std::sin(elevation)};
  return View::lookingAt(focus + distance * toEye, focus, kFieldOfView, aspect);
}

void OrbitCamera::orbit(const glm::vec2& drag) {
  constexpr float kRadiansPerHeight = 3, kSteepest = 1.55F;
  azimuth -= kRadiansPerHeight * drag.x;
  elevation = std::clamp(elevation + kRadiansPerHeight * drag.y, -kSteepest, kSteepest);
}

void OrbitCamera::pan(const glm::vec2& drag) {
  const glm::mat3 axes = view(1).axes;
  focus += (axes[1] * drag.y - axes[0] * drag.x) * (2 * distance * std::tan(kFieldOfView / 2));
}

void OrbitCamera::zoom(float notches) {
  distance = std::clamp(distance * std::pow(0.88F, notches), 1e-3F, 1e4F);
}

void OrbitCamera::fit(float radius) { distance = radius / std::sin(kFieldOfView / 2); }

}  // namespace kinegraph
