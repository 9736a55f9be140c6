// The simulator as optimisers see it. Nothing here runs: each class owns buffers and writes launches down.
//
// A state row is   qpos [nq] | qvel [nv] | act [na] | the solver's warm start [nv],
// so a copied row continues to the bit. A gradient row is   qpos [nv] | qvel [nv] | act [na] | ctrl [nu],
// with qpos in the tangent space of mj_integratePos.
#pragma once

#include <memory>

#include "sim/collide/contact.hpp"
#include "sim/collide/shape_assets.hpp"
#include "sim/device/buffer.hpp"
#include "sim/model/device_model.hpp"

namespace kinegraph {

/// What befell one world since step 0.
struct WorldStatus {
  int mostContacts;  // found at one step; above the capacity, the rest were dropped
  int divergedAt;  // the first step that gave a state that is not finite or is huge, and so was undone; else
                   // kNone
  int unconvergedSteps;  // at which the solver ran out of iterations
};

/// A capacity with room to spare for a world that had `mostContacts`.
constexpr int grownCapacity(int mostContacts) { return roundUp(mostContacts + mostContacts / 4, 4); }

/// A model on a device.
template <class T>
class Simulator {
 public:
  /// `contactCapacity` is for one world at one step; 0 estimates it from the model's pairs of geoms.
  Simulator(Device& device, const Model& model, int contactCapacity = 0);

  Device& device() const { return *device_; }
  const ModelView<T>& model() const { return model_.view(); }
  ShapeAssets<T> shapeAssets() const { return shapeAssets_.view(); }
  int contactCapacity() const { return contactCapacity_; }
  /// The team size that suits this model.
  int lanes() const { return lanes_; }

 private:
  Device* device_;
  DeviceModel<T> model_;
  DeviceShapeAssets<T> shapeAssets_;
  int contactCapacity_, lanes_;
};

struct Inspected;

/// Whether a rollout keeps each step's contacts, which its gradient needs.
enum class Tape { Off, On };

/// Worlds simulated side by side. The caller fills states()(0, world) and controls().
template <class T>
class Rollout {
 public:
  /// `worldsPerStep` is for a Linearization, and only changes how a checked run names a world.
  Rollout(const Simulator<T>& simulator, int worlds, int steps, Tape tape, int worldsPerStep = 0);

  const Simulator<T>& simulator() const { return *simulator_; }
  int worlds() const { return worlds_; }
  int steps() const { return steps_; }

  Series<T> states() const;                                // [steps + 1][worlds][stateSize]
  Series<T> controls() const { return controls_.view(); }  // [steps][worlds][nu]
  const Buffer<WorldStatus>& status() const { return status_; }

  /// Collide and integrate, from state `first` on. Chained by world, but for step 0.
  void enqueueSteps(LaunchList& list, int first, int count) const;
  void enqueueForward(LaunchList& list) const { enqueueSteps(list, 0, steps_); }
  /// Only the first evaluation of step 0, which also writes `forces`, [worlds][contactCapacity]: those of the
  /// contacts on their second geoms, in the world.
  void enqueueContactForces(LaunchList& list, Vec3<T>* forces) const { enqueueSlot(list, 0, forces); }
  Inspected inspected(int step) const;

  /// The tape, by slot: a step has one slot for each evaluation of the dynamics, so four under RK4.
  Series<T> slotStates() const { return states_.view(); }
  ContactTape<T> contacts() const;

 private:
  int contactSlots() const;
  /// Returns whether it took Lean builds only.
  bool enqueueSlot(LaunchList& list, int index, Vec3<T>* forces = nullptr) const;

  const Simulator<T>* simulator_;
  int worlds_, steps_, worldsPerStep_;
  Tape tape_;
  SeriesBuffer<T> states_, controls_;
  SeriesBuffer<Contact<T>> contacts_;
  SeriesBuffer<int> contactCounts_;
  SeriesBuffer<T> softQacc_;
  Buffer<WorldStatus> status_;
};

/// The backward pass of a rollout with Tape::On.
template <class T>
class Gradient {
 public:
  explicit Gradient(const Rollout<T>& rollout);

  /// [steps + 1][worlds][gradientSize]. Before the backward pass the caller writes every row: the partial
  /// derivatives of its cost by that step's state and control. The pass turns them into total derivatives.
  Series<T> rows() const { return rows_.view(); }

  /// Back through some steps, the last first. Chained by world, but for its first launch.
  void enqueueSteps(LaunchList& list, int first, int count) const;
  void enqueueBackward(LaunchList& list) const { enqueueSteps(list, 0, rollout_->steps()); }

 private:
  const Rollout<T>* rollout_;
  SeriesBuffer<T> rows_, stageRows_;
  Buffer<ContactSlopes<T>> slopes_;
};

/// The Jacobian of one step, at many points side by side. The caller fills states()(0, point) and
/// controls()(0, point).
template <class T>
class Linearization {
 public:
  /// Where the points are the steps of several worlds, those of one step lie side by side.
  Linearization(const Simulator<T>& simulator, int points, int worldsPerStep = 0);

  Series<T> states() const { return rollout_.states(); }
  Series<T> controls() const { return rollout_.controls(); }
  const Buffer<WorldStatus>& status() const { return rollout_.status(); }

  /// jacobians()(0, point) is [A B], of shape [tangentSize][gradientSize]: a gradient row for each component
  /// of the next state's tangent.
  Series<T> jacobians() const { return jacobians_.view(); }

  void enqueue(LaunchList& list) const;

 private:
  Rollout<T> rollout_;
  SeriesBuffer<T> jacobians_, stageRows_;
  Buffer<T> identity_;
  Buffer<ContactSlopes<T>> slopes_;
};

}  // namespace kinegraph
