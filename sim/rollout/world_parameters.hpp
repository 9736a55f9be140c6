#pragma once

#include "sim/rollout/world_arrays.hpp"

namespace kinegraph {

/// Starts each row from the model's own, puts the given fields in, and derives the rest.
template <class T>
struct DeriveKernel {
  static constexpr const char* kName = "derive";
  static constexpr Stage kStage = Stage::Update;
  static constexpr int kMaxBlockSize = 256;

  Structure<T> m;
  const T* own;
  WorldArray<const T> fields[kFieldCount];
  T* rows;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* workspace) const;
};

/// A row of parameters for each of some worlds, for RolloutOptions.
template <class T>
class WorldParameters {
 public:
  /// A field's values for every world, in the device's memory: [worlds][the numbers of `fieldOf`].
  struct Values {
    Field field;
    const T* data;
    int width;
  };

  WorldParameters(const Simulator<T>& simulator, int worlds)
      : simulator_(&simulator),
        worlds_(worlds),
        rows_(simulator.device(), static_cast<std::size_t>(worlds) * width()) {}

  /// Throws std::invalid_argument for a field that the simulator was not told would vary.
  void enqueueDerive(LaunchList& list, std::span<const Values> given) const;

  ParameterRows<T> rows() const { return {rows_.data(), width(), worlds_}; }

 private:
  int width() const { return simulator_->model().layout.size; }

  const Simulator<T>* simulator_;
  int worlds_;
  Buffer<T> rows_;
};

}  // namespace kinegraph
