// Every kind of sensor, as one function of a ForceView.
#pragma once

#include "sim/sense/bodies.hpp"
#include "sim/sense/contact_sensors.hpp"
#include "sim/sense/tactile.hpp"
#include "sim/sense/volumes.hpp"

namespace kinegraph {

template <class T>
class SensorReading {
  using S = Dual<T>;

 public:
  KG_HD SensorReading(const ForceView<T>& robot, const SensorView<T>& view, const PackedSensor<T>& sensor,
                      T time)
      : robot_(robot), m_(robot.m), view_(view), sensor_(sensor), index_(sensor.object.index), time_(time) {}

  KG_HD_CALL void write(SensorWriter<T> out) const {
    using Kind = SensorKind;
    const Kind kind = sensor_.kind;
    const bool clips =
        sensor_.cutoff > 0 && kind != Kind::Normal && kind != Kind::FromTo && kind != Kind::Contact;
    if (clips) {
      out.low = -sensor_.cutoff;
      out.high = sensor_.cutoff;
    }
    const SensedObject<T>& object = sensor_.object;
    // clang-format off
    switch (kind) {
      case Kind::Touch: return out(touchForce(robot_, view_, view_.shapes[object.shapes.begin]));
      case Kind::Accelerometer: return out(local(acceleration().linear));
      case Kind::Velocimeter: return out(local(velocity(object).linear));
      case Kind::Gyro: return out(local(velocity(object).angular));
      case Kind::Force: return out(local(sensedWrench(robot_, object.bodies, pose(object).pos).linear));
      case Kind::Torque: return out(local(sensedWrench(robot_, object.bodies, pose(object).pos).angular));
      case Kind::Magnetometer: return out(local(view_.magnetic.template as<S>()));
      case Kind::Rangefinder: return writeRange<T, S>(robot_, view_, sensor_, out);
      case Kind::JointPos: case Kind::TendonPos: return out(robot_.coordinate(index_).position);
      case Kind::JointVel: case Kind::TendonVel: return out(robot_.coordinate(index_).rate);
      case Kind::ActuatorPos: return out(robot_.coordinate(actuator().coordinate).position * actuator().gear);
      case Kind::ActuatorVel: return out(robot_.coordinate(actuator().coordinate).rate * actuator().gear);
      case Kind::ActuatorFrc: return out(scalarForce(actuator().coordinate, {index_, index_ + 1}));
      case Kind::JointActuatorFrc: return out(jointActuation());
      case Kind::TendonActuatorFrc: return out(scalarForce(index_, m_.coordinates[index_].actuators));
      case Kind::BallQuat: return out(robot_.turn(index_));
      case Kind::BallAngVel: return out(Vec3<S>{robot_.speed(index_), robot_.speed(index_ + 1), robot_.speed(index_ + 2)});
      case Kind::JointLimitPos: case Kind::TendonLimitPos: return out(limit().depth);
      case Kind::JointLimitVel: case Kind::TendonLimitVel: return out(robot_.coordinate(index_).rate * limit().sign);
      case Kind::JointLimitFrc: case Kind::TendonLimitFrc: return out(robot_.reaction(index_, true) * limit().sign);
      case Kind::FramePos: return out(relative().pos);
      case Kind::FrameQuat: return out(relative().quat);
      case Kind::FrameXAxis: return out(relative().quat.xAxis());
      case Kind::FrameYAxis: return out(relative().quat.yAxis());
      case Kind::FrameZAxis: return out(relative().quat.zAxis());
      case Kind::FrameLinVel: return out(relativeVelocity().linear);
      case Kind::FrameAngVel: return out(relativeVelocity().angular);
      case Kind::FrameLinAcc: return out(acceleration().linear);
      case Kind::FrameAngAcc: return out(acceleration().angular);
      case Kind::SubtreeCom: return out(subtreeMotion<S>(robot_, object.bodies).centre);
      case Kind::SubtreeLinVel: return out(subtreeMotion<S>(robot_, object.bodies).velocity);
      case Kind::SubtreeAngMom: return out(subtreeMotion<S>(robot_, object.bodies).angularMomentum);
      case Kind::InsideSite: return out(S(int{isInside()}));
      case Kind::Distance: case Kind::Normal: case Kind::FromTo: return writeGap(out);
      case Kind::Contact: return ContactSensor<T>(robot_, view_, sensor_).write(out);
      case Kind::Tactile: return writeTactile<T, S>(robot_, view_, sensor_, out);
      case Kind::Protrusion: return out(protrusion<T, S>(robot_, view_, sensor_));
      case Kind::PotentialEnergy: return out(potentialEnergy(robot_));
      case Kind::KineticEnergy: return out(kineticEnergy(robot_));
      case Kind::Clock: return out(S(time_));
    }
    // clang-format on
  }

 private:
  KG_HD Pose<S> pose(const SensedObject<T>& object) const {
    return object.kind == ObjectKind::Body ? inertialPose<S>(robot_, object.frame.body)
                                           : framePose<S>(robot_, object.frame);
  }
  KG_HD Spatial<S> velocity(const SensedObject<T>& object) const {
    return velocityAt<S>(robot_, object.frame.link, pose(object).pos);
  }
  KG_HD_CALL Vec3<S> local(const Vec3<S>& v) const { return pose(sensor_.object).quat.inverse() * v; }
  KG_HD_CALL Pose<S> relative() const { return relativePose(pose(sensor_.reference), pose(sensor_.object)); }

  KG_HD_CALL Spatial<S> acceleration() const {
    return accelerationAt(robot_, sensor_.object.frame.link, pose(sensor_.object).pos);
  }

  /// As seen from the reference, in its axes.
  KG_HD_CALL Spatial<S> relativeVelocity() const {
    const Pose<S> base = pose(sensor_.reference);
    const Spatial<S> motion =
        velocity(sensor_.object) - velocity(sensor_.reference).motionAt(pose(sensor_.object).pos - base.pos);
    return {base.quat.inverse() * motion.angular, base.quat.inverse() * motion.linear};
  }

  KG_HD const PackedActuator<T>& actuator() const { return m_.actuators[index_]; }

  KG_HD_CALL S scalarForce(int coordinate, IndexRange actuators) const {
    return robot_.actuation(coordinate, robot_.coordinate(coordinate), actuators).own;
  }

  KG_HD_CALL S jointActuation() const {
    const Coordinate<T>& law = m_.coordinates[index_];
    S sum = robot_.actuation(index_, robot_.coordinate(index_), law.actuators).along.value;
    for (int c = m_.nv; c < m_.coordinateCount(); ++c) {
      const bool lifts = c - m_.nv == m_.liftRow && law.compensatesThroughActuators;
      if (!lifts && m_.coordinates[c].actuators.size() == 0) continue;
      const auto along = robot_.coordinate(c, kNone, index_);
      sum += lifts ? along.entry
                   : along.entry * robot_.actuation(c, along, m_.coordinates[c].actuators).along.value;
    }
    return law.actuationLimit.clamp(sum);
  }

  struct Limit {
    S depth;  // negative past the limit
    T sign;   // of the way back; 0 within the limits
  };

  KG_HD_CALL Limit limit() const {
    const IndexRange range = m_.coordinates[index_].constraints;
    const S position = robot_.coordinate(index_).position;
    for (int i = range.begin; i < range.end; ++i) {
      const S excess = position - m_.constraints[i].bounds.clamp(position);
      if (m_.constraints[i].kind == ConstraintKind::Limit && excess.value != 0)
        return {-abs(excess), T(excess < 0 ? 1 : -1)};
    }
    return {};
  }

  KG_HD bool isInside() const {
    return siteContains<T>(robot_, view_, view_.shapes[sensor_.reference.shapes.begin],
                           valueOf(pose(sensor_.object).pos));
  }

  KG_HD void writeGap(SensorWriter<T>& out) const {
    const ContactPoint<S> gap = nearestPoints<T, S>(robot_, view_, sensor_);
    if (sensor_.kind == SensorKind::Distance) return out(gap.dist);
    if (sensor_.kind == SensorKind::Normal) return out(gap.normal);
    out(gap.pos - gap.normal * (gap.dist * T(0.5)));
    out(gap.pos + gap.normal * (gap.dist * T(0.5)));
  }

  const ForceView<T>& robot_;
  const Structure<T>& m_;
  const SensorView<T>& view_;
  const PackedSensor<T>& sensor_;
  int index_;
  T time_;
};

}  // namespace kinegraph
