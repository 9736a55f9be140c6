// The picture of the scene, and what the mouse does in it.
#pragma once

#include "app/window/camera_rig.hpp"
#include "app/window/overlays.hpp"
#include "render/renderer.hpp"

namespace kinegraph {

class Viewport {
 public:
  /// Fills ImGui's current window. `seconds` is the time since the last frame.
  void draw(Workspace& workspace, Quality quality, double seconds);

  /// After the first `draw`: makes a registration fail, and logs that with the lesson.
  void spoilInterop(Workspace& workspace, const std::string& lesson);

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
  enum class Drag { None, Orbit, Pan, Target, Shove };

  /// A failure switches interop off, until the user tries it again.
  void noticeInterop(Workspace& workspace, const std::string& lesson);
  void adoptDocument(const Workspace& workspace);
  Shot composeShot(const Workspace& workspace, Quality quality) const;
  void handleMouse(Workspace& workspace);
  void beginDrag(Workspace& workspace);
  void continueDrag(Workspace& workspace);
  void endDrag(Workspace& workspace);
  std::optional<BodyPoint> pointUnderMouse(const Workspace& workspace) const;
  int targetUnderMouse(const Workspace& workspace) const;
  /// Where the mouse points, in the plane through `point` that faces the camera or, with Shift, lies level.
  glm::vec3 mouseNear(const glm::vec3& point) const;
  Vec3d shoveImpulse(const Workspace& workspace) const;
  void paintTargets(const Workspace& workspace) const;
  void paintShove(const Workspace& workspace) const;
  void paintCaptions(const Workspace& workspace) const;

  Renderer renderer_;
  std::optional<OverlayPainter> overlays_;
  Canvas canvas_;
  TransformPath path_;
  int documentNumber_ = 0, ghostCount_ = 0;
  bool cameraMoving_ = false;

  Drag drag_ = Drag::None;
  int draggedTerm_ = kNone;
  BodyPoint shoved_;
};

}  // namespace kinegraph
