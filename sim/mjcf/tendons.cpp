#include "sim/mjcf/compilation.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

Wrap readWrap(const Node& node, const Compilation& compilation) {
  const Model& model = compilation.model;
  if (node.tag == "pulley") return {WrapType::Pulley, kNone, readPositive(node, "divisor", 1)};
  const int object = compilation.resolve(node, node.tag);
  if (node.tag == "site") return {WrapType::Site, object};
  if (node.tag == "joint") {
    if (dofCount(model.joints[object].type) > 1)
      node.fail("a fixed tendon takes only hinge and slide joints");
    return {WrapType::Joint, object, node.get("coef", 1.0)};
  }
  const GeomType type = model.geoms[object].type;
  if (type != GeomType::Sphere && type != GeomType::Cylinder) {
    node.fail("a tendon can wrap only around a sphere or a cylinder");
  }
  return {type == GeomType::Sphere ? WrapType::Sphere : WrapType::Cylinder, object, 1,
          compilation.resolve(node, "sidesite")};
}

/// Pulleys part a spatial tendon into branches. Each runs from site to site, with at most one geom between
/// two.
void checkSpatialPath(const Node& node, const Tendon& tendon) {
  const std::vector<Wrap>& path = tendon.path;
  const auto typeAt = [&](size_t i) { return i < path.size() ? path[i].type : WrapType::Pulley; };
  for (size_t i = 0; i < path.size(); ++i) {
    const Node& stop = node.children[i];
    const WrapType before = typeAt(i - 1), after = typeAt(i + 1);
    if (path[i].type == WrapType::Pulley) {
      if (after == WrapType::Pulley) stop.fail("a site must follow a pulley");
    } else if (path[i].type == WrapType::Site) {
      if (before == WrapType::Pulley && after == WrapType::Pulley)
        stop.fail("a tendon's branch needs two sites");
      if (after == WrapType::Site && path[i + 1].object == path[i].object)
        stop.fail("the next site is the same");
    } else {
      if (before != WrapType::Site || after != WrapType::Site)
        stop.fail("a wrapped geom must lie between two sites");
      if (tendon.armature > 0)
        node.failAt("armature", "a tendon that wraps around a geom cannot have armature");
    }
  }
}

Tendon readTendon(const Node& node, Compilation& compilation) {
  Tendon tendon;
  identify(node, tendon);
  compilation.readAppearance(node, tendon);
  readPassive(node, tendon, compilation.reading.warnings);
  tendon.range = readRange(node, "", compilation.reading.warnings);
  node.read("width", tendon.width);
  if (const std::vector<double>& given = node.numbers("springlength"); !given.empty()) {
    if (given.front() > given.back()) node.failAt("springlength", "springlength must go from low to high");
    tendon.springLength = {given.front(), given.back()};
  }
  if (node.children.empty()) node.fail("the tendon has no path");
  for (const Node& stop : node.children) tendon.path.push_back(readWrap(stop, compilation));
  if (node.tag == "spatial") checkSpatialPath(node, tendon);
  return tendon;
}

}  // namespace

void compileTendons(Compilation& compilation) {
  for (const Node* node : sectionItems(compilation.root, "tendon")) {
    compilation.add("tendon", compilation.model.tendons, readTendon(*node, compilation));
  }
}

}  // namespace kinegraph::mjcf
