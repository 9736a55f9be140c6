#include "app/window/task/task_panel.hpp"

namespace kinegraph {

bool drawOptimizerSection(Task& task) {
  OptimizerSettings& settings = task.optimizer;
  ui::heading("Optimiser");
  int method = static_cast<int>(settings.method);
  bool changed =
      ui::segments(kMethodLabels, method, ImGui::GetContentRegionAvail().x,
                   "The motion so far is kept. The hybrid is iLQG started from the best of many "
                   "samples. Ensemble suits a hand. Policy trains a network that works from any state.");
  settings.method = static_cast<Method>(method);

  ui::field("Window");
  changed |=
      task.trainsPolicy()
          ? ui::number(
                "Window", task.policy.window, "%.3g s", task.interval, 60,
                "Seconds that the worlds go on in one step of training; the critic stands for the rest")
          : ui::number("Window", settings.window, settings.window > 0 ? "%.3g s" : "%.0f: the whole motion",
                       0, 600,
                       "Seconds planned at a time, moving along the motion; 0 plans all of it at once");
  if (!task.trainsPolicy() && task.model->historySize == 0) {
    ui::field("Search step");
    const double own = 1000 * task.model->options.timestep;
    double step = settings.timestep ? 1000 * *settings.timestep : own;
    if (ui::number("Search step", step, step > own ? "%.3g ms" : "%.3g ms: the model's", own,
                   1000 * task.intervalSeconds(),
                   "Of the physics in a window's search. The motion itself takes the model's own step.")) {
      settings.timestep = step > own ? std::optional(step / 1000) : std::nullopt;
      changed = true;
    }
  }
  ui::field("Length");
  changed |= ui::number("Length", task.seconds, "%.4g s", task.interval, 600,
                        "Of the motion. A change starts it afresh; Undo brings the old one back.");
  ui::field("Worlds");
  double worlds = settings.worlds.value_or(0);
  if (ui::number("Worlds", worlds, settings.worlds ? "%.0f" : "%.0f: to suit the device", 0, 1 << 20,
                 "Perturbed plans tried in an iteration; 0 suits the device")) {
    settings.worlds = worlds >= 1 ? std::optional(static_cast<int>(worlds)) : std::nullopt;
    changed = true;
  }
  if (task.trainsPolicy()) return changed;
  ui::field("Tries");
  if (double tries = settings.tries;
      ui::number("Tries", tries, "%.0f", 1, kMostMotionTries,
                 "The most motions that are planned, until one holds in enough trials")) {
    settings.tries = static_cast<int>(tries);
    changed = true;
  }
  if (settings.window == 0) return changed;
  ui::field("Coast");
  if (double coast = settings.coast.value_or(0);
      ui::number("Coast", coast, settings.coast ? "%.3g s" : "%.0f: never", 0, settings.window,
                 "Seconds by which the window moves on, once the motion has come to meet its outcomes")) {
    settings.coast = coast > 0 ? std::optional(coast) : std::nullopt;
    changed = true;
  }
  return changed;
}

}  // namespace kinegraph
