#include "sim/cost/gap_kernel.hpp"

#include "sim/collide/nearest_points.hpp"
#include "sim/device/define_kernel.hpp"

namespace kinegraph {

/// No more than the distance, from a's ball to b's plane, box or ball.
template <class T>
KG_HD T leastDistance(const GapShape<T>& a, const Pose<T>& poseA, const GapShape<T>& b,
                      const Pose<T>& poseB) {
  const GeomType type = b.shape.type;
  if (a.shape.type == GeomType::Plane) return -kInfinity<T>;
  const Vec3<T> centre = poseB.quat.inverse() * (poseA.pos - poseB.pos);
  if (type == GeomType::Plane) return centre.z - a.radius;
  const T outside = type == GeomType::Box ? norm(centre - clampToBox(centre, b.shape.size)) : 0;
  return (outside > 0 ? outside : norm(centre) - b.radius) - a.radius;
}

template <class T>
template <class Team>
KG_HD void MeasureGaps<T>::operator()(const Team& team, int item, std::byte* memory) const {
  const int instant = item / worlds, world = item % worlds;
  Arena arena(memory);
  const Workspace work(arena, model, shapeCount);
  const T* state = states(instant, world);
  forwardKinematics(team, model, state, work.k, LinkPoses::Unplaced,
                    model.movingMocapCount > 0 ? state + model.mocapAddress() : nullptr);
  team.sync();
  for (const int i : team.share(shapeCount)) work.poses[i] = work.k.poseOf(shapes[i].frame);
  team.sync();
  for (const int index : team.share(measured.width)) {
    ContactPoint<T> nearest{.dist = gaps[index].reach};
    MeasuredGap<T> found{};
    for (const int pair : each(gaps[index].pairs.begin, gaps[index].pairs.end)) {
      const GapShape<T>&a = shapes[pairs[pair].first], &b = shapes[pairs[pair].second];
      const Pose<T>&poseA = work.poses[pairs[pair].first], &poseB = work.poses[pairs[pair].second];
      if (greater(leastDistance(a, poseA, b, poseB), leastDistance(b, poseB, a, poseA)) > nearest.dist)
        continue;
      if (!keepNearer(assets, a.shape, poseA, b.shape, poseB, greater(nearest.dist, T(0)), nearest)) continue;
      found.links[0] = a.frame.link;
      found.links[1] = b.frame.link;
    }
    found.distance = nearest.dist;
    found.normal = nearest.normal;
    for (const int side : each(2)) {
      const Vec3<T> point = nearest.pos + nearest.normal * (nearest.dist * (T(side) - T(0.5)));
      found.points[side] = work.k.links[found.links[side]].inverse() * point;
    }
    measured(instant, world)[index] = found;
  }
}

KG_DEFINE_BOTH(MeasureGaps);

}  // namespace kinegraph
