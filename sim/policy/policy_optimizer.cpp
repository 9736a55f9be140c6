// Policy training as one more optimiser. An iteration is a round of training steps, and its plan is what the
// policy then does, with no noise, from the first state of the plan that it is given.
#include "sim/motion/optimizer.hpp"
#include "sim/policy/shac.hpp"
#include "sim/task/mocap_motion.hpp"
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
        environment_(simulator_, task, 1, intervals, Tape::Off),
        actor_(environment_, task, ProductForm::Plain) {
    LaunchList list;
    actor_.enqueueRollout(list);
    environment_.batch().enqueueTotals(list);
    pipeline_ = cpu_->prepare(list, {});
  }

  void perform(const PlanRequest& request, const Training& training, PlanResult& result) {
    const PlansView<T> plans = environment_.batch().plans();
    std::ranges::copy(request.plan.states[0], plans.states(0, 0));
    std::ranges::copy(request.plan.actions[0], plans.actions(0, 0));
    environment_.upload(request.task, request.firstInterval, {});
    actor_.upload(training, {}, 0);
    const RunTiming timing = pipeline_->run();
    if (result.timing.totalMs == 0) result.timing = timing;
    result.plan = environment_.task().download(plans, 0);
    result.finite = isFinite(result.plan.cost());
    result.divergedWorlds += environment_.batch().tally().diverged;
    result.mostContacts = std::max(result.mostContacts, environment_.batch().tally().mostContacts);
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
    shac_ = std::make_unique<Shac<T>>(setup.simulator, stationary(setup.task), setup.products,
                                      setup.shape.worlds);
    LaunchList list;
    shac_->enqueue(list);
    pipeline_ = setup.simulator.device().prepare(list, setup.pipeline);
  }

  PlanResult improve(const PlanRequest& request) override {
    const auto* before = std::any_cast<std::shared_ptr<const Training>>(&request.learned);
    const bool fits = before != nullptr && (*before)->shape == policyShapeOf(request.task);
    const auto training = std::make_shared<Training>(fits ? **before : newTraining(request.task));
    PlanResult result{.memory = {.age = request.memory.age + 1},
                      .learned = std::shared_ptr<const Training>(training)};
    if (shac_) train(request, *training, result);
    performer_.perform(request, *training, result);
    return result;
  }

  Pipeline& pipeline() override { return shac_ ? *pipeline_ : performer_.pipeline(); }
  Ghosts ghosts(int most) const override {
    return shac_ ? shac_->environment().batch().ghosts(most) : Ghosts{};
  }

 private:
  /// The result's timing is that of one step.
  void train(const PlanRequest& request, Training& training, PlanResult& result) {
    const Task task = stationary(request.task);
    training.gaitPeriod = gaitPeriod(task);
    training.speed = defaultCommand(task);
    if (rounds_++ == 1 && !pipeline_->status().swept) pipeline_->sweep();
    for (int i = 0; i < kTrainingStepsInRound; ++i) {
      shac_->upload(task, training, request.plannedIterations * kTrainingStepsInRound);
      if (request.stageTimes != nullptr) {
        *request.stageTimes = pipeline_->runTimingStages();
        return;
      }
      result.timing = pipeline_->run();
      const TrainingStep step = shac_->download(training);
      result.divergedWorlds += step.divergedWorlds;
      result.mostContacts = std::max(result.mostContacts, step.mostContacts);
      if (step.mostContacts > contactCapacity_) return;  // the round is to be repeated
    }
  }

  int contactCapacity_;
  std::int64_t rounds_ = 0;
  Performer<T> performer_;
  std::unique_ptr<Shac<T>> shac_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace

KG_DEFINE_OPTIMIZER(Method::Policy, PolicyOptimizer)

}  // namespace kinegraph
