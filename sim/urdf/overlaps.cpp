#include "sim/urdf/overlaps.hpp"

#include <map>
#include <set>

#include "sim/rollout/world_runner.hpp"

namespace kinegraph::urdf {
namespace {

constexpr double kTouchingDistance = 1e-3;  // metres

using LinkPairs = std::set<std::pair<int, int>>;

/// MJCF spares a child contact with its parent, unless that is fixed in the world.
LinkPairs pairsWithFixedBase(const Robot& robot) {
  std::vector<int> fixed, jointed;
  for (int i = 0; i < robot.linkCount(); ++i) {
    if (robot.links[i].collisions.empty()) continue;
    const int carrier = robot.carrier(i);
    if (carrier == kNone) {
      // The world's own shapes are scenery.
      if (!robot.isWorld(i)) fixed.push_back(i);
    } else if (const Link& moved = robot.links[carrier];
               moved.joint.hasValue() && robot.carrier(moved.parent) == kNone) {
      jointed.push_back(i);
    }
  }
  LinkPairs pairs;
  for (const int link : jointed) {
    for (int above = robot.links[link].parent; above != kNone; above = robot.links[above].parent) {
      if (std::ranges::binary_search(fixed, above)) pairs.insert({above, link});
    }
  }
  return pairs;
}

}  // namespace

void excludeOverlaps(Robot& robot, Model model) {
  LinkPairs pairs = pairsWithFixedBase(robot);
  std::map<std::string, int> links;
  for (int i = 0; i < robot.linkCount(); ++i) links[robot.links[i].name] = i;
  const auto linkOf = [&](int geom) { return links.at(model.bodies[model.geoms[geom].body].name); };
  for (Geom& geom : model.geoms) {
    geom.margin = kTouchingDistance / 2;
    geom.condim = 1;  // the step that finds the contacts also solves for their forces
    if (geom.type == GeomType::Plane) geom.contype = geom.conaffinity = 0;
  }
  if (model.nv > 0) {
    const WorldInput still{.qpos = model.qpos0};
    const std::vector<WorldResult> results =
        runWorlds(model, {still}, 1, Gradients::Off, {.threads = 1, .precision = Precision::F64});
    for (const GeomContact& contact : results[0].contacts)
      pairs.insert(std::minmax({linkOf(contact.geoms[0]), linkOf(contact.geoms[1])}));
  }
  robot.excluded.assign(pairs.begin(), pairs.end());
}

}  // namespace kinegraph::urdf
