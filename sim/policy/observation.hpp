// What a policy sees: a list of features, each a simple function of the state.
#pragma once

#include <vector>

#include "sim/math/rotation.hpp"

namespace kinegraph {

struct Task;

/// The numbers are part of a saved run's format.
enum class FeatureKind {
  State,  // the number at `address` of qpos | qvel | act
  Sine,   // of it
  Cosine,
  Axis,            // of the quaternion there: entry `part` of its x axis, then of its z axis
  PreviousAction,  // number `address`
  GaitSine,        // of the gait's phase
  GaitCosine,
  Command,  // the commanded speed
};

struct Feature {
  FeatureKind kind;
  int address = 0, part = 0;
  int column = -1;  // among the Columns, that it depends on; the first of three for an axis

  bool operator==(const Feature&) const = default;
};

/// What features are read from.
template <class T>
struct Senses {
  const T *state, *previousAction;
  T phase, command;

  KG_HD T value(const Feature& f) const {
    switch (f.kind) {
      case FeatureKind::State:
        return state[f.address];
      case FeatureKind::Sine:
        return sin(state[f.address]);
      case FeatureKind::Cosine:
        return cos(state[f.address]);
      case FeatureKind::Axis:
        return turned(f, axisOf(f));
      case FeatureKind::PreviousAction:
        return previousAction[f.address];
      case FeatureKind::GaitSine:
        return sin(phase);
      case FeatureKind::GaitCosine:
        return cos(phase);
      default:
        return command;
    }
  }

  KG_HD T derivative(const Feature& f, int column) const {
    const int along = column - f.column;
    if (f.column < 0 || along < 0 || along >= (f.kind == FeatureKind::Axis ? 3 : 1)) return 0;
    if (f.kind == FeatureKind::Axis) return turned(f, cross(Vec3<T>::unit(along), axisOf(f)));
    return f.kind == FeatureKind::Sine     ? cos(state[f.address])
           : f.kind == FeatureKind::Cosine ? -sin(state[f.address])
                                           : 1;
  }

  KG_HD static Vec3<T> axisOf(const Feature& f) { return Vec3<T>::unit(f.part < 3 ? 0 : 2); }
  KG_HD T turned(const Feature& f, const Vec3<T>& v) const {
    return (normalized(Quat<T>::load(state + f.address)) * v)[f.part % 3];
  }
};

/// Every joint position and speed, but for where a travelling robot is, unless its cost asks for a place.
std::vector<Feature> featuresOf(const Task& task);

}  // namespace kinegraph
