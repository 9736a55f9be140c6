// Rollouts and their gradients from numbers on the host.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "sim/device/thread_pool.hpp"
#include "sim/packed/parameter_fault.hpp"
#include "sim/rollout/simulator.hpp"

namespace kinegraph {

template <class Item>
using PerField = PerChoice<Item, Field, kFieldCount>;

/// One world's start and controls. Arrays are flat, in the sizes of the model.
struct WorldInput {
  std::vector<double> qpos, qvel, act;
  std::vector<double> ctrl;  // [steps][nu]
  /// The loss is their dot product with the last state. Empty ones count as zeros.
  std::vector<double> qposWeights, qvelWeights;
  std::vector<double> sensorWeights;  // [steps][nsensordata]; the loss has their dot product too
  std::vector<double> mocap;  // [steps][mocap bodies][position, quaternion]; empty for the model's own
  PerField<std::vector<double>> fields;  // those that are empty are the model's
};

struct GeomContact {
  std::array<int, 2> geoms;
  double dist;
};

struct WorldResult {
  std::vector<double> qpos, qvel, act;  // [steps + 1][...]
  std::vector<double> sensordata;       // [steps][nsensordata]
  std::vector<GeomContact> contacts;    // at the first state
  WorldStatus status;
  /// Of the loss, by the first state (qpos in its tangent space) and by the controls.
  std::vector<double> byQpos, byQvel, byAct, byCtrl;
  PerField<std::vector<double>> byFields;  // by those that any world has of its own
};

/// A world's fields are not physical.
class ParameterError : public InputError {
 public:
  ParameterError(const Model& model, int atFault, const ParameterFault& found)
      : InputError("world " + std::to_string(atFault) + ": " + describe(model, found)),
        world(atFault),
        fault(found) {}

  int world;
  ParameterFault fault;
};

/// A loss's partial derivatives by the numbers of a world's last states, in rows like a WorldResult's.
/// Earlier states count as zeros.
struct StateWeights {
  std::span<const double> qpos, qvel, act;
  std::span<const double> sensordata;  // whole, or empty
};

/// A WorldInput that is held elsewhere. An empty state or control counts as zeros.
struct WorldStart {
  std::span<const double> qpos, qvel, act, ctrl, mocap;
  PerField<std::span<const double>> fields;
};

/// Runs worlds side by side, with as much room for contacts as they turn out to need. A call makes one copy
/// to the device and one back. Buffers and graphs serve again while the sizes stay the same.
class WorldRunner {
 public:
  /// The model must outlive it.
  WorldRunner(const Model& model, const Execution& execution);
  ~WorldRunner();

  /// Of at least one world. The results have no contacts, sensors or gradients. Throws ParameterError.
  std::vector<WorldResult> simulate(const std::vector<WorldStart>& starts, int steps);
  // These fill in results for the latest `simulate`.
  void listContacts(std::vector<WorldResult>& results) const;
  void sense(std::vector<WorldResult>& results);
  void differentiate(const std::vector<StateWeights>& weights, std::vector<WorldResult>& results);

  /// For work on the host, world by world.
  ThreadPool& threads() { return threads_; }

  class Batch;

 private:
  const Model& model_;
  Execution execution_;
  std::unique_ptr<Device> device_;
  ThreadPool threads_;
  std::unique_ptr<Batch> batch_;
  Variation varied_;
  bool movesMocap_ = false, gripping_ = true;
  int capacity_ = 0, worlds_ = 0, steps_ = 0;
};

enum class Gradients { Off, On };

/// One use of a WorldRunner, with the worlds' own weights and all the sensors.
std::vector<WorldResult> runWorlds(const Model& model, const std::vector<WorldInput>& inputs, int steps,
                                   Gradients gradients, const Execution& execution);

}  // namespace kinegraph
