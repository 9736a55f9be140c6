#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "app/commands/model_json.hpp"

namespace kinegraph {
namespace {

constexpr std::array kJointTypes{"free", "ball", "slide", "hinge"};
constexpr std::array kGeomTypes{"plane",     "hfield",   "sphere", "capsule",
                                "ellipsoid", "cylinder", "box",    "mesh"};
constexpr std::array kIntegrators{"Euler", "RK4", "implicit", "implicitfast"};

template <class Object>
std::string nameOf(const std::vector<Object>& list, int id) {
  return list[id].name.empty() ? fmt::format("#{}", id) : list[id].name;
}

std::string describe(const Range& range) {
  return range.limited ? fmt::format("{:.4g} to {:.4g}", range.low, range.high) : "unlimited";
}

std::string describeTarget(const Model& model, const Actuator& actuator) {
  switch (actuator.transmission) {
    case Transmission::Joint:
    case Transmission::JointInParent:
      return "joint " + nameOf(model.joints, actuator.target);
    case Transmission::Tendon:
      return "tendon " + nameOf(model.tendons, actuator.target);
    case Transmission::Body:
      return "body " + nameOf(model.bodies, actuator.target);
    default:
      return "site " + nameOf(model.sites, actuator.target);
  }
}

/// A heading and "N word, N word", without the counts that are zero.
void printCounts(const char* heading, const std::vector<std::pair<const char*, size_t>>& counts) {
  std::string line;
  for (const auto& [word, count] : counts) {
    if (count > 0) line += fmt::format("{}{} {}", line.empty() ? "" : ", ", word, count);
  }
  if (!line.empty()) fmt::println("  {:<9}{}", heading, line);
}

void printOverview(const Model& model) {
  double mass = 0;
  for (const Body& body : model.bodies) mass += body.mass;
  const Options& options = model.options;
  fmt::println("{} ({})", model.name, model.path);
  fmt::println("  {:<9}nq {}, nv {}, nu {}, na {}", "state", model.nq, model.nv, model.nu(), model.na);
  fmt::println("  {:<9}{:g} s, {}, {} friction cone", "step", options.timestep,
               kIntegrators[static_cast<int>(options.integrator)],
               options.cone == FrictionCone::Elliptic ? "elliptic" : "pyramidal");
  fmt::println("  {:<9}{:.6g} kg", "mass", mass);
  std::vector<std::pair<const char*, size_t>> geoms;
  geoms.reserve(kGeomTypes.size());
  for (const char* type : kGeomTypes) geoms.emplace_back(type, 0);
  for (const Geom& geom : model.geoms) ++geoms[static_cast<int>(geom.type)].second;
  printCounts("geoms", geoms);
  printCounts("parts", {{"bodies", model.bodies.size()},
                        {"tendons", model.tendons.size()},
                        {"equalities", model.equalities.size()},
                        {"contact pairs", model.pairs.size()},
                        {"excludes", model.excludes.size()},
                        {"sensors", model.sensors.size()},
                        {"cameras", model.cameras.size()},
                        {"lights", model.lights.size()}});
  printCounts("assets", {{"meshes", model.meshes.size()},
                         {"height fields", model.heightFields.size()},
                         {"textures", model.textures.size()},
                         {"materials", model.materials.size()}});
}

void printTree(const Model& model) {
  fmt::println("\nBodies and joints (kg, metres, radians)");
  std::vector<int> depth(model.bodies.size());
  for (int id = 1; id < std::ssize(model.bodies); ++id) {
    const Body& body = model.bodies[id];
    depth[id] = depth[body.parent] + 1;
    const std::string indent(2 * depth[id], ' ');
    fmt::println("{}{}  {:.4g} kg{}", indent, nameOf(model.bodies, id), body.mass,
                 body.mocap ? ", mocap" : "");
    for (int j = body.firstJoint; j < body.firstJoint + body.jointCount; ++j) {
      const Joint& joint = model.joints[j];
      fmt::println("{}- {} {}: qpos[{}], {}", indent, kJointTypes[static_cast<int>(joint.type)],
                   nameOf(model.joints, j), joint.qposAddress, describe(joint.range));
    }
  }
}

void printActuators(const Model& model) {
  if (!model.actuators.empty()) fmt::println("\nActuators");
  for (int id = 0; id < std::ssize(model.actuators); ++id) {
    const Actuator& actuator = model.actuators[id];
    const std::string target =
        fmt::format("{}, gear {:g}", describeTarget(model, actuator), actuator.gear[0]);
    const std::string delay =
        actuator.delay.seconds > 0 ? fmt::format(", {:g} s late", actuator.delay.seconds) : "";
    if (actuator.inputs.count() == 0) fmt::println("  no ctrl {}: {}", nameOf(model.actuators, id), target);
    for (int u = actuator.ctrlAddress; u < actuator.ctrlAddress + actuator.inputs.count(); ++u)
      fmt::println("  ctrl[{}] {}: {}, {}{}", u, nameOf(model.controls, u), target,
                   describe(model.controls[u].range), delay);
  }
}

/// The names that goals can refer to.
template <class Object>
void printNames(const char* heading, const std::vector<Object>& list) {
  std::string names;
  for (const Object& object : list) names += object.name.empty() ? "" : " " + object.name;
  if (!names.empty()) fmt::println("\n{}\n {}", heading, names);
}

}  // namespace

void runInspect(const Arguments& arguments) {
  const Model model = openModel(arguments);
  if (arguments.json) {
    fmt::println("{}", modelJson(model));
    return;
  }
  printOverview(model);
  printTree(model);
  printActuators(model);
  printNames("Sites", model.sites);
  printNames("Keyframes", model.keyframes);
}

}  // namespace kinegraph
