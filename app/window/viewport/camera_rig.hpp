#pragma once

#include "app/state/app_state.hpp"

namespace kinegraph {

/// The user's orbit camera, which may follow a body; or one of the model's cameras in its place.
class CameraRig {
 public:
  /// Frames the robot and its targets, and follows it if it can travel.
  void reset(const AppState& state);
  /// Centres on a point and follows its body from now on.
  void follow(const AppState& state, const BodyPoint& point);
  /// The default body to follow.
  void follow(const AppState& state);
  void stopFollowing() { followed_.reset(); }
  bool following() const { return followed_.has_value(); }

  /// Returns whether the camera is still on its way.
  bool update(const AppState& state, double seconds);
  View view(const AppState& state, float aspect) const;

  OrbitCamera orbit;
  int modelCamera = kNone;

 private:
  std::optional<BodyPoint> followed_;
  glm::vec3 anchor_{};  // trails the followed point
};

}  // namespace kinegraph
