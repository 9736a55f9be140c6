// Worlds' numbers between the host and a device, in one copy an array.
#pragma once

#include <algorithm>

#include "sim/rollout/parameter_gradient.hpp"
#include "sim/rollout/world_runner.hpp"

namespace kinegraph {

/// WorldArrays in one buffer, on the host and on the device.
template <class T>
class Transfer {
 public:
  /// `shapes` has no pointers.
  Transfer(Device& where, int worlds, const WorldArrays<T>& shapes)
      : buffer_(where, worlds * (shapes.qpos.perWorld() + shapes.qvel.perWorld() + shapes.act.perWorld() +
                                 shapes.ctrl.perWorld())),
        host(placed(shapes, worlds, buffer_.onHost())),
        device(placed(shapes, worlds, buffer_.onDevice())) {}

  void upload() const { buffer_.upload(); }
  void download() const { buffer_.download(); }

 private:
  static WorldArrays<T> placed(WorldArrays<T> arrays, int worlds, T* next) {
    for (WorldArray<T>* array : {&arrays.qpos, &arrays.qvel, &arrays.act, &arrays.ctrl}) {
      array->data = next;
      next += worlds * array->perWorld();
    }
    return arrays;
  }

  MirroredBuffer<T> buffer_;

 public:
  const WorldArrays<T> host, device;
};

/// The numbers go at the end of the world's rows, after zeros.
template <class T>
void putWorld(std::span<const double> numbers, const WorldArray<T>& array, int world) {
  std::ranges::copy(numbers, std::fill_n(array(world), array.perWorld() - numbers.size(), T(0)));
}

template <class T>
std::vector<double> getWorld(const WorldArray<T>& array, int world) {
  return {array(world), array(world + 1)};
}

/// The fields that a simulator varies, on their way from the host into rows of parameters, and the gradients
/// by them on their way back.
template <class T>
class FieldTransfer {
 public:
  FieldTransfer(const Simulator<T>& simulator, const Model& model, int worlds) {
    for (int i = 0; i < kFieldCount; ++i) {
      const auto field = static_cast<Field>(i);
      if (!simulator.varied().has(field)) continue;
      const std::vector<double> own = fieldOf(model, field);
      parts_.push_back(
          {field, own, {simulator.device(), worlds * own.size()}, {simulator.device(), worlds * own.size()}});
    }
    if (!parts_.empty()) parameters_.emplace(simulator, worlds);
  }

  std::optional<ParameterRows<T>> rows() const {
    return parameters_ ? std::optional(parameters_->rows()) : std::nullopt;
  }

  void put(const WorldStart& start, int world) const {
    for (const Part& part : parts_) {
      const std::span<const double> given = start.fields[part.field];
      std::ranges::copy(given.empty() ? part.own : given, part.buffer.onHost() + world * part.own.size());
    }
  }
  void upload() const {
    for (const Part& part : parts_) part.buffer.upload();
  }
  void enqueueDerive(LaunchList& list) const {
    std::vector<typename WorldParameters<T>::Values> given;
    given.reserve(parts_.size());
    for (const Part& part : parts_)
      given.push_back({part.field, part.buffer.onDevice(), static_cast<int>(part.own.size())});
    if (parameters_) parameters_->enqueueDerive(list, given);
  }
  /// After a run; it waits.
  std::vector<ParameterFault> faults() const {
    return parameters_ ? parameters_->faults().download() : std::vector<ParameterFault>{};
  }

  void enqueueStore(LaunchList& list, const ParameterGradient<T>& gradient) const {
    std::vector<typename ParameterGradient<T>::Output> outputs;
    outputs.reserve(parts_.size());
    for (const Part& part : parts_)
      outputs.push_back({part.field, part.gradient.onDevice(), static_cast<int>(part.own.size())});
    gradient.enqueueStore(list, outputs);
  }
  void download() const {
    for (const Part& part : parts_) part.gradient.download();
  }
  void get(int world, WorldResult& result) const {
    for (const Part& part : parts_) {
      const T* row = part.gradient.onHost() + world * part.own.size();
      result.byFields[part.field].assign(row, row + part.own.size());
    }
  }

 private:
  struct Part {
    Field field;
    std::vector<double> own;
    MirroredBuffer<T> buffer, gradient;
  };

  std::vector<Part> parts_;
  std::optional<WorldParameters<T>> parameters_;
};

/// A Series on the host and on the device.
template <class T>
class SeriesTransfer : public MirroredBuffer<T> {
 public:
  SeriesTransfer(Device& where, int steps, int worlds, int width)
      : MirroredBuffer<T>(where, static_cast<size_t>(steps) * worlds * width),
        host{this->onHost(), width, static_cast<size_t>(worlds) * width},
        device{this->onDevice(), width, host.stepStride} {}

  const Series<T> host, device;
};

}  // namespace kinegraph
