#include "app/window/task/task_panel.hpp"

namespace kinegraph {
namespace {

/// A field of Uncertainty, shown as `factor` times its value.
struct RangeField {
  const char* name;
  double Uncertainty::* value;
  double factor, most;
  const char *format, *help;
};

constexpr std::array kRangeFields{
    RangeField{"Masses", &Uncertainty::mass, 100, 90, "%.3g %%", "Either way, for each body"},
    RangeField{"Friction", &Uncertainty::friction, 100, 90, "%.3g %%", "Either way, for all geoms together"},
    RangeField{"Payload", &Uncertainty::payload, 100, 1000, "%.3g %%",
               "On the root, from none, as a share of the robot's mass"},
    RangeField{"Centre", &Uncertainty::centre, 1000, ui::kLargestNumber, "%.3g mm",
               "Of the root's mass, either way along each axis"},
    RangeField{"Gains", &Uncertainty::gains, 100, 90, "%.3g %%", "Either way, for each actuator"},
    RangeField{"Damping", &Uncertainty::damping, 100, 90, "%.3g %%", "Either way, for all joints together"},
    RangeField{"Delay", &Uncertainty::delay, 1000, 1000, "%.3g ms", "The latest that controls arrive"},
    RangeField{"Joints", &Uncertainty::joints, 1, ui::kLargestNumber, "%.3g rad",
               "Of each hinge at the start"},
    RangeField{"Objects", &Uncertainty::objects, 1000, ui::kLargestNumber, "%.3g mm",
               "Of each loose body at the start"},
    RangeField{"Must hold in", &Uncertainty::share, 100, 100, "%.3g %%",
               "The share of the trials that must meet every outcome"},
};

}  // namespace

bool drawUncertaintySection(Task& task, TaskView& view) {
  ui::heading("Uncertainty");
  ui::alignRight(ImGui::GetFrameHeight());
  if (ui::iconButton("Uncertainty", view.uncertaintyOpen ? ui::Icon::Collapse : ui::Icon::Expand,
                     "How far the real robot may be from its model", true))
    view.uncertaintyOpen = !view.uncertaintyOpen;
  if (!view.uncertaintyOpen) return false;
  Uncertainty& ranges = task.uncertainty;
  const Uncertainty before = ranges;
  for (const RangeField& field : kRangeFields) {
    double shown = field.factor * ranges.*field.value;
    ui::field(field.name);
    if (field.value == &Uncertainty::friction && !ranges.frictions.empty()) {
      ui::numbers("frictions", ranges.frictions, "%.3g", 1e-3,
                  "The least and the greatest, for all geoms together");
      std::ranges::sort(ranges.frictions);
      continue;
    }
    if (ui::number(field.name, shown, field.format, 0, field.most, field.help))
      ranges.*field.value = shown / field.factor;
  }
  ui::field("Trials");
  if (double trials = ranges.trials; ui::number("Trials", trials, "%.0f", 1, kMostTrials,
                                                "Fresh worlds in which a finished motion is tried"))
    ranges.trials = static_cast<int>(trials);
  ui::field("Variants");
  if (double variants = ranges.variants.value_or(0);
      ui::number("Variants", variants, ranges.variants ? "%.0f" : "%.0f: to suit the device", 0, 256,
                 "Worlds that a plan is made across, the model's own among them; 0 suits the device"))
    ranges.variants = variants >= 1 ? std::optional(static_cast<int>(variants)) : std::nullopt;
  return ranges != before;
}

}  // namespace kinegraph
