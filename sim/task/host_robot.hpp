#pragma once

#include <span>

#include "sim/kinematics/robot_view.hpp"
#include "sim/packed/device_model.hpp"
#include "sim/task/term_kinds.hpp"

namespace kinegraph {

/// A model in one pose, for host code to look at.
class HostRobot {
 public:
  /// At qpos0. The model must outlive it.
  explicit HostRobot(const Model& model);

  const Model& model() const { return *model_; }
  void place(std::span<const double> qpos);

  Posed pose(FrameId frame) const;
  /// Of the frame's link and all below it; of everything that moves, for a frame fixed in the world.
  Vec3d centreOfMass(FrameId frame) const;
  /// Whether any joint moves the frame.
  bool moves(FrameId frame) const { return view().links[attachment(frame).link].lastDof != kNone; }
  /// How far a geom reaches along a unit vector in the world.
  double extent(int geom, const Vec3d& direction) const;
  /// The height of a geom's lowest point.
  double bottom(int geom) const { return -extent(geom, {0, 0, -1}); }
  /// The step in qvel from an impulse at a point of a body, were nothing touching the robot.
  std::vector<double> velocityChange(int body, const Vec3d& point, const Vec3d& impulse) const;

 private:
  const Structure<double>& view() const { return arrays_.view(); }
  RobotState<double> state() const { return {view(), {arrays_.parameters().data}, kinematics_}; }
  const Attachment<double>& attachment(FrameId frame) const;

  const Model* model_;
  std::unique_ptr<Device> cpu_;
  DeviceModel<double> arrays_;
  Buffer<std::byte> memory_;
  Arena arena_;
  Kinematics<double> kinematics_;
};

}  // namespace kinegraph
