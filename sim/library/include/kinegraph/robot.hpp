// Kinegraph's public interface: rollouts of an MJCF or URDF robot, and their exact gradients. It needs C++17.
//
// Arrays are flat, row after row, with MuJoCo's order and units. Every failure throws a std::runtime_error
// that names its cause.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace kinegraph {

struct RobotOptions {
  std::string device = "auto";  // or "cpu", "cuda", "cuda:N"; "auto" is the first GPU, else the CPU
  bool f64 = false;             // compute in double precision, even where the model does not need it
  int threads = 0;              // of the CPU, which also pack a GPU's arrays; 0 takes one a core
  bool floating = false;        // give a URDF robot a free base and a floor
};

/// Values by the name of their field in mjModel: body_mass, body_ipos, body_inertia, dof_armature,
/// dof_damping, dof_frictionloss, jnt_stiffness, geom_friction, actuator_gainprm or actuator_biasprm.
using Params = std::map<std::string, std::vector<double>>;

/// A first state, and the controls that act on it. An empty qpos is the model's qpos0; the others, zeros.
struct World {
  std::vector<double> qpos, qvel, act;  // [nq], [nv], [na]
  std::vector<double> ctrl;             // [steps][nu]
  Params params{};                      // whole fields, in place of the model's; as after mj_setConst
};

/// The states of one world, the first included.
struct Trajectory {
  std::vector<double> qpos, qvel, act;  // [steps + 1][nq], [steps + 1][nv], [steps + 1][na]
  int divergedAt = -1;                  // the first step that blew up, and so repeats its state
};

/// A loss's partial derivatives by the numbers of a Trajectory. Each array holds whole rows, and ends at the
/// last state: so one row is for a loss on that state alone, and none for a loss that ignores the array.
struct LossSlopes {
  std::vector<double> qpos, qvel, act;
};

/// A loss's total derivatives by a World.
struct WorldGradient {
  std::vector<double> qpos, qvel, act;  // [nv], in the tangent space of mj_integratePos; [nv]; [na]
  std::vector<double> ctrl;             // [steps][nu]
  Params params{};                      // by each field that the world was given
};

/// A model on a device. One thread at a time may use it.
class [[gnu::visibility("default")]] Robot {
 public:
  explicit Robot(const std::string& modelFile, const RobotOptions& options = {});
  ~Robot();
  Robot(Robot&& other) noexcept;
  Robot& operator=(Robot&& other) noexcept;

  int nq() const;
  int nv() const;
  int na() const;
  int nu() const;
  double timestep() const;
  const std::vector<double>& qpos0() const;
  /// The model's own values of a field.
  std::vector<double> param(const std::string& field) const;
  /// Settings of the file that are deliberately not followed.
  const std::vector<std::string>& warnings() const;
  /// The one in use: "cpu" or "cuda:N".
  std::string device() const;

  /// Simulates the worlds side by side. Calls of the same size share their buffers and CUDA Graphs.
  std::vector<Trajectory> rollout(const std::vector<World>& worlds, int steps);

  /// Takes each world's slopes back through the latest rollout. It may be called again, for another loss.
  std::vector<WorldGradient> backward(const std::vector<LossSlopes>& slopes);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinegraph
