// Where an arm can put its hand among the things of a scene, and by which way.
#pragma once

#include "sim/task/clearances.hpp"
#include "sim/task/free_path.hpp"
#include "sim/task/hand.hpp"
#include "sim/task/load.hpp"

namespace kinegraph {

constexpr Vec3d kUp{0, 0, 1};

/// What an arm keeps clear of in one part of a motion.
struct Room {
  Gap wide;                   // kept beyond its reach
  Gap tight;                  // pairs that have to come nearer than that; they may touch
  std::optional<Posed> held;  // the load in the hand's frame, if that has it
};

/// How far an arm gets towards a pose that it enters in a straight line.
struct Approach {
  bool reachable = false;     // it has a free pose there, if perhaps no way to it
  Path way;                   // to where the line begins; empty if a pull does as well
  std::optional<Qpos> there;  // if it arrives
};

/// Poses of the hand are those of its frame.
class Arm {
 public:
  /// `scene` has the geoms that are not the robot's. The task, the hand and the load must outlive it.
  Arm(const Task& task, const Hand& hand, const Load& load, const std::vector<int>& robot,
      std::vector<int> scene);

  /// Of the hand's orientations that point it along `ahead`, that nearest to its first; or the one with its
  /// fingers along `across`.
  Quatd pointing(const Vec3d& ahead, const std::optional<Vec3d>& across = {}) const;
  /// Radians from the hand's first orientation.
  double turnTo(const Quatd& orientation) const;
  /// The start, with a gripper's fingers so far apart.
  Qpos withFingersAt(double width) const;
  /// From the hand, with its fingers as in `qpos`, to the load; and to the rest of the scene. At most
  /// `reach`.
  double toLoad(const Qpos& qpos, const Posed& hand, double reach);
  double toScene(const Qpos& qpos, const Posed& hand, double reach);
  /// Whether the load is on or beside something at its target.
  bool setsDown();

  /// For a way from a pose to wherever the hand is to be.
  Room roomFor(const Qpos& from, const Posed& hand, const std::optional<Posed>& held);
  /// The hand in a straight line, as an optimiser's pull takes it; its last pose, if all of it is free.
  std::optional<Qpos> straightTo(const Posed& hand, Qpos qpos, const Room& room);
  /// Free poses for the hand, nearest first.
  std::vector<Qpos> posesFor(const Posed& hand, const Qpos& from, const Room& room);
  /// To any of the goals, for a hand that points along `ahead`; empty if none was found.
  Path wayTo(const std::vector<Qpos>& goals, const Qpos& from, const Vec3d& ahead, const Room& room);
  /// A turn of more than `longestPull` radians takes a way, since terms would find it slowly or by the other
  /// side.
  Approach approach(const Qpos& from, const Posed& waiting, const Posed& hand, double longestPull);
  /// From now on it passes things more closely, and searches a few times for ways that are not simply over
  /// them. That takes far longer than all else.
  void tryHarder();

 private:
  using Pairs = std::vector<std::array<int, 2>>;

  Posed handAt(const Qpos& qpos);
  Grip gripFor(const Posed& hand) const;
  /// With the hand put at a pose whatever the arm does.
  std::vector<Posed> bodiesAt(const Qpos& qpos, const Posed& hand, const std::optional<Posed>& held);
  IsFree isFreeIn(const Room& room);
  /// Out along a direction, over and back in; empty if that is not free.
  Path wayOver(const Qpos& from, const Qpos& to, const Vec3d& outward, const IsFree& isFree);

  const Model& model_;
  const Hand& hand_;
  const Load& load_;
  Qpos start_;
  Clearances gauge_;
  double margin_;          // a length in proportion to the arm
  double kept_ = margin_;  // from things in passing
  Planner planner_;
  Posed handInLink_;
  Quatd firstTurn_;
  std::vector<Posed> bodiesAtStart_;
  Pairs handToLoad_, armToLoad_, handToScene_, loadToScene_, others_;
  int searches_ = 0;  // that are left
};

}  // namespace kinegraph
