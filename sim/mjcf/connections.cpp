// What joins the parts of the tree: contact pairs, excludes, equalities and tendons.
#include "sim/mjcf/compilation.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

ContactPair readPair(const Node& node, const Compilation& compilation) {
  ContactPair pair;
  identify(node, pair);
  pair.geom1 = compilation.resolve(node, "geom1");
  pair.geom2 = compilation.resolve(node, "geom2");
  if (pair.geom1 == pair.geom2) node.fail("a geom cannot collide with itself");
  const auto& geoms = compilation.model.geoms;
  if (geoms[pair.geom1].body > geoms[pair.geom2].body) std::swap(pair.geom1, pair.geom2);
  pair.condim = readCondim(node);
  checkNonNegative(node, "friction");
  node.read("friction", pair.friction);
  node.read("margin", pair.margin);
  node.read("gap", pair.gap);
  pair.adhesion = readNonNegative(node, "adhesion", 0);
  node.read("solreffriction", pair.solrefFriction);
  pair.softness = readSoftness(node, compilation.reading.warnings);
  return pair;
}

ContactExclude readExclude(const Node& node, const Compilation& compilation) {
  ContactExclude exclude;
  identify(node, exclude);
  const int first = compilation.resolve(node, "body1"), second = compilation.resolve(node, "body2");
  exclude.body1 = std::min(first, second);
  exclude.body2 = std::max(first, second);
  return exclude;
}

Posed worldPose(const Model& model, int body) {
  return body == 0 ? Posed::identity()
                   : worldPose(model, model.bodies[body].parent) * model.bodies[body].pose;
}

void readEnds(const Node& node, const Compilation& compilation, Equality& equality) {
  const bool weld = equality.type == EqualityType::Weld;
  equality.betweenSites = node.has("site1") || node.has("site2");
  const bool byBodies = node.has("body1") || node.has("body2") || node.has("anchor") || node.has("relpose");
  const bool whole = equality.betweenSites ? node.has("site1") && node.has("site2") && !byBodies
                                           : node.has("body1") && (weld || node.has("anchor"));
  if (!whole)
    node.fail(std::string("give either body1") + (weld ? "" : " and anchor") + ", or site1 and site2");
  equality.object1 = compilation.resolve(node, equality.betweenSites ? "site1" : "body1");
  equality.object2 = std::max(0, compilation.resolve(node, equality.betweenSites ? "site2" : "body2"));
}

/// The anchor in each body, and for a weld their relative turn: such that the constraint holds at qpos0.
void setAnchors(const Node& node, const Model& model, Equality& equality) {
  const Posed secondInFirst =
      worldPose(model, equality.object1).inverse() * worldPose(model, equality.object2);
  const Vec3d anchor = node.get("anchor", Vec3d{});
  double* data = equality.data.data();
  anchor.store(data);
  if (equality.type == EqualityType::Connect) {
    (secondInFirst.inverse() * anchor).store(data + 3);
    return;
  }
  const auto given = node.get("relpose", std::array<double, 7>{});
  const Quatd turn = Quatd::load(&given[3]);
  const bool isGiven = turn.w != 0 || norm(turn.v) > 0;
  (isGiven ? Vec3d::load(given.data()) : secondInFirst * anchor).store(data + 3);
  (isGiven ? normalized(turn) : secondInFirst.quat).store(data + 6);
}

void readCoupling(const Node& node, const Compilation& compilation, Equality& equality) {
  equality.object1 = compilation.resolve(node, node.tag + "1");
  equality.object2 = compilation.resolve(node, node.tag + "2");
  equality.data[1] = 1;
  node.read("polycoef", equality.data);
  if (equality.type != EqualityType::Joint) return;
  for (const int joint : {equality.object1, equality.object2}) {
    if (joint != kNone && dofCount(compilation.model.joints[joint].type) > 1) {
      node.fail("only hinge and slide joints can be coupled");
    }
  }
}

Equality readEquality(const Node& node, const Compilation& compilation) {
  Equality equality;
  identify(node, equality);
  node.read("active", equality.active);
  equality.softness = readSoftness(node, compilation.reading.warnings);
  equality.data[10] = node.get("torquescale", 1.0);
  if (node.tag == "connect" || node.tag == "weld") {
    equality.type = node.tag == "weld" ? EqualityType::Weld : EqualityType::Connect;
    readEnds(node, compilation, equality);
    if (!equality.betweenSites) setAnchors(node, compilation.model, equality);
  } else {
    equality.type = node.tag == "joint" ? EqualityType::Joint : EqualityType::Tendon;
    readCoupling(node, compilation, equality);
  }
  if (equality.object1 == equality.object2) node.fail("both ends of the equality are the same object");
  return equality;
}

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
      if (after == WrapType::Sphere || after == WrapType::Cylinder)
        stop.fail("a wrapping chain is not supported; put a site between the two geoms");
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

void compileContacts(Compilation& compilation) {
  Model& model = compilation.model;
  for (const Node* node : sectionItems(compilation.root, "contact")) {
    if (node->tag == "pair") {
      compilation.add("pair", model.pairs, readPair(*node, compilation));
    } else {
      compilation.add("exclude", model.excludes, readExclude(*node, compilation));
    }
  }
  std::ranges::stable_sort(model.pairs, {}, [&](const ContactPair& pair) {
    return std::pair(model.geoms[pair.geom1].body, model.geoms[pair.geom2].body);
  });
  std::ranges::stable_sort(model.excludes, {}, [](const ContactExclude& exclude) {
    return std::pair(exclude.body1, exclude.body2);
  });
}

void compileEqualities(Compilation& compilation) {
  for (const Node* node : sectionItems(compilation.root, "equality")) {
    compilation.add("equality", compilation.model.equalities, readEquality(*node, compilation));
  }
}

void compileTendons(Compilation& compilation) {
  for (const Node* node : sectionItems(compilation.root, "tendon")) {
    compilation.add("tendon", compilation.model.tendons, readTendon(*node, compilation));
  }
}

}  // namespace kinegraph::mjcf
