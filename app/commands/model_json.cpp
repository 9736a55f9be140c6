#include "app/commands/model_json.hpp"

#include <fmt/format.h>

#include <functional>

namespace kinegraph {
namespace {

std::string json(double value) { return std::isfinite(value) ? fmt::format("{}", value) : "null"; }

template <class Enum>
  requires std::is_enum_v<Enum>
std::string json(Enum value) {
  return json(static_cast<int>(value));
}

std::string json(const std::string& text) {
  std::string escaped = "\"";
  for (const char letter : text) {
    const bool plain = static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '\\';
    escaped += plain ? std::string(1, letter) : fmt::format("\\u{:04x}", static_cast<int>(letter));
  }
  return escaped + '"';
}

std::string json(const Vec3d& v) { return fmt::format("[{},{},{}]", json(v.x), json(v.y), json(v.z)); }
std::string json(const Quatd& q) { return fmt::format("[{},{}", json(q.w), json(q.v).substr(1)); }
std::string json(const Range& range) { return fmt::format("[{},{}]", json(range.low), json(range.high)); }

template <std::ranges::range List, class Field = std::identity>
std::string json(const List& list, Field field = {}) {
  std::string rows;
  for (const auto& item : list) rows += (rows.empty() ? "" : ",") + json(std::invoke(field, item));
  return "[" + rows + "]";
}

class JsonObject {
 public:
  template <class... Value>
  void add(const std::string& key, const Value&... value) {
    text_ += fmt::format("{}\n\"{}\": {}", text_.empty() ? "{" : ",", key, json(value...));
  }

  /// A function that adds the array PREFIX+NAME, with one field of each object in `list`.
  template <class Object>
  auto columnsOf(const std::string& prefix, const std::vector<Object>& list) {
    return
        [this, prefix, &list](const std::string& name, auto field) { this->add(prefix + name, list, field); };
  }

  std::string finish() const { return text_ + "\n}"; }

 private:
  std::string text_;
};

void addCounts(JsonObject& out, const Model& model) {
  const std::vector<std::pair<const char*, size_t>> counts = {{"nq", model.nq},
                                                              {"nv", model.nv},
                                                              {"nu", model.nu()},
                                                              {"na", model.na},
                                                              {"nactuator", model.actuators.size()},
                                                              {"nbody", model.bodies.size()},
                                                              {"njnt", model.joints.size()},
                                                              {"ngeom", model.geoms.size()},
                                                              {"nsite", model.sites.size()},
                                                              {"ncam", model.cameras.size()},
                                                              {"nlight", model.lights.size()},
                                                              {"npair", model.pairs.size()},
                                                              {"nexclude", model.excludes.size()},
                                                              {"neq", model.equalities.size()},
                                                              {"ntendon", model.tendons.size()},
                                                              {"nsensor", model.sensors.size()},
                                                              {"nsensordata", model.sensorDataSize()},
                                                              {"nkey", model.keyframes.size()}};
  for (const auto& [name, count] : counts) out.add(name, static_cast<double>(count));
  out.add("qpos0", model.qpos0);
  out.add("qpos_spring", model.qposSpring);
}

void addOptions(JsonObject& out, const Options& options) {
  out.add("opt_timestep", options.timestep);
  out.add("opt_gravity", options.gravity);
  out.add("opt_wind", options.wind);
  out.add("opt_density", options.density);
  out.add("opt_viscosity", options.viscosity);
  out.add("opt_impratio", options.impratio);
  out.add("opt_integrator", options.integrator);
  out.add("opt_cone", options.cone);
  out.add("opt_fricmix", options.frictionMix);
  out.add("opt_solmix", options.softnessMix);
}

template <class Column>
void addPose(const Column& column) {
  column("pos", [](const auto& object) { return object.pose.pos; });
  column("quat", [](const auto& object) { return object.pose.quat; });
}

template <class Column, class Member>
void addSoftness(const Column& column, Member softness, const std::string& suffix = "") {
  column("solref" + suffix, [=](const auto& object) { return (object.*softness).solref; });
  column("solimp" + suffix, [=](const auto& object) { return (object.*softness).solimp; });
}

template <class Column, class Member>
void addRange(const Column& column, const std::string& prefix, Member range) {
  column(prefix + "limited", [=](const auto& object) { return (object.*range).limited; });
  column(prefix + "range", range);
}

/// mjModel keeps what actuators bring apart from these.
template <class Column>
void addLosses(const Column& column) {
  column("armature", [](const Passive& passive) { return passive.armature - passive.actuatorArmature; });
  column("damping", [](const Passive& passive) { return passive.damping - passive.actuatorDamping; });
  column("dampingpoly", &Passive::higherDamping);
  column("frictionloss", &Passive::frictionLoss);
}

void addBodies(JsonObject& out, const Model& model) {
  const auto body = out.columnsOf("body_", model.bodies);
  body("name", &Body::name);
  body("parentid", &Body::parent);
  addPose(body);
  body("mass", &Body::mass);
  body("ipos", [](const Body& b) { return b.inertialPose.pos; });
  body("iquat", [](const Body& b) { return b.inertialPose.quat; });
  body("inertia", &Body::inertia);
  body("invweight0", &Body::invWeight);
  body("gravcomp", &Body::gravityCompensation);
}

void addJoints(JsonObject& out, const Model& model) {
  const auto joint = out.columnsOf("jnt_", model.joints);
  joint("name", &Joint::name);
  joint("type", &Joint::type);
  joint("bodyid", &Joint::body);
  joint("qposadr", &Joint::qposAddress);
  joint("dofadr", &Joint::dofAddress);
  joint("pos", &Joint::pos);
  joint("axis", &Joint::axis);
  joint("stiffness", &Joint::stiffness);
  joint("stiffnesspoly", &Joint::higherStiffness);
  joint("margin", &Joint::margin);
  joint("actgravcomp", &Joint::actuatorGravityCompensation);
  addRange(joint, "", &Joint::range);
  addRange(joint, "actfrc", &Joint::actuatorForceRange);
  addSoftness(joint, &Joint::limitSoftness);

  std::vector<Passive> dofs;
  for (const Joint& owner : model.joints) dofs.insert(dofs.end(), dofCount(owner.type), owner);
  const auto dof = out.columnsOf("dof_", dofs);
  addLosses(dof);
  addSoftness(dof, &Passive::frictionSoftness);
  out.add("dof_invweight0", model.dofInvWeight);
}

template <class Column>
void addShape(const Column& column) {
  column("name", &Element::name);
  column("type", [](const auto& shape) { return shape.type; });
  column("bodyid", [](const auto& shape) { return shape.body; });
  column("size", [](const auto& shape) { return shape.size; });
  column("group", &Appearance::group);
  column("rgba", &Appearance::rgba);
  addPose(column);
}

void addGeoms(JsonObject& out, const Model& model) {
  const auto geom = out.columnsOf("geom_", model.geoms);
  addShape(geom);
  geom("contype", &Geom::contype);
  geom("conaffinity", &Geom::conaffinity);
  geom("condim", &Geom::condim);
  geom("priority", &Geom::priority);
  geom("friction", &Geom::friction);
  geom("margin", &Geom::margin);
  geom("gap", &Geom::gap);
  geom("adhesion", &Geom::adhesion);
  addSoftness(geom, &Geom::softness);
  geom("fluid", [](const Geom& g) {
    const auto& [enabled, blunt, slender, angular, kutta, magnus, mass, inertia] = g.fluid;
    using Row = std::array<double, 12>;
    return enabled ? Row{1,      blunt,  slender, angular,   kutta,     magnus,
                         mass.x, mass.y, mass.z,  inertia.x, inertia.y, inertia.z}
                   : Row{};
  });
  addShape(out.columnsOf("site_", model.sites));
}

void addConstraints(JsonObject& out, const Model& model) {
  const auto pair = out.columnsOf("pair_", model.pairs);
  pair("geom1", &ContactPair::geom1);
  pair("geom2", &ContactPair::geom2);
  pair("dim", &ContactPair::condim);
  pair("friction", &ContactPair::friction);
  pair("margin", &ContactPair::margin);
  pair("gap", &ContactPair::gap);
  pair("adhesion", &ContactPair::adhesion);
  pair("solreffriction", &ContactPair::solrefFriction);
  addSoftness(pair, &ContactPair::softness);
  out.add("exclude_signature", model.excludes,
          [](const ContactExclude& e) { return e.body1 * 65536.0 + e.body2; });

  const auto equality = out.columnsOf("eq_", model.equalities);
  equality("type", &Equality::type);
  equality("objtype", [](const Equality& e) {
    constexpr int kBody = 1, kSite = 6;  // mjtObj
    return e.type >= EqualityType::Joint ? 0 : e.betweenSites ? kSite : kBody;
  });
  equality("obj1id", &Equality::object1);
  equality("obj2id", &Equality::object2);
  equality("active0", &Equality::active);
  equality("data", &Equality::data);
  addSoftness(equality, &Equality::softness);
}

void addTendons(JsonObject& out, const Model& model) {
  const auto tendon = out.columnsOf("tendon_", model.tendons);
  tendon("name", &Tendon::name);
  tendon("num", [](const Tendon& t) { return static_cast<double>(t.path.size()); });
  tendon("stiffness", &Tendon::stiffness);
  tendon("stiffnesspoly", &Tendon::higherStiffness);
  tendon("margin", &Tendon::margin);
  tendon("lengthspring", &Tendon::springLength);
  tendon("length0", &Tendon::length0);
  tendon("invweight0", &Tendon::invWeight);
  addLosses(tendon);
  addRange(tendon, "", &Tendon::range);
  addRange(tendon, "actfrc", &Tendon::actuatorForceRange);
  addSoftness(tendon, &Tendon::limitSoftness, "_lim");
  addSoftness(tendon, &Tendon::frictionSoftness, "_fri");

  std::vector<Wrap> wraps;
  for (const Tendon& owner : model.tendons) wraps.insert(wraps.end(), owner.path.begin(), owner.path.end());
  const auto wrap = out.columnsOf("wrap_", wraps);
  wrap("type", &Wrap::type);
  wrap("objid", &Wrap::object);
  wrap("prm", [](const Wrap& w) {
    return w.type < WrapType::Site ? w.factor : w.type == WrapType::Site ? 0 : w.sideSite;
  });
}

void addActuators(JsonObject& out, const Model& model) {
  const auto actuator = out.columnsOf("actuator_", model.actuators);
  actuator("name", &Actuator::name);
  actuator("trntype", &Actuator::transmission);
  actuator("trnid", [](const Actuator& a) { return std::array{a.target, a.reference}; });
  actuator("gear", &Actuator::gear);
  actuator("cranklength", &Actuator::crankLength);
  actuator("dyntype", &Actuator::dynamics);
  actuator("gaintype", &Actuator::gain);
  actuator("biastype", &Actuator::bias);
  actuator("dynprm", &Actuator::dynamicsParams);
  actuator("gainprm", &Actuator::gainParams);
  actuator("biasprm", &Actuator::biasParams);
  actuator("ctrladr", &Actuator::ctrlAddress);
  actuator("ctrlnum", [](const Actuator& a) { return a.inputs.count(); });
  actuator("actadr", &Actuator::actAddress);
  actuator("actnum", [](const Actuator& a) { return a.states.count(); });
  actuator("delay", [](const Actuator& a) { return a.delay.seconds; });
  actuator("history", [](const Actuator& a) {
    return std::array{a.delay.samples, static_cast<int>(a.delay.interpolation)};
  });
  actuator("actearly", &Actuator::actEarly);
  actuator("lengthrange", &Actuator::lengthRange);
  actuator("group", &Actuator::group);
  actuator("acc0", &Actuator::acc0);
  addRange(out.columnsOf("actuator_", model.controls), "ctrl", &Control::range);
  addRange(actuator, "force", &Actuator::forceRange);
  addRange(actuator, "act", &Actuator::actRange);
}

void addKeyframes(JsonObject& out, const Model& model) {
  const auto key = out.columnsOf("key_", model.keyframes);
  key("name", &Keyframe::name);
  key("time", &Keyframe::time);
  key("qpos", &Keyframe::qpos);
  key("qvel", &Keyframe::qvel);
  key("act", &Keyframe::act);
  key("ctrl", &Keyframe::ctrl);
}

}  // namespace

std::string modelJson(const Model& model) {
  JsonObject out;
  addCounts(out, model);
  addOptions(out, model.options);
  addBodies(out, model);
  addJoints(out, model);
  addGeoms(out, model);
  addConstraints(out, model);
  addTendons(out, model);
  addActuators(out, model);
  addKeyframes(out, model);
  return out.finish();
}

}  // namespace kinegraph
