// The robot in the user's hands, apart from the optimiser's motion: posed, or simulated with no task.
#pragma once

#include "app/state/free_simulation.hpp"

namespace kinegraph {

enum class Showing { Motion, Pose, Simulation };

class Sandbox {
 public:
  Showing showing() const {
    return simulation_ ? Showing::Simulation : pose_ ? Showing::Pose : Showing::Motion;
  }
  /// The one that is shown, or that the simulation began from.
  const std::optional<Posture>& pose() const { return pose_; }
  /// As they were given with it.
  const std::vector<double>& firstControls() const { return controls_; }
  FreeSimulation* simulation() const { return simulation_.get(); }

  void leave() { *this = {}; }
  /// Ends a simulation. Without `controls`, a later one has its servos hold this pose.
  void setPose(Posture pose, std::vector<double> controls = {});
  /// From rest in the pose that is shown.
  void simulate(const std::shared_ptr<const Model>& model);
  /// The controls of the simulation, or those that one would begin with from `qpos`.
  std::vector<double> controls(const Model& model, const std::vector<double>& qpos) const;

  /// Once a frame, which took `frameSeconds` and is to show `seconds` more. Throws RunError.
  void update(const Scene& scene, const std::shared_ptr<const Model>& model, double seconds,
              double frameSeconds);

  std::optional<Grip> grip;  // while the user drags a body

 private:
  std::optional<Posture> pose_;
  std::vector<double> controls_;
  std::unique_ptr<FreeSimulation> simulation_;
};

}  // namespace kinegraph
