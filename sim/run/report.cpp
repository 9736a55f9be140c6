#include "sim/run/report.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "sim/rollout/sensor_batch.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/names.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

std::string describeTravel(const Task& task, const Plan& motion) {
  const Anatomy anatomy(*task.model);
  if (!anatomy.floating || task.steeringCount() > 0) return "";
  HostRobot robot(*task.model);
  robot.place(motion.states[0]);
  const Posed first = robot.pose(anatomy.rootFrame());
  Posed pose = first;
  double lowest = first.pos.z, highest = lowest, tilt = 0;
  for (int step = 1; step <= motion.steps(); ++step) {
    robot.place(motion.states[step]);
    pose = robot.pose(anatomy.rootFrame());
    lowest = std::min(lowest, pose.pos.z);
    highest = std::max(highest, pose.pos.z);
    tilt = std::max(tilt, std::acos(std::clamp((pose.quat * first.quat.inverse()).zAxis().z, -1.0, 1.0)));
  }
  const Vec3d shift = pose.pos - first.pos;
  const double distance = std::hypot(shift.x, shift.y),
               seconds = motion.steps() * task.model->options.timestep;
  return fmt::format(
      "The root moved {:.2f} m along x and {:.2f} m along y ({:.2f} m/s), at a height of {:.2f} to {:.2f} m, "
      "and tilted by up to "
      "{:.2f} rad.\n",
      shift.x, shift.y, distance / seconds, lowest, highest, tilt);
}

std::string describeControls(const Task& task, const Plan& motion) {
  const Rows own = modelControls(task, motion);
  int64_t saturated = 0;
  for (int step = 0; step < motion.steps(); ++step) {
    for (const Action& action : task.actionSpace.actions) {
      if (action.hasServo()) {
        const Range& range = task.model->controls[action.actuator].range;
        saturated += range.limited &&
                     (own[step][action.actuator] <= range.low || own[step][action.actuator] >= range.high);
        continue;
      }
      const double ctrl = motion.controls[step][action.actuator];
      saturated += !action.isFixed() && std::min(ctrl - action.low, action.high - ctrl) < 1e-3 * action.scale;
    }
  }
  return fmt::format("Controls were at a limit {:.0f}% of the time.\n",
                     100.0 * static_cast<double>(saturated) / motion.steps() / task.actionSpace.size());
}

std::string describeStages(const Task& task, const Plan& motion) {
  std::vector<std::string> starts;
  for (const auto& [stage, time] : along(task, motion, 0).timetable)
    starts.push_back(fmt::format("{} from {:.3g} s", task.stages[stage].name, time));
  return starts.empty() ? "" : fmt::format("The stages were {}.\n", fmt::join(starts, ", "));
}

std::string describeTerms(const Task& task, const Plan& motion, const MotionErrors& residuals) {
  std::string text = fmt::format("  {:<16}{:>10}{:>12}{:>12}\n", "term", "cost", "rms error", "last error");
  for (int i = 0; i < std::ssize(task.terms); ++i) {
    const Term& term = task.terms[i];
    const std::vector<double> costs = motion.termCosts.columns(i, 1).values;
    const Errors errors = residuals.over(i, term.span);
    text += fmt::format("  {:<16}{:>10.3g}{:>12.3g}{:>12.3g}  {}\n", term.name,
                        std::reduce(costs.begin(), costs.end()), errors.rms, errors.last, unitOf(task, term));
  }
  return text;
}

/// Every heading starts with a word of ours, so no spreadsheet takes a model's name for a formula.
std::string heading(const std::string& array, const std::string& name, int index = 0, int count = 1) {
  std::string text =
      count == 1 ? fmt::format("{}.{}", array, name) : fmt::format("{}.{}.{}", array, name, index);
  if (text.find_first_of(",;|\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c == '\r' || c == '\n' ? ' ' : c);
  return quoted + '"';
}

std::vector<std::string> headings(const Task& task) {
  const Model& model = *task.model;
  std::vector<std::string> cells{"time"};
  const std::vector<std::string> joints = namesOf(model.joints), actuators = namesOf(model.controls);
  for (const auto& [array, countOf] : {std::pair{"qpos", &positionCount}, std::pair{"qvel", &dofCount}}) {
    for (size_t joint = 0; joint < joints.size(); ++joint) {
      const int count = countOf(model.joints[joint].type);
      for (int i = 0; i < count; ++i) cells.push_back(heading(array, joints[joint], i, count));
    }
  }
  for (int i = 0; i < model.na; ++i) cells.push_back(heading("act", std::to_string(i)));
  for (const std::string& actuator : actuators) cells.push_back(heading("ctrl", actuator));
  const std::vector<std::string> sensors = namesOf(model.sensors);
  for (const int index : simulatedSensors(model)) {
    const int size = model.sensors[index].size;
    for (int i = 0; i < size; ++i) cells.push_back(heading("sensor", sensors[index], i, size));
  }
  const std::vector<std::string> bodies = namesOf(model.bodies);
  for (const MocapMotion& motion : task.mocap) {
    for (int i = 0; i < 3; ++i) cells.push_back(heading("mocap_pos", bodies[motion.body], i, 3));
    for (int i = 0; i < 4; ++i) cells.push_back(heading("mocap_quat", bodies[motion.body], i, 4));
  }
  return cells;
}

}  // namespace

Report describeMotion(const Task& task, const Plan& motion) {
  const MotionErrors errors(task, motion);
  Report report{describeTravel(task, motion) + describeControls(task, motion) + describeStages(task, motion) +
                describeTerms(task, motion, errors)};
  if (const auto warning = whyCutShort(task, motion)) return {report.text + *warning + "\n"};
  report.verdicts = judge(task, errors);
  for (const Verdict& verdict : report.verdicts) report.text += describe(verdict) + "\n";
  if (report.verdicts.empty()) report.text += "The task has no [[outcome]], so nothing was judged.\n";
  return report;
}

std::optional<std::string> whyCutShort(const Task& task, const Plan& motion) {
  if (motion.intervals == task.intervals()) return std::nullopt;
  return fmt::format("The motion is kept up to {:.3g} s of {:.3g} s, since the rest diverges.",
                     motion.intervals * task.intervalSeconds(), task.intervals() * task.intervalSeconds());
}

std::string formatCsv(const Task& task, const Plan& motion) {
  const Model& model = *task.model;
  std::string text = fmt::format("{}\n", fmt::join(headings(task), ","));
  const std::vector<int> sensors = simulatedSensors(model);
  const Rows sensed{model.sensorDataSize(),
                    senseMotion(*simulatedModel(task), motion.states.values, motion.controls.values)};
  const Rows controls = modelControls(task, motion);
  const auto add = [&](std::span<const double> values) {
    for (const double value : values) text += fmt::format(",{}", value);
  };
  for (int step = 0; step <= motion.steps(); ++step) {
    text += fmt::format("{:.12g}", step * model.options.timestep);
    add(motion.states[step].first(model.nq + model.nv + model.na));
    add(controls[std::min(step, motion.steps() - 1)]);
    for (const int index : sensors) {
      const Sensor& sensor = model.sensors[index];
      add(sensed[step].subspan(sensor.address, sensor.size));
    }
    add(motion.states[step].last(kMocapNumbers * task.mocap.size()));
    text += '\n';
  }
  return text;
}

}  // namespace kinegraph
