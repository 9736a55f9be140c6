#include "sim/task/geom_sets.hpp"

#include <algorithm>

#include "sim/packed/packing.hpp"

namespace kinegraph {

bool isBelow(const Model& model, int body, int ancestor) {
  while (body > ancestor) body = model.bodies[body].parent;
  return body == ancestor;
}

double massBelow(const Model& model, int top) {
  double mass = 0;
  for (int body = top; body < std::ssize(model.bodies) && isBelow(model, body, top); ++body)
    mass += model.bodies[body].mass;
  return mass;
}

bool canCollide(const Model& model, int geom) {
  return model.geoms[geom].contype != 0 || model.geoms[geom].conaffinity != 0 ||
         std::ranges::any_of(
             model.pairs, [&](const ContactPair& pair) { return pair.geom1 == geom || pair.geom2 == geom; });
}

std::vector<int> geomsOf(const Model& model, FrameId part) {
  if (part.kind == FrameKind::Geom) return {part.id};
  std::vector<int> geoms;
  for (int geom = 0; geom < std::ssize(model.geoms); ++geom) {
    if (model.geoms[geom].body == part.id && canCollide(model, geom)) geoms.push_back(geom);
  }
  return geoms;
}

GeomPairs::GeomPairs(const Model& model) : model_(model) {
  const PackedModel<double> packed = packModel<double>(model, Contacts::On);
  for (const GeomPair<double>& pair : packed.pairs)
    touching_.insert(std::minmax(packed.colliders[pair.first].geom, packed.colliders[pair.second].geom));
}

std::vector<std::array<int, 2>> GeomPairs::between(const std::vector<int>& first,
                                                   const std::vector<int>& second) const {
  std::vector<std::array<int, 2>> pairs;
  for (const int a : first) {
    const bool solid = canCollide(model_, a);
    for (const int b : second) {
      const auto [lower, higher] = std::minmax(model_.geoms[a].type, model_.geoms[b].type);
      const bool counts = solid && canCollide(model_, b)
                              ? touching_.contains(std::minmax(a, b))
                              : model_.geoms[a].body != model_.geoms[b].body && canCollide(lower, higher);
      if (counts) pairs.push_back({a, b});
    }
  }
  return pairs;
}

}  // namespace kinegraph
