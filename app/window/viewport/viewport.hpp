// The picture of the scene, and what the mouse does in it.
#pragma once

#include "app/window/viewport/camera_rig.hpp"
#include "app/window/viewport/constraint_marks.hpp"
#include "render/renderer.hpp"

namespace kinegraph {

class Viewport {
 public:
  /// Fills ImGui's current window. `seconds` is the time since the last frame.
  void draw(AppState& state, Quality quality, double seconds);

  /// After the first `draw`: makes a registration fail, and logs that with the lesson.
  void spoilInterop(AppState& state, const std::string& lesson);

  /// Whether the next frame would differ even if nothing else happened.
  bool animating() const { return cameraMoving_; }
  const TransformPath& transformPath() const { return path_; }
  const ui::Box& box() const { return canvas_.box; }
  int ghostCount() const { return ghostCount_; }
  std::optional<double> takeHighQualitySeconds() { return renderer_.takeHighQualitySeconds(); }

  CameraRig camera;
  Visibility visibility;
  bool interop = true;

 private:
  enum class Drag { None, Orbit, Pan, Target, Waypoint, Shove, Shift, Grip };
  struct WaypointId {
    int motion = kNone, index = 0;  // in Task::mocap, and among its waypoints
  };

  /// A failure switches interop off, until the user tries it again.
  void noticeInterop(AppState& state, const std::string& lesson);
  void adoptDocument(const AppState& state);
  Shot composeShot(const AppState& state, Quality quality) const;
  void handleMouse(AppState& state);
  void beginDrag(AppState& state);
  void continueDrag(AppState& state);
  void endDrag(AppState& state);
  /// Gives the selected object the place under the mouse, or else selects what is there.
  void click(AppState& state) const;
  std::optional<glm::vec3> placeUnderMouse(const AppState& state) const;
  std::optional<BodyPoint> pointUnderMouse(const AppState& state) const;
  int targetUnderMouse(const AppState& state) const;
  WaypointId waypointUnderMouse(const AppState& state) const;
  void dragWaypoint(AppState& state) const;
  void dragBody(AppState& state) const;
  /// Where the mouse points, in the plane through `point` that faces the camera or, with Shift, lies level.
  glm::vec3 mouseNear(const glm::vec3& point) const;
  glm::vec3 mouseNear(const glm::vec3& point, bool level) const;
  /// Level, so that the body stays on what it stands on.
  Vec3d shiftWay(const AppState& state) const;
  Vec3d shoveImpulse(const AppState& state) const;
  void paintTargets(const AppState& state) const;
  void paintWaypoints(const AppState& state) const;
  void paintShove(const AppState& state) const;
  void paintShift(const AppState& state) const;
  void paintGrip(const AppState& state) const;
  void paintPlace(const AppState& state) const;
  void paintCaptions(const AppState& state) const;

  Renderer renderer_;
  std::optional<OverlayPainter> overlays_;
  std::optional<ConstraintPainter> constraints_;
  Canvas canvas_;
  TransformPath path_;
  int documentNumber_ = 0, ghostCount_ = 0;
  unsigned addedGroups_ = 0;  // to `visibility`, for this document alone
  bool cameraMoving_ = false;

  Drag drag_ = Drag::None;
  int draggedTerm_ = kNone;
  WaypointId draggedWaypoint_;
  BodyPoint held_;          // to shove, shift or grip
  Pose<float> heldFrom_{};  // its body, when the drag began
};

}  // namespace kinegraph
