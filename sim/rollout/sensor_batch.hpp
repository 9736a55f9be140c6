// Sensors along motions, as mj_forward gives them, and their derivatives.
//
// They run apart from the rollout, so a model pays only for those that are read. Each instant of each world
// is a *point*, which solves its own contacts and qacc again if a sensor needs them.
#pragma once

#include "sim/rollout/simulator.hpp"
#include "sim/sense/device_sensors.hpp"

namespace kinegraph {

/// Some of a model's sensors on a device.
template <class T>
class SensorSet {
 public:
  SensorSet(Device& device, const Model& model, const std::vector<int>& chosen, int contactCapacity = 0,
            Variation varied = {});

  /// Of the model with an integrator that has no part in qacc.
  const Simulator<T>& simulator() const { return simulator_; }
  const SensorView<T>& view() const { return sensors_.view(); }

 private:
  Simulator<T> simulator_;
  DeviceSensors<T> sensors_;
};

/// A SensorSet at some instants of some worlds. Every series here is [instants][worlds][...].
template <class T>
class SensorBatch {
 public:
  /// Instants are `stride` steps apart. A mocap series in the options needs a stride of 1.
  SensorBatch(const SensorSet<T>& set, int instants, int worlds, int stride,
              const RolloutOptions<T>& options = {});

  /// The motions have `steps` rows of controls.
  void enqueueValues(LaunchList& list, const Series<T>& states, const Series<T>& controls, int steps) const;
  Series<T> values() const { return values_.view(); }
  ContactUse contactUse() const;

  // Each of these follows `enqueueValues`, and makes room for itself when it is first called.

  /// Adds the derivatives of the values' sum under `weights` to gradient rows, and to the `sums` of a
  /// ParameterGradient if they are given.
  void enqueueGradient(LaunchList& list, const Series<T>& weights, const Series<T>& rows,
                       const Series<T>& sums = {});
  /// Gives a gradient row for each number. It adds a row of adjoints for each to `byParameters`, if given.
  Series<T> enqueueJacobians(LaunchList& list, const Series<T>& byParameters = {});

 private:
  struct Derivatives {
    SeriesBuffer<T> byQacc;
    Buffer<T> zeros;  // as the next step's rows
    Buffer<ContactJacobian<T>> contactJacobians;
  };

  bool solves() const { return set_->view().need == SensorNeed::Solution; }
  LaunchShape shape() const;
  void enqueueDerivatives(LaunchList& list, const Series<T>& weights, const Series<T>& rows,
                          const Series<T>& byParameters, std::optional<Derivatives>& room) const;

  const SensorSet<T>* set_;
  int instants_, worlds_, stride_;
  Rollout<T> points_;
  SeriesBuffer<T> values_;
  std::optional<SeriesBuffer<T>> jacobians_, byParameters_;
  std::optional<Derivatives> ofGradient_, ofJacobians_;
};

/// From the numbers of the simulated sensors to a row of sensordata, where the others are NaN.
template <class T>
void appendSensorData(const Model& model, const T* numbers, std::vector<double>& rows) {
  for (const Sensor& sensor : model.sensors) {
    const bool simulated = sensor.whyNotSimulated.empty();
    for (int i = 0; i < sensor.size; ++i)
      rows.push_back(simulated ? *numbers++ : std::numeric_limits<T>::quiet_NaN());
  }
}

/// [steps + 1][nsensordata] along state rows and their controls, in f64 on the CPU.
std::vector<double> senseMotion(const Model& model, const std::vector<double>& states,
                                const std::vector<double>& controls);

}  // namespace kinegraph
