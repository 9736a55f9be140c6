#include "sim/task/clearances.hpp"

#include "sim/collide/nearest_points.hpp"
#include "sim/packed/packing.hpp"

namespace kinegraph {

Clearances::Clearances(const Model& model) : robot_(model), cpu_(openDevice(kCpu, 1)), assets_(*cpu_, model) {
  for (const Geom& geom : model.geoms)
    radii_.push_back(geom.type == GeomType::Plane ? kInfinity<double> : boundingRadius(model, geom));
}

Shape<double> Clearances::shapeOf(int geom) const {
  const Geom& own = robot_.model().geoms[geom];
  return {own.type, own.asset, own.size};
}

std::vector<Posed> Clearances::bodiesAt(std::span<const double> qpos) {
  robot_.place(qpos);
  std::vector<Posed> bodies(robot_.model().bodies.size());
  for (int body = 0; body < std::ssize(bodies); ++body) bodies[body] = robot_.pose({FrameKind::Body, body});
  return bodies;
}

ContactPoint<double> Clearances::nearest(const Gap& gap, std::span<const Posed> bodies) const {
  const std::vector<Geom>& geoms = robot_.model().geoms;
  ContactPoint<double> found{.dist = gap.reach};
  for (const auto& [a, b] : gap.pairs) {
    const Posed first = bodies[geoms[a].body] * geoms[a].pose, second = bodies[geoms[b].body] * geoms[b].pose;
    if (norm(first.pos - second.pos) - radii_[a] - radii_[b] < found.dist)
      keepNearer(assets_.view(), shapeOf(a), first, shapeOf(b), second, std::max(found.dist, 0.0), found);
  }
  return found;
}

std::optional<std::array<Vec3d, 2>> Clearances::nearestPoints(const Gap& gap,
                                                              std::span<const Posed> bodies) const {
  const ContactPoint<double> found = nearest(gap, bodies);
  if (found.dist >= gap.reach) return std::nullopt;
  const Vec3d half = found.normal * (found.dist / 2);
  return std::array{found.pos - half, found.pos + half};
}

double Clearances::distanceTo(int geom, const Vec3d& point, std::span<const double> qpos) {
  robot_.place(qpos);
  ContactPoint<double> found{.dist = 1};
  keepNearer(assets_.view(), shapeOf(geom), robot_.pose({FrameKind::Geom, geom}),
             {GeomType::Sphere, kNone, {1e-6, 0, 0}}, Posed{point, Quatd::identity()}, found.dist, found);
  return found.dist;
}

}  // namespace kinegraph
