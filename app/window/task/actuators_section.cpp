#include <fmt/format.h>

#include "app/window/task/task_panel.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

bool drawDriven(AppState& state, Task& task) {
  const Model& model = *task.model;
  bool changed = false;
  ui::field("Actuators");
  if (!ui::beginDropdown(
          "Actuators",
          fmt::format("{} of {} driven", task.actionSpace.size() - task.steeringCount(), model.nu()),
          "Those not driven stay at rest. A change starts the motion afresh.")) {
    return false;
  }
  ImGui::PushItemFlag(ImGuiItemFlags_AutoClosePopups, false);
  for (int i = 0; i < model.nu(); ++i) {
    const bool driven = std::ranges::count(task.actionSpace.actions, i, &Action::actuator) > 0;
    const ui::Disabled last(driven && task.actionSpace.size() == 1);
    if (ui::menuItem(nameOf(model.controls[i], "actuator", i), nullptr, driven))
      changed = state.attempt([&] { toggleActuator(task, i); });
  }
  ImGui::PopItemFlag();
  ImGui::EndCombo();
  return changed;
}

bool drawServoGains(Task& task, int& chosen) {
  const Model& model = *task.model;
  std::vector<Action>& actions = task.actionSpace.actions;
  if (chosen >= std::ssize(actions) || !actions[chosen].hasServo())
    chosen = static_cast<int>(std::ranges::find_if(actions, &Action::hasServo) - actions.begin());
  const auto nameAt = [&](int i) {
    return nameOf(model.controls[actions[i].actuator], "actuator", actions[i].actuator);
  };
  ui::field("Motor");
  if (ui::beginDropdown("Motor", nameAt(chosen), "Whose servo's gains are shown")) {
    for (int i = 0; i < std::ssize(actions); ++i) {
      if (actions[i].hasServo() && ui::menuItem(nameAt(i), nullptr, i == chosen)) chosen = i;
    }
    ImGui::EndCombo();
  }
  Action& servo = actions[chosen];
  const bool turns = jointOf(model, servo).type == JointType::Hinge;
  const char* help = "At the joint. A change starts the motion afresh.";
  ui::field("Stiffness");
  const bool changed = ui::number("Stiffness", servo.stiffness, turns ? "%.4g N m/rad" : "%.4g N/m", 1e-9,
                                  ui::kLargestNumber, help);
  ui::field("Damping");
  return ui::number("Damping", servo.damping, turns ? "%.4g N m s/rad" : "%.4g N s/m", 0, ui::kLargestNumber,
                    help) ||
         changed;
}

}  // namespace

bool drawActuatorsSection(AppState& state, Task& task, TaskView& view) {
  const Model& model = *task.model;
  if (model.nu() == 0) return false;
  bool changed = drawDriven(state, task);
  if (std::ranges::none_of(task.actionSpace.actions,
                           [&](const Action& it) { return takesServo(model, it.actuator); }))
    return changed;
  bool on = hasServos(task);
  ui::field("Servos");
  if (ui::toggle(
          "##Servos", on,
          "The optimiser chooses a position for each motor's joint, and a servo sets the force at every "
          "physics step. A change starts the motion afresh."))
    changed |= state.attempt([&] { switchServos(task, on); });
  if (hasServos(task)) changed |= drawServoGains(task, view.servo);
  return changed;
}

}  // namespace kinegraph
