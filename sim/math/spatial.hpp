// Six-dimensional motions, forces and inertias (Featherstone), in world axes about some origin.
#pragma once

#include "sim/math/rotation.hpp"

namespace kinegraph {

/// A motion (angular velocity, velocity at the origin) or a force (torque about the origin, force).
template <class S>
struct alignas(8) Spatial {
  Vec3<S> angular, linear;

  template <class U>
  KG_HD Spatial<U> as() const {
    return {angular.template as<U>(), linear.template as<U>()};
  }

  /// Of a motion: the velocity of the point at `offset` from the origin.
  KG_HD Vec3<S> velocityAt(const Vec3<S>& offset) const { return linear + cross(angular, offset); }
  KG_HD Spatial motionAt(const Vec3<S>& offset) const { return {angular, velocityAt(offset)}; }
  /// Of a force given about the point at `offset`: the same force about the origin.
  KG_HD Spatial forceFrom(const Vec3<S>& offset) const { return {angular + cross(offset, linear), linear}; }

  KG_HD friend Spatial operator+(const Spatial& a, const Spatial& b) {
    return {a.angular + b.angular, a.linear + b.linear};
  }
  KG_HD friend Spatial operator-(const Spatial& a, const Spatial& b) {
    return {a.angular - b.angular, a.linear - b.linear};
  }
  KG_HD friend Spatial operator*(const Spatial& a, const S& s) { return {a.angular * s, a.linear * s}; }
  KG_HD Spatial& operator+=(const Spatial& b) { return *this = *this + b; }
  KG_HD Spatial& operator-=(const Spatial& b) { return *this = *this - b; }
};

/// The power of a force on a motion.
template <class S>
KG_HD S dot(const Spatial<S>& a, const Spatial<S>& b) {
  return dot(a.angular, b.angular) + dot(a.linear, b.linear);
}

/// The rate of change of `motion` when it is carried along by `carrier`.
template <class S>
KG_HD Spatial<S> crossMotion(const Spatial<S>& carrier, const Spatial<S>& motion) {
  return {cross(carrier.angular, motion.angular),
          cross(carrier.angular, motion.linear) + cross(carrier.linear, motion.angular)};
}

/// The rate of change of `force` when it is carried along by `carrier`.
template <class S>
KG_HD Spatial<S> crossForce(const Spatial<S>& carrier, const Spatial<S>& force) {
  return {cross(carrier.angular, force.angular) + cross(carrier.linear, force.linear),
          cross(carrier.angular, force.linear)};
}

/// `o` is the matrix's entries yz, zx and xy.
template <class T>
KG_HD Vec3<T> symmetricTimes(const Vec3<T>& diagonal, const Vec3<T>& o, const Vec3<T>& w) {
  return scaled(diagonal, w) + Vec3<T>{o.z * w.y + o.y * w.z, o.z * w.x + o.x * w.z, o.y * w.x + o.x * w.y};
}

/// In a body's own frame, with the tensor about the centre of mass.
template <class T>
struct alignas(8) RigidMass {
  T mass;
  Vec3<T> centre, diagonal, offDiagonal;

  KG_HD Vec3<T> spin(const Vec3<T>& w) const { return symmetricTimes(diagonal, offDiagonal, w); }
};

template <class T>
struct alignas(8) Inertia {
  T mass;
  Vec3<T> moment;       // mass times the centre of mass
  Vec3<T> diagonal;     // xx, yy, zz about the origin
  Vec3<T> offDiagonal;  // yz, zx, xy

  /// Of a body whose frame is at `pose`: R I R' + m (|c|^2 - c c').
  KG_HD static Inertia of(const RigidMass<T>& body, const Pose<T>& pose) {
    const Mat3<T> axes = pose.quat.matrix(), r = axes.transposed();
    const Vec3<T> x = body.spin(r.x), y = body.spin(r.y), z = body.spin(r.z);
    const Vec3<T> c = pose.pos + axes * body.centre, h = c * body.mass, hc = scaled(h, c);
    return {body.mass,
            h,
            {dot(x, r.x) + hc.y + hc.z, dot(y, r.y) + hc.z + hc.x, dot(z, r.z) + hc.x + hc.y},
            {dot(y, r.z) - h.y * c.z, dot(z, r.x) - h.z * c.x, dot(x, r.y) - h.x * c.y}};
  }

  /// The momentum of a motion.
  KG_HD friend Spatial<T> operator*(const Inertia& i, const Spatial<T>& motion) {
    const Vec3<T>& w = motion.angular;
    const Vec3<T> spin = symmetricTimes(i.diagonal, i.offDiagonal, w);
    return {spin + cross(i.moment, motion.linear), motion.linear * i.mass - cross(i.moment, w)};
  }

  KG_HD Inertia& operator+=(const Inertia& b) {
    mass += b.mass;
    moment += b.moment;
    diagonal += b.diagonal;
    offDiagonal += b.offDiagonal;
    return *this;
  }
};

}  // namespace kinegraph
