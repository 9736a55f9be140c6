#include "sim/policy/mirror.hpp"

#include <fmt/format.h>

#include "sim/policy/environment.hpp"
#include "sim/policy/network/table.hpp"
#include "sim/task/simulated_model.hpp"
#include "sim/task/symmetry.hpp"

namespace kinegraph {
namespace {

constexpr int kProbes = 8;
constexpr double kProbeSpread = 0.3;
/// Of a feature's own spread. An unrelated feature is off by more than the whole of it.
constexpr double kLargestMismatch = 0.2;

/// Rows of episodes: each probe, and then its image.
std::vector<double> probesOf(const Task& task, const std::vector<Twin>& actions) {
  const Model& model = *task.model;
  std::vector<double> rows;
  for (int probe = 0; probe < kProbes; ++probe) {
    std::vector<double> row = startOf(task).states.values;
    const size_t firstAction = row.size(), episode = firstAction + actions.size();
    row.resize(episodeWidth(task));
    const auto shake = [&](size_t first, size_t count) {
      for (size_t i = first; i < first + count; ++i) row[i] += kProbeSpread * RandomKey{}[probe][i].normal();
    };
    shake(0, model.nq + model.nv);
    for (const Joint& joint : model.joints) {
      if (positionCount(joint.type) == 1) continue;
      double* turn = &row[joint.qposAddress + positionCount(joint.type) - 4];
      normalized(Quatd::load(turn)).store(turn);
    }
    shake(firstAction, actions.size());
    const size_t command = episode + offsetof(Episode<double>, command) / sizeof(double);
    shake(command, 3);
    row[episode] = 1;  // windows left
    std::vector<double> image = row;
    mirrorState(task, actions, image);
    for (size_t i = 0; i < actions.size(); ++i)
      image[firstAction + i] = actions[i].sign * row[firstAction + actions[i].index];
    for (const size_t i : {command + 1, command + 2}) image[i] = -row[i];
    for (const auto* one : {&row, &image}) rows.insert(rows.end(), one->begin(), one->end());
  }
  return rows;
}

/// Finds twins by what the features read in those probes, so that it serves any expression or sensor.
class FeatureProbes {
 public:
  FeatureProbes(Task task, const std::vector<Twin>& actions) {
    for (Observation& observation : task.observations) observation.noise = 0;
    task.policy.course.clear();
    const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
    const Simulator<double> simulator(*cpu, *simulatedModel(task));
    Environment<double> environment(simulator, task, {.role = Role::Outside, .worlds = 2 * kProbes});
    environment.upload(task);
    environment.uploadEpisodes(probesOf(task, actions));
    LaunchList list;
    environment.enqueueReset(list, false);
    environment.enqueueSense(list, 0);
    cpu->prepare(list, {})->run();
    const EnvironmentView<double>& view = environment.view();
    features_.assign(view.features, view.features + view.featureCount);
    for (int i = 0; i < view.featureCount; ++i) {
      for (int world = 0; world < 2 * kProbes; ++world) values_.values.push_back(view.feature(i, 0, world));
    }
    for (const Term& term : observedTask(task).terms)
      names_.insert(names_.end(), term.expression->rows, term.name);
  }

  /// Appends those of one network, whose features end before `end`.
  void match(int end, std::vector<Twin>& twins) const {
    const int first = static_cast<int>(twins.size());
    twins.resize(end, {kNone, 0});
    for (int i = first; i < end; ++i) {
      if (twins[i].index != kNone) continue;
      const Feature& own = features_[i];
      Twin best{i, isPhase(own) ? -1.0 : 1.0};
      for (int j = i; j < end && !isPhase(own); ++j) {
        const bool alike = features_[j].kind == own.kind &&
                           (own.kind != FeatureKind::Observed || features_[j].part == own.part);
        for (const double sign : {1, -1}) {
          if (alike && twins[j].index == kNone && mismatch(i, {j, sign}) < mismatch(i, best))
            best = {j, sign};
        }
      }
      if (!isPhase(own) && mismatch(i, best) > kLargestMismatch * spread(i) + 1e-9) refuse(own);
      twins[i] = best;
      twins[best.index] = {i, best.sign};
    }
  }

 private:
  static bool isPhase(const Feature& feature) {
    return feature.kind == FeatureKind::GaitSine || feature.kind == FeatureKind::GaitCosine;
  }

  double mismatch(int i, Twin twin) const {
    double sum = 0;
    for (int probe = 0; probe < 2 * kProbes; probe += 2)
      sum += square(values_[i][probe + 1] - twin.sign * values_[twin.index][probe]);
    return std::sqrt(sum / kProbes);
  }

  double spread(int i) const {
    const auto [least, most] = std::ranges::minmax(values_[i]);
    return (most - least) / 4;
  }

  [[noreturn]] void refuse(const Feature& feature) const {
    const bool named = feature.kind == FeatureKind::Observed || feature.kind == FeatureKind::Exact;
    throw InputError(fmt::format(
        "The policy's 'mirror' finds no image of {}; observe its other side too, or set that key to false.",
        named ? fmt::format("the observation '{}'", names_[feature.address]) : "a part of the state"));
  }

  std::vector<Feature> features_;
  Rows values_{2 * kProbes};        // by feature
  std::vector<std::string> names_;  // by row of the observations
};

int encoded(int index, double sign) { return sign > 0 ? index : ~index; }

/// `inputs` begin at the feature `first`.
std::vector<int> weightTwins(const std::vector<int>& widths, std::span<const Twin> inputs, int first,
                             std::span<const Twin> outputs) {
  const auto unit = [&](size_t layer, int i) -> Twin {
    if (layer == 0)
      return i < std::ssize(inputs) ? Twin{inputs[i].index - first, inputs[i].sign} : Twin{i, 1};
    if (layer + 1 == widths.size()) return i < std::ssize(outputs) ? outputs[i] : Twin{i, 1};
    return {i < widths[layer] - 2 ? i ^ 1 : i, 1};  // the last is constant
  };
  std::vector<int> twins;
  for (size_t layer = 1; layer < widths.size(); ++layer) {
    const int offset = static_cast<int>(twins.size()), width = widths[layer - 1];
    for (int i = 0; i < widths[layer] * width; ++i) {
      const Twin to = unit(layer, i / width), from = unit(layer - 1, i % width);
      twins.push_back(encoded(offset + to.index * width + from.index, to.sign * from.sign));
    }
  }
  return twins;
}

}  // namespace

Mirror mirrorOf(const Task& task) {
  if (!task.policy.mirror) return {};
  const std::vector<Twin> actions = actionTwins(task);
  if (actions.empty() || needsClock(task)) {
    throw InputError(
        "The policy's 'mirror' needs a task with no clock, and a free robot whose servos and start are alike "
        "left and right.");
  }
  const PolicyShape shape = policyShapeOf(task);
  const int own = static_cast<int>(shape.features.size()), first = shape.criticFeatures.empty() ? 0 : own;
  const FeatureProbes probes(task, actions);
  std::vector<Twin> features;
  probes.match(own, features);
  probes.match(first + shape.criticInputs(), features);
  Mirror mirror{.actor = weightTwins(shape.actor, std::span(features).first(own), 0, actions),
                .critic = weightTwins(shape.critic, std::span(features).subspan(first), first, {})};
  for (const auto& [index, sign] : features) mirror.features.push_back(encoded(index, sign));
  return mirror;
}

std::vector<double> tied(const std::vector<double>& weights, const std::vector<int>& twins) {
  std::vector<double> nearest = weights;
  for (size_t i = 0; i < twins.size(); ++i)
    nearest[i] = (weights[i] + ofTwin(twins[i], [&](int place) { return weights[place]; })) / 2;
  return nearest;
}

}  // namespace kinegraph
