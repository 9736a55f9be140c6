#include <fmt/ranges.h>

#include <algorithm>

#include "sim/export/export.hpp"
#include "sim/task/names.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

/// In the order of StandardObservation; null for those that the runtime lacks.
constexpr std::array<const char*, kStandardObservationNames.size()> kUnitreeNames{
    nullptr,         "base_ang_vel", "projected_gravity", nullptr,      "joint_pos_rel",
    "joint_vel_rel", "last_action",  "velocity_commands", "gait_phase", nullptr};

void checkMotors(const Task& task, const std::vector<JointServo>& servos, std::span<const int> motors) {
  std::vector<int> sorted(motors.begin(), motors.end());
  std::ranges::sort(sorted);
  bool whole = sorted.size() == servos.size();
  for (size_t i = 0; i < sorted.size(); ++i) whole &= sorted[i] == static_cast<int>(i);
  if (whole) return;
  std::vector<std::string> names;
  names.reserve(servos.size());
  for (const JointServo& servo : servos) names.push_back(namesOf(task.model->joints)[servo.joint]);
  throw InputError(
      fmt::format("a model does not say how its robot numbers its motors; give each of 0 to {} once, for "
                  "these joints in turn: {}",
                  servos.size() - 1, fmt::join(names, ", ")));
}

std::string sectionOf(const Task& task, const Observation& observation) {
  const std::optional<StandardObservation> standard = standardOf(observation);
  const char* name = standard ? kUnitreeNames[static_cast<int>(*standard)] : nullptr;
  if (name == nullptr)
    throw InputError(fmt::format("Unitree's runtime has no observation '{}'", observation.name));
  const bool phase = standard == StandardObservation::Phase;
  const bool byJoint = standard >= StandardObservation::JointPositions && !isCue(observation);
  const std::string params = phase ? fmt::format("period: {}", task.phasePeriod())
                             : standard == StandardObservation::Command ? "command_name: base_velocity"
                                                                        : "";
  const std::vector<int> ones(byJoint ? task.actionSpace.size() : phase ? 2 : 3, 1);
  return fmt::format("  {}:\n    params: {{{}}}\n    clip: null\n    scale: {}\n    history_length: {}\n",
                     name, params, ones, observation.history);
}

}  // namespace

std::string unitreeDeployYaml(const Task& task, std::span<const int> motors) {
  const std::vector<JointServo> servos = jointServosOf(task);
  if (servos.empty() || !task.commands || task.observations.empty())
    throw InputError(
        "Unitree's runtime takes a policy with joint servos, commands and observations, as the goal joystick "
        "gives");
  checkMotors(task, servos, motors);
  // The runtime reads the gains in its motors' order, and all else in the policy's.
  std::vector<double> stiffness(servos.size()), damping(servos.size()), rests, scales;
  for (size_t i = 0; i < servos.size(); ++i) {
    stiffness[motors[i]] = servos[i].gains.stiffness;
    damping[motors[i]] = servos[i].gains.damping;
    rests.push_back(servos[i].rest);
    scales.push_back(servos[i].scale);
  }
  std::string text = fmt::format(
      "joint_ids_map: {}\nstep_dt: {:.12g}\nstiffness: {}\ndamping: {}\ndefault_joint_pos: {::f}\n", motors,
      task.intervalSeconds(), stiffness, damping, rests);
  text += "commands:\n  base_velocity:\n    ranges:\n";
  constexpr std::array kAxes{"lin_vel_x", "lin_vel_y", "ang_vel_z"};
  for (size_t i = 0; i < kAxes.size(); ++i)
    text += fmt::format("      {}: [{}, {}]\n", kAxes[i], task.commands->low[i], task.commands->high[i]);
  text += fmt::format(
      "      heading: null\nactions:\n  JointPositionAction:\n    clip: null\n    joint_names: [.*]\n    "
      "scale: {}\n"
      "    offset: {::f}\n    joint_ids: null\nobservations:\n",
      scales, rests);
  for (const Observation& observation : task.observations) {
    if (!observation.criticOnly) text += sectionOf(task, observation);
  }
  return text;
}

}  // namespace kinegraph
