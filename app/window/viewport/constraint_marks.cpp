#include "app/window/viewport/constraint_marks.hpp"

#include "app/state/row_places.hpp"

namespace kinegraph {

void ConstraintPainter::paint(const AppState& state, const Canvas& canvas) {
  using ui::px;
  const Task* task = state.document.task();
  if (!state.settings.overlays.constraints || !state.showsBest() || state.status.task.get() != task) return;
  float freeBelow = -kInfinity<float>;  // of the labels so far
  for (const Verdict& verdict : state.status.verdicts) {
    std::vector<Pinch> present;
    std::ranges::copy_if(verdict.pinches, std::back_inserter(present), [&](const Pinch& it) {
      return Span{it.from, it.until}.contains(state.moment.time);
    });
    const auto term = std::ranges::find(task->terms, verdict.asked.term, &Term::name);
    if (present.empty() || term == task->terms.end()) continue;
    std::ranges::stable_partition(present, &Pinch::broken);  // the first gets the label
    const std::vector<RowPlace> places = placesOfRows(*task, *term);
    bool labelled = false;
    for (const Pinch& pinch : present) {
      if (pinch.row >= std::ssize(places)) continue;  // the optimiser refused this version of the task
      const ImU32 color = pinch.broken ? theme::kError : theme::kWarning;
      std::optional<glm::vec3> point;
      if (const auto* own = std::get_if<BodyPoint>(&places[pinch.row])) point = own->in(state.moment.bodies);
      if (const auto* gap = std::get_if<const Gap*>(&places[pinch.row]))
        point = paintGap(state, canvas, **gap, color);
      const std::optional<glm::vec2> pixel = point ? canvas.pixelOf(*point) : std::nullopt;
      if (!pixel) continue;
      ImGui::GetWindowDrawList()->AddCircle(ui::toImGui(*pixel), px(8), color, 0, px(2));
      if (std::exchange(labelled, true)) continue;
      const std::string text = term->name + (pinch.broken ? " is broken" : " binds");
      const bool crowded = std::abs(pixel->y - freeBelow) < px(40);
      const glm::vec2 corner{pixel->x + px(14), crowded ? freeBelow : pixel->y - px(12)};
      freeBelow = corner.y + plate(corner, {0, 0}, text, color).y + px(2);
      ui::landmark(text, {*pixel, *pixel});
    }
  }
}

std::optional<glm::vec3> ConstraintPainter::paintGap(const AppState& state, const Canvas& canvas,
                                                     const Gap& gap, ImU32 color) {
  if (!clearances_) clearances_.emplace(state.document.model());
  std::vector<Posed> bodies;
  bodies.reserve(state.moment.bodies.size());
  for (const Pose<float>& pose : state.moment.bodies) bodies.push_back(pose.as<double>());
  const auto points = clearances_->nearestPoints(gap, bodies);
  if (!points) return std::nullopt;
  const glm::vec3 first = toGlm((*points)[0]), second = toGlm((*points)[1]);
  canvas.line(first, second, color, 2);
  return (first + second) / 2.0F;
}

}  // namespace kinegraph
