// Policy training as one more optimiser. An iteration is a round of training steps, and its plan is what the
// policy then does, with no noise, from the first state of the plan that it is given.
#include "sim/motion/optimizer.hpp"
#include "sim/policy/field.hpp"
#include "sim/policy/trainer.hpp"
#include "sim/task/search_step.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

/// One world under the policy. It runs on the CPU, which is the faster for one world.
template <class T>
class Performer {
 public:
  Performer(const Task& task, int contactCapacity, int intervals)
      : cpu_(openDevice(kCpu, 1)),
        simulator_(*cpu_, *simulatedModel(task), contactCapacity),
        environment_(simulator_, task, {.role = Role::Performance, .intervals = intervals}),
        actor_(environment_, task, ProductForm::Plain) {
    LaunchList list;
    actor_.enqueueRollout(list);
    environment_.batch().enqueueCosts(list);
    pipeline_ = cpu_->prepare(list, {});
  }

  void perform(const PlanRequest& request, const Training& training, PlanResult& result) {
    environment_.upload(request.task, request.firstInterval);
    environment_.startFrom(request.task, request.plan, request.firstInterval > 0);
    actor_.upload(training.actor, training.statistics);
    const RunTiming timing = pipeline_->run();
    if (result.timing.totalMs == 0) result.timing = timing;
    result.plan = environment_.downloadPlan();
    result.finite = isFinite(result.plan.cost());
    result.divergedWorlds += environment_.batch().tally().diverged;
    result.mostContacts = std::max(
        {result.mostContacts, environment_.batch().tally().mostContacts, environment_.mostSensedContacts()});
  }

  Pipeline& pipeline() { return *pipeline_; }

 private:
  std::unique_ptr<Device> cpu_;
  Simulator<T> simulator_;
  Environment<T> environment_;
  Actor<T> actor_;
  std::unique_ptr<Pipeline> pipeline_;
};

template <class T>
class PolicyOptimizer final : public Optimizer {
 public:
  /// With no worlds in its shape, it only acts.
  explicit PolicyOptimizer(const OptimizerSetup<T>& setup)
      : contactCapacity_(setup.simulator.contactCapacity()),
        performer_(setup.task, contactCapacity_, setup.shape.intervals) {
    if (setup.shape.worlds == 0) return;
    const Simulator<T>* simulator = &setup.simulator;
    if (searchesAnotherModel(setup.task)) {
      searched_ = std::make_shared<const Model>(searchedModel(setup.task));
      simulator = &ownSimulator_.emplace(simulator->device(), *simulatedModel(learntTask(setup.task)),
                                         contactCapacity_, simulator->varied());
    }
    trainer_ = makeTrainer(*simulator, learntTask(setup.task), setup.products, setup.shape.worlds);
    LaunchList list;
    trainer_->enqueue(list);
    pipeline_ = setup.simulator.device().prepare(list, setup.pipeline);
  }

  PlanResult improve(const PlanRequest& request) override {
    const auto* before = std::any_cast<std::shared_ptr<const Training>>(&request.learned);
    const bool fits = before != nullptr && (*before)->shape == policyShapeOf(request.task);
    const auto training = std::make_shared<Training>(fits ? **before : newTraining(request.task));
    PlanResult result{.memory = {.age = request.memory.age + 1},
                      .learned = std::shared_ptr<const Training>(training)};
    if (trainer_) train(request, *training, result);
    performer_.perform(request, *training, result);
    return result;
  }

  Pipeline& pipeline() override { return trainer_ ? *pipeline_ : performer_.pipeline(); }
  /// Each iteration has its own field in their place.
  Ghosts ghosts(int /*most*/) const override { return {}; }

 private:
  /// On the model that training searches.
  Task learntTask(Task task) const {
    task.interval = task.intervalSeconds();
    if (searched_) task.model = searched_;
    return task;
  }

  /// The result's timing is that of one step.
  void train(const PlanRequest& request, Training& training, PlanResult& result) {
    const Task task = learntTask(request.task);
    if (training.learner != task.policy.learner) handOver(task, training);
    training.gaitPeriod = task.phasePeriod();
    training.speed = task.commands ? 0 : defaultCommand(task);
    if (rounds_++ == 1 && !pipeline_->status().swept) pipeline_->sweep();
    trainer_->upload(task, training);
    TrainingField field(task);
    for (int i = 0; i < kTrainingStepsInRound; ++i) {
      trainer_->beginStep(task, training, request.plannedIterations * kTrainingStepsInRound);
      if (request.stageTimes != nullptr) {
        *request.stageTimes = pipeline_->runTimingStages();
        return;
      }
      result.timing = pipeline_->run();
      const TrainingStep step = trainer_->endStep(task, training);
      result.divergedWorlds += step.divergedWorlds;
      result.mostContacts = std::max(result.mostContacts, step.mostContacts);
      if (step.mostContacts > contactCapacity_) return;  // the round is to be repeated
      if (i >= kTrainingStepsInRound - field.windows()) field.record(trainer_->environment());
    }
    result.field = std::make_shared<const Ghosts>(field.ghosts());
    trainer_->download(training);
  }

  int contactCapacity_;
  std::int64_t rounds_ = 0;
  Performer<T> performer_;
  std::shared_ptr<const Model> searched_;
  std::optional<Simulator<T>> ownSimulator_;
  std::unique_ptr<Trainer<T>> trainer_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace

KG_DEFINE_OPTIMIZER(Method::Policy, PolicyOptimizer)

}  // namespace kinegraph
