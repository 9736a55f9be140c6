#include "sim/dynamics/constants.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/dynamics/forward.hpp"
#include "sim/packed/device_model.hpp"

namespace kinegraph {
namespace {

using Vector = std::vector<double>;

/// The robot standing still at one pose, with no contacts.
class Standstill {
 public:
  Standstill(const Model& model, const Vector& qpos)
      : cpu_(openDevice(kCpu, 1)),
        model_(*cpu_, model, Contacts::Off),
        zeros_(model.nv + model.nu()),
        workspace_(*cpu_, workspaceBytes<General>(model_.view(), 0)),
        arena_(workspace_.data()),
        e_(arena_, model_.view(), 0, {qpos.data(), zeros_.data(), zeros_.data(), zeros_.data(), nullptr, 0}) {
    prepareEvaluation(SerialTeam{}, e_);
    std::copy_n(e_.mass.quads, e_.mass.quadCount(), e_.hessian.quads);
    factorCholesky(SerialTeam{}, e_.hessian);
  }

  const Structure<double>& view() const { return model_.view(); }
  double position(int coordinate) const { return e_.coordinates[coordinate].position; }
  double massOnDiagonal(int dof) const { return e_.mass(dof, dof); }

  Vector jacobian(int coordinate, double gear = 1) const {
    Vector row(view().paddedDofs());
    for (int i = 0; i < view().nv; ++i) row[i] = gear * e_.jacobianEntry(coordinate, i);
    return row;
  }

  /// Of a point of a link: its velocity along (0 to 2) or its spin about (3 to 5) a world axis.
  Vector jacobian(const Attachment<double>& frame, int component) const {
    Vector row(view().paddedDofs());
    for (int i = view().links[frame.link].lastDof; i != kNone; i = view().dofs[i].parent) {
      const Spatial<double> motion = e_.k.axisAt(view(), i, e_.k.poseOf(frame).pos);
      row[i] = component < 3 ? motion.linear[component] : motion.angular[component - 3];
    }
    return row;
  }

  Vector accelerationBy(Vector force) const {
    solveCholesky(SerialTeam{}, e_.hessian, force.data(), e_.scratch);
    return force;
  }

  /// J M^-1 J'.
  double invWeight(const Vector& jacobian) const {
    return dotPadded(jacobian.data(), accelerationBy(jacobian).data(), view().paddedDofs());
  }

 private:
  using General = Evaluation<double, Variant::General>;

  std::unique_ptr<Device> cpu_;
  DeviceModel<double> model_;
  Vector zeros_;
  Buffer<std::byte> workspace_;
  Arena arena_;
  General e_;
};

/// A leaf on the world that only slides along its own axes, with its inertia in its own frame. MuJoCo gives
/// such a body the inverse weight of its mass alone.
bool isPlainSlider(const Model& model, int index) {
  const Body& body = model.bodies[index];
  const auto isChild = [&](const Body& other) { return other.parent == index; };
  const Body& parent = model.bodies[body.parent];
  const bool onWorld = body.parent == 0 || (parent.parent == 0 && parent.jointCount == 0);
  constexpr double kSameFrame = 1e-6;
  if (body.jointCount == 0 || !onWorld || norm(body.inertialPose.pos) > kSameFrame ||
      norm(body.inertialPose.quat.v) > kSameFrame || std::ranges::any_of(model.bodies, isChild)) {
    return false;
  }
  return std::all_of(&model.joints[body.firstJoint], &model.joints[body.firstJoint] + body.jointCount,
                     [](const Joint& joint) {
                       const int axes = (joint.axis.x != 0) + (joint.axis.y != 0) + (joint.axis.z != 0);
                       return joint.type == JointType::Slide && norm(joint.pos) == 0 && axes == 1;
                     });
}

void deriveBodyWeights(const Standstill& rest, Model& model) {
  for (int i = 1; i < rest.view().bodyCount; ++i) {
    Body& body = model.bodies[i];
    const Attachment<double>& frame = rest.view().bodies[i];
    body.invWeight = {};
    for (int k = 0; k < 6; ++k) {
      body.invWeight[k / 3] +=
          rest.invWeight(rest.jacobian({frame.link, frame.pose * body.inertialPose}, k)) / 3;
    }
    if (isPlainSlider(model, i)) body.invWeight = {1 / std::max(body.mass, kTiny<double>), 0};
  }
}

void deriveJointWeights(const Standstill& rest, Model& model) {
  for (Joint& joint : model.joints) {
    const int count = dofCount(joint.type), group = std::min(count, 3);
    double total = 0;
    for (int first = joint.dofAddress; first < joint.dofAddress + count; first += group) {
      double sum = 0;
      for (int i = first; i < first + group; ++i) sum += rest.invWeight(rest.jacobian(i));
      if (isPlainSlider(model, joint.body)) sum = model.bodies[joint.body].invWeight[0];
      std::fill_n(&model.dofInvWeight[first], group, sum / group);
      total += sum;
    }
    const auto [timeConstant, dampingRatio] = joint.springDamper;
    if (timeConstant <= 0 || dampingRatio <= 0) continue;
    const double inertia = count / std::max(total, kTiny<double>);
    joint.stiffness = inertia / square(timeConstant * dampingRatio);
    joint.damping = 2 * inertia / timeConstant + joint.actuatorDamping;
  }
}

void deriveActuators(const Standstill& rest, Model& model) {
  for (const PackedActuator<double>& packed : std::span(rest.view().actuators, model.nu())) {
    Actuator& actuator = model.actuators[packed.ctrlAddress];
    const Vector moment = rest.jacobian(packed.coordinate, packed.gear),
                 acceleration = rest.accelerationBy(moment);
    actuator.acc0 = sqrt(dotPadded(acceleration.data(), acceleration.data(), rest.view().paddedDofs()));

    const double stiffness = actuator.gainParams[0], dampingRatio = actuator.biasParams[2];
    if (stiffness != -actuator.biasParams[1] || dampingRatio <= 0) continue;
    double mass = 0;
    for (int i = 0; i < model.nv; ++i) {
      if (square(moment[i]) > kTiny<double>) mass += rest.massOnDiagonal(i) / square(moment[i]);
    }
    actuator.biasParams[2] = -2 * dampingRatio * sqrt(stiffness * mass);
  }
}

void deriveTendons(const Standstill& rest, Model& model) {
  if (model.tendons.empty()) return;
  const Standstill slack(model, model.qposSpring);
  for (size_t i = 0; i < model.tendons.size(); ++i) {
    Tendon& tendon = model.tendons[i];
    const int coordinate = rest.view().tendonCoordinates[i];
    tendon.length0 = rest.position(coordinate);
    tendon.invWeight = rest.invWeight(rest.jacobian(coordinate));
    if (tendon.springLength == std::array{-1.0, -1.0}) tendon.springLength.fill(slack.position(coordinate));
  }
}

}  // namespace

void deriveConstants(Model& model) {
  if (model.nv > kMostDofs) {
    throw InputError({model.path}, fmt::format("the model has {} degrees of freedom; the limit is {}",
                                               model.nv, kMostDofs));
  }
  model.dofInvWeight.assign(model.nv, 0);
  const Standstill rest(model, model.qpos0);
  deriveBodyWeights(rest, model);
  deriveJointWeights(rest, model);
  deriveTendons(rest, model);
  deriveActuators(rest, model);
}

}  // namespace kinegraph
