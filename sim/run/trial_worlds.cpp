#include "sim/run/trial_worlds.hpp"

#include <algorithm>

#include "sim/task/mocap_motion.hpp"

namespace kinegraph {
namespace {

constexpr int kMostGhosts = 64;

}  // namespace

Task withJudgedTerms(Task task) {
  const std::vector<Outcome> judged = allOutcomes(task);
  task.period = task.phasePeriod();
  task.observations.clear();
  std::erase_if(task.terms, [&](const Term& term) {
    return infoOf(term.residual).subject == Subject::Actions || term.residual == Residual::Loop ||
           (term.expression && term.expression->uses(Op::Action)) ||
           std::ranges::count(judged, term.name, &Outcome::term) == 0;
  });
  std::erase_if(task.outcomes, [&](const Outcome& outcome) {
    return std::ranges::count(task.terms, outcome.term, &Term::name) == 0;
  });
  return task;
}

template <class T>
Trials judgeWorlds(const Task& judged, const PlanBatch<T>& batch, Series<T> residuals, int hold,
                   const Plan* motion) {
  const Rollout<T>& rollout = batch.rollout();
  Device& device = rollout.simulator().device();
  const std::vector<WorldStatus> status = rollout.status().download();
  const int nq = judged.model->nq, mocap = rollout.simulator().model().mocapAddress();
  const int worlds = batch.worlds(), instants = rollout.steps() / hold + 1;
  Trials trials{.ghosts = {.rows = instants, .interval = hold * judged.model->options.timestep}};
  const std::vector<Rows> rows = judged.terms.empty()
                                     ? std::vector<Rows>()
                                     : downloadWorlds(device, residuals, worlds, rollout.steps() + 1);
  const std::vector<Rows> ways = downloadWorlds(device, rollout.states().strided(hold), worlds, instants);
  for (int world = 0; world < worlds; ++world) {
    Trial& trial = trials.all.emplace_back();
    trial.diverged = status[world].divergedAt != kNone;
    if (!judged.terms.empty()) trial.verdicts = judge(judged, {judged, rows[world]});
    const Rows& states = ways[world];
    for (int k = 0; motion != nullptr && k < instants; ++k) {
      double squared = 0;
      for (int i = 0; i < nq; ++i) squared += square(states[k][i] - motion->states[k * hold][i]);
      trial.drift += std::sqrt(squared) / instants;
    }
    if (world >= kMostGhosts) continue;
    Ghosts& ghosts = trials.ghosts;
    ++ghosts.worlds;
    ghosts.failed.push_back(!trial.met());
    std::ranges::copy(converted<float>(states.columns(0, nq).values), std::back_inserter(ghosts.qpos));
    std::ranges::copy(
        converted<float>(withStillMocap(judged, states.columns(mocap, states.width - mocap).values)),
        std::back_inserter(ghosts.mocap));
  }
  return trials;
}

Trials inBatches(int count, int mostInBatch, const std::function<Trials(int, int)>& run) {
  Trials trials;
  for (int first = 0; first < count; first += mostInBatch) {
    Trials more = run(first, std::min(mostInBatch, count - first));
    std::ranges::move(more.all, std::back_inserter(trials.all));
    if (first == 0) trials.ghosts = std::move(more.ghosts);
  }
  return trials;
}

template Trials judgeWorlds(const Task&, const PlanBatch<float>&, Series<float>, int, const Plan*);
template Trials judgeWorlds(const Task&, const PlanBatch<double>&, Series<double>, int, const Plan*);

}  // namespace kinegraph
