#include <algorithm>
#include <utility>

#include "sim/packed/packing.hpp"
#include "sim/packed/spread.hpp"

namespace kinegraph {
namespace {

/// Makes room at the end of the row, for whole CoordinateParameters.
int reserve(ParameterLayout& layout, size_t count) {
  return std::exchange(layout.size, layout.size + roundUp(static_cast<int>(count), 4));
}

}  // namespace

std::vector<double> fieldOf(const Model& model, Field field) {
  std::vector<double> values;
  const auto append = [&](const Vec3d& v) { values.insert(values.end(), {v.x, v.y, v.z}); };
  for (const Body& body : model.bodies) {
    if (field == Field::BodyMass) values.push_back(body.mass);
    if (field == Field::BodyIpos) append(body.inertialPose.pos);
    if (field == Field::BodyInertia) append(body.inertia);
  }
  for (const Joint& joint : model.joints) {
    const auto byDof = [&](double value) { values.insert(values.end(), dofCount(joint.type), value); };
    if (field == Field::DofArmature) byDof(joint.armature - joint.actuatorArmature);
    if (field == Field::DofDamping) byDof(joint.damping - joint.actuatorDamping);
    if (field == Field::DofFrictionLoss) byDof(joint.frictionLoss);
    if (field == Field::JntStiffness) values.push_back(joint.stiffness);
  }
  for (const Geom& geom : model.geoms) {
    if (field == Field::GeomFriction) append(geom.friction);
  }
  for (const Actuator& actuator : model.actuators) {
    const auto& params = field == Field::ActuatorGainprm ? actuator.gainParams : actuator.biasParams;
    if (field == Field::ActuatorGainprm || field == Field::ActuatorBiasprm)
      values.insert(values.end(), params.begin(), params.end());
  }
  return values;
}

FieldOwner ownerOf(const Model& model, Field field, int index) {
  const auto evenly = [&](const char* kind, const auto& elements) {
    const int width = rowWidth(field), id = index / width;
    return FieldOwner{kind, &elements[id], id, {id * width, (id + 1) * width}};
  };
  if (field <= Field::BodyInertia) return evenly("body", model.bodies);
  if (field == Field::JntStiffness) return evenly("joint", model.joints);
  if (field == Field::GeomFriction) return evenly("geom", model.geoms);
  if (field >= Field::ActuatorGainprm) return evenly("actuator", model.actuators);
  const auto joint = std::ranges::upper_bound(model.joints, index, {}, &Joint::dofAddress) - 1;
  return {"joint",
          &*joint,
          static_cast<int>(joint - model.joints.begin()),
          {joint->dofAddress, joint->dofAddress + dofCount(joint->type)}};
}

ParameterLayout layOutParameters(const Model& model) {
  ParameterLayout layout{};
  for (int i = 0; i < kFieldCount; ++i)
    layout.fields[i] = reserve(layout, fieldOf(model, static_cast<Field>(i)).size());
  layout.pairFriction = reserve(layout, 5 * model.pairs.size());
  layout.bodyInvWeights = reserve(layout, 2 * model.bodies.size());
  layout.dofInvWeights = reserve(layout, model.nv);
  layout.tendonInvWeights = reserve(layout, model.tendons.size());
  layout.acc0 = reserve(layout, model.actuators.size());
  return layout;
}

template <class T>
void packParameters(const Model& model, PackedModel<T>& packed) {
  const Structure<T>& m = packed.view;
  ParameterLayout& layout = packed.view.layout;
  layout.links = reserve(layout, m.linkCount * sizeof(RigidMass<T>) / sizeof(T));
  layout.coordinates = reserve(layout, 4 * m.coordinateCount());
  layout.constraintInvWeights = reserve(layout, m.constraintCount);
  packed.row.resize(layout.size / 4);

  const ParameterRow<T> p{layout, reinterpret_cast<T*>(packed.row.data())};
  for (int i = 0; i < kFieldCount; ++i)
    std::ranges::copy(fieldOf(model, static_cast<Field>(i)), p[static_cast<Field>(i)]);
  T* friction = p.numbers + layout.pairFriction;
  for (const ContactPair& pair : model.pairs) friction = std::ranges::copy(pair.friction, friction).out;
  for (int i = 0; i < m.rowCount; ++i) p.coordinate(m.nv + i) = packed.rowParameters[i];
  spreadFields(SerialTeam{}, m, p);

  // The model has these from the same code as any world, and in f64.
  for (int i = 0; i < m.bodyCount; ++i) std::ranges::copy(model.bodies[i].invWeight, p.bodyInvWeight(i));
  for (int i = 0; i < m.nv; ++i) p.dofInvWeight(i) = T(model.dofInvWeight[i]);
  for (int i = 0; i < m.tendonCount; ++i) p.tendonInvWeight(i) = T(model.tendons[i].invWeight);
  for (int i = 0; i < m.actuatorCount; ++i) p.acc0(i) = T(model.actuators[i].acc0);
  spreadInvWeights(SerialTeam{}, m, p);
}

template void packParameters(const Model&, PackedModel<float>&);
template void packParameters(const Model&, PackedModel<double>&);

}  // namespace kinegraph
