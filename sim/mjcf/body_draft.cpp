#include "sim/mjcf/body_draft.hpp"

#include <fmt/format.h>

#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

Draft<Camera> readCamera(const Node& node, const Posed& frame) {
  Draft<Camera> camera{{}, &node};
  identify(node, camera);
  camera.pose = frame * readPose(node);
  node.read("mode", camera.tracking);
  node.read("projection", camera.orthographic);
  node.read("fovy", camera.fovy);
  node.read("resolution", camera.resolution);
  const double sensor = node.get("sensorsize", Vec3d{}).y, focal = node.get("focal", Vec3d{}).y;
  if (sensor > 0 && focal > 0) camera.fovy = atan2(sensor / 2, focal) * 360 / kPi<double>;
  return camera;
}

Draft<Light> readLight(const Node& node, const Posed& frame) {
  Draft<Light> light{{}, &node};
  identify(node, light);
  light.type = node.get("type", node.get("directional", false) ? LightType::Directional : LightType::Spot);
  light.pos = frame * node.get("pos", Vec3d{});
  light.direction = frame.quat * normalized(node.get("dir", light.direction));
  node.read("mode", light.tracking);
  node.read("active", light.active);
  node.read("castshadow", light.castsShadow);
  node.read("ambient", light.ambient);
  node.read("diffuse", light.diffuse);
  node.read("specular", light.specular);
  node.read("attenuation", light.attenuation);
  node.read("cutoff", light.cutoff);
  node.read("exponent", light.exponent);
  return light;
}

MassPart readInertial(const Node& node) {
  MassPart part{readNonNegative(node, "mass", 0), readPose(node), node.get("diaginertia", Vec3d{})};
  if (node.has("fullinertia")) {
    for (const std::string_view other : {"quat", "axisangle", "xyaxes", "zaxis", "euler", "diaginertia"}) {
      if (node.has(other)) node.fail(fmt::format("fullinertia cannot be given together with {}", other));
    }
    setPrincipalAxes(node.get("fullinertia", InertiaTensor{}), part);
    if (part.inertia.z < kNegligible && node.compiler->boundInertia <= 0)
      node.failAt("fullinertia", "fullinertia is not positive definite");
  }
  if (std::min({part.inertia.x, part.inertia.y, part.inertia.z}) < 0 && node.compiler->boundInertia <= 0) {
    node.failAt("diaginertia", "diaginertia cannot be negative");
  }
  return part;
}

std::optional<MassPart> massOfGeoms(const BodyDraft& body) {
  const auto [first, last] = body.node->compiler->inertiaGroups;
  std::vector<MassPart> parts;
  for (const GeomDraft& geom : body.geoms) {
    if (geom.group >= first && geom.group <= last && geom.mass.mass > kNegligible) parts.push_back(geom.mass);
  }
  if (parts.empty()) return std::nullopt;
  return parts.size() == 1 ? parts[0] : combine(parts);
}

void boundMass(BodyDraft& body, const Node& culprit) {
  const CompilerSettings& compiler = *body.node->compiler;
  body.mass = std::max(body.mass, compiler.boundMass);
  Vec3d& moments = body.inertia;
  for (int i = 0; i < 3; ++i) moments[i] = std::max(moments[i], compiler.boundInertia);
  const auto [a, b, c] = moments;
  if (a + b >= c && a + c >= b && b + c >= a) return;
  if (compiler.balanceInertia) {
    moments = Vec3d{1, 1, 1} * ((a + b + c) / 3);
  } else if (2 * std::max({a, b, c}) > (a + b + c) * (1 + 1e-12)) {
    culprit.fail(
        fmt::format("no rigid body has the inertia {:g} {:g} {:g}: one moment exceeds the sum of the "
                    "others; <compiler balanceinertia='true'/> evens them out",
                    a, b, c));
  }
}

class TreeReader {
 public:
  explicit TreeReader(Compilation& compilation) : compilation_(compilation) {}

  BodyDraft readWorld() {
    Contents world;
    world.body.node = &compilation_.root;
    world.body.name = "world";
    world.body.source = compilation_.root.place.location();
    for (const Node* item : sectionItems(compilation_.root, "worldbody"))
      readItem(*item, Posed::identity(), world);
    if (!world.body.joints.empty()) world.body.joints[0].node->fail("the world cannot have a joint");
    if (world.inertial != nullptr) world.inertial->fail("the world cannot have an inertia");
    return std::move(world.body);
  }

 private:
  struct Contents {
    BodyDraft body;
    const Node* inertial = nullptr;
  };

  void readBody(const Node& node, const Posed& frame, BodyDraft& parent) {
    Contents contents;
    BodyDraft& body = contents.body;
    body.node = &node;
    identify(node, body);
    node.read("mocap", body.mocap);
    node.read("gravcomp", body.gravityCompensation);
    // MuJoCo leaves the inertial frame of a body without mass at the body's pose in its parent.
    body.inertialPose = readPose(node);
    body.pose = frame * body.inertialPose;
    for (const Node& item : node.children) readItem(item, Posed::identity(), contents);

    const Choice fromGeoms = node.compiler->inertiaFromGeom;
    if (fromGeoms == Choice::Yes || (fromGeoms == Choice::Auto && contents.inertial == nullptr)) {
      const auto part = massOfGeoms(body);
      if (part) body.setMassPart(*part);
      body.weighedByGeoms = part.has_value();
    }
    const MassPart unbounded = body.massPart();
    boundMass(body, contents.inertial != nullptr ? *contents.inertial : node);
    body.massAdjusted = body.mass != unbounded.mass || norm(body.inertia - unbounded.inertia) > 0;
    parent.children.push_back(std::move(body));
  }

  void readItem(const Node& node, const Posed& frame, Contents& contents) {
    if (node.tag == "body") {
      readBody(node, frame, contents.body);
    } else if (node.tag == "frame") {
      const Posed inner = frame * readPose(node);
      for (const Node& item : node.children) readItem(item, inner, contents);
    } else {
      readLeaf(node, frame, contents);
    }
  }

  void readLeaf(const Node& node, const Posed& frame, Contents& contents) {
    BodyDraft& body = contents.body;
    if (node.tag == "geom") {
      body.geoms.push_back(readGeom(node, frame, compilation_));
    } else if (node.tag == "site") {
      body.sites.push_back(readSite(node, frame, compilation_));
    } else if (node.tag == "camera") {
      body.cameras.push_back(readCamera(node, frame));
    } else if (node.tag == "light") {
      body.lights.push_back(readLight(node, frame));
    } else if (node.tag == "inertial") {
      if (contents.inertial != nullptr) node.fail("a body can have only one");
      contents.inertial = &node;
      body.setMassPart(readInertial(node));
      body.inertialPose = frame * body.inertialPose;
    } else {
      body.joints.push_back(readJoint(node, frame, compilation_.reading.warnings));
    }
  }

  Compilation& compilation_;
};

}  // namespace

void BodyDraft::moveContents(const Posed& frame) {
  const auto move = [&](auto& objects) {
    for (auto& object : objects) object.pose = frame * object.pose;
  };
  move(geoms);
  move(sites);
  move(cameras);
  move(children);
  for (Light& light : lights) {
    light.pos = frame * light.pos;
    light.direction = frame.quat * light.direction;
  }
  inertialPose = frame * inertialPose;
}

BodyDraft readWorld(Compilation& compilation) { return TreeReader(compilation).readWorld(); }

}  // namespace kinegraph::mjcf
