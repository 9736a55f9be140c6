#include "sim/policy/environment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/task/anatomy.hpp"
#include "sim/task/observations.hpp"

namespace kinegraph {
namespace {

/// Seconds between pushes, and between draws of `policy.speeds`, on average.
constexpr double kPushSeconds = 2.5, kSpeedSeconds = 6.4;
constexpr float kIdleAxisChance = 0.3F;

template <class T>
std::vector<StartSpread<T>> startSpreads(const Task& task) {
  const Model& model = *task.model;
  const Anatomy anatomy(model);
  // An arm that starts far from the mocap body which steers it would be torn back by the weld.
  const bool swings = !anatomy.floating && task.steeringCount() == 0 && !needsClock(task);
  std::vector<StartSpread<T>> spreads;
  for (int index = 0; index < std::ssize(model.joints); ++index) {
    const Joint& joint = model.joints[index];
    const bool carries = std::ranges::count(anatomy.rootJoints, index) > 0,
               free = joint.type == JointType::Free;
    for (int i = 0; i < dofCount(joint.type); ++i) {
      const bool slides = joint.type == JointType::Slide || (free && i < 3);
      // A root that is moved starts in the ground.
      spreads.push_back({.position = T(slides && anatomy.floating ? 0 : 1),
                         .speed = T(slides ? 1 : 3),
                         .push = T(anatomy.floating ? carries && slides && (!free || i != 2) : 1),
                         .anywhere = swings && joint.type == JointType::Hinge && !joint.range.limited});
    }
  }
  return spreads;
}

int pastIntervals(const Task& task) {
  int longest = 1;
  for (const Observation& observation : task.observations) longest = std::max(longest, observation.history);
  return longest - 1;
}

/// One for each row of the observations.
std::vector<double> noisesOf(const Task& task) {
  std::vector<double> noises;
  for (const Term& term : observedTask(task).terms) {
    const double noise = std::ranges::find(task.observations, term.name, &Observation::name)->noise;
    noises.insert(noises.end(), term.expression->rows, noise);
  }
  return noises;
}

std::vector<Feature> allFeatures(const Task& task) {
  std::vector<Feature> features = featuresOf(task);
  std::ranges::copy(criticFeaturesOf(task), std::back_inserter(features));
  return features;
}

/// With no clock, only the phase changes with the age, so training's ages can go round.
constexpr int kMostAgesInRound = 1000;

/// The number of intervals, up to that, which comes nearest to whole periods.
int agesInRound(const Task& task) {
  const double turns = task.phasePeriod() > 0 ? task.intervalSeconds() / task.phasePeriod() : 0;
  const auto jump = [&](int ages) { return std::abs(std::remainder(ages * turns, 1)); };
  int best = 1;
  for (int ages = 2; ages <= kMostAgesInRound; ++ages) best = jump(ages) < jump(best) - 1e-9 ? ages : best;
  return best;
}

/// The last age at which a window may begin.
int oldestAge(const Task& task, Role role) {
  const int length = episodeLength(forEpisodes(task));
  if (role == Role::Outside) return length;
  return role != Role::Training ? 0 : needsClock(task) ? length - 1 : kMostAgesInRound - 1;
}

template <class T>
std::optional<Variants<T>> variantsFor(const Simulator<T>& simulator, const Task& task,
                                       const EnvironmentShape<T>& shape) {
  if (shape.role != Role::Training && shape.role != Role::Trial) return std::nullopt;
  // A window knows only one action from before it.
  if (shape.role == Role::Training && task.uncertainty.delay > task.intervalSeconds() + 1e-9) {
    throw InputError(
        fmt::format("Training supports an 'uncertainty.delay' of up to one interval, which is {:g} s.",
                    task.intervalSeconds()));
  }
  return Variants<T>(simulator, task, shape.worlds, Draws::Independent, shape.key[0]);
}

template <class T>
EnvironmentSettings<T> settingsFor(const Task& task, Role role, int intervals, int oldest) {
  const PolicySettings& asked = task.policy;
  const double seconds = intervals * task.intervalSeconds();
  EnvironmentSettings<T> settings{
      .oldest = oldest, .seconds = T(task.horizon()), .interval = T(task.intervalSeconds())};
  if (role == Role::Trial || role == Role::Performance) return settings;
  settings.spread = T(asked.spread);
  settings.push = T(asked.push);
  settings.pushChance = static_cast<float>(seconds / kPushSeconds);
  settings.commandChance =
      static_cast<float>(seconds / (task.commands ? task.commands->every : kSpeedSeconds));
  for (int i = 0; i < 3 && task.commands; ++i)
    settings.commands[i] = {T(task.commands->low[i]), T(task.commands->high[i])};
  if (task.commands) {
    settings.stillChance = static_cast<float>(task.commands->still);
    settings.axisChance = kIdleAxisChance;
  }
  if (!asked.speeds.empty()) {
    const std::vector<double>& own = task.terms[commandedTerm(task)].target.values;
    settings.commands[0] = {T(asked.speeds[0]), T(asked.speeds[1])};
    for (const int i : {1, 2}) settings.commands[i] = {T(own[i]), T(own[i])};
  }
  const bool clocked = needsClock(task);
  const int windows = (episodeLength(task) + intervals - 1) / intervals;
  settings.shortestEpisode = clocked ? 1 : (windows + 1) / 2;
  settings.longestEpisode = clocked ? 4 * windows : windows + windows / 2;
  settings.promotion = T(asked.course.empty() ? 0 : 1.0 / windows);
  if (role == Role::Outside) return settings;
  settings.agesInRound = clocked ? 0 : agesInRound(task);
  settings.firstAges = !clocked ? settings.agesInRound : task.guessedPositions.values.empty() ? 0 : oldest;
  return settings;
}

}  // namespace

int episodeLength(const Task& task) {
  return needsClock(task) ? task.intervals() : task.intervalsIn(task.policy.episode);
}

int episodeWidth(const Task& task) {
  return startOf(task).states.width + task.actionSpace.size() + kEpisodeNumbers +
         pastIntervals(task) * static_cast<int>(noisesOf(task).size());
}

template <class T>
Environment<T>::Environment(const Simulator<T>& simulator, const Task& task, const EnvironmentShape<T>& shape)
    : role_(shape.role),
      noiseKey_(shape.key[1]),
      commandedTerm_(task.policy.speeds.empty() ? kNone : commandedTerm(task)),
      rootAddress_(task.policy.course.empty()
                       ? 0
                       : task.model->joints[Anatomy(*task.model).rootJoints[0]].qposAddress),
      oldest_(oldestAge(task, role_)),
      ageCount_(oldest_ + shape.intervals + 1),
      task_(simulator, task, shape.intervals),
      variants_(variantsFor(simulator, task, shape)),
      batch_(task_, shape.worlds, shape.tape,
             variants_ ? variants_->parameters() : shape.parameters.value_or(simulator.parameters())),
      senses_(simulator, observedTask(task), 0),
      schedule_(simulator.device(), scheduleByAge(task, {0, ageCount_})),
      senseSchedule_(simulator.device(), scheduleByAge(observedTask(task), {0, ageCount_})),
      guess_(simulator.device(), guessByAge(task, {0, ageCount_})),
      positions_(simulator.device(), guessedPositionsByAge(task, {0, ageCount_})),
      waypoints_(simulator.device(), waypointsByStep(task, {0, ageCount_})),
      features_(simulator.device(), allFeatures(task)),
      start_(simulator.device(), simulator.model().stateSize()),
      commands_(simulator.device(), 3 * static_cast<size_t>(shape.worlds)),
      reaches_(simulator.device(), 2 * static_cast<size_t>(task.actionSpace.size())),
      noises_(simulator.device(), senses_.view().rowCount),
      course_(simulator.device(), converted<T>(task.policy.course)),
      spreads_(simulator.device(), startSpreads<T>(task)),
      settings_(simulator.device(), 1),
      episodes_(simulator.device(), 1, shape.worlds, episodeWidth(task)),
      observed_(simulator.device(), pastIntervals(task) + shape.intervals + 1, shape.worlds,
                senses_.view().rowCount),
      traits_(simulator.device(), 1, shape.worlds, kTraitCount),
      residuals_(simulator.device(), shape.intervals + 1, shape.worlds, task_.cost().view().rowCount),
      ages_(simulator.device(), shape.worlds),
      starts_(simulator.device(), shape.worlds),
      ends_(simulator.device(), shape.worlds),
      view_{.model = simulator.model(),
            .horizon = task_.horizon(),
            .plans = batch_.plans(),
            .settings = settings_.data(),
            .terms = task_.cost().view().terms,
            .featureCount = static_cast<int>(features_.size()),
            .actorFeatures = static_cast<int>(featuresOf(task).size()),
            .features = features_.data(),
            .observed = observed_.view(),
            .past = pastIntervals(task),
            .noises = role_ == Role::Performance ? nullptr : noises_.data(),
            .traits = traits_.view(),
            .schedule = schedule_.buffer.view(),
            .guess = guess_.buffer.view(),
            .firstClock = task_.cost().view().firstClock,
            .reaches = reaches_.data(),
            .delays = variants_ ? variants_->view().delays : nullptr,
            .episodes = episodes_.view(),
            .ages = ages_.data(),
            .commands = draws() || commandedTerm_ != kNone ? commands_.data() : nullptr,
            .starts = starts_.data(),
            .ends = ends_.data()} {
  if (variants_) traits_.upload(variants_->traits());
}

template <class T>
void Environment<T>::upload(const Task& task, int firstInterval) {
  const Task played = draws() ? forEpisodes(task) : task, observed = observedTask(played);
  const Ages ages{firstInterval, ageCount_};
  task_.cost().update(played, firstInterval);
  senses_.update(observed, firstInterval);
  schedule_.upload(scheduleByAge(played, ages));
  senseSchedule_.upload(scheduleByAge(observed, ages));
  guess_.upload(guessByAge(played, ages));
  positions_.upload(guessedPositionsByAge(played, ages));
  waypoints_.upload(waypointsByStep(played, ages));
  start_.upload(converted<T>(startOf(played).states.values));
  noises_.upload(converted<T>(noisesOf(played)));
  std::vector<T> reaches;
  for (const auto& [middle, half] : actionReaches(played))
    reaches.insert(reaches.end(), {T(middle), T(half)});
  reaches_.upload(reaches);
  settingsOnHost_ = settingsFor<T>(played, role_, task_.intervals(), oldest_);
  settingsOnHost_.noiseKey = noiseKey_;
  prepare({}, 1);
}

template <class T>
void Environment<T>::prepare(RandomKey key, double pushShare) {
  EnvironmentSettings<T> settings = settingsOnHost_;
  settings.key = key;
  settings.push *= T(pushShare);
  settings_.upload({&settings, 1});
}

template <class T>
void Environment<T>::uploadEpisodes(const std::vector<double>& episodes) {
  episodes_.upload(episodes.size() == episodes_.size() ? converted<T>(episodes)
                                                       : std::vector<T>(episodes_.size()));
}

template <class T>
void Environment<T>::startFrom(const Task& task, const Plan& plan, bool continues) {
  const int pastNumbers = view_.past * view_.observed.width;
  const bool remembers = continues && pastNumbers > 0 && plan.observed.width == pastNumbers;
  std::vector<double> episode{1, 0, remembers ? 1.0 * view_.past : 0, 0, 0, 0, 0, 0};
  if (commandedTerm_ != kNone) std::ranges::copy(task.terms[commandedTerm_].target.at(0), episode.end() - 3);
  if (remembers) std::ranges::copy(plan.observed[0], std::back_inserter(episode));
  episode.resize(kEpisodeNumbers + pastNumbers);
  Rows rows;
  for (int world = 0; world < batch_.worlds(); ++world) {
    rows.append(variants_ ? variants_->displaced(plan.states[0], world) : plan.states.slice(0, 1).values);
    rows.append(plan.actions[0]);
    rows.append(episode);
  }
  episodes_.upload(converted<T>(rows.values));
}

template <class T>
Plan Environment<T>::downloadPlan() const {
  Plan plan = task_.download(view_.plans, 0);
  const int past = view_.past, lived = downloadStarts(1)[0].lived;
  if (past == 0) return plan;
  const Rows read = downloadRows(task_.device(), view_.observed, 0, past + plan.intervals + 1);
  plan.observed = {past * read.width};
  for (int k = 0; k <= plan.intervals; ++k) {
    for (int then = k - past; then < k; ++then) plan.observed.append(read[past + std::max(then, -lived)]);
  }
  return plan;
}

template <class T>
int Environment<T>::mostSensedContacts() const {
  return std::max(task_.cost().mostContacts(), senses_.mostContacts());
}

template <class T>
void Environment<T>::enqueueReset(LaunchList& list, bool pushes) const {
  list.add(ResetEpisodes<T>{view_,
                            start_.data(),
                            positions_.buffer.view(),
                            waypoints_.buffer.view(),
                            spreads_.data(),
                            {course_.data(), static_cast<int>(course_.size() / 3), rootAddress_},
                            pushes},
           {.items = batch_.worlds(), .lanes = kWarpSize});
}

template <class T>
CostInputs<T> Environment<T>::enqueueSenseInputs(LaunchList& list, int k, CostUse use) const {
  const int step = k * view_.horizon.hold;
  const PlansView<T>& plans = view_.plans;
  CostInputs<T> inputs = senses_.enqueueInputs(
      list,
      {plans.worlds, plans.states.fromStep(step), plans.controls.fromStep(std::max(step - 1, 0)),
       plans.actions.fromStep(k), batch_.rollout().parameters()},
      use);
  inputs.cost.schedule = senseSchedule_.buffer.view().fromStep(k);
  inputs.commands = view_.commands;
  inputs.ages = view_.ages;
  return inputs;
}

template <class T>
void Environment<T>::enqueueSense(LaunchList& list, int k) const {
  if (view_.observed.width == 0) return;
  enqueueCost(list,
              EvaluateCost<T>{
                  enqueueSenseInputs(list, k, CostUse::Values), {}, view_.observed.fromStep(view_.past + k)});
}

template <class T>
void Environment<T>::enqueueSenseBack(LaunchList& list, int k, Series<T> byObserved,
                                      Series<T> byColumns) const {
  enqueueCost(list, ExpandCost<T>{.in = enqueueSenseInputs(list, k, CostUse::Derivatives),
                                  .gradients = byColumns,
                                  .seeds = byObserved});
}

template <class T>
void Environment<T>::enqueueStep(LaunchList& list, int k) const {
  batch_.rollout().enqueueSteps(list, k * view_.horizon.hold, view_.horizon.hold);
}

template <class T>
void Environment<T>::enqueueEnd(LaunchList& list) const {
  enqueueCost(list, EvaluateCost<T>{enqueueCostInputs(list, CostUse::Values), view_.plans.termCosts,
                                    residuals_.view()});
  list.add(EndEpisodes<T>{view_, batch_.rollout().status().data(), residuals_.view()},
           {.items = batch_.worlds(), .lanes = kWarpSize});
}

template <class T>
CostInputs<T> Environment<T>::enqueueCostInputs(LaunchList& list, CostUse use) const {
  CostInputs<T> costs = task_.cost().enqueueInputs(list, batch_.costed(), use);
  costs.cost.schedule = view_.schedule;
  costs.commands = view_.commands;
  costs.commandedTerm = commandedTerm_;
  costs.ages = view_.ages;
  return costs;
}

template class Environment<float>;
template class Environment<double>;

}  // namespace kinegraph
