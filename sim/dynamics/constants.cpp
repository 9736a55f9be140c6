#include "sim/dynamics/constants.hpp"

#include <algorithm>

#include "sim/dynamics/derive.hpp"
#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

/// A spring and damper with the asked time constant and damping ratio, under the joint's mean inertia.
void applySpringDamper(const Model& model, Joint& joint) {
  const auto [timeConstant, dampingRatio] = joint.springDamper;
  if (timeConstant <= 0 || dampingRatio <= 0) return;
  double total = 0;
  for (int i = 0; i < dofCount(joint.type); ++i) total += model.dofInvWeight[joint.dofAddress + i];
  const double inertia = dofCount(joint.type) / std::max(total, kTiny<double>);
  joint.stiffness = inertia / square(timeConstant * dampingRatio);
  joint.damping = 2 * inertia / timeConstant + joint.actuatorDamping;
}

/// A servo's positive biasprm[2] is a damping ratio, under the inertia that it feels.
void applyDampingRatio(double invWeight, Actuator& actuator) {
  const double stiffness =
      actuator.gain == ActuatorGain::Pid ? -actuator.biasParams[1] : actuator.gainParams[0];
  if (stiffness != -actuator.biasParams[1] || actuator.biasParams[2] <= 0) return;
  if (stiffness < 0) throw InputError(actuator.source, "a damping ratio needs a positive stiffness");
  actuator.biasParams[2] *= invWeight > kTiny<double> ? -2 * sqrt(stiffness / invWeight) : 0;
}

}  // namespace

void deriveConstants(Model& model) {
  model.dofInvWeight.assign(model.nv, 0);
  PackedModel<double> packed = packModel<double>(model, Contacts::Off);
  const Structure<double>& m = packed.view;
  std::vector<Quad<double>> workspace(workspaceBytes<DerivePass<double>>(m) / sizeof(Quad<double>) + 1);
  Arena arena(reinterpret_cast<std::byte*>(workspace.data()));
  const DerivePass<double> pass(arena, m, reinterpret_cast<double*>(packed.row.data()));
  pass.run(SerialTeam{});

  const Parameters<double> p = packed.parameters();
  for (int i = 1; i < m.bodyCount; ++i) std::copy_n(p.bodyInvWeight(i), 2, model.bodies[i].invWeight.begin());
  for (int i = 0; i < m.nv; ++i) model.dofInvWeight[i] = p.dofInvWeight(i);
  for (Joint& joint : model.joints) applySpringDamper(model, joint);
  for (const PackedActuator<double>& moved : packed.actuators) {
    Actuator& actuator = model.actuators[moved.id];
    actuator.acc0 = p.acc0(moved.id);
    applyDampingRatio(pass.weighCoordinate(SerialTeam{}, moved.coordinate, moved.gear), actuator);
  }
  for (int i = 0; i < m.tendonCount; ++i) {
    model.tendons[i].length0 = pass.position(m.tendonCoordinates[i]);
    model.tendons[i].invWeight = p.tendonInvWeight(i);
    if (model.tendons[i].armature != 0 && m.coordinates[m.tendonCoordinates[i]].crossesBranches) {
      model.warnings.push_back(located(
          model.tendons[i].source,
          "as in MuJoCo, this tendon's armature does not couple the branches of the tree that it joins"));
    }
  }
  pass.place(SerialTeam{}, model.qposSpring.data());
  for (int i = 0; i < m.tendonCount; ++i) {
    std::array<double, 2>& slack = model.tendons[i].springLength;
    if (slack == std::array{-1.0, -1.0}) slack.fill(pass.position(m.tendonCoordinates[i]));
  }
}

}  // namespace kinegraph
