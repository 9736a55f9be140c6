// What can be measured of a robot's frames and masses, in the world's axes.
#pragma once

#include "sim/kinematics/robot_view.hpp"

namespace kinegraph {

template <class S>
KG_HD_CALL Pose<S> framePose(const RobotView<S>& robot, const Attachment<Real<S>>& frame) {
  return robot.pose(frame);
}

/// Angular velocity, and the velocity of the frame's origin.
template <class S>
KG_HD_CALL Spatial<S> frameVelocity(const RobotView<S>& robot, const Attachment<Real<S>>& frame) {
  return robot.velocity(frame.link)
      .motionAt(robot.pose(frame).pos - robot.origin(frame.link).template as<S>());
}

/// The centre of mass of some links, `place` times, plus `rate` times its velocity.
template <class S, class T = Real<S>>
KG_HD_CALL Vec3<S> massCentre(const RobotView<S>& robot, IndexRange links, Real<S> place, Real<S> rate) {
  Vec3<S> sum{};
  T total = kTiny<T>;
  for (int link = links.begin; link < links.end; ++link) {
    const RigidMass<T>& part = robot.p().link(link);
    const Attachment<T> centre{link, {part.centre, Quat<T>::identity()}};
    if (place != 0) sum += framePose(robot, centre).pos * S(place * part.mass);
    if (rate != 0) sum += frameVelocity(robot, centre).linear * S(rate * part.mass);
    total += part.mass;
  }
  return sum * S(1 / total);
}

}  // namespace kinegraph
