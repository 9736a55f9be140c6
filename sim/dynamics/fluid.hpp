// Drag and lift from the medium, by the two models of MuJoCo's chapter on fluid forces.
#pragma once

#include "sim/math/dual.hpp"
#include "sim/packed/spread.hpp"

namespace kinegraph {

/// The whole sides of the solid box that has this mass and these moments.
template <class S>
KG_HD Vec3<S> boxSides(const S& mass, const Vec3<S>& moments) {
  Vec3<S> sides;
  for (int k = 0; k < 3; ++k)
    sides[k] =
        sqrt(6 * greater(moments[(k + 1) % 3] + moments[(k + 2) % 3] - moments[k], kTiny<Real<S>>) / mass);
  return sides;
}

/// In place of a FluidBody, for derivatives by its sides.
template <class S>
struct FluidBox {
  Vec3<S> size;
};

/// Number `i` of the model's, under a world's parameters.
template <class T>
KG_HD_CALL FluidBody<T> fluidBody(const Structure<T>& m, const Parameters<T>& p, int i) {
  const FluidBody<T>& packed = m.fluidBodies[i];
  const T mass = p.mass(packed.body);
  if (mass < kTiny<T>) return {.body = packed.body, .frame = packed.frame};
  if (packed.ellipsoid) return packed;
  return {.body = packed.body,
          .frame = inertialFrame(m, p, packed.body),
          .size = boxSides(mass, p.moments(packed.body))};
}

// These two take a motion through the medium in the body's axes, and give the force in them.

template <class S, class T, class N>
KG_HD Spatial<S> boxFluidForce(const Structure<T>& m, const Vec3<N>& sides, const Spatial<S>& motion) {
  const N diameter = (sides.x + sides.y + sides.z) / 3, stokes = kPi<T> * diameter * m.viscosity;
  Spatial<S> force;
  for (int i = 0; i < 3; ++i) {
    const N a = sides[(i + 1) % 3], b = sides[(i + 2) % 3];
    const S &v = motion.linear[i], &w = motion.angular[i];
    force.linear[i] = -v * (abs(v) * (m.density * a * b / 2) + 3 * stokes);
    force.angular[i] = -w * (abs(w) * (m.density * sides[i] * (square(a * a) + square(b * b)) / 64) +
                             stokes * square(diameter));
  }
  return force;
}

template <class S, class T>
KG_HD Spatial<S> ellipsoidFluidForce(const Structure<T>& m, const FluidBody<T>& body,
                                     const Spatial<S>& motion) {
  const Vec3<S>&v = motion.linear, &w = motion.angular;
  const Vec3<T>& r = body.size;
  const auto weigh = [](const Vec3<S>& a, const Vec3<T>& by) {
    return Vec3<S>{a.x * by.x, a.y * by.y, a.z * by.z};
  };
  const T longest = r[largestAxis(r)], middle = r.x + r.y + r.z - longest - r[largestAxis(-r)];
  const T diameter = (r.x + r.y + r.z) * 2 / 3, stokes = kPi<T> * diameter * m.viscosity;

  // The area that faces the flow, and the normal of that section. Areas are in units of the largest, since
  // their fourth powers would underflow in f32.
  const T largestArea = kPi<T> * longest * middle;
  const Vec3<T> faces = Vec3<T>{r.y * r.z, r.z * r.x, r.x * r.y} / (longest * middle);
  const S speed = norm(v);
  const Vec3<S> flow = v * (T(1) / greater(speed, kTiny<T>)), normal = weigh(flow, scaled(faces, faces));
  const S facing = dot(normal, flow), normalSquared = dot(normal, normal);
  // Both quotients are 0/0 at rest. Taken for the direction of the flow, they keep their digits at any speed.
  const S area = sqrt(normalSquared / greater(facing, kTiny<T>)) * largestArea;
  const S kutta = area * facing / greater(normalSquared, kTiny<T>) * (body.kuttaLift * m.density);

  Vec3<T> spinDrag;
  for (int i = 0; i < 3; ++i) {
    const T moment = r[i] * square(square(greater(r[(i + 1) % 3], r[(i + 2) % 3])));
    spinDrag[i] =
        kPi<T> * 8 / 15 *
        (body.angularDrag * moment + body.slenderDrag * (middle * square(square(longest)) - moment));
  }
  const S drag =
      speed * (area * (body.bluntDrag - body.slenderDrag) + body.slenderDrag * largestArea) * m.density +
      3 * stokes;
  const S angularDrag = norm(weigh(w, spinDrag)) * m.density + stokes * square(diameter);
  const T magnus = body.magnusLift * m.density * kPi<T> * 4 / 3 * r.x * r.y * r.z;
  const Vec3<S> momentum = weigh(v, body.virtualMass * m.density),
                spin = weigh(w, body.virtualInertia * m.density);
  return {cross(momentum, v) + cross(spin, w) - w * angularDrag,
          cross(momentum - v * S(magnus), w) + cross(cross(normal, v), v) * kutta - v * drag};
}

/// `velocity` and the result are about `origin`, in the world's axes.
template <class S, class T, class Body>
KG_HD_CALL Spatial<S> fluidForce(const Structure<T>& m, const Body& body, const Pose<S>& pose,
                                 const Vec3<T>& origin, const Spatial<S>& velocity) {
  const Vec3<S> offset = pose.pos - origin.template as<S>();
  const Mat3<S> axes = pose.quat.matrix();
  const Spatial<S> motion{axes.transposeTimes(velocity.angular),
                          axes.transposeTimes(velocity.velocityAt(offset) - m.wind.template as<S>())};
  Spatial<S> force;
  if constexpr (std::is_same_v<Body, FluidBody<T>>) {
    force = body.ellipsoid ? ellipsoidFluidForce(m, body, motion) : boxFluidForce(m, body.size, motion);
  } else {
    force = boxFluidForce(m, body.size, motion);
  }
  return Spatial<S>{axes * force.angular, axes * force.linear}.forceFrom(offset);
}

/// The derivative of `fluidForce` as the velocity changes by `change`.
template <class S, class T, class Body>
KG_HD Spatial<S> fluidForceDerivative(const Structure<T>& m, const Body& body, const Pose<S>& pose,
                                      const Vec3<T>& origin, const Spatial<S>& velocity,
                                      const Spatial<S>& change) {
  using D = Dual<S>;
  Spatial<D> moving;
  for (int i = 0; i < 3; ++i) {
    moving.angular[i] = D::moving(velocity.angular[i], change.angular[i]);
    moving.linear[i] = D::moving(velocity.linear[i], change.linear[i]);
  }
  const Spatial<D> force = fluidForce(m, body, pose.template as<D>(), origin, moving);
  const auto derivatives = [](const Vec3<D>& x) {
    return Vec3<S>{x.x.derivative[0], x.y.derivative[0], x.z.derivative[0]};
  };
  return {derivatives(force.angular), derivatives(force.linear)};
}

}  // namespace kinegraph
