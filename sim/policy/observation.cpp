#include "sim/policy/observation.hpp"

#include <algorithm>

#include "sim/cost/cost.hpp"
#include "sim/policy/training.hpp"
#include "sim/task/anatomy.hpp"

namespace kinegraph {
namespace {

bool asksForAPlace(const Task& task, const Anatomy& anatomy) {
  const auto carries = [&](int joint) {
    return std::ranges::count(anatomy.rootJoints, joint) > 0 &&
           task.model->joints[joint].type != JointType::Hinge;
  };
  return std::ranges::any_of(task.terms, [&](const Term& term) {
    return term.residual == Residual::Position || term.residual == Residual::CentreOfMass ||
           (term.residual == Residual::JointPosition && std::ranges::any_of(term.joints, carries));
  });
}

void addJoint(const Model& model, const Joint& joint, bool placeless, std::vector<Feature>& features) {
  const int address = joint.qposAddress, dof = joint.dofAddress;
  if (joint.type == JointType::Hinge && !joint.range.limited) {
    features.insert(features.end(),
                    {{FeatureKind::Sine, address, 0, dof}, {FeatureKind::Cosine, address, 0, dof}});
  } else if (dofCount(joint.type) == 1) {
    const bool level = std::abs((model.bodies[joint.body].pose.quat * joint.axis).z) < 1e-6;
    if (!placeless || joint.type != JointType::Slide || !level)
      features.push_back({FeatureKind::State, address, 0, dof});
  } else {
    const int slides = joint.type == JointType::Free ? 3 : 0;
    for (int i = placeless ? 2 : 0; i < slides; ++i)
      features.push_back({FeatureKind::State, address + i, 0, dof + i});
    for (int part = 0; part < 6; ++part)
      features.push_back({FeatureKind::Axis, address + slides, part, dof + slides});
  }
}

}  // namespace

std::vector<Feature> featuresOf(const Task& task) {
  const Model& model = *task.model;
  const Anatomy anatomy(model);
  const bool placeless = task.policy.observesPlace ? !*task.policy.observesPlace
                                                   : anatomy.floating && !asksForAPlace(task, anatomy);
  std::vector<Feature> features;
  for (int i = 0; i < std::ssize(model.joints); ++i) {
    addJoint(model, model.joints[i], placeless && std::ranges::count(anatomy.rootJoints, i) > 0, features);
  }
  for (int i = 0; i < model.nv + model.na + task.steeringCount(); ++i)
    features.push_back({FeatureKind::State, model.nq + i, 0, model.nv + i});
  const Columns columns = columnsOf(task);
  for (int i = 0; i < columns.remembered; ++i)
    features.push_back({FeatureKind::PreviousAction, i, 0, columns.tangent + i});
  if (gaitPeriod(task) > 0)
    features.insert(features.end(), {{FeatureKind::GaitSine}, {FeatureKind::GaitCosine}});
  if (!task.policy.speeds.empty()) features.push_back({FeatureKind::Command});
  return features;
}

}  // namespace kinegraph
