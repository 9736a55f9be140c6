#include "sim/rollout/batch.hpp"

#include <algorithm>

#include "sim/dynamics/tangent.hpp"

namespace kinegraph {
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
class TrialBatch {
 public:
  /// A rollout has at least one step, which finds the first state's contacts.
  TrialBatch(Device& device, const Model& model, const ModelView<double>& host, int capacity, int worlds,
             int steps, const PipelineSettings& settings)
      : device_(device),
        host_(host),
        settings_(settings),
        steps_(steps),
        simulator_(device, model, capacity),
        rollout_(simulator_, worlds, std::max(steps, 1), Tape::On) {}

  /// Gives the most contacts that a world had.
  int simulate(const std::vector<Trial>& trials) {
    for (int world = 0; world < rollout_.worlds(); ++world) {
      const Trial& trial = trials[world];
      std::vector<T> state;
      for (const Numbers* part : {&trial.qpos, &trial.qvel, &trial.act})
        state.insert(state.end(), part->begin(), part->end());
      state.resize(host_.stateSize());
      rollout_.states().upload(device_, world, state);
      rollout_.controls().upload(device_, world, std::vector<T>(trial.ctrl.begin(), trial.ctrl.end()));
    }
    LaunchList list;
    rollout_.enqueueForward(list);
    device_.prepare(list, settings_)->run();
    return std::ranges::max(rollout_.status().download(), {}, &WorldStatus::mostContacts).mostContacts;
  }

  int capacity() const { return simulator_.contactCapacity(); }

  TrialResult result(int world) const {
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

  void differentiate(const std::vector<Trial>& trials, std::vector<TrialResult>& results) const {
    const ModelView<double>& m = host_;
    const int width = m.gradientSize();
    const Gradient<T> gradient(rollout_);
    for (int world = 0; world < rollout_.worlds(); ++world) {
      const Trial& trial = trials[world];
      std::vector<T> rows((steps_ + 1) * width);
      T* last = rows.data() + steps_ * width;
      for (int i = 0; i < m.nv && !trial.qposWeights.empty(); ++i) {
        last[i] = T(tangentGradient(m, i, &results[world].qpos[steps_ * m.nq], trial.qposWeights.data()));
      }
      std::ranges::copy(trial.qvelWeights, last + m.nv);
      gradient.rows().upload(device_, world, rows);
    }
    LaunchList list;
    gradient.enqueueBackward(list);
    if (steps_ > 0) device_.prepare(list, settings_)->run();
    for (int world = 0; world < rollout_.worlds(); ++world) {
      const std::vector<T> rows = gradient.rows().download(device_, world, steps_ + 1);
      TrialResult& result = results[world];
      result.byQpos = columns(rows, width, 1, 0, m.nv);
      result.byQvel = columns(rows, width, 1, m.nv, m.nv);
      result.byAct = columns(rows, width, 1, 2 * m.nv, m.na);
      result.byCtrl = columns(rows, width, steps_, m.tangentSize(), m.nu);
    }
  }

 private:
  Device& device_;
  const ModelView<double>& host_;
  PipelineSettings settings_;
  int steps_;
  Simulator<T> simulator_;
  Rollout<T> rollout_;
};

}  // namespace

std::vector<TrialResult> runTrials(const Model& model, const std::vector<Trial>& trials, int steps,
                                   Gradients gradients, const Execution& execution) {
  if (trials.empty()) return {};
  const std::unique_ptr<Device> device = openDevice(execution.device, execution.threads),
                                cpu = openDevice(kCpu, 1);
  const DeviceModel<double> host(*cpu, model);
  const int worlds = static_cast<int>(trials.size());
  return withPrecision(execution.precision, [&]<class T>(T) {
    for (int capacity = 0;;) {
      TrialBatch<T> batch(*device, model, host.view(), capacity, worlds, steps, execution.pipeline);
      if (const int most = batch.simulate(trials); most > batch.capacity()) {
        capacity = grownCapacity(most);
        continue;
      }
      std::vector<TrialResult> results;
      results.reserve(worlds);
      for (int world = 0; world < worlds; ++world) results.push_back(batch.result(world));
      if (gradients == Gradients::On) batch.differentiate(trials, results);
      return results;
    }
  });
}

}  // namespace kinegraph
