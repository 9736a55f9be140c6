#include "app/state/contact_finder.hpp"

#include <algorithm>

#include "sim/model/delay.hpp"
#include "sim/model/mocap.hpp"
#include "sim/rollout/simulator.hpp"

namespace kinegraph {

constexpr int kMostShownContacts = 512;

struct ContactFinder::Parts {
  explicit Parts(const Model& model)
      : controls(model.controls),
        cpu(openDevice(kCpu, 1)),
        simulator(*cpu, withMovingMocap(model), kMostShownContacts),
        rollout(simulator, 1, 1, Tape::On),
        forces(*cpu, simulator.contactCapacity()),
        stillMocap(numbersOf(mocapPoses(model))) {
    LaunchList step;
    rollout.enqueueContactForces(step, forces.data());
    pipeline = cpu->prepare(step, {});
  }

  std::vector<Control> controls;
  std::unique_ptr<Device> cpu;
  Simulator<float> simulator;
  Rollout<float> rollout;
  Buffer<Vec3<float>> forces;
  std::vector<double> stillMocap;
  std::unique_ptr<Pipeline> pipeline;
};

ContactFinder::ContactFinder(const Model& model) : parts_(std::make_unique<Parts>(model)) {}
ContactFinder::~ContactFinder() = default;

std::vector<Touch> ContactFinder::find(std::span<const float> qpos) {
  const Structure<float>& model = parts_->simulator.model();
  std::fill_n(std::ranges::copy(qpos, parts_->rollout.states()(0, 0)).out, model.nv + model.memorySize, 0);
  std::fill_n(parts_->rollout.controls().data, model.nu, 0);
  std::ranges::copy(parts_->stillMocap, parts_->rollout.mocap().data);
  return simulate();
}

std::vector<Touch> ContactFinder::find(const Iteration& iteration, int step) {
  const Structure<float>& model = parts_->simulator.model();
  const auto copyRow = [](const std::vector<float>& rows, size_t row, int width, float* to) {
    return std::copy_n(rows.data() + row * width, width, to);
  };
  float* state = copyRow(iteration.qpos, step, model.nq, parts_->rollout.states()(0, 0));
  state = copyRow(iteration.act, step, model.na, copyRow(iteration.qvel, step, model.nv, state));
  std::ranges::copy(historyAt(parts_->controls, iteration.history, iteration.ctrl, step), state);
  copyRow(iteration.ctrl, std::min(step, iteration.steps - 1), model.nu, parts_->rollout.controls().data);
  std::ranges::copy(parts_->stillMocap, parts_->rollout.mocap().data);
  if (!iteration.mocap.empty())
    copyRow(iteration.mocap, step, kMocapNumbers * model.movingMocapCount, parts_->rollout.mocap().data);
  return simulate();
}

std::vector<Touch> ContactFinder::simulate() {
  const Structure<float>& model = parts_->simulator.model();
  parts_->pipeline->run();

  const ContactTape<float> tape = parts_->rollout.contacts();
  std::vector<Touch> touches;
  for (int i = 0; i < std::min(*tape.counts(0, 0), tape.contacts.width); ++i) {
    const Contact<float>& contact = tape.contacts(0, 0)[i];
    const GeomPair<float>& pair = model.pairs[contact.pair];
    if (contact.dist > model.pairLaws[contact.pair].margin) continue;
    touches.push_back(
        {toGlm(contact.pos),
         toGlm(parts_->forces.data()[i]) * (model.pairLaws[contact.pair].link2 == 0 ? -1.0F : 1.0F),
         {model.colliders[pair.first].frame.body, model.colliders[pair.second].frame.body}});
  }
  return touches;
}

}  // namespace kinegraph
