// The numbers of a model that may differ by world, one row a world.
//
// A row starts with the *fields*, which have mjModel's names and shapes. The rest is *derived* from them, as
// by mj_setConst: derive.hpp does that.
#pragma once

#include <array>
#include <cstddef>

#include "sim/math/spatial.hpp"

namespace kinegraph {

enum class Field {
  BodyMass,
  BodyIpos,
  BodyInertia,
  DofArmature,
  DofDamping,
  DofFrictionLoss,
  JntStiffness,
  GeomFriction,
  ActuatorGainprm,
  ActuatorBiasprm
};
constexpr std::array kFieldNames{"body_mass",        "body_ipos",        "body_inertia",  "dof_armature",
                                 "dof_damping",      "dof_frictionloss", "jnt_stiffness", "geom_friction",
                                 "actuator_gainprm", "actuator_biasprm"};
constexpr int kFieldCount = kFieldNames.size();
constexpr int kActuatorParams = 10;

/// Of its array in mjModel.
constexpr int rowWidth(Field field) {
  if (field >= Field::ActuatorGainprm) return kActuatorParams;
  return field == Field::BodyIpos || field == Field::BodyInertia || field == Field::GeomFriction ? 3 : 1;
}

/// Whether its numbers may be negative.
KG_HD bool isSigned(Field field) { return field == Field::BodyIpos || field >= Field::ActuatorGainprm; }

/// The fields in which worlds may differ from their model. They are named up front, since values choose
/// structure: with no friction loss a dof has no constraint, and with no damping Euler has no implicit solve.
class Variation {
 public:
  constexpr Variation() = default;
  constexpr Variation(std::initializer_list<Field> fields) {
    for (const Field field : fields) add(field);
  }
  constexpr void add(Field field) { bits_ |= 1U << static_cast<int>(field); }
  KG_HD constexpr bool has(Field field) const { return (bits_ >> static_cast<int>(field) & 1U) != 0; }
  constexpr bool any() const { return bits_ != 0; }
  KG_HD bool hasBodies() const {
    return has(Field::BodyMass) || has(Field::BodyIpos) || has(Field::BodyInertia);
  }
  /// Whether the mass matrix varies, and with it the inverse weights and acc0.
  KG_HD bool changesWeights() const { return hasBodies() || has(Field::DofArmature); }
  bool operator==(const Variation&) const = default;

  /// A promise that no world's friction is so low that a pyramid must give (contact_law.hpp), which spares
  /// the General kernels. A world that breaks it has the fault kSlippery.
  bool gripping = false;

 private:
  unsigned bits_ = 0;
};

/// Where each array starts in a row.
struct ParameterLayout {
  int fields[kFieldCount];
  int pairFriction;  // [5] for each <pair>
  int links, coordinates;
  int bodyInvWeights, dofInvWeights, tendonInvWeights, constraintInvWeights, acc0;
  int size;
};

template <class T>
struct alignas(16) CoordinateParameters {
  T stiffness, damping, armature, frictionLoss;
};

/// One world's row. `N` is the type of its numbers, which is const for all but `derive`.
template <class N>
struct ParameterRow {
  using T = std::remove_const_t<N>;
  template <class Item>
  using Like = std::conditional_t<std::is_const_v<N>, const Item, Item>;

  using Lifted = T;

  const ParameterLayout& at;
  N* numbers;

  // A law that reads its numbers through `lift` has its derivatives by them: see nudged_parameters.hpp.
  KG_HD static ParameterRow along(const ParameterRow& p, int /*column*/) { return p; }
  KG_HD T lift(const T& number) const { return number; }

  KG_HD N* operator[](Field field) const { return numbers + at.fields[static_cast<int>(field)]; }
  KG_HD T mass(int body) const { return (*this)[Field::BodyMass][body]; }
  KG_HD Vec3<T> centre(int body) const { return Vec3<T>::load((*this)[Field::BodyIpos] + 3 * body); }
  KG_HD Vec3<T> moments(int body) const { return Vec3<T>::load((*this)[Field::BodyInertia] + 3 * body); }
  KG_HD N* gain(int actuator) const { return (*this)[Field::ActuatorGainprm] + kActuatorParams * actuator; }
  KG_HD N* bias(int actuator) const { return (*this)[Field::ActuatorBiasprm] + kActuatorParams * actuator; }

  KG_HD Like<RigidMass<T>>& link(int index) const {
    return reinterpret_cast<Like<RigidMass<T>>*>(numbers + at.links)[index];
  }
  KG_HD Like<CoordinateParameters<T>>& coordinate(int index) const {
    return reinterpret_cast<Like<CoordinateParameters<T>>*>(numbers + at.coordinates)[index];
  }
  /// At qpos0: the mean inverse mass, then the mean inverse inertia.
  KG_HD N* bodyInvWeight(int body) const { return numbers + at.bodyInvWeights + 2 * body; }
  KG_HD N& dofInvWeight(int dof) const { return numbers[at.dofInvWeights + dof]; }
  KG_HD N& tendonInvWeight(int tendon) const { return numbers[at.tendonInvWeights + tendon]; }
  /// R = invWeight (1 - impedance) / impedance.
  KG_HD N& constraintInvWeight(int constraint) const { return numbers[at.constraintInvWeights + constraint]; }
  /// The norm of the acceleration from a unit force of the actuator, at qpos0.
  KG_HD N& acc0(int actuator) const { return numbers[at.acc0 + actuator]; }
};

template <class T>
using Parameters = ParameterRow<const T>;

/// Rows in a device's memory. Worlds take them in turns, so one row is shared by all.
template <class T>
struct ParameterRows {
  const T* data = nullptr;
  int width = 0, count = 1;

  KG_HD const T* operator()(int world) const {
    return count == 1 ? data : data + static_cast<std::size_t>(world % count) * width;
  }
};

}  // namespace kinegraph
