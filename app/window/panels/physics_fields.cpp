// The Robot tab's fields for masses, friction, gains and the options of the physics.
#include <fmt/format.h>

#include <algorithm>

#include "app/window/panels/panels.hpp"
#include "app/window/panels/robot_panel.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

using ui::px;

constexpr double kLargestPhysical = 1e9;

bool isEditable(const Document& document) { return document.bare.modelFiles && !document.showsWorlds(); }

struct Quantified {
  const char *label, *format, *help;
  double least = 0;
};

/// `set(model, typed)` runs later, on another thread. `owner` tells fields of one label apart.
template <class Set>
void physicsField(AppState& state, const Quantified& what, double value, const Set& set,
                  const std::string& owner = {}) {
  const ui::Disabled fixed(!isEditable(state.document));
  ui::field(what.label);
  if (ui::number(what.label + owner, value, what.format, what.least, kLargestPhysical, what.help))
    state.editPhysics([set, value](Model& model) { set(model, value); });
}

void scaleMass(Body& body, double factor) {
  body.mass *= factor;
  body.inertia = body.inertia * factor;
}

bool touches(const Geom& geom) { return geom.contype != 0 || geom.conaffinity != 0; }

/// Of the geoms of a body, or of all.
void drawFriction(AppState& state, int body) {
  const auto counts = [body](const Geom& geom) {
    return touches(geom) && (body == kNone || geom.body == body);
  };
  std::optional<double> greatest;
  for (const Geom& geom : state.document.model().geoms) {
    if (counts(geom)) greatest = std::max(greatest.value_or(0), geom.friction.x);
  }
  if (!greatest) return;
  const char* help =
      body == kNone
          ? "Sets the sliding friction of every geom; this is the greatest now. Listed pairs keep their own."
          : "Sliding, of this body's geoms. A contact usually takes the greater of its two.";
  physicsField(state, {"Friction", "%.4g", help}, *greatest, [counts](Model& model, double friction) {
    for (Geom& geom : model.geoms) {
      if (counts(geom)) geom.friction.x = friction;
    }
  });
}

void drawJointPhysics(AppState& state, int id) {
  const Joint& joint = state.document.model().joints[id];
  const bool slides = joint.type == JointType::Slide;
  const std::string name = nameOf(joint, "joint", id);
  const auto field = [&](const Quantified& what, double Passive::* member) {
    physicsField(
        state, what, joint.*member,
        [id, member](Model& model, double value) { model.joints[id].*member = value; }, " " + name);
  };
  ui::remark(name);
  field({"Damping", slides ? "%.4g N s/m" : "%.4g N m s/rad", "Against the joint's speed",
         joint.actuatorDamping},
        &Passive::damping);
  field({"Dry friction", slides ? "%.4g N" : "%.4g N m", "What it takes to move the joint at all"},
        &Passive::frictionLoss);
  field({"Stiffness", slides ? "%.4g N/m" : "%.4g N m/rad", "Of the joint's spring"}, &Passive::stiffness);
  field({"Armature", slides ? "%.4g kg" : "%.4g kg m²", "The inertia of a geared rotor",
         joint.actuatorArmature},
        &Passive::armature);
}

void drawOption(AppState& state, const Quantified& what, double Options::* member) {
  physicsField(state, what, state.document.model().options.*member,
               [member](Model& model, double value) { model.options.*member = value; });
}

void drawOption(AppState& state, const char* label, const char* help, Vec3d Options::* member) {
  std::array<double, 3> values{};
  (state.document.model().options.*member).store(values.data());
  ui::field(label);
  if (ui::numbers(label, values, "%.4g", -kLargestPhysical, help))
    state.editPhysics([member, values](Model& model) { model.options.*member = Vec3d::load(values.data()); });
}

/// Returns a choice other than the present one.
template <class Choice>
std::optional<Choice> drawChoice(const char* label, std::span<const char* const> names, Choice present,
                                 const char* help) {
  std::optional<Choice> chosen;
  ui::field(label);
  if (!ui::beginDropdown(label, names[static_cast<int>(present)], help)) return chosen;
  for (int i = 0; i < std::ssize(names); ++i) {
    const auto choice = static_cast<Choice>(i);
    if (ui::menuItem(names[i], nullptr, choice == present) && choice != present) chosen = choice;
  }
  ImGui::EndCombo();
  return chosen;
}

/// A task has its own.
void drawIntegrator(AppState& state) {
  const auto integrator =
      drawChoice("Integrator", kIntegratorNames, state.document.physics()->options.integrator,
                 "The implicit ones stay stable under stiff servos and dampers");
  if (!integrator) return;
  if (state.document.task() == nullptr)
    return state.editPhysics([integrator](Model& model) { model.options.integrator = *integrator; });
  Task task = *state.document.task();
  setIntegrator(task, *integrator);
  state.document.edits.edit(std::move(task));
}

}  // namespace

void drawBodyPhysics(AppState& state, int id) {
  const Body& body = state.document.model().bodies[id];
  ImGui::Indent(px(24));
  if (id > 0 && body.mass > 0) {
    physicsField(
        state, {"Mass", "%.4g kg", "Its inertia changes in proportion", 1e-6}, body.mass,
        [id](Model& model, double mass) { scaleMass(model.bodies[id], mass / model.bodies[id].mass); });
  }
  drawFriction(state, id);
  for (int joint = body.firstJoint; joint < body.firstJoint + body.jointCount; ++joint) {
    if (state.document.model().joints[joint].type != JointType::Free) drawJointPhysics(state, joint);
  }
  ImGui::Unindent(px(24));
  ImGui::Dummy({0, px(2)});
}

void drawGains(AppState& state, int id) {
  const Actuator& actuator = state.document.model().actuators[id];
  const bool affine = actuator.bias == ActuatorBias::Affine;
  ImGui::Indent(px(24));
  if (actuator.gain != ActuatorGain::Fixed) {
    ui::remark("Changing the gains of this kind of actuator is not supported here.");
  } else if (affine && actuator.biasParams[1] < 0) {
    physicsField(state, {"kp", "%.4g", "The servo's stiffness", 1e-9}, -actuator.biasParams[1],
                 [id](Model& model, double kp) {
                   Actuator& servo = model.actuators[id];
                   servo.gainParams[0] = servo.gainParams[0] / -servo.biasParams[1] * kp;
                   servo.biasParams[1] = -kp;
                 });
    physicsField(state, {"kv", "%.4g", "The servo's damping"}, 0 - actuator.biasParams[2],
                 [id](Model& model, double kv) { model.actuators[id].biasParams[2] = -kv; });
  } else {
    physicsField(state, {"Gain", "%.4g", "Its force for a control of 1, before its gear", -kLargestPhysical},
                 actuator.gainParams[0], [id](Model& model, double gain) {
                   Actuator& own = model.actuators[id];
                   if (own.gainParams[0] != 0 && own.biasParams[2] == -own.gainParams[0])
                     own.biasParams[2] = -gain;  // a speed servo
                   own.gainParams[0] = gain;
                 });
  }
  ImGui::Unindent(px(24));
  ImGui::Dummy({0, px(2)});
}

void drawWorldPhysics(AppState& state) {
  const Model& model = state.document.model();
  const ui::Disabled fixed(!isEditable(state.document));
  if (state.document.physicsEdited) {
    ImGui::AlignTextToFramePadding();
    ui::text("Changed from the file", theme::kWarning);
    ui::tip("Saved runs and tasks carry the changed model. Its own file stays as it is.");
    ui::alignRight(ui::buttonWidth("Revert"));
    if (ui::button("Revert", "Read the model from its file again")) state.reload();
  }
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(4));
  drawOption(state, "Gravity", "Along x, y and z, in m/s²", &Options::gravity);
  drawFriction(state, kNone);
  physicsField(state, {"Timestep", "%.4g ms", "Of the physics", 1e-3}, 1000 * model.options.timestep,
               [](Model& edited, double ms) { edited.options.timestep = ms / 1000; });
  drawIntegrator(state);
  if (const auto cone = drawChoice("Friction cone", std::array{"pyramidal", "elliptic"}, model.options.cone,
                                   "Elliptic is truer, and pyramidal quicker")) {
    state.editPhysics([cone](Model& edited) { edited.options.cone = *cone; });
  }
  drawOption(
      state,
      {"Impratio", "%.4g", "Above 1, friction is stiffer than the normal force, and grips slip less", 1e-3},
      &Options::impratio);
  drawOption(state, {"Density", "%.4g kg/m³", "Of the air or water around the robot"}, &Options::density);
  drawOption(state, {"Viscosity", "%.4g Pa s", "Of the air or water around the robot"}, &Options::viscosity);
  drawOption(state, "Wind", "Along x, y and z, in m/s. It needs a density or a viscosity.", &Options::wind);
  ImGui::PopStyleVar();
  ui::remark("A body's mass and its joints are under Bodies, and gains under Controls.");
}

}  // namespace kinegraph
