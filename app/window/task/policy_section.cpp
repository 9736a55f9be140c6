#include "app/window/task/task_panel.hpp"
#include "sim/task/observations.hpp"

namespace kinegraph {
namespace {

bool drawCommands(Commands& commands) {
  const Commands before = commands;
  const char* units = "Forward and sideways in m/s, and turning in rad/s";
  ui::field("Least");
  ui::numbers("least command", commands.low, "%.3g", -ui::kLargestNumber, units);
  ui::field("Greatest");
  ui::numbers("greatest command", commands.high, "%.3g", -ui::kLargestNumber, units);
  if (!std::ranges::equal(commands.low, commands.high, std::less_equal())) commands = before;
  return commands.low != before.low || commands.high != before.high;
}

bool drawObservations(std::vector<Observation>& observations) {
  bool changed = false;
  for (Observation& observation : observations) {
    ImGui::PushID(observation.name.c_str());
    ui::remark(observation.name + (observation.criticOnly ? ", for the critic alone" : ""), theme::kText);
    ui::tip(observation.expression);
    if (!observation.criticOnly && !isCue(observation)) {
      ui::field("Noise");
      changed |= ui::number(observation.name + " noise", observation.noise, "%.3g", 0, ui::kLargestNumber,
                            "Uniform, either way");
      ui::field("History");
      if (double history = observation.history;
          ui::number(observation.name + " history", history, "%.0f", 1, kLongestHistory,
                     "The number of its latest values. A change starts the training afresh.")) {
        observation.history = static_cast<int>(history);
        changed = true;
      }
    }
    ImGui::PopID();
  }
  return changed;
}

}  // namespace

bool drawPolicySection(const AppState& state, Task& task, TaskView& view, Request& request) {
  if (!task.trainsPolicy()) return false;
  PolicySettings& settings = task.policy;
  ui::heading("Policy");
  ui::alignRight(ui::buttonWidth("Export…"));
  if (const ui::Disabled none(!state.status.hasPolicy);
      ui::button("Export…", "As an ONNX file, for a robot's runtime"))
    request = Request::ExportPolicy;

  ui::field("Learner");
  int learner = static_cast<int>(settings.learner);
  bool changed =
      ui::segments(std::array{"SHAC", "PPO"}, learner, ImGui::GetContentRegionAvail().x,
                   "SHAC takes exact gradients through the physics, and PPO many more samples. The "
                   "policy so far is kept.");
  settings.learner = static_cast<Learner>(learner);
  ui::field("Noise");
  changed |= ui::number("Noise", settings.noise, "%.3g", 1e-3, 10, "On the network's outputs, at first");
  ui::field("Pushes");
  changed |=
      ui::number("Pushes", settings.push, "%.3g m/s", 0, 100, "The largest jump in speed along an axis");
  ui::field("Iterations");
  if (double count = task.optimizer.refinements.value_or(infoOf(Method::Policy).refinementsAlone);
      ui::number("Iterations", count, "%.0f", 1, 1e6,
                 "Over which the learning slows down, and after which it is judged")) {
    task.optimizer.refinements = static_cast<int>(count);
    changed = true;
  }
  if (task.commands) changed |= drawCommands(*task.commands);
  if (task.observations.empty()) return changed;
  ui::field("Observations");
  if (ui::iconButton("Observations", view.observationsOpen ? ui::Icon::Collapse : ui::Icon::Expand,
                     "What the policy sees", true))
    view.observationsOpen = !view.observationsOpen;
  return (view.observationsOpen && drawObservations(task.observations)) || changed;
}

}  // namespace kinegraph
