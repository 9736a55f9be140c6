#include "sim/task/search_step.hpp"

#include <algorithm>

#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

/// A spring's phase in one step, in radians; a semi-implicit step is stable up to 2.
constexpr double kMostPhase = 1;
/// Steps times nv squared. A cheaper search keeps the model's step, whose plans are a little better.
constexpr double kCostlyWindow = 60'000;
constexpr double kRounding = 1e-6;

/// Half a constraint's time constant: with a longer step, MuJoCo would soften it.
double longestStepFor(const Compliance<double>& law) {
  return 1 / (law.high * std::max(law.damping, 2 * std::sqrt(law.stiffness)));
}

/// Whether the only forces that need a short step are constraints, and linear springs and dampers on joints.
bool hasPlainForces(const Model& model, const PackedModel<double>& packed) {
  const auto isPlain = [&](const PackedActuator<double>& actuator) {
    return actuator.coordinate < model.nv && actuator.gain == ActuatorGain::Fixed &&
           (actuator.bias == ActuatorBias::None || actuator.bias == ActuatorBias::Affine ||
            actuator.bias == ActuatorBias::Sampled);
  };
  for (int row = 0; row < packed.view.rowCount; ++row) {
    const CoordinateParameters<double>& own = packed.parameters().coordinate(model.nv + row);
    if (own.stiffness != 0 || own.damping != 0) return false;
  }
  return model.na == 0 && model.historySize == 0 && packed.fluidBodies.empty() &&
         std::ranges::all_of(packed.actuators, isPlain) &&
         std::ranges::none_of(packed.coordinates, &Coordinate<double>::isNonlinear);
}

double longestStepFor(const Model& model, const PackedModel<double>& packed, int dof) {
  const Integrator integrator = model.options.integrator;
  const bool implicitServos = integrator == Integrator::Implicit || integrator == Integrator::ImplicitFast;
  const CoordinateParameters<double>& own = packed.parameters().coordinate(dof);
  double stiffness = own.stiffness,
         explicitDamping = packed.view.implicitForm == ImplicitForm::None ? own.damping : 0;
  const IndexRange actuators = packed.coordinates[dof].actuators;
  for (int i = actuators.begin; i < actuators.end; ++i) {
    const PackedActuator<double>& actuator = packed.actuators[i];
    if (actuator.bias == ActuatorBias::None) continue;
    const double* bias = packed.parameters().bias(actuator.id);
    stiffness += abs(bias[1]) * square(actuator.gear);
    if (!implicitServos || actuator.bias == ActuatorBias::Sampled)
      explicitDamping += abs(bias[2]) * square(actuator.gear);
  }
  const double inverseMass = model.dofInvWeight[dof];
  return std::min(kMostPhase / std::sqrt(abs(stiffness) * inverseMass),
                  1 / (abs(explicitDamping) * inverseMass));
}

}  // namespace

int searchStepsPerInterval(const Task& task) {
  const std::optional<double> step = task.optimizer.timestep;
  const double own = task.stepsPerInterval();
  return static_cast<int>(step ? std::clamp(std::ceil(task.intervalSeconds() / *step - kRounding), 1.0, own)
                               : own);
}

bool searchesAnotherModel(const Task& task) {
  return searchStepsPerInterval(task) < task.stepsPerInterval() || !task.optimizer.colliders.empty();
}

Model searchedModel(const Task& task) {
  Model model = *task.model;
  model.options.timestep = task.intervalSeconds() / searchStepsPerInterval(task);
  const std::vector<int>& kept = task.optimizer.colliders;
  if (kept.empty()) return model;
  const auto isDropped = [&](int geom) {
    int body = model.geoms[geom].body;
    while (body > 0 && model.bodies[body].jointCount == 0) body = model.bodies[body].parent;
    return body > 0 && std::ranges::count(kept, geom) == 0;
  };
  std::erase_if(model.pairs,
                [&](const ContactPair& pair) { return isDropped(pair.geom1) || isDropped(pair.geom2); });
  for (int geom = 0; geom < std::ssize(model.geoms); ++geom) {
    if (isDropped(geom)) model.geoms[geom].contype = model.geoms[geom].conaffinity = 0;
  }
  return model;
}

std::optional<double> coarseTimestep(const Model& model, double window, double longest) {
  if (window / model.options.timestep * square<double>(model.nv) < kCostlyWindow) return std::nullopt;
  const PackedModel<double> packed = packModel<double>(model, Contacts::On);
  if (!hasPlainForces(model, packed)) return std::nullopt;
  double step = longest;
  for (const ScalarConstraint<double>& constraint : packed.constraints)
    step = std::min(step, longestStepFor(constraint.compliance));
  for (const PairLaw<double>& pair : packed.pairLaws) step = std::min(step, longestStepFor(pair.compliance));
  for (int dof = 0; dof < model.nv; ++dof) step = std::min(step, longestStepFor(model, packed, dof));
  step = std::floor(step * 1e4 + kRounding) / 1e4;  // for the task's file
  return step > model.options.timestep ? std::optional(step) : std::nullopt;
}

std::optional<std::string> whyNoSearchStep(const Task& task) {
  if (searchStepsPerInterval(task) == task.stepsPerInterval() || task.model->historySize == 0)
    return std::nullopt;
  return "'optimizer.timestep' cannot be used with delayed controls, whose history is in the model's own "
         "steps";
}

}  // namespace kinegraph
