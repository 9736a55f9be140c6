// A hull's support map against a look at every vertex.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "sim/math/random.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/packed/shape_assets.hpp"

namespace kinegraph::test {
namespace {

Vec3d randomVector(RandomKey key) { return {key[0].normal(), key[1].normal(), key[2].normal()}; }

/// `place(i)` gives each point.
template <class Place>
void expectFarthestVertices(int points, const Place& place) {
  std::string numbers;
  for (int i = 0; i < points; ++i) numbers += fmt::format(" {} {} {}", place(i).x, place(i).y, place(i).z);
  const Model model = loadModel("<mujoco><asset><mesh name='m' vertex='" + numbers +
                                    "'/></asset><worldbody><geom type='mesh' mesh='m'/></worldbody></mujoco>",
                                "hull.xml");
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  const DeviceShapeAssets<double> packed(*cpu, model);
  const SupportMap<double> map = packed.view().supportOf(packed.view().hulls[0]);
  for (int i = 0; i < 3000; ++i) {
    Vec3d direction = randomVector(RandomKey{7}[i]);
    // Every third lies on the edge of a cell, or at a corner of the cube.
    if (i % 3 == 0) direction = {std::round(direction.x), std::round(direction.y), i % 2 == 0 ? 1.0 : -2.0};
    double most = -kInfinity<double>;
    for (const Vec3d& vertex : model.meshes[0].hull.vertices) most = std::max(most, dot(vertex, direction));
    const Extreme<double> found = map.farthest(direction);
    ASSERT_NEAR(dot(found.pos, direction), most, 1e-7) << i;
    ASSERT_EQ(norm(packed.view().vertices[found.id].pos - found.pos), 0);
  }
}

TEST(SupportMap, FindsTheFarthestVertexOfARoundHull) {
  expectFarthestVertices(
      2000, [](int i) { return scaled(normalized(randomVector(RandomKey{1}[i])), {1, 0.3, 0.05}); });
}

TEST(SupportMap, FindsTheFarthestVertexOfAHullWithFlatFaces) {
  expectFarthestVertices(200, [](int i) {
    const double angle = kPi<double> / 50 * (i % 100);
    return Vec3d{cos(angle), sin(angle), i < 100 ? -0.4 : 0.4};
  });
}

TEST(SupportMap, FindsTheFarthestVertexOfATetrahedron) {
  expectFarthestVertices(4, [](int i) { return Vec3d::unit(i); });
}

}  // namespace
}  // namespace kinegraph::test
