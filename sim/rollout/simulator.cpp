#include "sim/rollout/simulator.hpp"

#include <algorithm>

#include "sim/collide/collide_world.hpp"
#include "sim/dynamics/backward.hpp"
#include "sim/rollout/inspections.hpp"
#include "sim/rollout/step_jacobians.hpp"

namespace kinegraph {
namespace {

/// Room for a robot that lies on the ground, or for each tree of a scene to stand on it, and never more than
/// its pairs can give.
template <class T>
int estimateCapacity(const Structure<T>& m) {
  const int perPair = m.generalShapes ? kMaxPairContacts : 2;
  const int likely = std::clamp(roundUp(m.colliderCount * (m.generalShapes ? 2 : 1), 4), 16, 48);
  const int standing = m.hasIslands() ? 6 * m.treeCount : 0;
  return static_cast<int>(std::min<int64_t>(likely + standing, static_cast<int64_t>(m.pairCount) * perPair));
}

/// A fused kernel cannot be stopped on its way, so it takes no more than about this many.
constexpr int kMostFusedSteps = 256;

struct Build {
  Variant variant;
  int workspaceBytes;
};

/// Lean where the model allows it and the workspace fits in shared memory.
template <template <class, Variant> class Workspace, class T, class... Sizing>
Build chooseBuild(const Simulator<T>& simulator, bool general, const Sizing&... sizing) {
  const int lean = workspaceBytes<Workspace<T, Variant::Lean>>(simulator.model(), sizing...);
  if (!general && lean <= simulator.sharedBytesPerTeam()) return {Variant::Lean, lean};
  return {Variant::General, workspaceBytes<Workspace<T, Variant::General>>(simulator.model(), sizing...)};
}

template <class T>
Build colliderBuild(const Simulator<T>& simulator) {
  return chooseBuild<WorldCollider>(simulator, simulator.model().generalShapes, simulator.shapeAssets());
}

template <class T>
Build forwardBuild(const Simulator<T>& simulator, bool general = false) {
  return chooseBuild<ForwardPass>(simulator, general || simulator.model().generalDynamics,
                                  simulator.contactCapacity());
}

template <template <class, Variant> class Kernel, class T, class... Fields>
void addKernel(LaunchList& list, Build build, LaunchShape shape, const Watch& watch,
               const SlotAddress<T>& slot, const Fields&... fields) {
  shape.workspaceBytes = build.workspaceBytes;
  if (build.variant == Variant::Lean)
    return list.add(Kernel<T, Variant::Lean>{slot, fields...}, shape, watch);
  list.add(Kernel<T, Variant::General>{slot, fields...}, shape, watch);
}

/// The estimate is for the robot and two free bodies.
template <class T>
int drivenCapacityOf(const Structure<T>& m, int asked) {
  return m.hasIslands() ? std::min(m.nv, asked > 0 ? asked : m.actuatedDofs + 12) : m.nv;
}

}  // namespace

template <class T>
void enqueueStepBackward(LaunchList& list, const Rollout<T>& rollout, int step,
                         ContactJacobian<T>* contactJacobians, const Seeds<T>& seeds, bool chained) {
  const Structure<T>& m = rollout.simulator().model();
  for (int index = (step + 1) * m.evaluations() - 1; index >= step * m.evaluations(); --index) {
    enqueueContactJacobians(list, rollout, index, contactJacobians, chained);
    enqueueSlotBackward<T>(list, rollout, index, contactJacobians, seeds,
                           m.pairCount > 0 ? seeds.teams == 1 : chained);
    chained = seeds.teams == 1;
  }
}

template <class T>
void enqueueContactJacobians(LaunchList& list, const Rollout<T>& rollout, int index,
                             ContactJacobian<T>* contactJacobians, bool chained) {
  const Simulator<T>& simulator = rollout.simulator();
  const SlotAddress<T> slot = slotOf(rollout, index);
  if (slot.m.pairCount == 0) return;
  addKernel<ContactJacobianKernel>(
      list, colliderBuild(simulator),
      {.items = rollout.worlds(), .lanes = simulator.lanes(), .chained = chained}, {slot[0].step()}, slot,
      simulator.shapeAssets(), contactJacobians);
}

template <class T>
void enqueueSlotBackward(LaunchList& list, const Rollout<T>& rollout, int index,
                         const ContactJacobian<T>* contactJacobians, const Seeds<T>& seeds, bool chained) {
  const Simulator<T>& simulator = rollout.simulator();
  const SlotAddress<T> slot = slotOf(rollout, index);
  const Variation wanted = seeds.byParameters.data != nullptr ? simulator.varied() : Variation{};
  addKernel<BackwardKernel>(
      list, chooseBuild<BackwardPass>(simulator, slot.m.generalDynamics, simulator.contactCapacity(), wanted),
      {.items = rollout.worlds() * seeds.teams, .lanes = simulator.lanes(), .chained = chained},
      rollout.inspected(slot[0].step()).gradients(seeds.own.data, seeds.own.width), slot, contactJacobians,
      seeds, wanted);
}

template <class T>
Simulator<T>::Simulator(Device& device, const Model& model, int contactCapacity, Variation varied)
    : device_(&device),
      varied_(varied),
      model_(device, model, Contacts::On, varied),
      shapeAssets_(device, model),
      contactCapacity_(contactCapacity > 0 ? contactCapacity : estimateCapacity(model_.view())),
      lanes_(model.nv <= 8    ? 8
             : model.nv <= 16 ? 16
                              : kWarpSize) {}

template <class T>
Rollout<T>::Rollout(const Simulator<T>& simulator, int worlds, int steps, Tape tape,
                    const RolloutOptions<T>& options)
    : simulator_(&simulator),
      worlds_(worlds),
      steps_(steps),
      worldsPerStep_(options.worldsPerStep),
      parameters_(options.parameters.value_or(simulator.parameters())),
      mocap_(options.mocap),
      ownMemory_(simulator.device(), options.memory == nullptr ? bytes(simulator, worlds, steps, tape) : 0) {
  BlockLayout block(options.memory == nullptr ? ownMemory_.data() : options.memory);
  arrays_ = layOut(block, simulator, worlds, steps, tape);
  if (simulator.model().movingMocapCount == 0) return;
  mocap_ = states();
  mocap_.data += simulator.model().mocapAddress();
}

template <class T>
size_t Rollout<T>::bytes(const Simulator<T>& simulator, int worlds, int steps, Tape tape) {
  BlockLayout block;
  layOut(block, simulator, worlds, steps, tape);
  return block.bytes();
}

template <class T>
typename Rollout<T>::Arrays Rollout<T>::layOut(BlockLayout& block, const Simulator<T>& simulator, int worlds,
                                               int steps, Tape tape) {
  const Structure<T>& m = simulator.model();
  const int slots = steps * m.evaluations(), kept = tape == Tape::On ? std::max(1, slots) : 1;
  const auto taped = [&]<class Item>(const Series<Item>& series) { return series.strided(tape == Tape::On); };
  return {.states = block.series<T>(slots + 1, worlds, m.stateSize()),
          .controls = block.series<T>(steps, worlds, m.nu),
          .contacts = {taped(block.series<Contact<T>>(kept, worlds, simulator.contactCapacity())),
                       taped(block.series<Witness<T>>(kept, worlds,
                                                      m.searchedPairs ? simulator.contactCapacity() : 0)),
                       taped(block.series<int>(kept, worlds, 1)),
                       taped(block.series<T>(kept, worlds, m.noSlip ? m.nv : 0))},
          .status = block.take<WorldStatus>(worlds)};
}

template <class T>
Series<T> Rollout<T>::states() const {
  return arrays_.states.strided(simulator_->model().evaluations());
}

template <class T>
DeviceSpan<WorldStatus> Rollout<T>::status() const {
  return {simulator_->device(), arrays_.status, static_cast<size_t>(worlds_)};
}

template <class T>
ContactUse Rollout<T>::contactUse() const {
  return {std::ranges::max(status().download(), {}, &WorldStatus::mostContacts).mostContacts,
          simulator_->contactCapacity()};
}

template <class T>
Inspected Rollout<T>::inspected(int step) const {
  return {&simulator_->device(), step, worlds_, worldsPerStep_};
}

template <class T>
void Rollout<T>::enqueueSlot(LaunchList& list, int index, Vec3<T>* forces) const {
  const Structure<T>& m = simulator_->model();
  const SlotAddress<T> slot = slotOf(*this, index);
  const Inspected worlds = inspected(slot[0].step());
  const int capacity = simulator_->contactCapacity();
  const bool collides = m.pairCount > 0;
  if (collides) {
    // A search keeps one lane busy for long. Where worlds abound, several in a warp search side by side.
    constexpr int kManyWorlds = 2048, kFewLanes = 8;
    const int lanes =
        m.searchedPairs && !m.hasIslands() && worlds_ >= kManyWorlds ? kFewLanes : simulator_->lanes();
    addKernel<CollideKernel>(
        list, colliderBuild(*simulator_), {.items = worlds_, .lanes = lanes, .chained = index > 0},
        worlds.contacts(slot.tape.counts(index, 0), capacity), slot, simulator_->shapeAssets());
  }
  const Build build = forwardBuild(*simulator_, forces != nullptr);
  const LaunchShape shape{worlds_, simulator_->lanes(), build.workspaceBytes, collides || index > 0};
  const Watch watch = worlds.states(arrays_.status);
  if constexpr (KINEGRAPH_CUDA && std::is_same_v<T, float>) {
    if (build.variant == Variant::General && forces == nullptr && simulator_->device().info().isGpu()) {
      const FusedKernel<Variant::General, Variant::General> step{
          {.slots = slot, .count = 1, .status = arrays_.status}};
      return list.addForGpu(IntegrateKernel<T, Variant::General>::kName, step, shape, watch);
    }
  }
  addKernel<IntegrateKernel>(list, build, shape, watch, slot, arrays_.status, forces);
}

template <class T>
void Rollout<T>::enqueueStretch(LaunchList& list, IndexRange steps, const ApplyActions<T>* act) const {
  const int evaluations = simulator_->model().evaluations();
  [[maybe_unused]] const size_t firstLaunch = list.launches().size();
  for (int step = steps.begin; step < steps.end; ++step) {
    if (act != nullptr && step % act->horizon.hold == 0) {
      ApplyActions<T> own = *act;
      own.interval = step / act->horizon.hold;
      const int bytes = workspaceBytes<typename ApplyActions<T>::Workspace>(act->horizon.columns);
      list.add(own, {worlds_, simulator_->lanes(), bytes, step > 0});
    }
    for (int slot = 0; slot < evaluations; ++slot) enqueueSlot(list, step * evaluations + slot);
  }
  if constexpr (std::is_same_v<T, float>) {
    if (!simulator_->device().info().isGpu()) return;
    LaunchShape shape = list.launches()[firstLaunch].shape;
    shape.lanes = simulator_->lanes();
    const Build shapes = colliderBuild(*simulator_), dynamics = forwardBuild(*simulator_);
    shape.workspaceBytes = std::max({shape.workspaceBytes, shapes.workspaceBytes, dynamics.workspaceBytes});
    const FusedSteps fused{.slots = slotOf(*this, steps.begin * evaluations),
                           .count = steps.size() * evaluations,
                           .assets = simulator_->shapeAssets(),
                           .status = arrays_.status,
                           .collides = true,
                           .leanShapes = shapes.variant == Variant::Lean,
                           .act = act != nullptr ? *act : ApplyActions<T>{}};
    if (dynamics.variant == Variant::General) {
      list.offerFusion(firstLaunch, FusedKernel<Variant::General, Variant::General>{fused}, shape);
    } else if (shape.workspaceBytes > simulator_->sharedBytesPerTeam()) {
      return;  // the Lean dynamics cannot follow the rest into global memory
    } else if (fused.leanShapes) {
      list.offerFusion(firstLaunch, FusedKernel<Variant::Lean, Variant::Lean>{fused}, shape);
    } else {
      list.offerFusion(firstLaunch, FusedKernel<Variant::General, Variant::Lean>{fused}, shape);
    }
  }
}

template <class T>
void Rollout<T>::enqueueSteps(LaunchList& list, int first, int count) const {
  for (int begin = first; begin < first + count; begin += kMostFusedSteps)
    enqueueStretch(list, {begin, std::min(begin + kMostFusedSteps, first + count)}, nullptr);
}

template <class T>
void Rollout<T>::enqueueControlled(LaunchList& list, ApplyActions<T> act) const {
  const int hold = act.horizon.hold, most = std::max(1, kMostFusedSteps / hold);
  for (; act.interval < act.horizon.intervals; act.interval += most)
    enqueueStretch(list, {act.interval * hold, std::min(act.interval + most, act.horizon.intervals) * hold},
                   &act);
}

template <class T>
Gradient<T>::Gradient(const Rollout<T>& rollout, std::byte* memory)
    : rollout_(&rollout), ownMemory_(rollout.simulator().device(), memory == nullptr ? bytes(rollout) : 0) {
  BlockLayout block(memory == nullptr ? ownMemory_.data() : memory);
  arrays_ = layOut(block, rollout);
}

template <class T>
size_t Gradient<T>::bytes(const Rollout<T>& rollout) {
  BlockLayout block;
  layOut(block, rollout);
  return block.bytes();
}

template <class T>
typename Gradient<T>::Arrays Gradient<T>::layOut(BlockLayout& block, const Rollout<T>& rollout) {
  const Structure<T>& m = rollout.simulator().model();
  const size_t contacts = static_cast<size_t>(rollout.worlds()) * rollout.simulator().contactCapacity();
  return {.rows = block.series<T>(rollout.steps() + 1, rollout.worlds(), m.gradientSize()),
          .stageRows = block.series<T>(m.evaluations() - 1, rollout.worlds(), m.gradientSize()),
          .contactJacobians = block.take<ContactJacobian<T>>(contacts)};
}

template <class T>
void Gradient<T>::enqueueSteps(LaunchList& list, int first, int count, const Series<T>& byParameters) const {
  for (int step = first + count - 1; step >= first; --step) {
    const Seeds<T> seeds{.own = rows().fromStep(step),
                         .next = rows().fromStep(step + 1),
                         .inner = arrays_.stageRows,
                         .range = {0, 1},
                         .teams = 1,
                         .byParameters = byParameters};
    enqueueStepBackward(list, *rollout_, step, arrays_.contactJacobians, seeds, step + 1 < first + count);
  }
}

template <class T>
Linearization<T>::Linearization(const Simulator<T>& simulator, int steps, int motions, int drivenCapacity)
    : motions_(motions),
      drivenCapacity_(drivenCapacityOf(simulator.model(), drivenCapacity)),
      rollout_(simulator, steps * motions, 1, Tape::On, {.worldsPerStep = motions}),
      driven_(simulator.device(), 1, motions, DrivenTable::kList + drivenCapacity_),
      jacobians_(simulator.device(), 1, steps * motions,
                 (2 * drivenCapacity_ + simulator.model().memorySize) * simulator.model().gradientSize()),
      stageRows_(simulator.device(), simulator.model().evaluations() - 1, steps * motions, jacobians().width),
      unitRows_(simulator.device(), unitRows(simulator.model())),
      contactJacobians_(simulator.device(),
                        static_cast<size_t>(steps) * motions * simulator.contactCapacity()) {}

template <class T>
DrivenTable Linearization<T>::driven() const {
  const Structure<T>& m = rollout_.simulator().model();
  return m.hasIslands() ? DrivenTable{driven_.view(), motions_, m.nv} : DrivenTable{};
}

template <class T>
ContactUse Linearization<T>::drivenUse() const {
  ContactUse use{0, drivenCapacity_};
  if (!rollout_.simulator().model().hasIslands()) return use;
  const std::vector<int> rows = driven_.download();
  for (size_t i = DrivenTable::kMost; i < rows.size(); i += driven_.view().width)
    use.most = std::max(use.most, rows[i]);
  return use;
}

template <class T>
void Linearization<T>::enqueue(LaunchList& list) const {
  const Structure<T>& m = model();
  Seeds<T> seeds = unitSeeds(rollout_, unitRows_, jacobians(), stageRows_.view());
  seeds.driven = driven();
  rollout_.enqueueForward(list);
  if (m.hasIslands()) {
    list.add(FindDrivenKernel<T>{m, rollout_.contacts(), rollout_.worlds(), seeds.driven},
             {motions_, kWarpSize, roundUp(m.treeCount, Arena::kAlignment)});
  }
  enqueueStepJacobians(list, rollout_, contactJacobians_.data(), seeds);
}

template void enqueueContactJacobians(LaunchList&, const Rollout<float>&, int, ContactJacobian<float>*, bool);
template void enqueueSlotBackward(LaunchList&, const Rollout<float>&, int, const ContactJacobian<float>*,
                                  const Seeds<float>&, bool);
template void enqueueContactJacobians(LaunchList&, const Rollout<double>&, int, ContactJacobian<double>*,
                                      bool);
template void enqueueSlotBackward(LaunchList&, const Rollout<double>&, int, const ContactJacobian<double>*,
                                  const Seeds<double>&, bool);
template void enqueueStepBackward(LaunchList&, const Rollout<float>&, int, ContactJacobian<float>*,
                                  const Seeds<float>&, bool);
template void enqueueStepBackward(LaunchList&, const Rollout<double>&, int, ContactJacobian<double>*,
                                  const Seeds<double>&, bool);
template class Simulator<float>;
template class Simulator<double>;
template class Rollout<float>;
template class Rollout<double>;
template class Gradient<float>;
template class Gradient<double>;
template class Linearization<float>;
template class Linearization<double>;

}  // namespace kinegraph
