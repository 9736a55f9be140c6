#include "app/window/task/task_panel.hpp"
#include "sim/task/anatomy.hpp"

namespace kinegraph {
namespace {

/// A term that holds its subject as it is now, or at rest. Nothing if it needs feet and no other term names
/// any.
std::optional<Term> newTerm(const AppState& state, const Task& task, Residual residual) {
  const Model& model = *task.model;
  const ResidualInfo& info = infoOf(residual);
  Term term{.name = freeName(task.terms, info.name), .residual = residual};
  term.frame = selectedFrame(state).value_or(
      FrameId{FrameKind::Body, model.joints.empty() ? 0 : model.joints[0].body});
  if (info.subject == Subject::Sensor) {
    const std::vector<int> sensors = readableSensors(model);
    if (sensors.empty()) return std::nullopt;
    term.sensor = sensors.front();
  }
  if (info.subject == Subject::Feet) {
    const auto footed =
        std::ranges::find_if(task.terms, [](const Term& other) { return !other.feet.empty(); });
    if (footed == task.terms.end()) return std::nullopt;
    term.frame = footed->frame;
    term.feet = footed->feet;
    for (size_t foot = 0; foot < term.feet.size(); ++foot)
      term.gait.phases.push_back((foot + 1) / 2 % 2 == 0 ? 0 : 0.5);
  }
  for (int i = 0; i < std::ssize(model.joints) && info.subject == Subject::Joints; ++i) {
    const Joint& joint = model.joints[i];
    if (dofCount(joint.type) != 1 || joint.body == travellingBody(model)) continue;
    term.joints.push_back(i);
    term.target.values.push_back(residual == Residual::JointPosition ? task.start.qpos[joint.qposAddress]
                                                                     : 0);
  }
  if (info.subject == Subject::Joints && term.joints.empty()) return std::nullopt;

  if (residual == Residual::Expression) term.expression = compileExpression("norm(qvel())", task);

  std::vector<double>& target = term.target.values;
  target.resize(targetWidth(task, term));
  const BodyPoses& poses = state.moment.bodies;
  const BodyPoint origin = originOf(model, term.frame);
  if (residual == Residual::Position) fromGlm(origin.in(poses)).as<double>().store(target.data());
  if (residual == Residual::CentreOfMass)
    fromGlm(centreOfMass(model, poses, origin.body)).as<double>().store(target.data());
  if (residual == Residual::Height) target[0] = origin.in(poses).z;
  if (residual == Residual::Orientation) poses[origin.body].quat.as<double>().store(target.data());
  if (residual == Residual::Heading) term.axis = {1, 0, 0};
  return term;
}

/// It has no bounds yet. They are on the value itself, where that is no rotation.
Term asConstraint(const Task& task, Term term) {
  const Track held = term.target;
  term.norm = Norm::Bounds;
  fitToRows(task, term);
  if (!quaternionColumns(task, term).empty()) term.target = held;
  return term;
}

}  // namespace

std::optional<Term> drawNewTermMenu(AppState& state, const Task& task, bool constraint) {
  const char* label = constraint ? "Add##constraint" : "Add";
  if (ui::button(label, constraint ? "Bounds that hold at every physics step, whatever they cost"
                                   : "A new term, about the selected body if it needs one"))
    ImGui::OpenPopup(label);
  if (!ImGui::BeginPopup(label)) return std::nullopt;
  std::optional<Term> chosen;
  for (int i = 0; i < std::ssize(kResiduals); ++i) {
    const auto residual = static_cast<Residual>(i);
    if (residual == Residual::Loop && !constraint) continue;
    try {
      const std::optional<Term> term = newTerm(state, task, residual);
      const ui::Disabled unfit(!term);
      if (ui::menuItem(kResiduals[i].name, kResiduals[i].unit))
        chosen = residual == Residual::Loop ? loopConstraint(task)
                 : constraint               ? asConstraint(task, *term)
                                            : *term;
      if (!term)
        ui::tip(kResiduals[i].subject == Subject::Sensor
                    ? "The model has no sensors."
                    : "It needs feet or joints that this task does not name; a task file can.");
    } catch (const InputError& error) {
      state.log.error(error);
    }
  }
  ImGui::EndPopup();
  return chosen;
}

}  // namespace kinegraph
