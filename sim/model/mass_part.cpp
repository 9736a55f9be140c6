#include "sim/model/mass_part.hpp"

#include <algorithm>

namespace kinegraph {

void addOuterProduct(InertiaTensor& tensor, const Vec3d& v, double weight) {
  const InertiaTensor product{v.x * v.x, v.y * v.y, v.z * v.z, v.x * v.y, v.x * v.z, v.y * v.z};
  for (size_t i = 0; i < tensor.size(); ++i) tensor[i] += weight * product[i];
}

// Jacobi's method. It stops where MuJoCo's does, so that equal moments get its axes.
void setPrincipalAxes(const InertiaTensor& tensor, MassPart& part, double noise) {
  constexpr int kMostTurns = 500;
  const auto [xx, yy, zz, xy, xz, yz] = tensor;
  const double scale = std::max({abs(xx), abs(yy), abs(zz), abs(xy), abs(xz), abs(yz)});
  const double leastCoupling = std::max(noise, 4e-15) * scale, leastGap = std::max(noise, 1e-12) * scale;
  const Mat3d matrix{{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}};
  Quatd axes = Quatd::identity();
  Vec3d moments{};
  for (int turn = 0; turn < kMostTurns; ++turn) {
    const Mat3d local = axes.matrix().transposed() * matrix * axes.matrix();
    moments = {local.x.x, local.y.y, local.z.z};
    const Vec3d coupling{abs(local.y.z), abs(local.x.z), abs(local.x.y)};  // by the axis that removes it
    const int axis = coupling.z > coupling.y && coupling.z > coupling.x ? 2 : coupling.y > coupling.x ? 1 : 0;
    if (coupling[axis] <= leastCoupling) break;
    const int i = (axis + 1) % 3, j = (axis + 2) % 3;
    const double gap = moments[i] - moments[j], twice = 2 * local.column(i)[j];
    const double angle =
        gap != 0 ? std::atan(twice / gap) / 2 : std::copysign(kPi<double> / 4, axis == 1 ? twice : -twice);
    axes = normalized(axes * Quatd::aboutAxis(Vec3d::unit(axis), angle));
  }
  for (const int i : {0, 1, 0}) {
    if (moments[i] + leastGap >= moments[i + 1]) continue;
    std::swap(moments[i], moments[i + 1]);
    axes = normalized(axes * Quatd::aboutAxis(Vec3d::unit((i + 2) % 3), kPi<double> / 2));
  }
  part.pose.quat = axes;
  part.inertia = moments;
}

MassPart combine(std::span<const MassPart> parts) {
  MassPart whole;
  for (const MassPart& part : parts) {
    whole.mass += part.mass;
    whole.pose.pos += part.pose.pos * part.mass;
  }
  whole.pose.pos = whole.pose.pos / whole.mass;

  InertiaTensor tensor{};
  for (const MassPart& part : parts) {
    const Vec3d arm = part.pose.pos - whole.pose.pos;
    for (int i = 0; i < 3; ++i) {
      addOuterProduct(tensor, part.pose.quat * Vec3d::unit(i), part.inertia[i]);
      addOuterProduct(tensor, cross(arm, Vec3d::unit(i)), part.mass);
    }
  }
  setPrincipalAxes(tensor, whole);
  return whole;
}

}  // namespace kinegraph
