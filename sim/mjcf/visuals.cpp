#include "sim/mjcf/visuals.hpp"

#include "sim/mjcf/settings.hpp"

namespace kinegraph::mjcf {
namespace {

bool holdsInertial(const Node& holder) {
  return std::ranges::any_of(holder.children, [](const Node& item) {
    return item.tag == "inertial" || (item.tag == "frame" && holdsInertial(item));
  });
}

bool weighsItsGeoms(const Node& body) {
  const Choice choice = body.compiler->inertiaFromGeom;
  return choice == Choice::Yes || (choice == Choice::Auto && !holdsInertial(body));
}

bool hasMass(const Node& geom) {
  const auto [first, last] = geom.compiler->inertiaGroups;
  const int group = geom.get("group", 0);
  return group >= first && group <= last && geom.get("mass", geom.get("density", 1.0)) != 0;
}

void discardIn(Node& holder, bool weighed, const ReferredNames& referred) {
  std::erase_if(holder.children, [&](const Node& item) {
    return item.tag == "geom" && isVisual(item, referred) && !(weighed && hasMass(item));
  });
  for (Node& item : holder.children)
    discardIn(item, item.tag == "body" ? weighsItsGeoms(item) : weighed, referred);
}

}  // namespace

ReferredNames::ReferredNames(const Node& root) {
  for (const Node& section : root.children) {
    if (section.tag == "default") continue;
    forEachNode(section, [&](const Node& node) {
      for (const Attribute& given : node.attributes) {
        const std::string& type = node.text(given.name == "refname" ? "reftype" : "objtype");
        const std::string_view kind = given.refersTo == "object" ? type : given.refersTo;
        if (kind == "body" || kind == "xbody") bodies.insert(given.text);
        if (kind == "geom") geoms.insert(given.text);
        if (kind == "mesh") meshes.insert(given.text);
        if (kind == "site" && (node.tag == "force" || node.tag == "torque")) loadCells.insert(given.text);
      }
    });
  }
}

bool isVisual(const Node& geom, const ReferredNames& referred) {
  return geom.get("contype", 1) == 0 && geom.get("conaffinity", 1) == 0 && !geom.get("fluidshape", false) &&
         !referred.geoms.contains(geom.text("name"));
}

void discardWeightlessVisuals(Node& root) {
  const ReferredNames before(root);
  for (Node& section : root.children) {
    if (section.tag == "worldbody") discardIn(section, false, before);
  }
  const ReferredNames after(root);
  for (Node& section : root.children) {
    if (section.tag != "asset") continue;
    std::erase_if(section.children, [&](const Node& asset) {
      return asset.tag == "mesh" && !after.meshes.contains(asset.text("name"));
    });
  }
}

}  // namespace kinegraph::mjcf
