#include "sim/policy/observation.hpp"

#include <algorithm>

#include "sim/cost/cost.hpp"
#include "sim/motion/variants.hpp"
#include "sim/policy/episode_tables.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/observations.hpp"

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

void addCue(const Task& task, StandardObservation cue, std::vector<Feature>& features) {
  constexpr double kShortestWave = 0.25;  // seconds
  if (cue == StandardObservation::Command) {
    for (int i = 0; i < 3; ++i) features.push_back({FeatureKind::Command, i});
  } else if (cue == StandardObservation::Phase) {
    const int pauses =
        std::ranges::any_of(task.observations,
                            [](const Observation& it) {
                              return standardOf(it) == StandardObservation::Command && !it.criticOnly;
                            })
            ? 1
            : 0;
    features.insert(features.end(),
                    {{FeatureKind::GaitSine, 0, pauses}, {FeatureKind::GaitCosine, 0, pauses}});
  } else {
    // Waves let a small network tell near instants apart.
    features.push_back({FeatureKind::Time});
    for (int waves = 1; task.horizon() / waves >= kShortestWave; waves *= 2)
      features.insert(features.end(), {{FeatureKind::Time, waves, 1}, {FeatureKind::Time, waves, 2}});
  }
}

std::vector<Feature> observedFeatures(const Task& task, bool forCritic) {
  const Task observed = observedTask(task);
  auto term = observed.terms.begin();
  std::vector<Feature> features;
  int first = 0;
  for (const Observation& observation : task.observations) {
    if (observation.criticOnly && !forCritic) break;
    if (isCue(observation)) {
      addCue(task, standardOf(observation).value(), features);
      continue;
    }
    const int rows = term++->expression->rows;
    for (int lag = forCritic ? 0 : observation.history - 1; lag >= 0; --lag) {
      for (int row = first; row < first + rows; ++row)
        features.push_back({forCritic ? FeatureKind::Exact : FeatureKind::Observed, row, lag});
    }
    first += rows;
  }
  return features;
}

}  // namespace

std::vector<Feature> criticFeaturesOf(const Task& task) {
  if (task.observations.empty()) return {};
  std::vector<Feature> features = observedFeatures(task, true);
  for (int i = 0; i < kTraitCount; ++i) features.push_back({FeatureKind::Trait, i});
  return features;
}

std::vector<Feature> featuresOf(const Task& task) {
  if (!task.observations.empty()) return observedFeatures(task, false);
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
  if (task.phasePeriod() > 0) addCue(task, StandardObservation::Phase, features);
  if (!task.policy.speeds.empty()) features.push_back({FeatureKind::Command});
  if (task.commands) addCue(task, StandardObservation::Command, features);
  if (needsClock(task)) addCue(task, StandardObservation::Clock, features);
  return features;
}

}  // namespace kinegraph
