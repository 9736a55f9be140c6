#include "sim/policy/actor.hpp"
#include "sim/run/trial_worlds.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

/// The actor keeps its layers at every instant, so these batches are smaller than a motion's.
constexpr int kMostPolicyTrials = 64;

template <class T>
Trials tryPolicy(const Task& task, const Training& policy, Device& device, int worlds, RandomKey key) {
  const Task judged = withJudgedTerms(task);
  Trials trials;
  retryOnOverflow(0, [&](int capacity) {
    const Simulator<T> simulator(device, *simulatedModel(task), capacity, variationOf(task));
    Environment<T> environment(simulator, task, {Role::Trial, worlds, task.intervals(), Tape::Off, key});
    Actor<T> actor(environment, task, ProductForm::Plain);
    Cost<T> cost(simulator, judged, task.intervals(), Costed::AtSteps);
    environment.upload(task);
    environment.startFrom(task, startOf(task), false);
    actor.upload(policy.actor, policy.statistics);
    cost.update(judged, 0);
    LaunchList list;
    actor.enqueueRollout(list);
    const PlanBatch<T>& batch = environment.batch();
    const Series<T> rows = judged.terms.empty() ? Series<T>{} : cost.enqueueRows(list, batch.costed());
    device.prepare(list, {.mode = LaunchMode::Eager})->run();
    ContactUse use = batch.rollout().contactUse();
    use.most = std::max({use.most, cost.mostContacts(), environment.mostSensedContacts()});
    if (use.fits()) trials = judgeWorlds(judged, batch, rows, task.stepsPerInterval(), nullptr);
    return use;
  });
  return trials;
}

}  // namespace

Trials runTrials(const Task& task, const Training& policy, Device& device, Precision precision, int count,
                 RandomKey key) {
  return inBatches(count, kMostPolicyTrials, [&](int first, int worlds) {
    return withPrecision(precision,
                         [&]<class T>(T) { return tryPolicy<T>(task, policy, device, worlds, key[first]); });
  });
}

}  // namespace kinegraph
