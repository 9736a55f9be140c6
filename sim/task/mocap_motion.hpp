// The mocap bodies that a task moves: along waypoints, or by actions that are their velocities.
#pragma once

#include "sim/task/task.hpp"

namespace kinegraph {

/// The most that each component of a steered body's rotation vector may be; at 2 pi it would be singular.
constexpr double kMostSteeredTurn = kPi<double>;

/// One waypoint where the body is, and the box and speed that suit the arm which is welded to it, if any.
MocapMotion defaultMocapMotion(const Model& model, std::span<const double> qpos, int body, MocapMode mode);

/// How far a body can get from where the first joint of its tree is; infinite if it is free to travel.
double reachOfArm(const Model& model, int body);

/// Puts them in order, with those on waypoints first, and gives the task their actions. Terms about the
/// actions gain and lose columns to match.
void setMocapMotions(Task& task, std::vector<MocapMotion> motions);

/// Puts the moving bodies' poses into the model's state, and gives it an integrator for each steering
/// coordinate (kinematics/steering.hpp).
void addMocapMotions(const Task& task, Model& model);

/// Whether they move the same bodies in the same way, but for waypoints.
bool sameMocapShape(const Task& a, const Task& b);

/// Along its waypoints at constant speeds, by the shorter turn. A steered body's is its first.
Posed poseAt(const Model& model, const MocapMotion& motion, double time);
/// Of all the model's mocap bodies.
std::vector<Posed> firstMocapPoses(const Task& task);
/// From rows of the moving bodies' poses to rows of those of all the model's mocap bodies.
std::vector<double> withStillMocap(const Task& task, const std::vector<double>& moving);

/// The controls' names, then "hand.x" to "hand.rz" for the steered bodies.
std::vector<std::string> controlNames(const Task& task);

/// A sentence if the motion does not fit together, or its model.
std::optional<std::string> whyUnfit(const Model& model, const MocapMotion& motion);
/// A sentence if a moving mocap body carries the frame.
std::optional<std::string> whyNoVelocity(const Task& task, FrameId frame);
/// A sentence if the term needs the velocity of a moving mocap body, which the physics takes to be zero.
std::optional<std::string> whyBlindToMocap(const Task& task, const Term& term);

}  // namespace kinegraph
