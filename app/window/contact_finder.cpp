#include "app/window/contact_finder.hpp"

#include <algorithm>

#include "sim/rollout/simulator.hpp"

namespace kinegraph {

struct ContactFinder::Parts {
  explicit Parts(const Model& model)
      : cpu(openDevice(kCpu, 1)), simulator(*cpu, model), rollout(simulator, 1, 1, Tape::On) {
    LaunchList step;
    rollout.enqueueStep(step, 0);
    pipeline = cpu->prepare(std::move(step), {});
  }

  std::unique_ptr<Device> cpu;
  Simulator<float> simulator;
  Rollout<float> rollout;
  std::unique_ptr<Pipeline> pipeline;
};

ContactFinder::ContactFinder(const Model& model) : parts_(std::make_unique<Parts>(model)) {}
ContactFinder::~ContactFinder() = default;

std::vector<Touch> ContactFinder::find(std::span<const float> qpos) {
  const ModelView<float>& model = parts_->simulator.model();
  std::ranges::copy(qpos, parts_->rollout.states()(0, 0));
  parts_->pipeline->run();

  const ContactTape<float> tape = parts_->rollout.contacts();
  std::vector<Touch> touches;
  for (int i = 0; i < std::min(*tape.counts(0, 0), tape.contacts.width); ++i) {
    const Contact<float>& contact = tape.contacts(0, 0)[i];
    const Candidate<float>& pair = model.candidates[contact.candidate];
    if (contact.dist > model.pairLaws[contact.candidate].margin) continue;
    touches.push_back({toGlm(contact.pos),
                       toGlm(contact.normal),
                       {model.colliders[pair.first].body, model.colliders[pair.second].body}});
  }
  return touches;
}

}  // namespace kinegraph
