#include "sim/mjcf/body_draft.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

void readContactParameters(const Node& node, Geom& geom) {
  node.read("contype", geom.contype);
  node.read("conaffinity", geom.conaffinity);
  geom.condim = readCondim(node);
  node.read("priority", geom.priority);
  node.read("friction", geom.friction);
  node.read("solmix", geom.solmix);
  node.read("margin", geom.margin);
  node.read("gap", geom.gap);
  geom.softness = readSoftness(node);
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

}  // namespace

GeomDraft readGeom(const Node& node, const Posed& frame, Compilation& compilation) {
  GeomDraft geom;
  geom.node = &node;
  identify(node, geom);
  compilation.readAppearance(node, geom);
  readContactParameters(node, geom);
  node.read("type", geom.type);
  node.read("size", geom.size);
  geom.pose = frame * readShapePose(node, geom.type, geom.size);
  if (node.has("mesh") || node.has("hfield")) node.fail("meshes and height fields are not supported yet");
  checkShapeSize(node, geom.type, geom.size);
  geom.mass = weigh(node, primitiveMass(geom.type, geom.size, node.get("shellinertia", false)), geom.pose);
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
  return site;
}

}  // namespace kinegraph::mjcf
