// What a policy sees: a list of features, each a simple function of the state.
#pragma once

#include <vector>

#include "sim/kinematics/robot_view.hpp"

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

  KG_HD bool dependsOn(int other) const {
    return column >= 0 && other >= column && other < column + (kind == FeatureKind::Axis ? 3 : 1);
  }
  bool operator==(const Feature&) const = default;
};

/// What a policy can see besides the robot.
template <class T>
struct Situation {
  const T* previousAction;
  T phase, command;
};

template <class S, class T = Real<S>>
KG_HD S observe(const Feature& f, const RobotView<S>& robot, const Situation<Real<S>>& situation) {
  const int nv = robot.m.nv;
  switch (f.kind) {
    case FeatureKind::State:
      return f.column < nv       ? robot.position(f.column)
             : f.column < 2 * nv ? robot.speed(f.column - nv)
                                 : robot.activation(f.column - 2 * nv);
    case FeatureKind::Sine:
      return sin(robot.position(f.column));
    case FeatureKind::Cosine:
      return cos(robot.position(f.column));
    case FeatureKind::Axis:
      return (robot.turn(f.column) * Vec3<S>::unit(f.part < 3 ? 0 : 2))[f.part % 3];
    case FeatureKind::PreviousAction:
      return robot.variable(situation.previousAction[f.address], f.column);
    case FeatureKind::GaitSine:
      return sin(situation.phase);
    case FeatureKind::GaitCosine:
      return cos(situation.phase);
    default:
      return situation.command;
  }
}

/// Every joint position and speed, but for where a travelling robot is, unless its cost asks for a place.
std::vector<Feature> featuresOf(const Task& task);

}  // namespace kinegraph
