// Expressions: their values by another route, their gradients, and their errors.
#include <fmt/format.h>

#include <random>

#include "sim/run/analysis.hpp"
#include "sim/run/gauge.hpp"
#include "tests/optim/fixtures.hpp"

namespace kinegraph::test {
namespace {

/// An arm swings over a crate on the floor. The model's own sensors are held to MuJoCo's elsewhere.
const char* const kWorkshop = R"(<mujoco><option timestep="0.005"/><worldbody>
    <geom name="floor" type="plane" size="9 9 1" pos="0 0 0.1" friction="0.3"/>
    <body name="crate" pos="0.3 0.1 0.1999"><freejoint name="crate"/>
      <geom name="crate" type="box" size="0.1 0.1 0.1" mass="2" friction="0.3"/></body>
    <body name="arm" pos="0 0 0.8" euler="20 10 40"><joint name="ball" type="ball"/><geom size="0.05" pos="0.1 0 0"/>
      <body name="left hand" pos="0.3 0.1 0"><joint name="hinge" axis="0 1 1"/>
        <geom name="pad" type="capsule" size="0.03 0.1" pos="0 0.1 0"/>
        <site name="tip" pos="0.1 0.2 0.1" euler="30 0 10"/></body></body></worldbody>
  <actuator><motor name="twist" joint="ball" gear="0.2 0.3 0.1" ctrlrange="-1 1"/>
    <position name="bend" joint="hinge" kp="3" ctrlrange="-1 1"/></actuator>
  <sensor><framepos name="p" objtype="site" objname="tip"/><framequat name="q" objtype="site" objname="tip"/>
    <framexaxis name="x" objtype="site" objname="tip"/><frameyaxis name="y" objtype="site" objname="tip"/>
    <framezaxis name="z" objtype="site" objname="tip"/><framelinvel name="v" objtype="site" objname="tip"/>
    <frameangvel name="w" objtype="site" objname="tip"/><velocimeter name="own_v" site="tip"/>
    <subtreecom name="c" body="arm"/><subtreelinvel name="cv" body="arm"/><subtreeangmom name="l" body="arm"/>
    <jointpos name="a" joint="hinge"/><jointvel name="da" joint="hinge"/><actuatorfrc name="f" actuator="bend"/>
    <distance name="d" geom1="pad" geom2="crate" cutoff="9"/></sensor></mujoco>)";

Task workshopTask(const std::string& expression) {
  return taskOn(kWorkshop,
                fmt::format("seconds = 0.1\n[start]\nqvel = [0, 0, 0, 0, 0, 0, 1, -2, 1.5, 3]\n[[term]]\n"
                            "expression = \"{}\"",
                            expression));
}

Plan someMotion(const Task& task) {
  Task moved = task;
  moved.guess = {.times = {0, 0.1}, .values = {0.5, -0.3, -0.2, 0.6}};
  return Optimization({moved}, {.threads = 1, .precision = Precision::F64}).motion();
}

/// At the last step that has a control.
std::vector<double> evaluated(const std::string& expression) {
  const Task task = workshopTask(expression);
  const Rows rows = Gauge().residuals(task, someMotion(task));
  const auto row = rows[rows.count() - 2];
  return {row.begin(), row.end()};
}

auto isNear(const std::vector<double>& values, double tolerance = 1e-9) {
  return testing::Pointwise(testing::DoubleNear(tolerance), values);
}

TEST(Expression, ReadsWhatTheModelsSensorsRead) {
  const std::vector<std::pair<std::string, std::string>> same{
      {"pos(tip)", "sensor(p)"},
      {"quat(tip)", "sensor(q)"},
      {"[xaxis(tip), yaxis(tip), zaxis(tip)]", "sensor(x, y, z)"},
      {"[vel(tip), angvel(tip)]", "sensor(v, w)"},
      {"local(tip, vel(tip))", "sensor(own_v)"},
      {"point('left hand', [0.1, 0.2, 0.1])", "sensor(p)"},
      {"rotate(quat(tip), [0, 2, 0])", "2 * sensor(y)"},
      {"[com(arm), comvel(arm), angmom(arm)]", "sensor(c, cv, l)"},
      {"[qpos(hinge), qvel(hinge), force(bend)]", "sensor(a, da, f)"},
      {"distance(pad, crate)", "sensor(d)"},
      {"distance('left hand', [crate, floor], 0.05)", "0.05 + 0 * time"}};
  for (const auto& [expression, sensors] : same)
    EXPECT_THAT(evaluated(expression), isNear(evaluated(sensors), 1e-6)) << expression;
}

TEST(Expression, ReadsTheGroundAndWhatItDoes) {
  EXPECT_THAT(evaluated("ground(arm)"), isNear({0.1}));
  EXPECT_THAT(evaluated("contact_normal(crate, floor)"), isNear({0, 0, 1}));
  EXPECT_THAT(evaluated("contact_force(crate)"), isNear({0, 0, 2 * 9.81}, 0.1));
  EXPECT_THAT(evaluated("contact_force(floor, crate).z"), isNear({-2 * 9.81}, 0.1));
  EXPECT_THAT(evaluated("contact_force(tree(arm))"), isNear({0, 0, 0}));
}

TEST(Expression, CalculatesAsWritten) {
  // With `time` in them, the kernels work these out and not the compiler.
  const double t = 0.095;
  const std::vector<std::pair<std::string, std::vector<double>>> cases{
      {"1 + 2 * time - 4 / 2 / 2", {2 * t}},
      {"[-time^2, 2^3^2 * time, (1 + time)**-1]", {-t * t, 512 * t, 1 / (1 + t)}},
      {"[sin(time), cos(pi * time), exp(time), log(time), sqrt(time), abs(-time), atan2(time, -1)]",
       {std::sin(t), std::cos(kPi<double> * t), std::exp(t), std::log(t), std::sqrt(t), t,
        std::atan2(t, -1)}},
      {"[min([3, time, 2]), max([3, time], [1, 2]), sum([1, time]), mean([1, 2], [3, time])]",
       {t, 3, 2, 1 + t, 2, 1 + t / 2}},
      {"clamp([-9, 1, 99] * time, 0, 1)", {0, t, 1}},
      {"interp(time, 0, [1, 0], 0.05, [2, 0], 0.15, [4, time])", {2.9, 0.45 * t}},
      {"[interp(-time, 0, 1, 1, 2), interp(99 * time, 0, 1, 1, 2)]", {1, 2}},
      {"[norm([3, 4] * time), unit([3, 4] * time), dot([1, 2], [time, 1])]", {5 * t, 0.6, 0.8, t + 2}},
      {"cross([time, 0, 0], [0, 2, 0])", {0, 0, 2 * t}},
      {"turn([1, 0, 0, 0], [-cos(time), 0, -sin(time), 0])", {0, 2 * t, 0}},
      {"[[1, 2, time].zx, [5, 6, 7, time].w, [1, time][1]]", {t, 1, 5, t}}};
  for (const auto& [expression, values] : cases)
    EXPECT_THAT(evaluated(expression), isNear(values)) << expression;
}

TEST(Expression, HasAnExactGradient) {
  for (const char* expression :
       {"[sin(pos(tip)), cos(vel(tip)) * angvel(tip), exp(qpos(ball)), log(2 + qpos(hinge)), qvel()^3]",
        "[atan2(xaxis(tip).y, yaxis(tip).x), unit(com(arm)) / norm(comvel(arm)), abs(angmom(arm))^0.7]",
        "turn(quat(crate), quat(tip)) + cross(zaxis(tip), local(arm, point(tip, [1, 2, 3])))",
        "[min(pos(tip)), max(vel(tip), angvel(tip)), mean(force()) * action(bend), sqrt(sensor(p).z)]",
        "distance(tree(arm), [crate, floor])", "contact_force(crate).z * qpos(hinge)",
        "interp(qpos(hinge), -1, pos(tip), 2, vel(tip))",
        // Each by itself, since a term is differentiated only by what it reads.
        "pos(tip)", "vel(tip)", "com(arm)", "comvel(arm)", "qpos(ball).x", "qpos(hinge)", "qvel(hinge)",
        "action(bend)", "sensor(v)"}) {
    const Task task = workshopTask(expression);
    const GradientCheck check = checkGradient(task, someMotion(task), kOneThread);
    EXPECT_GT(check.byAction[0], 1e-9) << expression;
    for (const GradientCheck::Probe& probe : check.probes) EXPECT_LT(probe.error, 1e-4) << expression;
  }
}

TEST(Expression, HasAGradientWhereARootOrAPowerIsOfZero) {
  for (const char* expression : {"abs(qpos(hinge))^0.5", "norm(qpos(ball))", "sqrt(qpos(hinge)^2)"}) {
    const Task task = workshopTask(expression);
    EXPECT_GT(checkGradient(task, someMotion(task), kOneThread).byAction[0], 0) << expression;
  }
}

TEST(Expression, AMistakeIsNamedByLineAndColumn) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"pos(tip) + pos(tpi)", 16, "tpi"},
      {"pos(tip) + quat(tip)", 10, "3 numbers on one side and 4"},
      {"1 + coz(time)", 5, "coz"},
      {"interp(time, 0, 1, 2)", 1, "pairs of a place and its value"},
      {"interp(time, 1, 0, 1, 2)", 1, "must be constant, and rise"},
      {"interp(1, 0, 0, time, 2)", 1, "must be constant, and rise"},
      {"2^time", 2, "power must be constant"},
      {"pos(tip).w", 9, "no '.w'"},
      {"time < 1", 6, "a comparison belongs"},
      {"(1 + time", 10, ")"},
      {"(time – 1)", 7, "'–' is not an ASCII sign"},
      {"1 + tip", 5, "pos(tip)"}};
  const int before = static_cast<int>(std::string_view("expression = \"").size());
  for (const auto& [expression, column, cause] : cases) {
    const std::string message = refusal([&text = expression] { workshopTask(text); });
    EXPECT_THAT(message,
                testing::StartsWith(fmt::format("task.toml:5: 'expression', column {}:", before + column)));
    EXPECT_THAT(message, testing::HasSubstr(cause));
  }
}

TEST(Expression, AnyRunOfItsWordsCompilesOrIsRefused) {
  const Task task = workshopTask("time");
  const std::vector<std::string> words{
      "pos(tip)", "quat(arm)", "time", "2",     "0",     "+",      "-",       "*",         "/",     "^",
      "(",        ")",         "[",    "]",     ",",     ".x",     "min(",    "distance(", "tree(", "crate",
      "arm",      "'",         "<",    " and ", "turn(", "qvel()", "interp(", ",0,1,2,3)"};
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded, to repeat
  int compiled = 0;
  for (int i = 0; i < 20'000; ++i) {
    std::string text;
    for (size_t count = 1 + random() % 7; count > 0; --count) text += words[random() % words.size()];
    try {
      EXPECT_GT(compileExpression(text, task, static_cast<ExpressionKind>(i % 2))->rows, 0) << text;
      ++compiled;
    } catch (const ExpressionError& error) {
      EXPECT_LE(error.offset(), text.size()) << text;
    }
  }
  EXPECT_GT(compiled, 200);
  EXPECT_THAT(refusal([&] { compileExpression(std::string(30'000, '(') + "1", task); }),
              testing::HasSubstr("build on each other"));
}

}  // namespace
}  // namespace kinegraph::test
