// The goal `move`, for an object that a gripper can hold.
#include <fmt/format.h>

#include <algorithm>

#include "sim/task/goal_builder.hpp"
#include "sim/task/grasp.hpp"

namespace kinegraph {

void GoalBuilder::carry(const Hand& hand, const Load& load, const Pick& pick, const Squeeze& squeeze) {
  const Gripper& gripper = *hand.gripper;
  const Grasp& grasp = pick.grasp;
  task_.title = fmt::format("{} carries {}", model_.name, goal_.object);
  const double slack = (gripper.opening - grasp.width) / 2;
  const std::string name = nameOf(hand.frame), object = nameOf(load.body);
  const std::string offset = fmt::format("{} - {}", pointOf(hand.frame, hand.tip - hand.ahead * grasp.depth),
                                         pointOf(load.body, load.pose.inverse() * grasp.centre));
  const std::string back = fmt::format("{} - {}", offset, listOf(grasp.ahead * -grasp.hover));
  const std::string aside = fmt::format("cross({}, {})", offset, listOf(grasp.ahead));
  const auto direction = [&](FrameId frame, const Vec3d& v) {
    return fmt::format("rotate(quat({}), {})", nameOf(frame), listOf(v));
  };
  const std::string tilt = fmt::format("{} - {}", direction(hand.frame, hand.ahead), listOf(grasp.ahead));
  // The hand would chase the axes of a load that rolls.
  const Vec3d side = cross(grasp.across, grasp.ahead);
  const std::string twist =
      fmt::format("dot({}, {})", direction(hand.frame, gripper.across),
                  grasp.round ? listOf(side) : direction(load.body, load.pose.quat.inverse() * side));
  const std::string held = fmt::format("norm({}) < {:.2g}", offset, gripper.opening / 2);

  allowTimeFor({pick.approach, pick.crossing});
  const std::vector<int> goRound = followWay("go_round", hand, pick.approach);
  const int approach = addStage(
      "approach",
      fmt::format("norm({}) < {:.2g} and norm({}) < 0.1 and abs({}) < 0.1", back, slack / 2, tilt, twist));
  const int descend = addStage(
      "descend",
      fmt::format("norm({}) < {:.2g}", offset, std::min(gripper.opening, load.halfHeight() * 4) / 20),
      fmt::format("norm({}) < {:.2g}", aside, gripper.opening / 2), approach);
  const int close =
      addStage("close", "stage_time > 0.25 and norm(qvel()) < 0.1 or stage_time > 0.5", held, approach);
  std::vector<int> lift;
  if (pick.lift > 0)
    lift = {addStage("lift", fmt::format("pos({}).z > {:.4f}", object, load.pose.pos.z + pick.lift), held,
                     approach)};
  const std::vector<int> crossing = followWay("cross", hand, pick.crossing, held, approach);
  const int carry = addStage("carry", "", held, approach);
  const auto with = [](std::vector<int> stages, const std::vector<int>& more) {
    std::ranges::copy(more, std::back_inserter(stages));
    std::ranges::sort(stages);
    return stages;
  };

  for (Term& term : task_.terms) {
    if (term.stages.empty()) term.stages = {carry};
  }
  add(pull("hover", {approach}), back);
  add(pull("grasp", with({descend, close, carry}, lift)), offset);
  add({.name = "line_up",
       .weight = roundedToTwoDigits(3 / square(slack)),
       .unit = "m",
       .stages = {descend, close}},
      aside);
  add({.name = "leave_be",
       .residual = Residual::Velocity,
       .weight = 300,
       .frame = load.body,
       .stages = {approach, descend}});
  // A firm grip needs no such care, and the chatter of its contacts would only hold the arm back.
  if (!squeeze.firm) {
    add({.name = "no_slip", .weight = 3000, .unit = "m/s", .stages = with({carry}, lift)},
        fmt::format("vel({0}) - vel({1}) - cross(angvel({1}), pos({0}) - pos({1}))", object, name));
  }
  if (!lift.empty()) {
    Term rise = pull("rise", lift);
    rise.target =
        constant({std::round(1e3 * (grasp.hand.pos.z + pick.lift + load.halfHeight() + grasp.hover)) / 1e3});
    add(rise, fmt::format("pos({}).z", name));
  }
  const std::vector<int> upToLift = with({approach, descend, close}, lift);
  add({.name = "aim", .weight = 50, .unit = "rad", .stages = load.turn ? upToLift : with(upToLift, {carry})},
      tilt);
  add({.name = "square_up", .weight = 50, .unit = "rad", .stages = {approach, descend, close}}, twist);
  setFingers(hand, "open", gripper.open, with({approach, descend}, goRound));
  setFingers(hand, "close", squeeze.controls, with(with({close, carry}, lift), crossing));
  moveGently(hand, load, with(upToLift, {carry}));
}

}  // namespace kinegraph
