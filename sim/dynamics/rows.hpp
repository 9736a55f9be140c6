// The position and Jacobian of each kind of row that curves with the robot's pose.
#pragma once

#include "sim/dynamics/evaluation.hpp"
#include "sim/dynamics/tendon_wrap.hpp"
#include "sim/packed/spread.hpp"

namespace kinegraph {

/// Takes the entries of a row's Jacobian and adds them to `jacobian`.
template <class T>
struct JacobianSink {
  T* jacobian;
  KG_HD void add(int dof, T entry) { jacobian[dof] += entry; }
};

/// Takes the entries of a row's Jacobian and sums them, each times its adjoint.
template <class T>
struct AdjointSink {
  const T* adjoints;
  Dual<T, 2> sum;
  KG_HD void add(int dof, const Dual<T, 2>& entry) { sum += entry * adjoints[dof]; }
};

template <class S>
struct RowValue {
  S position = 0;
  S drift = 0;  // the acceleration at zero qacc, of the rows whose constraints or armature count it
};

/// A row's Jacobian is the joint force from a unit force on it, so each kind names the wrenches that it
/// applies.
template <class View, class Sink>
class RowEvaluator {
  using S = typename View::S;
  using T = Real<S>;

 public:
  KG_HD RowEvaluator(const View& robot, Sink& sink) : robot_(robot), m_(robot.m), sink_(sink) {}

  KG_HD_CALL RowValue<S> operator()(const Row<T>& row) {
    switch (row.kind) {
      case RowKind::Tendon:
      case RowKind::TendonInertia:
        return {tendon(row), row.kind == RowKind::Tendon ? S(0) : tendonDrift(row)};
      case RowKind::BallAngle:
        return {ballAngle(row)};
      case RowKind::JointGear:
        return {jointGear(row)};
      case RowKind::SiteGear:
        applyGear(row, robot_.pose(row.a).quat, row.a, 1, kNone);
        return {};
      case RowKind::SiteOffset:
        return {siteOffset(row)};
      case RowKind::SliderCrank:
        return {sliderCrank(row)};
      case RowKind::Adhesion:
        adhesion(row);
        return {};
      case RowKind::Connect:
        return connect(row);
      case RowKind::Weld:
        return weld(row);
      default:
        lift();
        return {};
    }
  }

 private:
  /// A sink takes either the Jacobian's entries, or with `addWrench` what each body feels.
  static constexpr bool kByBody = requires { &Sink::addWrench; };

  /// A wrench about `point` on a body, felt by the dofs after `lastSpared`.
  KG_HD_CALL void apply(int body, const Vec3<S>& point, const Spatial<S>& wrench,
                        [[maybe_unused]] int lastSpared = kNone) {
    if constexpr (kByBody) {
      sink_.addWrench(body, point, wrench);
    } else {
      const int link = m_.bodies[body].link;
      const Spatial<S> aboutOrigin = wrench.forceFrom(point - robot_.origin(link).template as<S>());
      for (int dof = m_.links[link].lastDof; dof > lastSpared; dof = m_.dofs[dof].parent)
        add(dof, dot(robot_.axis(dof), aboutOrigin));
    }
  }
  KG_HD void applyApart(int bodyA, const Vec3<S>& pointA, int bodyB, const Vec3<S>& pointB,
                        const Spatial<S>& onA) {
    if (kByBody ? bodyA == bodyB : m_.bodies[bodyA].link == m_.bodies[bodyB].link) return;
    apply(bodyA, pointA, onA);
    apply(bodyB, pointB, onA * S(-1));
  }
  KG_HD void add([[maybe_unused]] int dof, [[maybe_unused]] const S& entry) {
    if constexpr (!kByBody) sink_.add(dof, entry);
  }
  KG_HD static Vec3<S> vectorAt(const T* numbers) { return Vec3<T>::load(numbers).template as<S>(); }

  /// The path is the points [first, second).
  KG_HD S tendon(const Row<T>& row) {
    S length = 0;
    T share = 1;  // of the branch that the last pulley began
    int body = kNone;
    Vec3<S> point{};
    const auto goTo = [&](int nextBody, const Vec3<S>& next) {
      if (body != kNone) {
        length += norm(next - point) * share;
        applyApart(nextBody, next, body, point, {{}, normalized(next - point) * S(share)});
      }
      body = nextBody;
      point = next;
    };
    for (int i = row.first; i < row.second; ++i) {
      const PathPoint<T>& stop = m_.pathPoints[i];
      if (stop.type == WrapType::Pulley) {
        share = 1 / stop.size;
        body = kNone;
        continue;
      }
      const Pose<S> frame = robot_.pose(stop.frame);
      Detour<S> detour{true, {}, {}, 0};  // a site is a detour through one point
      if (stop.type != WrapType::Site) {
        const Pose<S> inverse = frame.inverse();
        const Vec3<T> side = valueOf(inverse) * robot_.k.poseOf(stop.side).pos;
        detour = wrapObstacle(stop.type, stop.size, inverse * point,
                              inverse * robot_.pose(m_.pathPoints[i + 1].frame).pos,
                              stop.hasSide ? &side : nullptr);
      }
      if (!detour.taken) continue;
      goTo(stop.frame.body, frame * detour.entry);
      length += detour.length * share;
      point = frame * detour.exit;
    }
    return length;
  }

  /// Of a path through sites. A segment of length l along u adds u . a + |u x v|^2 / l, where v and a are the
  /// velocity and acceleration of one end against the other.
  KG_HD_CALL S tendonDrift(const Row<T>& row) const {
    S drift = 0;
    T share = 1;
    for (int i = row.first; i + 1 < row.second; ++i) {
      const PathPoint<T>&from = m_.pathPoints[i], &to = m_.pathPoints[i + 1];
      if (from.type == WrapType::Pulley) share = 1 / from.size;
      if (from.type == WrapType::Pulley || to.type == WrapType::Pulley) continue;
      const int linkA = from.frame.link, linkB = to.frame.link;
      const Vec3<S> a = robot_.pose(from.frame).pos, b = robot_.pose(to.frame).pos;
      const S length = norm(b - a);
      if (linkA == linkB || length < kTiny<T>) continue;
      const Vec3<S> along = (b - a) / length;
      const Vec3<S> across = cross(along, pointVelocity(linkB, b) - pointVelocity(linkA, a));
      drift += (dot(along, pointAcceleration(linkB, b) - pointAcceleration(linkA, a)) +
                dot(across, across) / length) *
               share;
    }
    return drift;
  }

  /// Of the ball joint whose dofs start at `first`.
  KG_HD S ballAngle(const Row<T>& row) {
    const Vec3<S> turn = rotationVector(robot_.turn(row.first)), axis = normalized(turn);
    for (int k = 0; k < 3; ++k) add(row.first + k, axis[k]);
    return norm(turn);
  }

  /// The gear `data` on the ball or free joint whose dofs start at `first`; in the parent's axes if
  /// `component`.
  KG_HD S jointGear(const Row<T>& row) {
    const int slides = m_.dofs[row.first].kind == DofKind::FreeSlide ? 3 : 0;
    const Quat<S> turn = robot_.turn(row.first + slides);
    const Vec3<S> gear = vectorAt(row.data + slides),
                  axis = row.component != 0 ? turn.inverse() * gear : gear;
    for (int k = 0; k < slides; ++k) add(row.first + k, S(row.data[k]));
    for (int k = 0; k < 3; ++k) add(row.first + slides + k, axis[k]);
    return slides == 0 ? dot(rotationVector(turn), axis) : S(0);
  }

  /// The gear `data` as a force and a torque along `axes`, at a site.
  KG_HD void applyGear(const Row<T>& row, const Quat<S>& axes, const Attachment<T>& site, T sign,
                       int lastSpared) {
    apply(site.body, robot_.pose(site).pos,
          Spatial<S>{axes * vectorAt(row.data + 3), axes * vectorAt(row.data)} * S(sign), lastSpared);
  }

  /// The pose of site `a` in site `b`, along the gear. The dofs up to `first` move both.
  KG_HD S siteOffset(const Row<T>& row) {
    const Pose<S> site = robot_.pose(row.a), reference = robot_.pose(row.b);
    const Pose<S> offset = relativePose(reference, site);
    applyGear(row, reference.quat, row.a, 1, row.first);
    applyGear(row, reference.quat, row.b, -1, row.first);
    return dot(offset.pos, vectorAt(row.data)) + dot(rotationVector(offset.quat), vectorAt(row.data + 3));
  }

  /// A rod of length data[0] from the crank `a` to a slider on the z axis of `b`.
  KG_HD S sliderCrank(const Row<T>& row) {
    const Pose<S> slider = robot_.pose(row.b);
    const Vec3<S> crank = robot_.pose(row.a).pos, axis = slider.quat.zAxis(), offset = crank - slider.pos;
    const S along = dot(offset, axis);
    const Vec3<S> across = offset - axis * along;
    const S squared = square(row.data[0]) - dot(across, across),
            rodAlong = squared > 0 ? sqrt(squared) : S(0);
    applyApart(row.a.body, crank, row.b.body, crank, {{}, squared > 0 ? axis + across / rodAlong : axis});
    return along - rodAlong;
  }

  /// Pulls evenly at the contacts of the body `first`. One within a link takes a share only in its gap.
  KG_HD void adhesion(const Row<T>& row) {
    const auto touches = [&](int index) {
      const PairLaw<T>& law = m_.pairLaws[robot_.in.contacts[index].pair];
      if (law.link1 == law.link2 && robot_.in.contacts[index].dist < law.margin) return false;
      return law.bodies[0] == row.first || law.bodies[1] == row.first;
    };
    int count = 0;
    for (int i = 0; i < robot_.in.contactCount; ++i) count += touches(i);
    for (int i = 0; i < robot_.in.contactCount; ++i) {
      if (!touches(i)) continue;
      const PairLaw<T>& law = m_.pairLaws[robot_.in.contacts[i].pair];
      const Contact<S> contact = robot_.contact(i);
      applyApart(law.bodies[0], contact.pos, law.bodies[1], contact.pos,
                 {{}, contact.normal * S(T(1) / count)});
    }
  }

  KG_HD Vec3<S> pointVelocity(int link, const Vec3<S>& point) const {
    return robot_.velocity(link).velocityAt(point - robot_.origin(link).template as<S>());
  }
  KG_HD Vec3<S> pointAcceleration(int link, const Vec3<S>& point) const {
    const Vec3<S> offset = point - robot_.origin(link).template as<S>();
    const Spatial<S> velocity = robot_.velocity(link);
    return robot_.acceleration(link).velocityAt(offset) +
           cross(velocity.angular, velocity.velocityAt(offset));
  }

  /// One world component of a's position less b's.
  KG_HD RowValue<S> connect(const Row<T>& row) {
    const Vec3<S> a = robot_.pose(row.a).pos, b = robot_.pose(row.b).pos, axis = Vec3<S>::unit(row.component);
    apply(row.a.body, a, {{}, axis});
    apply(row.b.body, b, {{}, -axis});
    return {dot(a - b, axis), dot(pointAcceleration(row.a.link, a) - pointAcceleration(row.b.link, b), axis)};
  }

  /// One component of the vector part of b^-1 a, times data[0].
  KG_HD RowValue<S> weld(const Row<T>& row) {
    const Quat<S> a = robot_.pose(row.a).quat, b = robot_.pose(row.b).quat;
    // That component of b^-1 x a is the inner product of any quaternion x with `probe`.
    const Quat<S> probe = b * Quat<S>{0, Vec3<S>::unit(row.component) * S(row.data[0])} * a.inverse();
    applyApart(row.a.body, {}, row.b.body, {}, {probe.v * S(T(0.5)), {}});
    const Vec3<S> spinA = robot_.velocity(row.a.link).angular, spinB = robot_.velocity(row.b.link).angular;
    const Vec3<S> gain = robot_.acceleration(row.a.link).angular - robot_.acceleration(row.b.link).angular;
    return {probe.w, dot(probe.v, gain + cross(spinA, spinB)) * T(0.5) -
                         probe.w * dot(spinA - spinB, spinA - spinB) * T(0.25)};
  }

  KG_HD void lift() {
    for (int i = 0; i < m_.counterweightCount; ++i) {
      const Counterweight<T>& weight = m_.counterweights[i];
      if constexpr (std::is_same_v<Sink, AdjointSink<T>>) {  // which wants only derivatives
        if (!robot_.moves(m_.bodies[weight.body].link)) continue;
      }
      const Vec3<S> force = m_.gravity.template as<S>() * (robot_.mass(weight.body) * -weight.share);
      apply(weight.body, robot_.inertialPose(weight.body).pos, {{}, force});
    }
  }

  const View& robot_;
  const Structure<T>& m_;
  Sink& sink_;
};

/// A coupling's position is that of the coordinate `first`, less this function of the coordinate `second`:
/// the quartic with coefficients data[0...4] about data[5].
template <class S>
struct CouplingCurve {
  using T = Real<S>;

  S value, derivative, bend;

  KG_HD CouplingCurve(const Row<T>& row, const S& second) {
    const T* c = row.data;
    const S x = row.second == kNone ? S(0) : second - c[5];
    value = c[0] + x * (c[1] + x * (c[2] + x * (c[3] + x * c[4])));
    derivative = c[1] + x * (2 * c[2] + x * (3 * c[3] + x * 4 * c[4]));
    bend = 2 * c[2] + x * (6 * c[3] + x * 12 * c[4]);
  }
};

}  // namespace kinegraph
