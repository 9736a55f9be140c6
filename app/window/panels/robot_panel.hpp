// The Robot tab: its bodies, joints, controls and physics, to look into, pose, simulate and change.
#pragma once

#include <set>

#include "app/state/app_state.hpp"

namespace kinegraph {

/// Fills ImGui's current window.
class RobotPanel {
 public:
  void draw(AppState& state);

 private:
  void drawUses(AppState& state);
  void drawBodies(AppState& state);
  void drawJoints(AppState& state) const;
  void drawControls(AppState& state);
  bool matches(const std::string& name) const;

  int documentNumber_ = 0, page_ = 0, openControl_ = kNone, shownSelection_ = kNone;
  std::string search_;
  std::set<int> folded_;  // bodies whose children are hidden
  std::optional<double> waypointTime_;
};

// The fields that change the physics.
void drawBodyPhysics(AppState& state, int body);
void drawGains(AppState& state, int actuator);
void drawWorldPhysics(AppState& state);

}  // namespace kinegraph
