// Sensors of the contacts that the step found.
#pragma once

#include "sim/sense/forces.hpp"
#include "sim/sense/volumes.hpp"

namespace kinegraph {

/// The normal forces on a site's body, of the contacts whose outward normals meet the site. A pull counts as
/// none.
template <class T, class S = Dual<T>>
KG_HD_CALL S touchForce(const ForceView<T>& robot, const SensorView<T>& view, const SensedShape<T>& site) {
  const Pose<T> inverse = robot.k.poseOf(site.frame).inverse();
  S sum = 0;
  for (int i = 0; i < robot.in.contactCount; ++i) {
    const Contact<T>& contact = robot.in.contacts[i];
    const int* bodies = robot.m.pairLaws[contact.pair].bodies;
    if (bodies[0] != site.frame.body && bodies[1] != site.frame.body) continue;
    Ray<T> ray{inverse * contact.pos,
               inverse.quat * contact.normal * T(bodies[1] == site.frame.body ? -1 : 1)};
    castRay(view, site, ray);
    if (isFinite(ray.distance)) sum += greater(robot.contactMotion(i).force.linear.x, T(0));
  }
  return sum;
}

template <class T>
class ContactSensor {
  using S = Dual<T>;
  using Motion = typename ForceView<T>::ContactMotion;

 public:
  KG_HD ContactSensor(const ForceView<T>& robot, const SensorView<T>& view, const PackedSensor<T>& sensor)
      : robot_(robot), view_(view), sensor_(sensor) {}

  KG_HD_CALL void write(SensorWriter<T>& out) const {
    int found = 0;
    for (int i = 0; i < robot_.in.contactCount; ++i) found += direction(i) != 0;
    const bool net = sensor_.reduction == ContactReduction::NetForce;
    Rank last{-kInfinity<T>, kNone};
    for (int slot = 0; slot < sensor_.slots; ++slot) {
      const bool filled = slot < (net ? lesser(found, 1) : found);
      if (filled && !net) last = rankAfter(last);
      writeSlot(filled ? found : 0, !filled ? Motion{} : net ? netForce() : oriented(last.index), out);
    }
  }

 private:
  /// 1 if the contact's first geom is the sensor's first, -1 if it is its second, and 0 if it does not match.
  KG_HD_CALL int direction(int index) const {
    const Contact<T>& contact = robot_.in.contacts[index];
    IndexRange first = sensor_.object.shapes;
    if (sensor_.object.kind == ObjectKind::Site) {
      if (!siteContains<T>(robot_, view_, view_.shapes[first.begin], contact.pos)) return 0;
      first = {0, robot_.m.geomCount};
    }
    const GeomPair<T>& pair = robot_.m.pairs[contact.pair];
    const int a = robot_.m.colliders[pair.first].geom, b = robot_.m.colliders[pair.second].geom;
    const IndexRange second = sensor_.reference.shapes;
    return first.contains(a) && second.contains(b) ? 1 : first.contains(b) && second.contains(a) ? -1 : 0;
  }

  /// The other way round, the normal and the tangent turn over, and so does the third component of the rest.
  KG_HD_CALL Motion oriented(int index) const {
    Motion c = robot_.contactMotion(index);
    if (direction(index) > 0) return c;
    c.at.normal = -c.at.normal;
    c.at.tangent = -c.at.tangent;
    for (Vec3<S>* local : {&c.force.linear, &c.force.angular, &c.velocity.linear, &c.velocity.angular})
      local->z = -local->z;
    return c;
  }

  struct Rank {
    T key;
    int index;

    KG_HD bool operator<(const Rank& other) const {
      return key != other.key ? key < other.key : index < other.index;
    }
  };

  KG_HD Rank rankAfter(const Rank& last) const {
    Rank best{kInfinity<T>, 0};
    for (int i = 0; i < robot_.in.contactCount; ++i) {
      if (direction(i) == 0) continue;
      Rank rank{0, i};
      if (sensor_.reduction == ContactReduction::MinDist) rank.key = robot_.in.contacts[i].dist;
      if (sensor_.reduction == ContactReduction::MaxForce)
        rank.key = -norm(valueOf(robot_.contactMotion(i).force.linear));
      if (last < rank && rank < best) best = rank;
    }
    return best;
  }

  /// One contact in the world's axes, at the mean of the points by the size of their forces.
  KG_HD_CALL Motion netForce() const {
    const Vec3<S> origin = robot_.in.contacts[rankAfter({-kInfinity<T>, kNone}).index].pos.template as<S>();
    Spatial<S> sum{};
    Vec3<S> moment{};
    S total = 0;
    for (int i = 0; i < robot_.in.contactCount; ++i) {
      if (direction(i) == 0) continue;
      const Motion c = oriented(i);
      sum += Spatial<S>{c.frame() * c.force.angular, c.frame() * c.force.linear}.forceFrom(c.at.pos - origin);
      moment += c.at.pos * norm(c.force.linear);
      total += norm(c.force.linear);
    }
    const Vec3<S> centre = moment / greater(total, kTiny<T>);
    return {.at = {.pos = centre, .normal = Vec3<S>::unit(0), .tangent = Vec3<S>::unit(1)},
            .force = sum.forceFrom(origin - centre)};
  }

  KG_HD_CALL void writeSlot(int found, const Motion& c, SensorWriter<T>& out) const {
    if (sensor_.data & kContactFound) out(S(found));
    if (sensor_.data & kContactForce) out(c.force.linear);
    if (sensor_.data & kContactTorque) out(c.force.angular);
    if (sensor_.data & kContactDist) out(c.at.dist);
    if (sensor_.data & kContactPos) out(c.at.pos);
    if (sensor_.data & kContactNormal) out(c.at.normal);
    if (sensor_.data & kContactTangent) out(c.at.tangent);
    if (sensor_.data & kContactLinVel) out(c.velocity.linear);
    if (sensor_.data & kContactAngVel) out(c.velocity.angular);
  }

  const ForceView<T>& robot_;
  const SensorView<T>& view_;
  const PackedSensor<T>& sensor_;
};

}  // namespace kinegraph
