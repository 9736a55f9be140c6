#include "sim/rollout/batch.hpp"

#include <algorithm>

#include "sim/dynamics/tangent.hpp"

namespace kinegraph {

/// Hides the precision.
class TrialRunner::Batch {
 public:
  virtual ~Batch() = default;

  /// Gives the most contacts that a world had.
  virtual int simulate(const std::vector<Trial>& trials) = 0;
  virtual int capacity() const = 0;
  virtual TrialResult result(int world) const = 0;
  virtual void differentiate(const std::vector<StateWeights>& weights, std::vector<TrialResult>& results) = 0;
};

namespace {

using Numbers = std::vector<double>;

/// The columns [first, first + count) of the first `rowCount` rows.
template <class T>
Numbers columns(const std::vector<T>& rows, int width, int rowCount, int first, int count) {
  Numbers part;
  for (int row = 0; row < rowCount; ++row) {
    part.insert(part.end(), rows.begin() + row * width + first, rows.begin() + row * width + first + count);
  }
  return part;
}

template <class T>
class TrialBatch final : public TrialRunner::Batch {
 public:
  /// A rollout has at least one step, which finds the first state's contacts.
  TrialBatch(Device& device, const Model& model, const ModelView<double>& host, int capacity, int worlds,
             int steps, const PipelineSettings& settings)
      : device_(device),
        host_(host),
        settings_(settings),
        steps_(steps),
        simulator_(device, model, capacity),
        rollout_(simulator_, worlds, std::max(steps, 1), Tape::On) {
    LaunchList list;
    rollout_.enqueueForward(list);
    forward_ = device.prepare(list, settings);
  }

  int simulate(const std::vector<Trial>& trials) override {
    for (int world = 0; world < rollout_.worlds(); ++world) {
      const Trial& trial = trials[world];
      std::vector<T> state;
      for (const Numbers* part : {&trial.qpos, &trial.qvel, &trial.act})
        state.insert(state.end(), part->begin(), part->end());
      state.resize(host_.stateSize());
      rollout_.states().upload(device_, world, state);
      rollout_.controls().upload(device_, world, std::vector<T>(trial.ctrl.begin(), trial.ctrl.end()));
    }
    forward_->run();
    return std::ranges::max(rollout_.status().download(), {}, &WorldStatus::mostContacts).mostContacts;
  }

  int capacity() const override { return simulator_.contactCapacity(); }

  TrialResult result(int world) const override {
    const ModelView<double>& m = host_;
    const std::vector<T> states = rollout_.states().download(device_, world, steps_ + 1);
    const auto part = [&](int first, int count) {
      return columns(states, m.stateSize(), steps_ + 1, first, count);
    };
    TrialResult result{part(0, m.nq),
                       part(m.nq, m.nv),
                       part(m.nq + m.nv, m.na),
                       {},
                       steps_ > 0 ? rollout_.status().download(world, 1)[0] : WorldStatus{0, kNone, 0}};
    std::vector<Contact<T>> contacts = rollout_.contacts().contacts.download(device_, world, 1);
    contacts.resize(rollout_.contacts().counts.download(device_, world, 1)[0]);
    for (const Contact<T>& contact : contacts) {
      const Candidate<double>& pair = m.candidates[contact.candidate];
      result.contacts.push_back(
          {{m.colliders[pair.first].geom, m.colliders[pair.second].geom}, contact.dist});
    }
    return result;
  }

  void differentiate(const std::vector<StateWeights>& weights, std::vector<TrialResult>& results) override {
    const ModelView<double>& m = host_;
    const int width = m.gradientSize();
    if (!backward_) {
      LaunchList list;
      gradient_.emplace(rollout_).enqueueBackward(list);
      backward_ = device_.prepare(list, settings_);
    }
    for (int world = 0; world < rollout_.worlds(); ++world)
      gradient_->rows().upload(device_, world, seedRows(weights[world], results[world].qpos));
    if (steps_ > 0) backward_->run();
    for (int world = 0; world < rollout_.worlds(); ++world) {
      const std::vector<T> rows = gradient_->rows().download(device_, world, steps_ + 1);
      TrialResult& result = results[world];
      result.byQpos = columns(rows, width, 1, 0, m.nv);
      result.byQvel = columns(rows, width, 1, m.nv, m.nv);
      result.byAct = columns(rows, width, 1, 2 * m.nv, m.na);
      result.byCtrl = columns(rows, width, steps_, m.tangentSize(), m.nu);
    }
  }

 private:
  /// Gradient rows that hold the weights, with those of qpos taken to its tangent space.
  std::vector<T> seedRows(const StateWeights& weights, const Numbers& qpos) const {
    const ModelView<double>& m = host_;
    const size_t width = m.gradientSize();
    std::vector<T> rows((steps_ + 1) * width);
    const auto forEachRow = [&](std::span<const double> part, size_t count, const auto& put) {
      for (size_t step = steps_; !part.empty(); --step, part = part.first(part.size() - count))
        put(step, part.last(count), &rows[step * width]);
    };
    forEachRow(weights.qpos, m.nq, [&](size_t step, auto weight, T* row) {
      for (int i = 0; i < m.nv; ++i) row[i] = T(tangentGradient(m, i, &qpos[step * m.nq], weight.data()));
    });
    forEachRow(weights.qvel, m.nv,
               [&](size_t, auto weight, T* row) { std::ranges::copy(weight, row + m.nv); });
    forEachRow(weights.act, m.na,
               [&](size_t, auto weight, T* row) { std::ranges::copy(weight, row + 2 * m.nv); });
    return rows;
  }

  Device& device_;
  const ModelView<double>& host_;
  PipelineSettings settings_;
  int steps_;
  Simulator<T> simulator_;
  Rollout<T> rollout_;
  std::optional<Gradient<T>> gradient_;
  std::unique_ptr<Pipeline> forward_, backward_;
};

}  // namespace

TrialRunner::TrialRunner(const Model& model, const Execution& execution)
    : model_(model),
      execution_(execution),
      device_(openDevice(execution.device, execution.threads)),
      cpu_(openDevice(kCpu, 1)),
      host_(*cpu_, model) {}

TrialRunner::~TrialRunner() = default;

std::vector<TrialResult> TrialRunner::simulate(const std::vector<Trial>& trials, int steps) {
  if (std::ssize(trials) != worlds_ || steps != steps_) batch_.reset();
  worlds_ = static_cast<int>(trials.size()), steps_ = steps;
  for (;;) {
    if (!batch_) {
      batch_ = withPrecision(execution_.precision, [&]<class T>(T) -> std::unique_ptr<Batch> {
        return std::make_unique<TrialBatch<T>>(*device_, model_, host_.view(), capacity_, worlds_, steps,
                                               execution_.pipeline);
      });
    }
    const int most = batch_->simulate(trials);
    if (most <= batch_->capacity()) break;
    capacity_ = grownCapacity(most);
    batch_.reset();
  }
  std::vector<TrialResult> results;
  results.reserve(worlds_);
  for (int world = 0; world < worlds_; ++world) results.push_back(batch_->result(world));
  return results;
}

void TrialRunner::differentiate(const std::vector<StateWeights>& weights, std::vector<TrialResult>& results) {
  batch_->differentiate(weights, results);
}

std::vector<TrialResult> runTrials(const Model& model, const std::vector<Trial>& trials, int steps,
                                   Gradients gradients, const Execution& execution) {
  if (trials.empty()) return {};
  TrialRunner runner(model, execution);
  std::vector<TrialResult> results = runner.simulate(trials, steps);
  if (gradients == Gradients::Off) return results;
  std::vector<StateWeights> weights;
  weights.reserve(trials.size());
  for (const Trial& trial : trials) weights.push_back({trial.qposWeights, trial.qvelWeights});
  runner.differentiate(weights, results);
  return results;
}

}  // namespace kinegraph
