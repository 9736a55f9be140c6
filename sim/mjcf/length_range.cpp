#include "sim/mjcf/length_range.hpp"

#include <algorithm>

#include "sim/dynamics/forward.hpp"
#include "sim/packed/device_model.hpp"

namespace kinegraph::mjcf {
namespace {

/// The robot with nothing but inertia, limits and equalities, and a plain motor in place of the muscle.
Model bareModel(Model model, const Actuator& muscle, double timestep) {
  Flags& flags = model.options.flags;
  flags = {.frictionLoss = false, .spring = false, .damper = false, .gravity = false};
  model.options.timestep = timestep;
  model.options.density = model.options.viscosity = 0;
  model.options.disabledActuatorGroups = 0;
  model.options.noSlip = false;
  if (model.options.integrator == Integrator::RK4) model.options.integrator = Integrator::Euler;
  for (Joint& joint : model.joints) joint.actuatorForceRange = {};
  for (Tendon& tendon : model.tendons) tendon.actuatorForceRange = {};
  model.actuators = {
      {{}, muscle.transmission, muscle.target, muscle.reference, muscle.gear, muscle.crankLength}};
  model.controls = {{}};
  model.na = model.historySize = 0;
  return model;
}

class Puller {
 public:
  Puller(const Model& bare, const LengthRangeSearch& search)
      : search_(search),
        qpos0_(bare.qpos0),
        cpu_(openDevice(kCpu, 1)),
        model_(*cpu_, bare, Contacts::Off),
        m_(model_.view()),
        states_(2 * m_.stateSize()),
        workspace_(*cpu_, workspaceBytes<Pass>(m_, 0)),
        arena_(workspace_.data()),
        pass_(arena_, m_, 0,
              {model_.parameters().data, states_.data(), states_.data() + m_.nq, nullptr, &force_, nullptr,
               0}) {}

  /// The lengths within the final interval. Unbounded if the simulation diverges.
  Bounds<double> pull(double direction) {
    std::ranges::fill(states_, 0);
    std::ranges::copy(qpos0_, states_.begin());
    const StepRows<double> rows(m_, {states_.data(), m_.stateSize(), states_.size() / 2}, 0, 0);
    const double decay = exp(-search_.timestep / std::max(0.01, search_.timeConstant));
    Bounds<double> seen{kInfinity<double>, -kInfinity<double>};
    for (double time = 0; time < search_.duration;) {
      for (int i = 0; i < m_.nv; ++i) rows[0].qvel[i] *= decay;
      const double length = aim(direction);
      if (!pass_.run(SerialTeam{}, rows, 0, LinkPoses::Unplaced, nullptr).sane)
        return {-kInfinity<double>, kInfinity<double>};
      std::copy_n(rows[1].qpos, m_.stateSize(), rows[0].qpos);
      time += search_.timestep;
      if (time > search_.duration - search_.finalInterval) {
        seen = {std::min(seen.low, length), std::max(seen.high, length)};
      }
    }
    return seen;
  }

 private:
  using Pass = ForwardPass<double, Variant::General>;

  /// Sets the force that gives the search's acceleration. Returns the present length.
  double aim(double direction) {
    const auto& e = pass_.e;
    const PackedActuator<double>& actuator = m_.actuators[0];
    prepareEvaluation(SerialTeam{}, e);
    std::vector<double> response(m_.paddedDofs());
    const auto size = [&] { return sqrt(dotPadded(response.data(), response.data(), m_.paddedDofs())); };
    for (int i = 0; i < m_.nv; ++i) response[i] = actuator.gear * e.jacobianEntry(actuator.coordinate, i);
    const double most = search_.mostForce > 0 ? search_.mostForce / size() : kInfinity<double>;
    factorCholesky(SerialTeam{}, e.mass);
    solveCholesky(SerialTeam{}, e.mass, response.data(), e.scratch);
    force_ = direction * std::min(most, search_.acceleration / std::max(kTiny<double>, size()));
    return actuator.gear * e.coordinates[actuator.coordinate].position;
  }

  const LengthRangeSearch& search_;
  std::vector<double> qpos0_;
  std::unique_ptr<Device> cpu_;
  DeviceModel<double> model_;
  const Structure<double>& m_;
  std::vector<double> states_;  // this one and the next
  double force_ = 0;
  Buffer<std::byte> workspace_;
  Arena arena_;
  Pass pass_;
};

}  // namespace

void findLengthRanges(const LengthRangeSearch& search, Model& model) {
  for (Actuator& muscle : model.actuators) {
    if (!isMuscle(muscle) || muscle.lengthRange[0] < muscle.lengthRange[1]) continue;
    Puller puller(bareModel(model, muscle, search.timestep), search);
    const Bounds<double> shortest = puller.pull(-1), longest = puller.pull(1);
    const double range = longest.high - shortest.low;
    const double unrest = std::max(shortest.high - shortest.low, longest.high - longest.low);
    if (!isFinite(range) || range <= 0 || unrest > search.tolerance * range) {
      throw InputError(muscle.source,
                       "the search for this muscle's length range does not come to rest; give it a "
                       "lengthrange, or limit the joints that it spans");
    }
    muscle.lengthRange = {shortest.low, longest.high};
  }
}

}  // namespace kinegraph::mjcf
