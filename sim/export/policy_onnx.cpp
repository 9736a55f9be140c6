#include <fmt/ranges.h>

#include <functional>

#include "sim/base/utf8.hpp"
#include "sim/export/export.hpp"
#include "sim/export/onnx_graph.hpp"
#include "sim/policy/actor_kernels.hpp"
#include "sim/task/names.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

using Value = OnnxGraph::Value;
using Places = std::vector<std::int64_t>;

/// A part of `obs`.
struct ObservedTerm {
  std::string name;
  int size = 1, history = 1;
};

/// In `obs`, the time in seconds stands for all its waves.
bool isWave(const Feature& feature) { return feature.kind == FeatureKind::Time && feature.part != 0; }

std::string nameOf(const Model& model, const Feature& feature) {
  const int at = feature.address, speeds = model.nq, activations = model.nq + model.nv;
  switch (feature.kind) {
    case FeatureKind::State:
      return at < speeds        ? fmt::format("qpos.{}", at)
             : at < activations ? fmt::format("qvel.{}", at - speeds)
                                : fmt::format("act.{}", at - activations);
    case FeatureKind::Sine:
    case FeatureKind::Cosine:
      return fmt::format("sin_cos.{}", at);
    case FeatureKind::Axis:
      return fmt::format("x_z_axes.{}", at);
    case FeatureKind::PreviousAction:
      return "actions";
    case FeatureKind::Command:
      return "command";
    case FeatureKind::Time:
      return "clock";
    default:
      return "phase";
  }
}

std::vector<ObservedTerm> termsOf(const Task& task, const std::vector<Feature>& features) {
  const Task observed = observedTask(task);
  std::vector<std::string> byRow;
  for (const Term& term : observed.terms) byRow.insert(byRow.end(), term.expression->rows, term.name);
  std::vector<ObservedTerm> terms;
  for (const Feature& feature : features) {
    const bool read = feature.kind == FeatureKind::Observed;
    const std::string name = read ? byRow[feature.address] : nameOf(*task.model, feature);
    if (terms.empty() || terms.back().name != name) terms.push_back({name, 0, read ? feature.part + 1 : 1});
    if (!isWave(feature) && (!read || feature.part == 0)) ++terms.back().size;
  }
  return terms;
}

template <class Items, class Field>
std::string listOf(const Items& items, const Field& field) {
  std::vector<std::string> texts;
  for (const auto& item : items) {
    texts.push_back(validUtf8(fmt::format("{}", std::invoke(field, item))));
    if (texts.back().find(',') != std::string::npos)
      throw InputError(
          fmt::format("the name '{}' holds a comma, and the file lists names between commas", texts.back()));
  }
  return fmt::format("{}", fmt::join(texts, ","));
}

void describeActions(const Task& task, OnnxGraph& graph) {
  const std::vector<JointServo> servos = jointServosOf(task);
  if (servos.empty()) {
    if (hasServos(task))
      throw InputError("export needs a servo on a joint of its own for every action, or none before a motor");
    const std::vector<std::string> names = namesOf(task.model->controls);
    const ActionSpace& space = task.actionSpace;
    graph.describe("actuator_names",
                   listOf(space.actions, [&](const Action& it) { return names[it.actuator]; }));
    graph.describe("default_ctrl",
                   listOf(space.actions, [&](const Action& it) { return space.rest[it.actuator]; }));
    graph.describe("action_scale", listOf(space.actions, &Action::scale));
    return;
  }
  const std::vector<std::string> names = namesOf(task.model->joints);
  graph.describe("joint_names", listOf(servos, [&](const JointServo& it) { return names[it.joint]; }));
  graph.describe("default_joint_pos", listOf(servos, &JointServo::rest));
  graph.describe("action_scale", listOf(servos, &JointServo::scale));
  graph.describe("joint_stiffness", listOf(servos, [](const JointServo& it) { return it.gains.stiffness; }));
  graph.describe("joint_damping", listOf(servos, [](const JointServo& it) { return it.gains.damping; }));
}

/// The arithmetic of policy/actor_kernels.hpp, for one row.
class PolicyGraph {
 public:
  PolicyGraph(const Task& task, const Training& policy, OnnxGraph& graph)
      : task_(task), policy_(policy), features_(policy.shape.features), graph_(graph) {}

  Value actionsFrom(const Value& obs) {
    const Places times = placesOf(FeatureKind::Time);
    const Value seconds = times.empty() ? "" : pick(obs, {times[0]});
    const Value features = paused(times.empty() ? obs : withWaves(obs, seconds, times));
    Value actions = reached(layers(normalised(features)));
    if (!task_.guess.values.empty()) actions = graph_.apply("Add", {actions, guessAt(seconds)});
    std::vector<double> low, high;
    for (const Action& action : task_.actionSpace.actions) {
      constexpr double kFar = 1e30;
      const double rest = task_.actionSpace.rest[action.actuator];
      low.push_back(std::max((action.low - rest) / action.scale, -kFar));
      high.push_back(std::min((action.high - rest) / action.scale, kFar));
    }
    return graph_.apply("Min", {graph_.apply("Max", {actions, graph_.row(low)}), graph_.row(high)});
  }

 private:
  Places placesOf(FeatureKind kind) const {
    Places places;
    for (size_t i = 0; i < features_.size(); ++i) {
      if (features_[i].kind == kind) places.push_back(static_cast<std::int64_t>(i));
    }
    return places;
  }
  Value pick(const Value& from, const Places& places) {
    return graph_.apply("Gather", {from, graph_.indices(places)}, "axis", 1);
  }
  Value clip(const Value& value, double low, double high) {
    return graph_.apply("Clip", {value, graph_.scalar(low), graph_.scalar(high)});
  }
  Value affine(const Value& value, const std::vector<double>& factors, const std::vector<double>& offsets) {
    return graph_.apply("Add", {graph_.apply("Mul", {value, graph_.row(factors)}), graph_.row(offsets)});
  }

  Value withWaves(const Value& obs, const Value& seconds, const Places& times) {
    const Value elapsed = clip(graph_.apply("Div", {seconds, graph_.scalar(task_.horizon())}), 0, 1);
    std::vector<double> rates, shifts;
    for (const Feature& feature : features_) {
      if (!isWave(feature)) continue;
      rates.push_back(2 * kPi<double> * feature.address);
      shifts.push_back(feature.part == 2 ? kPi<double> / 2 : 0);
    }
    std::vector<Value> parts{obs, elapsed};
    if (!rates.empty()) parts.push_back(graph_.apply("Sin", {affine(elapsed, rates, shifts)}));
    const std::int64_t waves = std::ssize(rates), width = std::ssize(features_) - waves;
    Places order;
    for (std::int64_t i = 0; i < std::ssize(features_); ++i)
      order.push_back(i < times.front() ? i : i <= times.back() ? width + i - times.front() : i - waves);
    return pick(graph_.apply("Concat", parts, "axis", 1), order);
  }

  /// So a runtime may zero the phase under a short command, or leave it running.
  Value paused(const Value& features) {
    std::vector<double> pauses, stays;
    for (const Feature& it : features_) {
      pauses.push_back(
          (it.kind == FeatureKind::GaitSine || it.kind == FeatureKind::GaitCosine) && it.part == 1 ? 1 : 0);
      stays.push_back(1 - pauses.back());
    }
    if (std::ranges::count(pauses, 1) == 0) return features;
    const Value length = graph_.apply("ReduceL2", {pick(features, placesOf(FeatureKind::Command))});
    const Value moving =
        graph_.toFloats(graph_.apply("GreaterOrEqual", {length, graph_.scalar(kLeastCommand)}));
    return graph_.apply("Mul", {features, affine(moving, pauses, stays)});
  }

  Value normalised(const Value& features) {
    std::vector<double> means, deviations;
    for (size_t i = 0; i < features_.size(); ++i) {
      means.push_back(policy_.statistics[2 * i]);
      deviations.push_back(std::sqrt(policy_.statistics[2 * i + 1] + kVarianceFloor));
    }
    return clip(
        graph_.apply("Div", {graph_.apply("Sub", {features, graph_.row(means)}), graph_.row(deviations)}),
        -kLargestFeature, kLargestFeature);
  }

  /// A layer's last input is always 1, so its last column is the bias.
  Value layers(Value values) {
    const std::vector<int>& widths = policy_.shape.actor;
    std::span<const double> weights = policy_.actor;
    std::int64_t inputs = std::ssize(features_);
    for (size_t layer = 1; layer < widths.size(); ++layer) {
      const bool hidden = layer + 1 < widths.size();
      const int stride = widths[layer - 1], outputs = hidden ? widths[layer] - 1 : task_.actionSpace.size();
      std::vector<double> matrix, biases;
      for (int output = 0; output < outputs; ++output) {
        const std::span<const double> row = weights.subspan(static_cast<size_t>(output) * stride, stride);
        matrix.insert(matrix.end(), row.begin(), row.begin() + inputs);
        biases.push_back(row.back());
      }
      values = graph_.apply("Gemm", {values, graph_.constant(matrix, {outputs, inputs}), graph_.row(biases)},
                            "transB", 1);
      if (hidden) {
        const Value negative = graph_.apply("Min", {values, graph_.scalar(0)});
        values = graph_.apply("Div", {values, graph_.apply("Sub", {graph_.scalar(1), negative})});
      }
      weights = weights.subspan(static_cast<size_t>(stride) * widths[layer]);
      inputs = outputs;
    }
    return values;
  }

  Value reached(const Value& outputs) {
    std::vector<double> middles, halves;
    for (const auto& [middle, half] : actionReaches(task_)) {
      middles.push_back(middle);
      halves.push_back(half);
    }
    return affine(graph_.apply("Tanh", {outputs}), halves, middles);
  }

  Value guessAt(const Value& seconds) {
    const Rows guess = guessByAge(task_, {0, task_.intervals() + 1});
    const Value ages =
        graph_.apply("Round", {graph_.apply("Div", {seconds, graph_.scalar(task_.intervalSeconds())})});
    const Value row = graph_.toIntegers(clip(ages, 0, task_.intervals()));
    return graph_.apply("GatherND", {graph_.constant(guess.values, {guess.count(), guess.width}), row});
  }

  const Task& task_;
  const Training& policy_;
  const std::vector<Feature>& features_;
  OnnxGraph& graph_;
};

}  // namespace

std::string policyAsOnnx(const Task& task, const Training& policy) {
  if (task.steeringCount() > 0) throw InputError("export does not support a policy that steers mocap bodies");
  if (task.actionSpace.spline)
    throw InputError(
        "an exported action is held, and this policy's are a spline; train it with actions.shape = \"held\"");
  OnnxGraph graph;
  describeActions(task, graph);
  const std::vector<ObservedTerm> terms = termsOf(task, policy.shape.features);
  graph.describe("observation_names", listOf(terms, &ObservedTerm::name));
  graph.describe("observation_terms_history_length", listOf(terms, &ObservedTerm::history));
  graph.describe("observation_sizes", listOf(terms, &ObservedTerm::size));
  graph.describe("step_dt", fmt::format("{:.12g}", task.intervalSeconds()));
  if (policy.gaitPeriod > 0) graph.describe("phase_period", fmt::format("{}", policy.gaitPeriod));
  if (task.commands) {
    graph.describe("command_low", listOf(task.commands->low, std::identity()));
    graph.describe("command_high", listOf(task.commands->high, std::identity()));
  }
  int width = 0;
  for (const ObservedTerm& term : terms) width += term.size * term.history;
  const Value actions = PolicyGraph(task, policy, graph).actionsFrom("obs");
  return graph.finish({"obs", width}, actions, {"actions", task.actionSpace.size()});
}

}  // namespace kinegraph
