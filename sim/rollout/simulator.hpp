// The simulator as optimisers see it. Nothing here runs: each class owns buffers and writes launches down.
//
// A state row is   qpos [nq] | qvel [nv] | act [na] | history | the solver's warm start [nv],
// so a copied row continues to the bit. The history is that of delayed controls (model/delay.hpp).
// A gradient row is   qpos [nv] | qvel [nv] | act [na] | history | ctrl [nu],
// with qpos in the tangent space of mj_integratePos.
//
// The poses of Model::movingMocap follow in a state row, and hold for the step from it. A step writes those
// of steered bodies; the caller writes the others in every row.
#pragma once

#include <memory>

#include "sim/device/buffer.hpp"
#include "sim/packed/contact.hpp"
#include "sim/packed/device_model.hpp"
#include "sim/packed/shape_assets.hpp"
#include "sim/rollout/driven_dofs.hpp"

namespace kinegraph {

/// What befell one world since step 0.
struct WorldStatus {
  int mostContacts;  // found at one step; above the capacity, the rest were dropped
  int divergedAt;  // the first step that gave a state that is not finite or is huge, and so was undone; else
                   // kNone
  int unconvergedSteps;  // at which the solver ran out of iterations
};

/// The most contacts, or driven dofs, that a world had in some run, and the room that there was for them.
struct ContactUse {
  int most, capacity;

  bool fits() const { return most <= capacity; }
};

/// Repeats `attempt(capacity)`, which gives a ContactUse, with more room until nothing was dropped.
template <class Attempt>
void retryOnOverflow(int capacity, const Attempt& attempt) {
  for (ContactUse use = attempt(capacity); !use.fits();) use = attempt(roundUp(use.most + use.most / 4, 4));
}

/// A model on a device.
template <class T>
class Simulator {
 public:
  /// `contactCapacity` is for one world at one step; 0 estimates it from the model's pairs of geoms.
  Simulator(Device& device, const Model& model, int contactCapacity = 0, Variation varied = {});

  Device& device() const { return *device_; }
  const Structure<T>& model() const { return model_.view(); }
  /// The model's own.
  ParameterRows<T> parameters() const { return model_.parameters(); }
  Variation varied() const { return varied_; }
  ShapeAssets<T> shapeAssets() const { return shapeAssets_.view(); }
  int contactCapacity() const { return contactCapacity_; }
  /// The team size that suits this model.
  int lanes() const { return lanes_; }
  /// The most that a team's workspace may take.
  int sharedBytesPerTeam() const { return device_->sharedBytesPerBlock() / (kWarpSize / lanes_); }

 private:
  Device* device_;
  Variation varied_;
  DeviceModel<T> model_;
  DeviceShapeAssets<T> shapeAssets_;
  int contactCapacity_, lanes_;
};

struct Inspected;
template <class T>
struct ApplyActions;

/// Whether a rollout keeps each step's contacts, which its gradient needs.
enum class Tape { Off, On };

template <class T>
struct RolloutOptions {
  std::optional<ParameterRows<T>> parameters;  // of WorldParameters, in place of the model's own
  Series<T> mocap;  // [steps][worlds][mocap bodies][position, quaternion]; null for the model's own
  /// Rollout::bytes of the device's memory, aligned to 256, with any contents; null to allocate it. It holds
  /// the whole tape, so another Rollout of the same sizes over it can go on, or be differentiated.
  std::byte* memory = nullptr;
  int worldsPerStep = 0;  // for a Linearization; it changes how a checked run names a world
};

/// Worlds simulated side by side. The caller fills states()(0, world) and controls().
template <class T>
class Rollout {
 public:
  Rollout(const Simulator<T>& simulator, int worlds, int steps, Tape tape,
          const RolloutOptions<T>& options = {});
  static std::size_t bytes(const Simulator<T>& simulator, int worlds, int steps, Tape tape);

  const Simulator<T>& simulator() const { return *simulator_; }
  ParameterRows<T> parameters() const { return parameters_; }
  Series<T> mocap() const { return mocap_; }
  int worlds() const { return worlds_; }
  int steps() const { return steps_; }

  Series<T> states() const;                                // [steps + 1][worlds][stateSize]
  Series<T> controls() const { return arrays_.controls; }  // [steps][worlds][nu]
  DeviceSpan<WorldStatus> status() const;
  /// Of the latest run; it waits.
  ContactUse contactUse() const;

  /// Collide and integrate, from state `first` on. Chained by world, but for step 0.
  void enqueueSteps(LaunchList& list, int first, int count) const;
  void enqueueForward(LaunchList& list) const { enqueueSteps(list, 0, steps_); }
  /// All steps, with `act` before each of its intervals.
  void enqueueControlled(LaunchList& list, ApplyActions<T> act) const;
  /// Only the first evaluation of step 0, which also writes `forces`, [worlds][contactCapacity]: those of the
  /// contacts on their second geoms, in the world.
  void enqueueContactForces(LaunchList& list, Vec3<T>* forces) const { enqueueSlot(list, 0, forces); }
  Inspected inspected(int step) const;

  /// The tape, by slot: a step has one slot for each evaluation of the dynamics, so four under RK4.
  Series<T> slotStates() const { return arrays_.states; }
  ContactTape<T> contacts() const { return arrays_.contacts; }

 private:
  struct Arrays {
    Series<T> states, controls;
    ContactTape<T> contacts;
    WorldStatus* status;
  };
  static Arrays layOut(BlockLayout& block, const Simulator<T>& simulator, int worlds, int steps, Tape tape);

  void enqueueSlot(LaunchList& list, int index, Vec3<T>* forces = nullptr) const;
  /// Some steps, which a GPU may fuse. `act` is for the first, and comes before every interval; or null.
  void enqueueStretch(LaunchList& list, IndexRange steps, const ApplyActions<T>* act) const;

  const Simulator<T>* simulator_;
  int worlds_, steps_, worldsPerStep_;
  ParameterRows<T> parameters_;
  Series<T> mocap_;
  Buffer<std::byte> ownMemory_;
  Arrays arrays_;
};

/// The backward pass of a rollout with Tape::On.
template <class T>
class Gradient {
 public:
  /// `memory` is as a Rollout's.
  explicit Gradient(const Rollout<T>& rollout, std::byte* memory = nullptr);
  static std::size_t bytes(const Rollout<T>& rollout);

  const Rollout<T>& rollout() const { return *rollout_; }

  /// [steps + 1][worlds][gradientSize]. Before the backward pass the caller writes every row: the partial
  /// derivatives of its cost by that step's state and control. The pass turns them into total derivatives.
  Series<T> rows() const { return arrays_.rows; }

  /// Back through some steps, the last first. Chained by world, but for its first launch. `byParameters` is
  /// a ParameterGradient's.
  void enqueueSteps(LaunchList& list, int first, int count, const Series<T>& byParameters = {}) const;
  void enqueueBackward(LaunchList& list) const { enqueueSteps(list, 0, rollout_->steps()); }

 private:
  struct Arrays {
    Series<T> rows, stageRows;
    ContactJacobian<T>* contactJacobians;
  };
  static Arrays layOut(BlockLayout& block, const Rollout<T>& rollout);

  const Rollout<T>* rollout_;
  Buffer<std::byte> ownMemory_;
  Arrays arrays_;
};

/// The Jacobian of one step, at many points side by side. The caller fills states()(0, point) and
/// controls()(0, point).
template <class T>
class Linearization {
 public:
  /// The points are the steps of `motions` motions, and those of one step lie side by side.
  /// `drivenCapacity` is for the driven dofs of one motion; 0 estimates it.
  Linearization(const Simulator<T>& simulator, int steps, int motions, int drivenCapacity);

  const Structure<T>& model() const { return rollout_.simulator().model(); }
  Series<T> states() const { return rollout_.states(); }
  Series<T> controls() const { return rollout_.controls(); }
  ContactUse contactUse() const { return rollout_.contactUse(); }

  DrivenTable driven() const;
  /// Over all runs; it waits.
  ContactUse drivenUse() const;

  /// jacobians()(0, point) is [A B]: a whole gradient row for each reduced column of the next state's
  /// tangent.
  Series<T> jacobians() const { return jacobians_.view(); }

  void enqueue(LaunchList& list) const;

 private:
  int motions_, drivenCapacity_;
  Rollout<T> rollout_;
  SeriesBuffer<int> driven_;
  SeriesBuffer<T> jacobians_, stageRows_;
  Buffer<T> unitRows_;
  Buffer<ContactJacobian<T>> contactJacobians_;
};

}  // namespace kinegraph
