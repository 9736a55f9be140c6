// The linear-quadratic regulator that holds a robot to a motion, with a gain for each physics step.
#pragma once

#include "sim/device/device.hpp"
#include "sim/motion/plan.hpp"

namespace kinegraph {

class TrackingGains {
 public:
  /// About the motion itself. The task, the motion and the device must outlive it.
  static std::unique_ptr<TrackingGains> about(const Task& task, const Plan& motion, Device& device,
                                              Precision precision);
  virtual ~TrackingGains() = default;

  /// Takes the mean Jacobian of each step over the motion and these rows of states, which smooths over when
  /// contacts begin and end. Returns false, and does nothing, for a scene of islands or for delayed controls.
  virtual bool averageOver(const std::vector<Rows>& others) = 0;

  /// From now on a loose body's shift counts in its own radii, and its turn double. In metres, a small one is
  /// lost before its shift matters. Steps at which one has strayed far stay out of the mean.
  virtual void heedLooseBodies() = 0;

  /// [steps][nu by (2 nv + na)], on the controls of the simulated model. It weighs the squares of errors in
  /// position by 10, in the robot's speeds by 0.1, and of actions by `effort`. Mocap bodies get no feedback.
  virtual Rows gains(double effort) = 0;
};

}  // namespace kinegraph
