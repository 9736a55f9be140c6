#include "sim/urdf/mjcf_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tinyxml2.h>

#include "sim/urdf/mesh_library.hpp"
#include "sim/urdf/posture.hpp"

namespace kinegraph::urdf {
namespace {

/// Numbers are written so that they read back exactly. Adding zero makes -0 into 0.
std::string spell(double value) { return fmt::format("{}", value + 0.0); }
std::string spell(double first, double second) { return spell(first) + " " + spell(second); }
std::string spell(const Vec3d& v) { return spell(v.x, v.y) + " " + spell(v.z); }
std::string spellGain(double value) { return fmt::format("{:.4g}", value); }

class MjcfWriter {
 public:
  MjcfWriter(const Robot& robot, const std::string& mainFile, Detail detail)
      : robot_(robot),
        whole_(detail == Detail::Whole),
        out_{.mainFile = mainFile},
        poses_(placeLinks(robot)) {
    drawsAll_ = !robot.lacksVisuals &&
                std::ranges::any_of(robot.links, [](const Link& link) { return !link.visuals.empty(); });
  }

  MjcfFiles write() && {
    open("mujoco", robot_.place, {{"model", robot_.name}});
    leaf("compiler", robot_.place, {{"angle", "radian"}, {"inertiafromgeom", "false"}});
    leaf("option", robot_.place, {{"timestep", spell(kTimestep)}, {"integrator", "implicitfast"}});
    writeAssets();
    writeWorld();
    if (whole_) {
      writeExclusions();
      writeCouplings();
      writeActuators();
    }
    close();
    out_.contents[out_.mainFile] = printer_.CStr();
    return std::move(out_);
  }

 private:
  /// Those with an empty text are left out.
  using Attributes = std::vector<std::pair<const char*, std::string>>;

  void open(const char* tag, const Place& place, const Attributes& attributes = {}) {
    out_.lines.push_back(place.line);
    printer_.OpenElement(tag);
    add(attributes);
  }

  void add(const Attributes& attributes) {
    for (const auto& [name, text] : attributes) {
      if (!text.empty()) printer_.PushAttribute(name, text.c_str());
    }
  }

  void close() { printer_.CloseElement(); }

  void leaf(const char* tag, const Place& place, const Attributes& attributes) {
    open(tag, place, attributes);
    close();
  }

  static std::string unlessZero(double value) { return value == 0 ? "" : spell(value); }

  static std::string spellTurn(const Quatd& quat) {
    return norm(quat.v) == 0 ? "" : spell(quat.w) + " " + spell(quat.v);
  }

  void addPose(const Posed& pose) {
    add({{"pos", norm(pose.pos) == 0 ? "" : spell(pose.pos)}, {"quat", spellTurn(pose.quat)}});
  }

  void writeAssets() {
    open("asset", robot_.place);
    const std::string folder = plainName(std::filesystem::path(out_.mainFile).stem()) + "-meshes/";
    for (const MeshAsset& asset : robot_.meshes) {
      if (!whole_ && !asset.collides) continue;
      auto [extension, bytes] = encodeMesh(asset.mesh);
      const std::string file = fmt::format("{}{}{}", folder, asset.name, extension);
      out_.contents[file] = std::move(bytes);
      // No mass comes from a mesh. These ways to weigh one accept open surfaces.
      leaf("mesh", asset.place,
           {{"name", asset.name}, {"file", file}, {"inertia", asset.collides ? "convex" : "shell"}});
    }
    if (robot_.hasFloor) {
      leaf("texture", robot_.place,
           {{"name", "floor"},
            {"type", "2d"},
            {"builtin", "checker"},
            {"width", "256"},
            {"height", "256"},
            {"rgb1", "0.3 0.33 0.37"},
            {"rgb2", "0.25 0.28 0.32"}});
      leaf("material", robot_.place, {{"name", "floor"}, {"texture", "floor"}, {"texuniform", "true"}});
    }
    close();
  }

  void writeWorld() {
    open("worldbody", robot_.place);
    if (robot_.hasFloor)
      leaf("geom", robot_.place,
           {{"name", "floor"}, {"type", "plane"}, {"size", "0 0 1"}, {"material", "floor"}});
    if (robot_.isWorld(0)) writeContents(0);
    // MJCF wants a free body directly in the world, wherever URDF hangs it.
    for (int i = 0; i < robot_.linkCount(); ++i) {
      if (isFree(i) || (i == 0 && !robot_.isWorld(0))) writeBody(i, poses_[i]);
    }
    close();
  }

  bool isFree(int link) const { return robot_.links[link].joint.kind == JointKind::Floating; }

  void writeBody(int index, const Posed& pose) {
    const Link& link = robot_.links[index];
    open("body", link.place, {{"name", link.name}});
    addPose(pose);
    if (const MassPart& part = link.inertial; part.inertia.x > 0) {
      leaf("inertial", link.inertialPlace,
           {{"pos", spell(part.pose.pos)},
            {"quat", spellTurn(part.pose.quat)},
            {"mass", spell(part.mass)},
            {"diaginertia", spell(part.inertia)}});
    }
    writeJoint(link.joint);
    writeContents(index);
    close();
  }

  void writeContents(int index) {
    const Link& link = robot_.links[index];
    for (const Shape& shape : link.visuals) {
      if (!whole_) break;
      const std::string rgba =
          shape.color ? fmt::format("{}", fmt::join(*shape.color, " ")) : "0.75 0.75 0.75 1";
      writeGeom(shape, {{"contype", "0"}, {"conaffinity", "0"}, {"group", "2"}, {"rgba", rgba}});
    }
    // Group 3 is hidden at first. Colliders show where there may be nothing else to see.
    const bool hidden = drawsAll_ || !link.visuals.empty();
    for (const Shape& shape : link.collisions) writeGeom(shape, {{"group", hidden ? "3" : ""}});
    for (int child = index + 1; child < link.end; child = robot_.links[child].end) {
      if (!isFree(child)) writeBody(child, restPose(robot_.links[child].joint));
    }
  }

  Attributes geometryOf(const Shape& shape) const {
    switch (shape.type) {
      case GeomType::Mesh:
        return {{"type", "mesh"}, {"mesh", robot_.meshes[shape.mesh].name}};
      case GeomType::Box:
        return {{"type", "box"}, {"size", spell(shape.size)}};
      case GeomType::Sphere:
        return {{"type", "sphere"}, {"size", spell(shape.size.x)}};
      default:
        return {{"type", shape.type == GeomType::Capsule ? "capsule" : "cylinder"},
                {"size", spell(shape.size.x, shape.size.y)}};
    }
  }

  void writeGeom(const Shape& shape, const Attributes& role) {
    open("geom", shape.place, geometryOf(shape));
    addPose(shape.pose);
    add(role);
    close();
  }

  void writeJoint(const Joint& joint) {
    if (joint.kind == JointKind::Fixed) return;
    if (joint.kind == JointKind::Floating) {
      return leaf("joint", joint.place,
                  {{"name", joint.name}, {"type", "free"}, {"armature", unlessZero(joint.armature)}});
    }
    const auto writeAxis = [&](const std::string& name, bool slides, const Vec3d& axis) {
      // A follower's own limits may forbid what its leader asks for.
      const bool limited = joint.bounded() && !joint.mimic;
      // With `ref`, qpos0 is the rest pose, and qpos still holds the URDF's values.
      leaf("joint", joint.place,
           {{"name", name},
            {"type", slides ? "slide" : "hinge"},
            {"axis", spell(axis)},
            {"range", limited ? spell(joint.lower, joint.upper) : ""},
            {"ref", unlessZero(joint.rest)},
            {"damping", unlessZero(joint.damping)},
            {"frictionloss", unlessZero(joint.friction)},
            {"armature", unlessZero(joint.armature)}});
    };
    if (joint.kind == JointKind::Planar) {
      const Vec3d seed = Vec3d::unit(std::abs(joint.axis.x) < 0.9 ? 0 : 1);
      const Vec3d second = normalized(cross(joint.axis, seed));
      writeAxis(joint.name + "_x", true, cross(second, joint.axis));
      writeAxis(joint.name + "_y", true, second);
    }
    writeAxis(joint.name, joint.kind == JointKind::Prismatic, joint.axis);
  }

  void writeExclusions() {
    open("contact", robot_.place);
    for (const auto& [first, second] : robot_.excluded) {
      const Link& link = robot_.links[second];
      leaf("exclude", link.place, {{"body1", robot_.links[first].name}, {"body2", link.name}});
    }
    close();
  }

  void writeCouplings() {
    open("equality", robot_.place);
    for (const Link& link : robot_.links) {
      const std::optional<Mimic>& mimic = link.joint.mimic;
      if (!mimic) continue;
      // The polynomial counts from each joint's `ref`, which holds the offset. A gear is nearly rigid.
      leaf("joint", mimic->place,
           {{"joint1", link.joint.name},
            {"joint2", mimic->name},
            {"polycoef", fmt::format("0 {} 0 0 0", spell(mimic->multiplier))},
            {"solref", spell(2.5 * kTimestep, 1)},
            {"solimp", "0.999 0.999 0.001"}});
    }
    close();
  }

  void writeActuators() {
    std::vector<std::string> holding;
    open("actuator", robot_.place);
    for (const Link& link : robot_.links) {
      const Joint& joint = link.joint;
      if (!joint.driven()) continue;
      const std::string efforts = joint.effort > 0 ? spell(-joint.effort, joint.effort) : "";
      open(joint.bounded() ? "position" : "motor", joint.place,
           {{"name", joint.name}, {"joint", joint.name}});
      if (joint.bounded()) {
        add({{"kp", spellGain(joint.kp)},
             {"kv", spellGain(joint.kv)},
             {"ctrlrange", spell(joint.lower, joint.upper)},
             {"forcerange", efforts}});
      } else {
        add({{"ctrlrange", efforts}});
      }
      close();
      holding.push_back(spell(joint.rest));
    }
    close();
    open("keyframe", robot_.place);
    leaf("key", robot_.place, {{"name", "rest"}, {"ctrl", fmt::format("{}", fmt::join(holding, " "))}});
    close();
  }

  const Robot& robot_;
  bool whole_, drawsAll_ = false;
  MjcfFiles out_;
  std::vector<Posed> poses_;
  tinyxml2::XMLPrinter printer_;
};

}  // namespace

MjcfFiles writeMjcf(const Robot& robot, const std::string& mainFile, Detail detail) {
  return MjcfWriter(robot, mainFile, detail).write();
}

}  // namespace kinegraph::urdf
