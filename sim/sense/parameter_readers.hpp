// Which sensors read which numbers of a row of parameters, other than through qacc.
#pragma once

#include "sim/sense/sensor_view.hpp"

namespace kinegraph {

/// One number of a row.
template <class T>
class ParameterReaders {
 public:
  /// A number that `varied` cannot change has no readers.
  KG_HD ParameterReaders(const Structure<T>& m, Variation varied, int place) : m_(m) {
    const ParameterLayout& at = m.layout;
    const auto within = [&](int begin, int count) { return place >= begin && place < begin + count; };
    const auto start = [&](Field field) { return at.fields[static_cast<int>(field)]; };
    const auto in = [&](Field field, int count) { return varied.has(field) && within(start(field), count); };
    const auto derived = [&](int begin, int count) {
      return varied.changesWeights() && within(begin, count);
    };
    const int ofDof = within(at.coordinates, 4 * m.nv) ? (place - at.coordinates) % 4 : kNone;
    centre_ = in(Field::BodyIpos, 3 * m.bodyCount);
    body_ = centre_ || in(Field::BodyMass, m.bodyCount) || in(Field::BodyInertia, 3 * m.bodyCount);
    energy_ =
        (ofDof == 0 && varied.has(Field::JntStiffness)) || (ofDof == 2 && varied.has(Field::DofArmature));
    contact_ = in(Field::GeomFriction, 3 * m.geomCount) || derived(at.bodyInvWeights, 2 * m.bodyCount);
    constraint_ = derived(at.constraintInvWeights, m.constraintCount);
    for (int k = 0; k < 2; ++k) {
      const Field field = k == 0 ? Field::ActuatorGainprm : Field::ActuatorBiasprm;
      if (in(field, kActuatorParams * m.actuatorCount)) actuator_ = (place - start(field)) / kActuatorParams;
    }
    if (derived(at.acc0, m.actuatorCount)) actuator_ = place - at.acc0;
  }

  KG_HD bool include(const PackedSensor<T>& sensor) const {
    using Kind = SensorKind;
    const int index = sensor.object.index;
    switch (sensor.kind) {
      case Kind::Touch:
      case Kind::Contact:
      case Kind::Tactile:
        return contact_;
      case Kind::Force:
      case Kind::Torque:
        return body_ || contact_ || (m_.rowCount > m_.linearRowCount && (constraint_ || actuator_ != kNone));
      case Kind::ActuatorFrc:
        return drives(m_.actuators[index].coordinate);
      case Kind::TendonActuatorFrc:
        return drives(index);
      case Kind::JointActuatorFrc:
        return drives(index) || (m_.rowCount > 0 && actuator_ != kNone) || (m_.liftRow != kNone && body_);
      case Kind::JointLimitFrc:
      case Kind::TendonLimitFrc:
        return constraint_;
      case Kind::SubtreeCom:
      case Kind::SubtreeLinVel:
      case Kind::SubtreeAngMom:
        return body_;
      case Kind::PotentialEnergy:
      case Kind::KineticEnergy:
        return body_ || energy_;
      default:
        return centre_ &&
               (sensor.object.kind == ObjectKind::Body || sensor.reference.kind == ObjectKind::Body);
    }
  }

 private:
  KG_HD bool drives(int coordinate) const {
    const IndexRange own = m_.coordinates[coordinate].actuators;
    for (int d = own.begin; d < own.end; ++d) {
      if (m_.actuators[d].id == actuator_) return true;
    }
    return false;
  }

  const Structure<T>& m_;
  bool centre_, body_, energy_, contact_, constraint_;
  int actuator_ = kNone;
};

}  // namespace kinegraph
