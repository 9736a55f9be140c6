#include "app/window/viewport/marks.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

using ui::px;

struct Mark {
  const Element* element;
  int body;
  Pose<float> pose;  // in the world
};

/// The nearest to the camera first, but those of the selected body before all.
std::vector<Mark> marksOf(const AppState& state, Marked kind, const Visibility& visibility,
                          const View& view) {
  const Model& model = state.document.model();
  const BodyPoses& bodies = state.moment.bodies;
  std::vector<Mark> marks;
  const auto addShown = [&](const auto& items) {
    for (const auto& item : items) {
      if (visibility.showsGroup(item.group))
        marks.push_back({&item, item.body, bodies[item.body] * item.pose.template as<float>()});
    }
  };
  for (int body = 1; kind == Marked::Bodies && body < std::ssize(model.bodies); ++body)
    marks.push_back({&model.bodies[body], body, bodies[body]});
  for (size_t i = 0; kind == Marked::Joints && i < model.joints.size(); ++i) {
    const Joint& joint = model.joints[i];
    marks.push_back(
        {&joint, joint.body, {bodies[joint.body] * joint.pos.as<float>(), bodies[joint.body].quat}});
  }
  if (kind == Marked::Geoms) addShown(model.geoms);
  if (kind == Marked::Sites) addShown(model.sites);
  std::ranges::stable_sort(marks, {}, [&](const Mark& mark) {
    const bool selected = state.selection && state.selection->body == mark.body;
    return selected ? 0 : glm::distance(view.eye, toGlm(mark.pose.pos));
  });
  return marks;
}

void paintFrame(const Pose<float>& pose, float length, const Canvas& canvas) {
  constexpr std::array kColors{theme::rgb(0xFF5C5C), theme::rgb(0x5CE06B), theme::rgb(0x5C9DFF)};
  for (int axis = 0; axis < 3; ++axis)
    canvas.line(toGlm(pose.pos), toGlm(pose * (Vec3<float>::unit(axis) * length)), kColors[axis], 2);
}

/// On the right of its point or else on the left, unless both would cover one of `taken`.
void paintLabel(const Mark& mark, const Canvas& canvas, std::vector<ui::Box>& taken) {
  const std::string& name = mark.element->name;
  const std::optional<glm::vec2> pixel = canvas.pixelOf(toGlm(mark.pose.pos));
  if (name.empty() || !pixel) return;
  const glm::vec2 padding{px(5), px(1)},
      size = ui::fromImGui(ImGui::CalcTextSize(name.c_str())) + 2.0F * padding;
  for (const float shift : {px(7), -px(7) - size.x}) {
    const glm::vec2 low = glm::round(*pixel + glm::vec2(shift, -size.y / 2)), high = low + size;
    const auto meets = [&](const ui::Box& other) {
      return low.x < other.high.x && other.low.x < high.x && low.y < other.high.y && other.low.y < high.y;
    };
    if (!meets(canvas.box) || std::ranges::any_of(taken, meets)) continue;
    taken.push_back({low - px(1), high + px(1)});
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled(ui::toImGui(low), ui::toImGui(high), theme::faded(theme::kPanel, 0.72F), px(4));
    list.AddText(ui::toImGui(low + padding), theme::kText, name.c_str());
    canvas.dot(toGlm(mark.pose.pos), theme::kText, 2);
    ui::landmark("label " + name, {low, high});
    return;
  }
}

}  // namespace

void paintMarks(const AppState& state, const Visibility& visibility, const Canvas& canvas) {
  const Overlays& wanted = state.settings.overlays;
  for (const Mark& mark : marksOf(state, wanted.frames, visibility, canvas.view))
    paintFrame(mark.pose, std::min(0.12F * state.document.scene->size(), 0.03F * canvas.view.focusDistance),
               canvas);
  std::vector<ui::Box> taken;
  for (const Mark& mark : marksOf(state, wanted.labels, visibility, canvas.view))
    paintLabel(mark, canvas, taken);
}

}  // namespace kinegraph
