#include "app/state/sandbox.hpp"

#include "sim/task/anatomy.hpp"

namespace kinegraph {

void Sandbox::setPose(Posture pose, std::vector<double> controls) {
  pose_ = std::move(pose);
  controls_ = std::move(controls);
  simulation_.reset();
}

void Sandbox::simulate(const std::shared_ptr<const Model>& model) {
  simulation_ = std::make_unique<FreeSimulation>(model, *pose_, controls(*model, pose_->qpos));
}

std::vector<double> Sandbox::controls(const Model& model, const std::vector<double>& qpos) const {
  if (simulation_) return simulation_->controls;
  return controls_.empty() ? defaultActionSpace(model, qpos, {}).rest : controls_;
}

void Sandbox::update(const Scene& scene, const std::shared_ptr<const Model>& model, double seconds,
                     double frameSeconds) {
  constexpr double kShareOfFrame = 0.4;  // past this the robot's clock slows, and the window stays quick
  if (simulation_) {
    simulation_->setModel(model);
    simulation_->advance(scene, seconds, kShareOfFrame * frameSeconds, grip);
  } else if (pose_ && grip) {
    if (!moveMocap(scene, *grip, *pose_)) moveLimb(scene, *grip, *pose_);
    controls_.clear();
  }
}

}  // namespace kinegraph
