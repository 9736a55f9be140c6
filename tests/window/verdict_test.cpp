// What the window says of a motion, and where it says it.
#include <gtest/gtest.h>

#include "app/state/row_places.hpp"
#include "app/state/verdict_wording.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/names.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

/// `rowsAt(time)` gives the scaled residuals of all terms.
template <class RowsAt>
std::vector<Verdict> verdictsOn(const Task& task, const RowsAt& rowsAt) {
  Rows rows{static_cast<int>(rowsAt(0.0).size())};
  for (int step = 0; step <= task.steps(); ++step) rows.append(rowsAt(step * task.model->options.timestep));
  return judge(task, {task, rows});
}

TEST(Verdicts, TheHeadlineHasTheSpeedAlongTheWayTheTiltAndTheTrials) {
  const Task task = parseTask(R"(seconds = 1
      term = [{name = "speed", residual = "com_velocity", target = [0, -1.8, 5], scale = [2, 2, 0]},
              {residual = "upright", limit = 1}]
      outcome = [{term = "speed", from = -0.5, signed_average = true, within = 0.6}])",
                              {}, loadTask(bundledTaskPath("quadruped")));
  const auto walk = [&](double speed, double tilt) {
    return verdictsOn(task, [&](double time) {
      return std::vector{0.1, 2 * (1.8 - (time < 0.4 ? 0 : speed)), 0.0, tilt, 0.0};
    });
  };
  Trials trials{std::vector<Trial>(20)};
  trials.all[3].diverged = true;
  EXPECT_EQ(headline(task, walk(1.54, 0.2), &trials), "1.54 of 1.8 m/s, upright, holds in 19 of 20 trials");
  EXPECT_EQ(headline(task, walk(1.54, 1.4), &trials), "1.54 of 1.8 m/s, tilts by 1.4 rad");
  EXPECT_EQ(headline(task, walk(-0.2, 0.2), nullptr), "-0.20 of 1.8 m/s, misses speed, upright");
}

TEST(Verdicts, AConstraintBindsWithinItsMarginAndIsBrokenPastItsBound) {
  const Task task = parseTask(R"toml(seconds = 1
      constraint = [{name = "low", expression = "[0 * time, time]", unit = "m", high = 0.95, margin = 0.2}])toml",
                              {}, loadTask(bundledTaskPath("quadruped")));
  const std::vector<Verdict> verdicts = verdictsOn(task, [](double time) { return std::vector{0.0, time}; });
  const std::vector<Pinch>& pinches = verdicts.at(0).pinches;
  const double step = task.model->options.timestep;
  ASSERT_EQ(pinches.size(), 2);
  EXPECT_TRUE(pinches[0].row == 1 && !pinches[0].broken && pinches[1].row == 1 && pinches[1].broken);
  EXPECT_NEAR(pinches[0].from, 0.75, 1.01 * step);
  EXPECT_NEAR(pinches[0].until, 0.95, 1.01 * step);
  EXPECT_NEAR(pinches[1].from, pinches[0].until, 1e-9);
  EXPECT_EQ(headline(task, verdicts, nullptr), "breaks low by 50 mm");
}

TEST(RowPlaces, EachRowOfAnExpressionLiesWhereItReadsTheRobot) {
  const Task task = loadTask(bundledTaskPath("pick"));
  const Term term{.residual = Residual::Expression,
                  .expression = compileExpression("[2 * qvel(elbow), time, pos(mark).z - pos(cube).z, "
                                                  "force(shoulder), 1 - distance(hand, stand)]",
                                                  task)};
  const std::vector<RowPlace> places = placesOfRows(task, term);
  const Model& model = *task.model;
  const auto bodyOfJoint = [&](const char* name) {
    return std::ranges::find(model.joints, name, &Joint::name)->body;
  };
  ASSERT_EQ(places.size(), 5);
  EXPECT_EQ(std::get<BodyPoint>(places[0]).body, bodyOfJoint("elbow"));
  EXPECT_TRUE(std::holds_alternative<std::monostate>(places[1]));
  EXPECT_EQ(std::get<BodyPoint>(places[2]).body, bodyOfJoint("cube"));
  EXPECT_EQ(std::get<BodyPoint>(places[3]).body, bodyOfJoint("shoulder"));
  EXPECT_EQ(std::get<const Gap*>(places[4]), term.expression->gaps.data());
}

}  // namespace
}  // namespace kinegraph
