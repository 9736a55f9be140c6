// The goal `move`, for an object that the hand cannot carry.
#include <fmt/format.h>

#include <algorithm>

#include "sim/task/goal_builder.hpp"
#include "sim/task/names.hpp"
#include "sim/task/push.hpp"

namespace kinegraph {

void GoalBuilder::push(const Hand& hand, const Load& load, Arm& arm) {
  task_.title = fmt::format("{} pushes {}", model_.name, goal_.object);
  const Vec3d tipAtStart = robot_.pose(hand.frame) * hand.tip;
  const bool lifts = std::ranges::any_of(anatomy_.postureJoints, [&](int index) {
    std::vector<double> qpos = task_.start.qpos;
    qpos[model_.joints[index].qposAddress] += 0.1;
    robot_.place(qpos);
    return std::abs((robot_.pose(hand.frame) * hand.tip).z - tipAtStart.z) > 1e-3;
  });
  robot_.place(task_.start.qpos);
  const std::string middle = pointOf(load.body, load.centre);
  const std::string tip = pointOf(hand.frame, hand.tip);
  if (!lifts || !goal_.turn.empty()) {
    // It has to find its way round, which takes a longer look ahead and no more than a hint.
    add(pull("near", {}, kPull / 10), fmt::format("({} - {}).{}", tip, middle, lifts ? "xyz" : "xy"));
    add({.name = "calm", .residual = Residual::Velocity, .weight = 10, .frame = load.body});
    spareEffort();
    task_.optimizer.window = 1;
    task_.optimizer.method = Method::Sampling;
    return;
  }
  // Sliding chatters, so its gradient says little. The terms steer the hand, and the object goes before it.
  const Push plan = planPush(hand, load, arm);
  const std::string name = nameOf(hand.frame),
                    miss = fmt::format("({} - pos({})).xy", listOf(load.target), nameOf(load.body));
  const std::string ahead = fmt::format("unit(({} - {}).xy)", middle, tip);
  const double behind = plan.behind, hover = plan.hover, low = plan.low;
  const bool forked = plan.forked;
  const auto offset = [&](double height) {
    return fmt::format("{} - {} + [{:.2g} * unit({}), {:.2g}]", tip, middle, behind, miss, -height);
  };
  const auto skew = [&](const std::string& direction) {
    return fmt::format("dot(rotate(quat({}), {}).xy, unit({}))", name, listOf(hand.gripper->across),
                       direction);
  };
  allowTimeFor({plan.approach});
  followWay("go_round", hand, plan.approach);
  const int approach =
      addStage("approach", fmt::format("norm({}) < {:.2g}", offset(hover), 0.3 * load.radius()));
  const int descend =
      addStage("descend", fmt::format("norm({}) < {:.2g}{}", offset(low), 0.3 * load.halfHeight(),
                                      forked ? fmt::format(" and abs({}) < 0.05", skew(miss)) : ""));
  const int push = addStage("push", fmt::format("dot({}, {}) < {:.2g}", miss, ahead, load.tolerance() / 10),
                            fmt::format("norm({} - {}) < {:.2g}", tip, middle, 1.5 * behind), approach);
  const int hold = addStage("hold", "", fmt::format("norm({}) < {:.2g}", miss, load.tolerance()), approach);
  for (Term& term : task_.terms) {
    if (term.stages.empty()) term.stages = {push};
    if (term.name == "place") term.weight = 0;
  }
  add(pull("hover", {approach}), offset(hover));
  add(pull("get_behind", {descend}), offset(low));
  const double seconds = std::max(task_.seconds - secondsFor(hand, plan.approach), task_.seconds / 2);
  const double speed = std::max(2.4 * norm(load.target - load.pose.pos) / seconds, 0.02);
  add({.name = "drive", .weight = 300, .unit = "m/s", .stages = {push}},
      fmt::format("vel({0}).xy - {1:.2g} * {2} / norm([{2}, {3:.2g}])", name, speed, miss, 0.12 * speed));
  add({.name = "keep_low",
       .weight = roundedToTwoDigits(3 / square(load.halfHeight())),
       .target = constant({std::round(1e4 * ((load.pose * load.centre).z + low)) / 1e4}),
       .unit = "m",
       .stages = {push, hold}},
      tip + ".z");
  add({.name = "aim", .weight = 50, .unit = "rad", .stages = {approach, descend, push}},
      fmt::format("rotate(quat({}), {}) - {}", name, listOf(hand.ahead), listOf(plan.ahead)));
  if (hand.gripper) setFingers(hand, "fingers", forked ? hand.gripper->open : hand.gripper->closed, {});
  if (forked) {
    add({.name = "square_up", .weight = 20, .unit = "rad", .stages = {approach, descend}}, skew(miss));
    add({.name = "stay_square", .weight = 20, .unit = "rad", .stages = {push}},
        skew(fmt::format("{} + {:.2g} * {}", miss, behind, ahead)));
  } else {
    add({.name = "steer", .weight = 30, .unit = "rad", .stages = {push}},
        fmt::format("{0} - unit({1} + {2:.2g} * {0})", ahead, miss, load.tolerance()));
  }
  moveGently(hand, load, {approach, descend, hold});
}

}  // namespace kinegraph
