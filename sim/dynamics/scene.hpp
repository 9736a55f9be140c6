// The state of the links as rare features read it. Each such feature is written once, over a scene: the plain
// one gives its value, and a nudged one its derivatives.
#pragma once

#include "sim/dynamics/evaluation.hpp"
#include "sim/math/dual.hpp"

namespace kinegraph {

/// A small copy of an evaluation's pointers, which functions that are not inlined can take.
template <class T>
struct Scene {
  using S = T;

  const Structure<T>& m;
  Inputs<T> in;
  Kinematics<T> k;
  Motions<T> velocities, accelerations;

  template <Variant V>
  KG_HD explicit Scene(const Evaluation<T, V>& e)
      : m(e.m), in(e.in), k(e.k), velocities(e.velocities), accelerations(e.accelerations) {}

  KG_HD Vec3<T> origin(int link) const { return k.origin(m, link); }
  KG_HD Pose<T> pose(const Attachment<T>& frame) const { return k.poseOf(frame); }
  KG_HD Spatial<T> axis(int dof) const { return k.axes[dof]; }
  KG_HD Quat<T> turn(int dof) const { return normalized(Quat<T>::load(in.qpos + m.dofs[dof].qposAddress)); }
  KG_HD Spatial<T> velocity(int link) const { return velocities.ofLink(m, link); }
  KG_HD Spatial<T> acceleration(int link) const { return accelerations.ofLink(m, link); }
  KG_HD ContactPoint<T> contact(int index) const {
    return {in.contacts[index].pos, in.contacts[index].normal, in.contacts[index].dist};
  }
};

/// The scene with its derivatives by the position (direction 0) and the rate (direction 1) of one dof.
template <class T>
struct NudgedScene : Scene<T> {
  using S = Dual<T, 2>;
  using Plain = Scene<T>;
  using Plain::m;

  int nudged;
  const ContactJacobian<T>* contactJacobians;

  KG_HD NudgedScene(const Plain& plain, int dof, const ContactJacobian<T>* contactSlopes)
      : Plain(plain), nudged(dof), contactJacobians(contactSlopes) {}

  KG_HD bool moves(int link) const { return m.dofs[nudged].moves.contains(link); }

  KG_HD Pose<S> pose(const Attachment<T>& frame) const {
    const Pose<T> at = Plain::pose(frame);
    if (!moves(frame.link)) return at.template as<S>();
    const Spatial<T> motion = this->k.axisAt(m, nudged, at.pos);
    return {lift(at.pos, motion.linear), lift(at.quat, Quat<T>{0, motion.angular * T(0.5)} * at.quat)};
  }

  KG_HD Spatial<S> axis(int dof) const {
    const Dof<T>& own = m.dofs[nudged];
    const bool carried = m.dofs[dof].jointEnd >= nudged && dof < own.descendantsEnd;
    return lift(Plain::axis(dof), carried ? crossMotion(ownAxis(), Plain::axis(dof)) : Spatial<T>{});
  }

  KG_HD Quat<S> turn(int dof) const {
    const Quat<T> at = Plain::turn(dof);
    if (m.dofs[dof].jointEnd != m.dofs[nudged].jointEnd) return at.template as<S>();
    return lift(at, at * Quat<T>{0, Vec3<T>::unit(m.dofs[nudged].component) * T(0.5)});
  }

  /// Of a link, from joint rates that are held.
  KG_HD Spatial<S> motion(const Motions<T>& motions, int link, const Spatial<T>& byRate = {}) const {
    const Spatial<T>& at = motions.ofLink(m, link);
    if (!moves(link)) return at.template as<S>();
    return lift(at, crossMotion(ownAxis(), at - motions[m.dofs[nudged].upstream]), byRate);
  }
  KG_HD Spatial<S> velocity(int link) const { return motion(this->velocities, link, ownAxis()); }

  KG_HD Spatial<S> acceleration(int link) const {
    const Spatial<T> at = Plain::acceleration(link);
    if (!moves(link)) return at.template as<S>();
    const Dof<T>& dof = m.dofs[nudged];
    const Spatial<T> axisRate = crossMotion(this->velocities[dof.upstream], ownAxis());
    const Spatial<T> own = Plain::velocity(link);
    return lift(at,
                crossMotion(ownAxis(), at - this->accelerations[dof.upstream]) +
                    crossMotion(axisRate, own - this->velocities[dof.upstream]),
                axisRate + crossMotion(ownAxis(), own - this->velocities[dof.jointEnd]));
  }

  KG_HD ContactPoint<S> contact(int index) const {
    const Contact<T>& at = this->in.contacts[index];
    const PairLaw<T>& law = m.pairLaws[at.pair];
    // Moving the first geom alone is moving both, and the second back.
    const Spatial<T> both = moves(law.link1) ? this->k.axisAt(m, nudged, at.pos) : Spatial<T>{};
    const Spatial<T> second = this->k.axisAt(m, nudged, contactJacobians[index].pivot) *
                              T(int{moves(law.link2)} - int{moves(law.link1)});
    Vec3<T> shift = both.linear, turn = both.angular;
    for (int d = 0; d < 6; ++d) {
      const T rate = d < 3 ? second.angular[d] : second.linear[d - 3];
      shift += contactJacobians[index].along[d].pos * rate;
      turn += contactJacobians[index].along[d].turn * rate;
    }
    return {lift(at.pos, shift), lift(at.normal, cross(turn, at.normal)), at.dist};
  }

 private:
  KG_HD Spatial<T> ownAxis() const { return Plain::axis(nudged); }

  KG_HD static S lift(T at, T byPosition, T byRate = 0) {
    S x(at);
    x.derivative[0] = byPosition, x.derivative[1] = byRate;
    return x;
  }
  KG_HD static Vec3<S> lift(const Vec3<T>& at, const Vec3<T>& byPosition, const Vec3<T>& byRate = {}) {
    return {lift(at.x, byPosition.x, byRate.x), lift(at.y, byPosition.y, byRate.y),
            lift(at.z, byPosition.z, byRate.z)};
  }
  KG_HD static Quat<S> lift(const Quat<T>& at, const Quat<T>& byPosition) {
    return {lift(at.w, byPosition.w), lift(at.v, byPosition.v)};
  }
  KG_HD static Spatial<S> lift(const Spatial<T>& at, const Spatial<T>& byPosition,
                               const Spatial<T>& byRate = {}) {
    return {lift(at.angular, byPosition.angular, byRate.angular),
            lift(at.linear, byPosition.linear, byRate.linear)};
  }
};

}  // namespace kinegraph
