// Contact pairs, excludes and equalities.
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
  node.read("friction", pair.friction);
  node.read("margin", pair.margin);
  node.read("gap", pair.gap);
  node.read("solreffriction", pair.solrefFriction);
  pair.softness = readSoftness(node);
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
  equality.softness = readSoftness(node);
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

}  // namespace kinegraph::mjcf
