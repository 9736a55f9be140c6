// Joints, geoms and sites.
#include "sim/mjcf/body_draft.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

Range readJointRange(const Node& node, JointType type, Warnings& warnings) {
  if (type == JointType::Free) {
    const auto [low, high] = node.get("range", std::array<double, 2>{});
    return {false, low, high};
  }
  Range range = readRange(node, "", warnings);
  if (!range.limited || type == JointType::Slide) return range;
  if (type == JointType::Ball && range.low != 0)
    node.failAt("range", "the range of a ball joint must start at 0");
  return {true, node.compiler->radians(range.low), node.compiler->radians(range.high)};
}

void readContactParameters(const Node& node, Geom& geom, Warnings& warnings) {
  node.read("contype", geom.contype);
  node.read("conaffinity", geom.conaffinity);
  geom.condim = readCondim(node);
  node.read("priority", geom.priority);
  checkNonNegative(node, "friction");
  node.read("friction", geom.friction);
  if (node.get("solmix", 1.0) != 1) {
    warnings.add(node.placeOf("solmix"),
                 "as in MuJoCo, a geom's solmix has no effect; use priority, or <option solmix='series'/>");
  }
  node.read("margin", geom.margin);
  node.read("gap", geom.gap);
  geom.adhesion = readNonNegative(node, "adhesion", 0);
  geom.softness = readSoftness(node, warnings);
}

void readFluidShape(const Node& node, Geom& geom) {
  FluidShape& fluid = geom.fluid;
  node.read("fluidshape", fluid.enabled);
  if (!fluid.enabled) return;
  const auto given = node.get("fluidcoef", std::array{fluid.bluntDrag, fluid.slenderDrag, fluid.angularDrag,
                                                      fluid.kuttaLift, fluid.magnusLift});
  fluid = {true, given[0], given[1], given[2], given[3], given[4]};
  setVirtualInertia(geom.type, geom.size, fluid);
}

/// `unit` is the geom at unit density.
MassPart weigh(const Node& node, const MassPart& unit, const Posed& pose) {
  double density = 0;
  if (!node.has("mass")) {
    density = readNonNegative(node, "density", 1000);
  } else if (unit.mass > kNegligible) {
    density = readNonNegative(node, "mass", 0) / unit.mass;
  }
  return {unit.mass * density, pose, unit.inertia * density};
}

void takeHeightField(const Node& node, const Compilation& compilation, Geom& geom) {
  if (geom.type != GeomType::HeightField || !node.has("hfield"))
    node.fail("type='hfield' and hfield go together");
  geom.asset = compilation.resolve(node, "hfield");
  const auto [x, y, top, base] = compilation.model.heightFields[geom.asset].size;
  geom.size = {x, y, top / 4 + base / 2};
}

/// The half sizes of the solid box with this mass and inertia.
Vec3d equivalentBox(const MassPart& part) {
  const double sum = part.inertia.x + part.inertia.y + part.inertia.z;
  Vec3d half{};
  for (int i = 0; i < 3; ++i) half[i] = sqrt(std::max(0.0, 1.5 * (sum - 2 * part.inertia[i]) / part.mass));
  return half;
}

Vec3d sizeFromInertia(GeomType type, const Vec3d& box) {
  const double radius = (box.x + box.y) / 2;
  if (type == GeomType::Sphere) return {(box.x + box.y + box.z) / 3, 0, 0};
  if (type == GeomType::Capsule) return {radius, std::max(0.0, box.z - radius / 2), 0};
  return type == GeomType::Cylinder ? Vec3d{radius, box.z, 0} : box;
}

Vec3d sizeFromBounds(GeomType type, const Vec3d& box) {
  const double radius = std::max(box.x, box.y);
  if (type == GeomType::Sphere) return {std::max(radius, box.z), 0, 0};
  if (type == GeomType::Capsule) return {radius, box.z - radius, 0};
  return type == GeomType::Cylinder ? Vec3d{radius, box.z, 0} : box;
}

/// The half sizes of the box around a mesh that has its centre at the mesh's.
Vec3d reachOf(const MeshShape& shape) {
  Vec3d reach{};
  for (int i = 0; i < 3; ++i) reach[i] = std::max(abs(shape.low[i]), abs(shape.high[i]));
  return reach;
}

/// Moves the geom to the mesh's own frame. A primitive that names a mesh is fitted to it.
void takeMesh(const Node& node, const Compilation& compilation, Geom& geom) {
  if (!node.has("mesh")) node.fail("type='mesh' needs the attribute 'mesh'");
  if (geom.type <= GeomType::HeightField) node.fail("a plane or a height field cannot be fitted to a mesh");
  if (node.has("fromto")) node.fail("fromto cannot place a mesh");
  const int mesh = compilation.resolve(node, "mesh");
  const MeshShape& shape = compilation.meshShapes[mesh];
  geom.pose = geom.pose * shape.mass.pose;
  if (geom.type == GeomType::Mesh) {
    geom.asset = mesh;
    if (!node.has("material")) geom.material = shape.material;
    geom.size = reachOf(shape);
    return;
  }
  const bool bounds = node.compiler->fitAabb;
  if (bounds) geom.pose.pos = geom.pose * ((shape.low + shape.high) / 2.0);
  geom.size = (bounds ? sizeFromBounds(geom.type, (shape.high - shape.low) / 2.0)
                      : sizeFromInertia(geom.type, equivalentBox(shape.mass))) *
              readPositive(node, "fitscale", 1);
}

}  // namespace

JointDraft readJoint(const Node& node, const Posed& frame, Warnings& warnings) {
  JointDraft joint;
  joint.node = &node;
  identify(node, joint);
  joint.type = jointTypeOf(node);
  readPassive(node, joint, warnings);
  joint.range = readJointRange(node, joint.type, warnings);
  node.read("group", joint.group);
  node.read("actuatorgravcomp", joint.actuatorGravityCompensation);
  node.read("springdamper", joint.springDamper);
  const auto [period, ratio] = joint.springDamper;
  if ((period != 0 || ratio != 0) && (period <= 0 || ratio <= 0)) {
    node.failAt("springdamper", "both numbers of springdamper must be positive");
  }

  if (joint.type != JointType::Free) joint.pos = frame * node.get("pos", Vec3d{});
  if (dofCount(joint.type) > 1) {
    joint.actuatorForceRange.limited = false;
    return joint;
  }
  joint.axis = frame.quat * readDirection(node, "axis", joint.axis);
  const double unit = joint.type == JointType::Hinge ? node.compiler->radians(1) : 1;
  joint.reference = node.get("ref", 0.0) * unit;
  joint.springReference = node.get("springref", 0.0) * unit;
  return joint;
}

GeomDraft readGeom(const Node& node, const Posed& frame, Compilation& compilation) {
  GeomDraft geom;
  geom.node = &node;
  identify(node, geom);
  compilation.readAppearance(node, geom);
  readContactParameters(node, geom, compilation.reading.warnings);
  node.read("type", geom.type);
  node.read("size", geom.size);
  geom.pose = frame * readShapePose(node, geom.type, geom.size);
  if (geom.type == GeomType::HeightField || node.has("hfield")) takeHeightField(node, compilation, geom);
  if (geom.type == GeomType::Mesh || node.has("mesh")) takeMesh(node, compilation, geom);
  checkShapeSize(node, geom.type, geom.size);
  const MassPart unit = geom.type == GeomType::Mesh
                            ? compilation.meshShapes[geom.asset].mass
                            : primitiveMass(geom.type, geom.size, node.get("shellinertia", false));
  geom.mass = weigh(node, unit, geom.pose);
  readFluidShape(node, geom);
  return geom;
}

Site readSite(const Node& node, const Posed& frame, Compilation& compilation) {
  Site site;
  identify(node, site);
  compilation.readAppearance(node, site);
  node.read("type", site.type);
  node.read("size", site.size);
  site.pose = frame * readShapePose(node, site.type, site.size);
  if (site.type == GeomType::Mesh) {
    if (!node.has("mesh")) node.fail("type='mesh' needs the attribute 'mesh'");
    site.type = GeomType::Box;
    site.mesh = compilation.resolve(node, "mesh");
    site.meshPose = compilation.meshShapes[site.mesh].mass.pose;
    site.size = reachOf(compilation.meshShapes[site.mesh]);
    compilation.reading.warnings.add(node.place, "a mesh site is drawn as a box");
  }
  return site;
}

}  // namespace kinegraph::mjcf
