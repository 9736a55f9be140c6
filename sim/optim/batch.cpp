#include "sim/optim/batch.hpp"

#include <algorithm>

#include "sim/optim/ilqg_kernels.hpp"
#include "sim/optim/search_kernels.hpp"
#include "sim/rollout/inspections.hpp"

namespace kinegraph {
namespace {

template <class T>
std::vector<ActuatorMap<T>> mapActuators(const ActionSpace& space) {
  std::vector<ActuatorMap<T>> map;
  map.reserve(space.rest.size());
  for (const double rest : space.rest) map.push_back({kNone, static_cast<T>(rest), 0});
  for (int i = 0; i < space.size(); ++i) {
    map[space.actions[i].actuator].action = i;
    map[space.actions[i].actuator].scale = static_cast<T>(space.actions[i].scale);
  }
  return map;
}

template <class T>
std::vector<ActionMap<T>> mapActions(const ActionSpace& space) {
  std::vector<ActionMap<T>> map;
  for (const Action& action : space.actions) {
    const double rest = space.rest[action.actuator];
    // The simulator clamps a control on its limit, which hides its derivative; so actions stop just short.
    const auto inside = [&](double limit, double inwards) {
      if (!isFinite(limit)) return static_cast<T>(limit);
      const double margin =
          std::min(2e-6 * (std::abs(limit) + std::abs(rest) + action.scale), (action.high - action.low) / 4);
      return static_cast<T>((limit + inwards * margin - rest) / action.scale);
    };
    map.push_back(
        {action.actuator, static_cast<T>(action.scale), {inside(action.low, 1), inside(action.high, -1)}});
  }
  return map;
}

template <class T>
Rows downloadRows(Device& device, const Series<T>& series, int world, int rows) {
  return {series.width, converted<double>(series.download(device, world, rows))};
}

}  // namespace

template <class T>
Setting<T>::Setting(const Simulator<T>& simulator, const Task& task, int intervals)
    : simulator_(&simulator),
      actuators_(device(), mapActuators<T>(task.actionSpace)),
      actions_(device(), mapActions<T>(task.actionSpace)),
      stretch_{columnsOf(task),         intervals,         task.stepsPerInterval(),
               task.actionSpace.spline, actuators_.data(), actions_.data()},
      cost_(device(), task, intervals) {}

template <class T>
CostInputs<T> Setting<T>::costInputs(const PlansView<T>& plans) const {
  return {model(),      cost_.view(), plans.worlds, intervals(), strided(plans.states, stretch_.hold),
          plans.actions};
}

template <class T>
Plan Setting<T>::download(const PlansView<T>& plans, int world) const {
  const int gainSize = columns().actions * columns().states();
  return {intervals(),
          stretch_.hold,
          downloadRows(device(), plans.states, world, stretch_.steps() + 1),
          downloadRows(device(), plans.controls, world, stretch_.steps()),
          downloadRows(device(), plans.actions, world, intervals() + 1),
          {gainSize, std::vector<double>(static_cast<size_t>(gainSize) * intervals())},
          downloadRows(device(), plans.termCosts, world, intervals() + 1)};
}

template <class T>
Incumbent<T>::Incumbent(const Setting<T>& setting)
    : states_(setting.device(), setting.intervals(), 1, setting.model().stateSize()),
      actions_(setting.device(), setting.intervals() + 1, 1, setting.columns().actions),
      gains_(setting.device(), setting.intervals(), 1,
             setting.columns().actions * setting.columns().states()) {}

template <class T>
void Incumbent<T>::upload(const Plan& plan) {
  Rows instants;
  for (int k = 0; k < plan.intervals; ++k) instants.append(plan.states[k * plan.hold]);
  states_.upload(converted<T>(instants.values));
  actions_.upload(converted<T>(plan.actions.values));
  gains_.upload(converted<T>(plan.gains.values));
}

template <class T>
Guides<T> Incumbent<T>::guides(int worlds, int trackingWorlds) const {
  return {states_.view(), actions_.view(), gains_.view(), {}, worlds, trackingWorlds};
}

template <class T>
Batch<T>::Batch(const Setting<T>& setting, int worlds, Tape tape)
    : setting_(&setting),
      rollout_(setting.simulator(), worlds, setting.stretch().steps(), tape),
      actions_(setting.device(), setting.intervals() + 1, worlds, setting.columns().actions),
      termCosts_(setting.device(), setting.intervals() + 1, worlds, setting.termCount()),
      costs_(setting.device(), worlds),
      tallies_(setting.device(), worlds) {}

template <class T>
PlansView<T> Batch<T>::plans() const {
  return {worlds(),        rollout_.states(), rollout_.controls(),
          actions_.view(), termCosts_.view(), costs_.data()};
}

template <class T>
void Batch<T>::enqueueRollout(LaunchList& list, const Guides<T>& guides, bool firstRollout) const {
  const Stretch<T>& stretch = setting_->stretch();
  const int actBytes = workspaceBytes<typename Act<T>::Workspace>(stretch.columns);
  for (int k = 0; k < stretch.intervals; ++k) {
    list.add(Act<T>{setting_->model(), stretch, plans(), guides, k},
             {worlds(), setting_->lanes(), actBytes, k > 0});
    rollout_.enqueueSteps(list, k * stretch.hold, stretch.hold);
  }
  enqueueTotals(list, firstRollout);
}

template <class T>
void Batch<T>::enqueueTotals(LaunchList& list, bool firstRollout) const {
  const Stretch<T>& stretch = setting_->stretch();
  enqueueCost(list, EvaluateCost<T>{setting_->costInputs(plans()), termCosts_.view(), {}}, setting_->lanes());
  list.add(SumCost<T>{plans(), stretch.intervals, rollout_.status().data(), tallies_.data(), firstRollout},
           {worlds(), kWarpSize},
           rollout_.inspected(kNone).costs(termCosts_.view(), stretch.intervals + 1, stretch.hold));
}

template <class T>
Candidates Batch<T>::candidates(int most) const {
  const int nq = setting_->model().nq, width = setting_->model().stateSize();
  Candidates shown{.rows = setting_->intervals() + 1};
  const Series<T> states = strided(plans().states, setting_->stretch().hold);
  // One copy brings all the worlds, since those of an instant lie side by side.
  const int worlds = std::min(most, this->worlds());
  const std::vector<T> rows =
      Series<T>{states.data, worlds * width, states.stepStride}.download(setting_->device(), 0, shown.rows);
  const std::vector<T> costs = costs_.download();
  for (int world = 0; world < worlds; ++world) {
    if (!isFinite(costs[world])) continue;
    ++shown.worlds;
    for (int row = 0; row < shown.rows; ++row) {
      const T* state = rows.data() + (static_cast<size_t>(row) * worlds + world) * width;
      shown.qpos.insert(shown.qpos.end(), state, state + nq);
    }
  }
  return shown;
}

template <class T>
Tally Batch<T>::tally() const {
  Tally all{};
  for (const Tally& one : tallies_.download()) {
    all = {std::max(all.mostContacts, one.mostContacts), all.diverged + one.diverged};
  }
  return all;
}

template <class T>
ActionGradient<T>::ActionGradient(const Setting<T>& setting, const Batch<T>& batch)
    : setting_(&setting),
      batch_(&batch),
      gradient_(batch.rollout()),
      costGradients_(setting.device(), setting.intervals() + 1, batch.worlds(), setting.columns().count()),
      gradients_(setting.device(), setting.intervals(), batch.worlds(), setting.columns().actions),
      inverseLengths_(setting.device(), batch.worlds()) {}

template <class T>
void ActionGradient<T>::enqueueBackward(LaunchList& list) const {
  const Stretch<T>& stretch = setting_->stretch();
  const PlansView<T> plans = batch_->plans();
  enqueueCost(list, ExpandCost<T>{setting_->costInputs(plans), costGradients_.view(), {}});
  list.add(SeedBackward<T>{stretch, plans.worlds, costGradients_.view(), byStep()},
           {(stretch.steps() + 1) * plans.worlds, setting_->lanes()});
  gradient_.enqueueBackward(list);
  list.add(GatherGradient<T>{stretch, plans.costs, costGradients_.view(), byStep(), byAction(),
                             inverseLengths_.data()},
           {plans.worlds, kWarpSize});
}

template <class T>
LocalPolicies<T>::LocalPolicies(const Setting<T>& setting, int starts, double intervalSeconds)
    : setting_(&setting),
      starts_(starts),
      intervalSeconds_(static_cast<T>(intervalSeconds)),
      states_(setting.device(), setting.stretch().steps() + 1, starts, setting.model().stateSize()),
      controls_(setting.device(), setting.stretch().steps(), starts, setting.model().nu),
      actions_(setting.device(), setting.intervals() + 1, starts, setting.columns().actions),
      termCosts_(setting.device(), setting.intervals() + 1, starts, setting.termCount()),
      costs_(setting.device(), starts),
      dampings_(setting.device(), starts),
      linearization_(setting.simulator(), setting.stretch().steps() * starts, starts),
      transitions_(setting.device(), setting.intervals(), starts,
                   Matrix<T>::size(setting.columns().states(), setting.columns().count())),
      costGradients_(setting.device(), setting.intervals() + 1, starts, setting.columns().count()),
      costHessians_(setting.device(), setting.intervals() + 1, starts,
                    Matrix<T>::size(setting.columns().count(), setting.columns().count())),
      feedforward_(setting.device(), setting.intervals(), starts, setting.columns().actions),
      gains_(setting.device(), setting.intervals(), starts,
             setting.columns().actions * setting.columns().states()) {}

template <class T>
PlansView<T> LocalPolicies<T>::plans() const {
  return {starts_, states_.view(), controls_.view(), actions_.view(), termCosts_.view(), costs_.data()};
}

template <class T>
Guides<T> LocalPolicies<T>::guides(int stepSizes) const {
  return {strided(states_.view(), setting_->stretch().hold),
          actions_.view(),
          gains_.view(),
          feedforward_.view(),
          stepSizes,
          starts_ * stepSizes};
}

template <class T>
void LocalPolicies<T>::enqueueAdopt(LaunchList& list, const PlansView<T>& from, const int* sources) const {
  list.add(Adopt<T>{setting_->stretch(), from, plans(), sources, linearization_.states(),
                    linearization_.controls()},
           {(setting_->stretch().steps() + 1) * starts_, setting_->lanes()});
}

template <class T>
void LocalPolicies<T>::enqueueBackward(LaunchList& list) const {
  const Stretch<T>& stretch = setting_->stretch();
  linearization_.enqueue(list);
  list.add(ChainSteps<T>{stretch, starts_, setting_->model().gradientSize(), linearization_.jacobians(),
                         transitions_.view()},
           {stretch.intervals * starts_, kWarpSize,
            workspaceBytes<typename ChainSteps<T>::Workspace>(stretch.columns)});
  enqueueCost(list,
              ExpandCost<T>{setting_->costInputs(plans()), costGradients_.view(), costHessians_.view()});
  list.add(Riccati<T>{stretch, intervalSeconds_, actions_.view(), transitions_.view(), costGradients_.view(),
                      costHessians_.view(), dampings_.data(), feedforward_.view(), gains_.view()},
           {starts_, kWarpSize, workspaceBytes<typename Riccati<T>::Workspace>(stretch.columns)});
}

template <class T>
Plan LocalPolicies<T>::download(int start) const {
  Plan plan = setting_->download(plans(), start);
  plan.gains = downloadRows(setting_->device(), gains_.view(), start, plan.intervals);
  return plan;
}

#define KG_INSTANTIATE(Class)  \
  template class Class<float>; \
  template class Class<double>

KG_INSTANTIATE(Setting);
KG_INSTANTIATE(Incumbent);
KG_INSTANTIATE(Batch);
KG_INSTANTIATE(ActionGradient);
KG_INSTANTIATE(LocalPolicies);

}  // namespace kinegraph
