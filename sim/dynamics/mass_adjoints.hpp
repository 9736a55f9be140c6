// Derivatives by a link's mass. In a row of adjoints, a link has those by the ten numbers of its Inertia,
// about its own origin and in its own axes, since every power is linear in them.
#pragma once

#include "sim/kinematics/robot_view.hpp"

namespace kinegraph {

template <class T>
KG_HD Inertia<T>& linkAdjoint(const ParameterRow<T>& by, int link) {
  static_assert(sizeof(Inertia<T>) == sizeof(RigidMass<T>));
  return reinterpret_cast<Inertia<T>*>(by.numbers + by.at.links)[link];
}

/// Sums the derivatives of terms a . I b for one link.
template <class T>
class InertiaAdjoint {
 public:
  KG_HD InertiaAdjoint(const RobotState<T>& robot, int link)
      : axes_(robot.k.links[link].quat.matrix()),
        offset_(robot.k.links[link].pos - robot.k.origin(robot.m, link)) {}

  /// A motion of the link, in its own frame.
  KG_HD Spatial<T> local(const Spatial<T>& motion) const {
    return {axes_.transposeTimes(motion.angular), axes_.transposeTimes(motion.velocityAt(offset_))};
  }

  // These two take local motions.

  KG_HD void add(const Spatial<T>& a, const Spatial<T>& b) {
    const Vec3<T>&u = a.angular, &w = b.angular;
    sum += {dot(a.linear, b.linear),
            cross(b.linear, u) + cross(a.linear, w),
            scaled(u, w),
            {u.y * w.z + u.z * w.y, u.z * w.x + u.x * w.z, u.x * w.y + u.y * w.x}};
  }
  /// Of -probe . (I acceleration + velocity x* I velocity).
  KG_HD void addNewtonEuler(const Spatial<T>& probe, const Spatial<T>& velocity,
                            const Spatial<T>& acceleration) {
    add(probe * T(-1), acceleration);
    add(crossMotion(velocity, probe), velocity);
  }

  Inertia<T> sum{};

 private:
  Mat3<T> axes_;
  Vec3<T> offset_;
};

/// Adds the adjoint of a body's centre of mass, given in the world's axes, to that of its `body_ipos`.
template <class T>
KG_HD void addToCentre(const RobotState<T>& robot, const ParameterRow<T>& by, int body,
                       const Vec3<T>& inWorld) {
  const Vec3<T> local = robot.k.poseOf(robot.m.bodies[body]).quat.inverse() * inWorld;
  (by.centre(body) + local).store(by[Field::BodyIpos] + 3 * body);
}

/// Hands a link's adjoint on to one of its bodies. With c its centre, and B the adjoint of the tensor as a
/// symmetric matrix, its part of the power is
///     mass (byMass + byMoment . c + trace(B) c . c - c' B c) + sum over its axes e of moment e' B e.
template <class T>
KG_HD void pullBackBody(const Structure<T>& m, const Parameters<T>& p, const ParameterRow<T>& by, int body) {
  const Inertia<T> link = linkAdjoint(by, m.bodies[body].link);
  const Pose<T> frame = inertialFrame(m, p, body).pose;
  const auto tensor = [&](const Vec3<T>& x) {
    return symmetricTimes(link.diagonal, link.offDiagonal / T(2), x);
  };
  const Vec3<T> lever = frame.pos * (link.diagonal.x + link.diagonal.y + link.diagonal.z) - tensor(frame.pos);
  by[Field::BodyMass][body] += link.mass + dot(link.moment + lever, frame.pos);
  const Vec3<T> byCentre = m.bodies[body].pose.quat.inverse() * ((link.moment + lever * T(2)) * p.mass(body));
  (by.centre(body) + byCentre).store(by[Field::BodyIpos] + 3 * body);
  const Mat3<T> axes = frame.quat.matrix();
  for (int k = 0; k < 3; ++k)
    by[Field::BodyInertia][3 * body + k] += dot(axes.column(k), tensor(axes.column(k)));
}

}  // namespace kinegraph
