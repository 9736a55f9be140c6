#pragma once

#include "sim/packed/parameter_fault.hpp"
#include "sim/rollout/world_arrays.hpp"

namespace kinegraph {

/// Starts each row from the model's own, puts the given fields in, derives the rest, and checks it.
template <class T>
struct DeriveKernel {
  static constexpr const char* kName = "derive";
  static constexpr Stage kStage = Stage::Update;
  static constexpr int kMaxBlockSize = sizeof(T) == 4 ? 768 : 256;  // as DeriveBackKernel's

  Structure<T> m;
  const T* own;
  WorldArray<const T> fields[kFieldCount];
  T* rows;
  ParameterFault* faults;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* workspace) const;
};

/// A row of parameters for each of some worlds, for RolloutOptions. One row serves any number of worlds.
template <class T>
class WorldParameters {
 public:
  /// A field's values in the device's memory: [worlds][the numbers of `fieldOf`].
  struct Values {
    Field field;
    const T* data;
    int width;
    bool shared = false;  // there is one row, for all worlds
  };

  /// `memory` is as a Rollout's: another WorldParameters of the same sizes over it has the same rows.
  WorldParameters(const Simulator<T>& simulator, int worlds, std::byte* memory = nullptr);
  static std::size_t bytes(const Simulator<T>& simulator, int worlds);

  /// Throws std::invalid_argument for a field that the simulator was not told would vary.
  void enqueueDerive(LaunchList& list, std::span<const Values> given) const;

  ParameterRows<T> rows() const { return {arrays_.rows, simulator_->model().layout.size, worlds_}; }
  /// One a world. A world with a fault also diverges at its first step.
  DeviceSpan<ParameterFault> faults() const {
    return {simulator_->device(), arrays_.faults, static_cast<std::size_t>(worlds_)};
  }

 private:
  struct Arrays {
    T* rows;
    ParameterFault* faults;
  };
  static Arrays layOut(BlockLayout& block, const Simulator<T>& simulator, int worlds);

  const Simulator<T>* simulator_;
  int worlds_;
  Buffer<std::byte> ownMemory_;
  Arrays arrays_;
};

/// Throws std::invalid_argument if it is not among them.
void expectVaried(Variation varied, Field field);

}  // namespace kinegraph
