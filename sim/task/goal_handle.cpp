// The goal `move`, for an object that lies in a hand.
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/task/geom_sets.hpp"
#include "sim/task/goal_builder.hpp"
#include "sim/task/hand.hpp"
#include "sim/task/load.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {

/// Fingers that stay near the load can work on it, and hem it in. Their last knuckles are drawn to it, which
/// leaves their tips free.
void GoalBuilder::cup(const Hand& hand, const Load& load) {
  if (hand.fingertips.empty()) return;
  std::vector<std::string> ways;
  ways.reserve(hand.fingertips.size());
  for (const FrameId tip : hand.fingertips)
    ways.push_back(fmt::format("pos({}) - {}", nameOf(tip), pointOf(load.body, load.centre)));
  const double size = norm(load.half), gap = roundedToTwoDigits(0.04 * size);
  add({.name = "cup", .weight = roundedToTwoDigits(0.11 / square(size)), .unit = "m"},
      fmt::format("[{}]", fmt::join(ways, ", ")));
  // That alone would jam them against each other, where the model lets them touch.
  const GeomPairs pairs(model_);
  std::vector<FrameId> tips;
  for (const int geom : hand.geoms) {
    const FrameId body{FrameKind::Body, model_.geoms[geom].body};
    const auto bears = [&](FrameId tip) { return isBelow(model_, body.id, tip.id); };
    if (std::ranges::any_of(hand.fingertips, bears) && !pairs.between({geom}, hand.geoms).empty() &&
        std::ranges::count(tips, body) == 0)
      tips.push_back(body);
  }
  if (tips.empty()) return;
  add({.name = "fingers_apart",
       .norm = Norm::Below,
       .weight = roundedToTwoDigits(4 / square(gap)),
       .unit = "m"},
      fmt::format("distance({0}, tree({1}), {2}) - {2}", namesOf(tips),
                  spelled(kinegraph::namesOf(model_.bodies)[hand.link]), gap));
}

/// No gradient finds the next finger to use, so this samples.
void GoalBuilder::handle(const Hand& hand, const Load& load) {
  task_.title = fmt::format("{} turns {}", model_.name, goal_.object);
  task_.terms[0].norm = Norm::Quadratic;
  task_.terms[0].weight = roundedToTwoDigits(3 / dot(load.half, load.half));
  const double size = norm(load.half);
  add({.name = "no_dropping",
       .norm = Norm::Above,
       .weight = roundedToTwoDigits(56 / square(size)),
       .target = constant({roundedToTwoDigits(0.58 * size)}),
       .unit = "m"},
      fmt::format("norm(pos({}) - {})", nameOf(load.body), listOf(load.target)));
  if (!goal_.turn.empty()) {
    task_.terms[1].weight = 15;
    // Squared, the few variants in which it tumbles away outweigh the many in which a flick is quicker.
    add({.name = "no_tumbling",
         .residual = Residual::Orientation,
         .weight = 20,
         .target = constant(goal_.turn),
         .frame = load.body});
  }
  cup(hand, load);
  add({.name = "calm", .residual = Residual::Velocity, .weight = 10, .frame = load.body});
  add({.name = "posture",
       .residual = Residual::JointPosition,
       .weight = 0.1,
       .target = constant(positionsOf(model_, anatomy_.postureJoints, task_.start.qpos)),
       .joints = anatomy_.postureJoints});
  add({.name = "joint_speed",
       .residual = Residual::JointSpeed,
       .weight = 0.002,
       .joints = anatomy_.postureJoints});
  task_.optimizer.method = Method::Ensemble;
  task_.optimizer.window = 0.5;
  task_.optimizer.noise = 0.2;
  // The turn is over in a second or two, and only trials tell whether feedback can hold it.
  task_.optimizer.coast = 0.4;
  task_.optimizer.tries = 5;
  // Sampling across variants does not lean on the errors of a long step, as iLQG does.
  const Integrator integrator = model_.options.integrator;
  if (model_.historySize == 0 &&
      (integrator == Integrator::ImplicitFast || integrator == Integrator::Implicit))
    task_.optimizer.timestep = std::min(0.01, 2.5 * model_.options.timestep);
}

}  // namespace kinegraph
