#include "app/window/viewport/overlays.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

using ui::px;
using ui::toImGui;

constexpr int kPastPaths = 10, kMostPathPoints = 150;

/// The selected point; else what the task steers, or the robot's root, or its far end.
BodyPoint pointToTrace(const AppState& state) {
  const Model& model = state.document.model();
  if (state.selection) return *state.selection;
  if (const Task* task = state.document.task()) {
    const auto steered = std::ranges::find_if(task->terms, [](const Term& term) {
      return term.residual == Residual::Position && !term.isConstraint();
    });
    if (steered != task->terms.end()) return originOf(model, steered->frame);
  }
  if (const auto root = travellingBody(model)) return {*root};
  if (!model.sites.empty())
    return originOf(model, {FrameKind::Site, static_cast<int>(model.sites.size()) - 1});
  return {static_cast<int>(model.bodies.size()) - 1, model.bodies.back().inertialPose.pos.as<float>()};
}

/// Iterations before `index`, at a spacing that changes only when their number doubles.
std::vector<SharedIteration> earlierIterations(const History& history, int index) {
  std::vector<SharedIteration> chosen;
  int spacing = 1;
  while (index / spacing >= kPastPaths) spacing *= 2;
  for (int wanted = 0; wanted < index && !history.empty(); wanted += spacing) {
    chosen.push_back(history.kept()[history.placeOf(wanted)]);
  }
  return chosen;
}

void paintJoints(const AppState& state, const Canvas& canvas) {
  const float length = 0.14F * state.document.scene->size();
  for (const Joint& joint : state.document.model().joints) {
    const Pose<float>& body = state.moment.bodies[joint.body];
    const glm::vec3 anchor = toGlm(body * joint.pos.as<float>());
    const ImU32 color = theme::rgb(joint.type == JointType::Slide ? 0xF77BA6 : 0x5FD4E0);
    if (dofCount(joint.type) == 1) {
      canvas.arrow(anchor, anchor + toGlm(body.quat * joint.axis.as<float>()) * length, color, 2);
    }
    canvas.dot(anchor, color, dofCount(joint.type) == 1 ? 3 : 6);
  }
}

void paintCentreOfMass(const AppState& state, const Canvas& canvas) {
  const Model& model = state.document.model();
  const int root = model.joints.empty() ? 0 : model.joints.front().body;
  const glm::vec3 centre = centreOfMass(model, state.moment.bodies, root);
  const glm::vec3 below{centre.x, centre.y, state.document.scene->ground().height};
  const ImU32 color = theme::rgb(0xE8D45C);
  canvas.line(centre, below, theme::faded(color, 0.6F), 1);
  canvas.dot(below, color, 2.5F);
  canvas.dot(centre, color, 6);
}

}  // namespace

glm::vec2 plate(const glm::vec2& place, const glm::vec2& pivot, const std::string& text, ImU32 color) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const glm::vec2 padding{px(9), px(5)},
      size = ui::fromImGui(ImGui::CalcTextSize(text.c_str())) + 2.0F * padding;
  const glm::vec2 corner = glm::round(place - pivot * size);
  list.AddRectFilled(toImGui(corner), toImGui(corner + size), theme::faded(theme::kPanel, 0.72F), px(6));
  list.AddText(toImGui(corner + padding), color, text.c_str());
  return size;
}

std::optional<glm::vec2> Canvas::pixelOf(const glm::vec3& point) const {
  constexpr float kFarOffScreen = 20;
  const std::optional<glm::vec2> screen = view.project(point);
  if (!screen || !(glm::length(*screen) < kFarOffScreen)) return std::nullopt;
  return box.low + box.size() * glm::vec2(1 + screen->x, 1 - screen->y) / 2.0F;
}

Ray Canvas::rayThrough(const glm::vec2& pixel) const {
  const glm::vec2 share = (pixel - box.low) / box.size();
  return view.rayThrough({2 * share.x - 1, 1 - 2 * share.y});
}

void Canvas::path(std::span<const glm::vec3> points, ImU32 color, float width) const {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  std::optional<glm::vec2> last;
  for (const glm::vec3& point : points) {
    const std::optional<glm::vec2> pixel = pixelOf(point);
    if (pixel && last && glm::distance(*pixel, *last) < 2) continue;  // crowded points make spikes
    pixel ? list.PathLineTo(toImGui(*pixel)) : list.PathStroke(color, 0, px(width));
    last = pixel;
  }
  list.PathStroke(color, 0, px(width));
}

void Canvas::line(const glm::vec3& from, const glm::vec3& to, ImU32 color, float width) const {
  path(std::array{from, to}, color, width);
}

void Canvas::arrow(const glm::vec3& from, const glm::vec3& to, ImU32 color, float width) const {
  const auto tail = pixelOf(from), head = pixelOf(to);
  const float size = px(2 + 1.2F * width);
  if (!tail || !head || glm::distance(*tail, *head) < 2 * size) return;
  const glm::vec2 along = glm::normalize(*head - *tail) * size, across{-along.y, along.x},
                  neck = *head - 2.0F * along;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddLine(toImGui(*tail), toImGui(neck), color, px(width));
  list.AddTriangleFilled(toImGui(*head), toImGui(neck + across), toImGui(neck - across), color);
}

void Canvas::dot(const glm::vec3& point, ImU32 color, float radius) const {
  const auto pixel = pixelOf(point);
  if (!pixel) return;
  ImGui::GetWindowDrawList()->AddCircleFilled(toImGui(*pixel), px(radius + 1.2F),
                                              theme::faded(theme::kPanel, 0.7F));
  ImGui::GetWindowDrawList()->AddCircleFilled(toImGui(*pixel), px(radius), color);
}

void OverlayPainter::paint(const AppState& state, const Canvas& canvas) {
  const Overlays& wanted = state.settings.overlays;
  if (wanted.path && state.moment.iteration && (state.selection || !state.sandbox.pose()))
    paintPaths(state, canvas);
  if (wanted.joints) paintJoints(state, canvas);
  if (wanted.contacts) paintContacts(state, canvas);
  if (wanted.centreOfMass) paintCentreOfMass(state, canvas);
}

void OverlayPainter::paintPaths(const AppState& state, const Canvas& canvas) {
  const Scene& scene = *state.document.scene;
  std::map<SharedIteration, Trace> known = std::exchange(traces_, {});
  if (const BodyPoint point = pointToTrace(state); std::exchange(traced_, point) != point) known.clear();
  const auto traceOf = [&](const SharedIteration& iteration) -> const Trace& {
    if (auto node = known.extract(iteration)) traces_.insert(std::move(node));
    Trace& trace = traces_[iteration];
    if (!trace.points.empty()) return trace;
    const int stride = iteration->steps / kMostPathPoints + 1;
    for (int step = 0; step < iteration->steps + stride; step += stride) {
      const Motion motion(*iteration, scene.model());
      trace.points.push_back(
          traced_.in(scene.placeBodies(motion.postureAt(step * scene.model().options.timestep))));
    }
    trace.firstOfPlan = (iteration->committedSteps + stride - 1) / stride;
    return trace;
  };

  const SharedIteration& watched = state.moment.iteration;
  if (state.settings.overlays.pastPaths && !state.inRealTime()) {
    for (const SharedIteration& past : earlierIterations(state.document.history, watched->index)) {
      const float recency = static_cast<float>(past->index) / static_cast<float>(watched->index);
      canvas.path(traceOf(past).points, theme::faded(theme::kAccent, 0.1F + 0.25F * recency), 1);
    }
  }
  if (const SharedIteration& pinned = state.playback.pinned; pinned && !state.sandbox.pose())
    canvas.path(traceOf(pinned).points, theme::kPinned, 1.5F);
  const Trace& trace = traceOf(watched);
  canvas.path(std::span(trace.points).first(trace.firstOfPlan + 1), theme::faded(theme::kAccent, 0.9F), 2);
  canvas.path(std::span(trace.points).subspan(trace.firstOfPlan), theme::kPlan, 2);
  canvas.dot(traced_.in(state.moment.bodies), theme::kAccent, 3);
}

void OverlayPainter::paintContacts(const AppState& state, const Canvas& canvas) {
  if (!contacts_) contacts_.emplace(state.document.model());
  const Model& model = state.document.model();
  const Moment& moment = state.moment;
  double mass = 0;
  for (const Body& body :
       std::span(model.bodies).subspan(model.joints.empty() ? 0 : model.joints.front().body)) {
    mass += body.mass;
  }
  // An arrow's length is the root of its force, so that a landing and a light touch both show.
  const auto weight = static_cast<float>(9.81 * mass);
  const float lengthOfWeight = 0.4F * state.document.scene->size();
  for (const Touch& touch :
       moment.iteration
           ? contacts_->find(*moment.iteration, Motion(*moment.iteration, model).stepAt(moment.time))
           : contacts_->find(moment.qpos)) {
    if (const float newtons = glm::length(touch.force); newtons > 0) {
      canvas.arrow(touch.point, touch.point + touch.force * (lengthOfWeight / std::sqrt(newtons * weight)),
                   theme::kError, 2);
    }
    canvas.dot(touch.point, theme::kError, 3.5F);
  }
}

}  // namespace kinegraph
