// The fields that a call gives for each world.
#pragma once

#include "sim/arrays/program.hpp"
#include "sim/packed/packing.hpp"
#include "sim/rollout/world_parameters.hpp"

namespace kinegraph {

inline Variation variationOf(const Call& call) {
  Variation varied;
  for (int i = 0; i < kFieldCount; ++i) {
    if ((call.fields >> i & 1) != 0) varied.add(static_cast<Field>(i));
  }
  varied.gripping = call.has(Call::kGripping);
  return varied;
}

/// Calls with the same key can share a Simulator.
using SimulatorKey = std::array<int, 3>;
inline SimulatorKey simulatorKeyOf(const Call& call) {
  return {call.contactCapacity, call.fields, call.options & Call::kGripping};
}

template <class T>
class GivenFields {
 public:
  using Values = typename WorldParameters<T>::Values;

  /// The arrays have the shapes of `model`, which lacks the actuators that steer a task's mocap bodies.
  GivenFields(const Simulator<T>& simulator, const Model& model, int worlds) : worlds_(worlds) {
    for (int i = 0; i < kFieldCount; ++i) {
      const auto field = static_cast<Field>(i);
      if (simulator.varied().has(field))
        values_.push_back({field, nullptr, static_cast<int>(fieldOf(model, field).size())});
    }
    if (!values_.empty()) parameters_.emplace(simulator, worlds);
  }

  /// Takes an array for each.
  void enqueueDerive(LaunchList& list, ArrayCursor& inputs) {
    for (Values& field : values_) field.data = inputs.take<const T>(size_t{1} * worlds_ * field.width);
    if (parameters_) parameters_->enqueueDerive(list, values_);
  }

  const std::vector<Values>& values() const { return values_; }
  std::optional<ParameterRows<T>> rows() const {
    return parameters_ ? std::optional(parameters_->rows()) : std::nullopt;
  }
  /// Null if there are no fields.
  const ParameterFault* faults() const { return parameters_ ? parameters_->faults().data() : nullptr; }

 private:
  int worlds_;
  std::vector<Values> values_;
  std::optional<WorldParameters<T>> parameters_;
};

}  // namespace kinegraph
