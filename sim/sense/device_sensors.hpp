#pragma once

#include "sim/model/model.hpp"
#include "sim/sense/sensor_view.hpp"

namespace kinegraph {

/// Owns the arrays of a SensorView on a device.
template <class T>
class DeviceSensors {
 public:
  /// The numbers of the `chosen` sensors, which must be simulated, follow each other in that order.
  DeviceSensors(Device& device, const Model& model, const std::vector<int>& chosen,
                const ShapeAssets<T>& assets);

  const SensorView<T>& view() const { return view_; }

 private:
  Buffer<PackedSensor<T>> sensors_;
  Buffer<SensedShape<T>> shapes_;
  Buffer<RayNode<T>> nodes_;
  Buffer<RayTriangle<T>> triangles_;
  Buffer<Vec3<T>> vectors_;
  SensorView<T> view_{};
};

SensorNeed needOf(const Model& model, const Sensor& sensor);

/// All but those that have a `whyNotSimulated`.
std::vector<int> simulatedSensors(const Model& model);

}  // namespace kinegraph
