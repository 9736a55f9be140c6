#include "sim/policy/policy_planner.hpp"

#include "sim/policy/trainer.hpp"

namespace kinegraph {
namespace {

/// One world under the policy. It runs on the CPU, which is the faster for one world.
template <class T>
class Performer {
 public:
  Performer(const Task& task, int contactCapacity, int intervals)
      : cpu_(openDevice(kCpu, 1)),
        simulator_(*cpu_, *task.model, contactCapacity),
        actor_(simulator_, task, ProductForm::Plain, 1, intervals, Tape::Off) {
    LaunchList list;
    actor_.enqueueRollout(list);
    actor_.batch().enqueueTotals(list);
    pipeline_ = cpu_->prepare(list, {});
  }

  void perform(const PlanRequest& request, const Training& training, PlanResult& result) {
    const PlansView<T> plans = actor_.batch().plans();
    std::ranges::copy(request.plan.states[0], plans.states(0, 0));
    std::ranges::copy(request.plan.actions[0], plans.actions(0, 0));
    actor_.upload(request.task, training, request.firstInterval, {}, 0);
    const RunTiming timing = pipeline_->run();
    if (result.timing.totalMs == 0) result.timing = timing;
    result.plan = actor_.setting().download(plans, 0);
    result.finite = isFinite(result.plan.cost());
    result.divergedWorlds += actor_.batch().tally().diverged;
    result.mostContacts = std::max(result.mostContacts, actor_.batch().tally().mostContacts);
  }

  Pipeline& pipeline() { return *pipeline_; }

 private:
  std::unique_ptr<Device> cpu_;
  Simulator<T> simulator_;
  Actor<T> actor_;
  std::unique_ptr<Pipeline> pipeline_;
};

template <class T>
class PolicyPlanner final : public Planner {
 public:
  PolicyPlanner(const Simulator<T>& simulator, const Task& task, const Budget& budget,
                const PipelineSettings& settings, ProductForm form)
      : contactCapacity_(simulator.contactCapacity()), performer_(task, contactCapacity_, budget.intervals) {
    if (budget.worlds == 0) return;
    trainer_ = std::make_unique<Trainer<T>>(simulator, stationary(task), form, budget.worlds);
    LaunchList list;
    trainer_->enqueue(list);
    pipeline_ = simulator.device().prepare(list, settings);
  }

  PlanResult improve(const PlanRequest& request) override {
    const bool fits = request.training != nullptr && request.training->shape == policyShapeOf(request.task);
    const auto training = std::make_shared<Training>(fits ? *request.training : newTraining(request.task));
    PlanResult result{.memory = {.age = request.memory.age + 1}, .training = training};
    if (trainer_) train(request, *training, result);
    performer_.perform(request, *training, result);
    return result;
  }

  Pipeline& pipeline() override { return trainer_ ? *pipeline_ : performer_.pipeline(); }
  Candidates candidates(int most) const override {
    return trainer_ ? trainer_->actor().batch().candidates(most) : Candidates{};
  }

 private:
  /// The result's timing is that of one step.
  void train(const PlanRequest& request, Training& training, PlanResult& result) {
    const Task task = stationary(request.task);
    training.gaitPeriod = gaitPeriod(task), training.speed = defaultCommand(task);
    if (rounds_++ == 1 && !pipeline_->status().swept) pipeline_->sweep();
    for (int i = 0; i < kTrainingStepsInRound; ++i) {
      trainer_->upload(task, training, request.plannedIterations * kTrainingStepsInRound);
      if (request.stageTimes != nullptr) {
        *request.stageTimes = pipeline_->runTimingStages();
        return;
      }
      result.timing = pipeline_->run();
      const TrainingStep step = trainer_->download(training);
      result.divergedWorlds += step.divergedWorlds;
      result.mostContacts = std::max(result.mostContacts, step.mostContacts);
      if (step.mostContacts > contactCapacity_) return;  // the round is to be repeated
    }
  }

  int contactCapacity_;
  std::int64_t rounds_ = 0;
  Performer<T> performer_;
  std::unique_ptr<Trainer<T>> trainer_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace

template <class T>
std::unique_ptr<Planner> makePolicyPlanner(const Simulator<T>& simulator, const Task& task,
                                           const Budget& budget, const PipelineSettings& settings,
                                           ProductForm form) {
  return std::make_unique<PolicyPlanner<T>>(simulator, task, budget, settings, form);
}

template std::unique_ptr<Planner> makePolicyPlanner(const Simulator<float>&, const Task&, const Budget&,
                                                    const PipelineSettings&, ProductForm);
template std::unique_ptr<Planner> makePolicyPlanner(const Simulator<double>&, const Task&, const Budget&,
                                                    const PipelineSettings&, ProductForm);

}  // namespace kinegraph
