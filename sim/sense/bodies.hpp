// Sums over bodies, and the wrench that holds a subtree to its parent.
#pragma once

#include "sim/sense/forces.hpp"
#include "sim/sense/measurements.hpp"

namespace kinegraph {

template <class S>
KG_HD_CALL Pose<S> inertialPose(const RobotView<S>& robot, int body) {
  return robot.inertialPose(body);
}

/// In the world's axes: a link's angular velocity, and the velocity of its point.
template <class S>
KG_HD_CALL Spatial<S> velocityAt(const RobotView<S>& robot, int link, const Vec3<S>& point) {
  return robot.velocity(link).motionAt(point - robot.origin(link).template as<S>());
}

/// Likewise its angular acceleration, and that of the point with the world rising against
/// gravity.
template <class T, class S = Dual<T>>
KG_HD_CALL Spatial<S> accelerationAt(const ForceView<T>& robot, int link, const Vec3<S>& point) {
  const Spatial<S> velocity = velocityAt(robot, link, point);
  Spatial<S> result = robot.linkAcceleration(link).motionAt(point - robot.origin(link).template as<S>());
  result.linear += cross(velocity.angular, velocity.linear);
  return result;
}

/// One body's mass as it moves, in the world.
template <class S>
struct MovingMass {
  int link;
  S mass;
  Vec3<S> moments;
  Pose<S> pose;
  Spatial<S> velocity;

  KG_HD_CALL MovingMass(const RobotView<S>& robot, int body)
      : link(robot.m.bodies[body].link),
        mass(robot.mass(body)),
        moments(robot.moments(body)),
        pose(inertialPose(robot, body)),
        velocity(velocityAt(robot, link, pose.pos)) {}

  KG_HD_CALL Vec3<S> spin(const Vec3<S>& w) const {
    return pose.quat * scaled(moments, pose.quat.inverse() * w);
  }
  /// About its centre of mass.
  KG_HD Spatial<S> momentum() const { return {spin(velocity.angular), velocity.linear * mass}; }
};

template <class S>
struct SubtreeMotion {
  Vec3<S> centre, velocity, angularMomentum;  // the last about the first
};

/// With no mass, it is the first body's.
template <class S>
KG_HD_CALL SubtreeMotion<S> subtreeMotion(const RobotView<S>& robot, IndexRange bodies) {
  const Vec3<S> origin = MovingMass<S>(robot, bodies.begin).pose.pos;
  S total = 0;
  Vec3<S> moment{};
  Spatial<S> momentum{};
  for (int body = bodies.begin; body < bodies.end; ++body) {
    const MovingMass<S> part(robot, body);
    total += part.mass;
    moment += (part.pose.pos - origin) * part.mass;
    momentum += part.momentum().forceFrom(part.pose.pos - origin);
  }
  const S inverse = 1 / greater(total, kTiny<Real<S>>);
  return {origin + moment * inverse, momentum.linear * inverse,
          momentum.forceFrom(-moment * inverse).angular};
}

/// qvel' J' J qvel, of the entries that M has room for (dynamics/tendon_inertia.hpp).
template <class T, class S = Dual<T>>
KG_HD_CALL S squaredRate(const ForceView<T>& robot, int coordinate) {
  const auto rateFrom = [&](int dof) {
    return robot.coordinate(coordinate, kNone, dof).entry * robot.speed(dof);
  };
  S sum = 0;
  for (int i = 0; i < robot.m.nv; ++i) {
    const S own = rateFrom(i);
    if (own.value == 0 && own.derivative[0] == 0) continue;
    sum += square(own);
    for (int j = robot.m.dofs[i].parent; j != kNone; j = robot.m.dofs[j].parent) sum += 2 * own * rateFrom(j);
  }
  return sum;
}

template <class T, class S = Dual<T>>
KG_HD_CALL S kineticEnergy(const ForceView<T>& robot) {
  S twice = 0;
  for (int body = 1; body < robot.m.bodyCount; ++body) {
    const MovingMass<S> part(robot, body);
    twice += dot(part.velocity, part.momentum());
  }
  for (int i = 0; i < robot.m.nv; ++i)
    twice += square(robot.speed(i)) * robot.parameter(robot.p().coordinate(i).armature);
  for (int c = robot.m.nv; c < robot.m.coordinateCount(); ++c) {
    if (const T armature = robot.p().coordinate(c).armature; armature != 0)
      twice += squaredRate(robot, c) * armature;
  }
  return twice * T(0.5);
}

/// Of gravity and springs.
template <class T, class S = Dual<T>>
KG_HD_CALL S potentialEnergy(const ForceView<T>& robot) {
  const Structure<T>& m = robot.m;
  S energy = 0;
  for (int body = 1; body < m.bodyCount; ++body) {
    const MovingMass<S> part(robot, body);
    energy -= dot(m.gravity.template as<S>(), part.pose.pos) * part.mass;
  }
  const auto positionOf = [&](int c) { return robot.coordinate(c).position; };
  for (int c = 0; c < m.coordinateCount(); ++c) {
    const Coordinate<T>& law = m.coordinates[c];
    const CoordinateParameters<T>& own = robot.p().coordinate(c);
    const S stiffness = robot.parameter(own.stiffness);
    if (!hasSpring<Variant::General>(law, own) && stiffness.derivative[0] == 0) continue;
    const S size = law.higherStiffness.any() ? springSize(m, c, positionOf) : S(0);
    energy += springEnergy(law, stiffness, stretchOf(law, positionOf(c)), size);
  }
  return energy;
}

/// All that pulls along a spatial tendon, a connect or a weld.
template <class T, class S = Dual<T>>
KG_HD_CALL S forceAlong(const ForceView<T>& robot, int index) {
  const Structure<T>& m = robot.m;
  const Coordinate<T>& law = m.coordinates[index];
  const CoordinateParameters<T>& own = robot.p().coordinate(index);
  const auto along = robot.coordinate(index, robot.lastSolve());
  S force = passiveForce(law, own, along.position, stretchOf(law, along.position), along.rate).value -
            along.acceleration * own.armature + robot.actuation(index, along, law.actuators).along.value +
            robot.reaction(index);
  for (int row = m.firstCoupling; row < m.rowCount; ++row) {
    const Row<T>& coupling = m.rows[row];
    if (coupling.first == index) force += robot.reaction(m.nv + row);
    if (coupling.second == index)
      force -= robot.reaction(m.nv + row) * CouplingCurve<S>(coupling, along.position).derivative;
  }
  return force;
}

/// Sums the wrenches on some bodies, about a point.
template <class S>
struct WrenchSink {
  IndexRange bodies;
  Vec3<S> point;
  Spatial<S> sum{};

  KG_HD void addWrench(int body, const Vec3<S>& at, const Spatial<S>& wrench) {
    if (bodies.contains(body)) sum += wrench.forceFrom(at - point);
  }
};

/// What a subtree gets from its parent, about `point`: the sum of I A + V x* I V over its bodies, less the
/// wrenches of contacts, connects, welds and spatial tendons on them.
template <class T, class S = Dual<T>>
KG_HD_CALL Spatial<S> interactionWrench(const ForceView<T>& robot, IndexRange bodies, const Vec3<S>& point) {
  const Structure<T>& m = robot.m;
  WrenchSink<S> net{bodies, point};
  for (int body = bodies.begin; body < bodies.end; ++body) {
    const MovingMass<S> part(robot, body);
    const Spatial<S> acceleration = accelerationAt(robot, part.link, part.pose.pos);
    net.addWrench(
        body, part.pose.pos,
        {part.spin(acceleration.angular) + cross(part.velocity.angular, part.spin(part.velocity.angular)),
         acceleration.linear * part.mass});
  }
  for (int i = 0; i < robot.in.contactCount; ++i) {
    const int* ends = m.pairLaws[robot.in.contacts[i].pair].bodies;
    if (bodies.contains(ends[0]) == bodies.contains(ends[1])) continue;
    const auto contact = robot.contactMotion(i);
    const Spatial<S> onSecond{contact.frame() * contact.force.angular,
                              contact.frame() * contact.force.linear};
    net.sum += onSecond.forceFrom(contact.at.pos - point) * S(bodies.contains(ends[0]) ? 1 : -1);
  }
  for (int row = m.linearRowCount; row < m.firstCoupling; ++row) {
    const RowKind kind = m.rows[row].kind;
    const bool tendon = kind == RowKind::Tendon || kind == RowKind::TendonInertia;
    if (!tendon && kind != RowKind::Connect && kind != RowKind::Weld) continue;
    WrenchSink<S> unit{bodies, point};
    RowEvaluator<RobotView<S>, WrenchSink<S>>(robot, unit)(m.rows[row]);
    net.sum -= unit.sum * forceAlong(robot, m.nv + row);
  }
  return net.sum;
}

/// The world has no parent. As in MuJoCo, it gives the sum over its children, with each one's torque about
/// its own centre of mass taken to be about that of all.
template <class T, class S = Dual<T>>
KG_HD_CALL Spatial<S> sensedWrench(const ForceView<T>& robot, IndexRange bodies, const Vec3<S>& point) {
  if (bodies.begin > 0) return interactionWrench(robot, bodies, point);
  Spatial<S> sum{};
  for (IndexRange child{0, 1}; child.end < bodies.end;) {
    child = {child.end, robot.m.linkBodies[child.end].subtreeEnd};
    sum += interactionWrench(robot, child, subtreeMotion(robot, child).centre);
  }
  return sum.forceFrom(subtreeMotion(robot, bodies).centre - point);
}

}  // namespace kinegraph
