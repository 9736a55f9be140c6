// What a policy sees: a list of features, each a simple function of the state.
#pragma once

#include <vector>

#include "sim/kinematics/robot_view.hpp"
#include "sim/task/observations.hpp"

namespace kinegraph {

/// The numbers are part of a saved run's format.
enum class FeatureKind {
  State,  // the number at `address` of qpos | qvel | act
  Sine,   // of it
  Cosine,
  Axis,            // of the quaternion there: entry `part` of its x axis, then of its z axis
  PreviousAction,  // number `address`
  GaitSine,        // of the phase; with `part` 1, zero while no command is given
  GaitCosine,
  Command,   // number `address`
  Observed,  // row `address` of the observations, as it was read `part` intervals ago
  Time,      // s, the share of the task that has passed; with `part` 1 or 2, sin or cos(2 pi address s)
  // Only a critic has these.
  Exact,  // that row at present, with no noise
  Trait,  // of the world's variant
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
  const T* command;
  T phase, elapsed;
};

/// Of a kind up to Command, or Time.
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
    case FeatureKind::GaitCosine:
      if (f.part == 1 && norm(Vec3<T>::load(situation.command)) < T(kLeastCommand)) return 0;
      return f.kind == FeatureKind::GaitSine ? sin(situation.phase) : cos(situation.phase);
    case FeatureKind::Command:
      return situation.command[f.address];
    default:
      const T angle = 2 * kPi<T> * T(f.address) * situation.elapsed;
      return f.part == 0 ? situation.elapsed : f.part == 1 ? sin(angle) : cos(angle);
  }
}

/// Of the task's observations. With none, every joint position and speed, but for where a travelling robot
/// is, unless its cost asks for a place.
std::vector<Feature> featuresOf(const Task& task);
/// Empty if the critic has the actor's.
std::vector<Feature> criticFeaturesOf(const Task& task);

}  // namespace kinegraph
