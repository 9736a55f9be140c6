#pragma once

#include "app/state/posing.hpp"
#include "sim/run/iteration.hpp"

namespace kinegraph {

/// One world with no task, which the user controls and pulls at. It runs on the calling thread, in f64.
class FreeSimulation {
 public:
  FreeSimulation(std::shared_ptr<const Model> model, const Posture& posture,
                 std::vector<double> firstControls);
  ~FreeSimulation();

  /// The same robot with other physics, which goes on from the present state.
  void setModel(std::shared_ptr<const Model> model);

  /// Takes the steps of so many seconds, or as many as `budgetSeconds` of real time allow. A grip pulls its
  /// body like a damped spring, or twists it if it has an orientation. Throws RunError if the state diverges.
  void advance(const Scene& scene, double seconds, double budgetSeconds, const std::optional<Grip>& grip);

  /// The last few seconds, up to now. Null before the first step.
  const SharedIteration& recent() const { return recent_; }
  /// What the grip exerts, in N and N m.
  const Vec3d& force() const { return force_; }
  const Vec3d& torque() const { return torque_; }
  /// Simulated over asked time, lately.
  double pace() const { return pace_; }

  std::vector<double> controls;

 private:
  struct Engine;
  void rebuild(int tethered, int contactCapacity);
  void pull(const Scene& scene, const Grip& grip);
  void step();
  void record();
  void publish();
  Posture posture() const;

  std::shared_ptr<const Model> model_;
  std::unique_ptr<Engine> engine_;
  std::vector<double> state_;  // a state row, without the mocap bodies
  std::vector<Posed> mocap_, anchors_;
  std::optional<Posed> gripped_;  // the body, a step ago
  Vec3d force_{}, torque_{};
  double owedSeconds_ = 0, pace_ = 1;
  Iteration rows_;
  SharedIteration recent_;
};

}  // namespace kinegraph
