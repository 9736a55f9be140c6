#include "render/props.hpp"

#include <algorithm>

#include "sim/dynamics/tendon_wrap.hpp"

namespace kinegraph {
namespace {

using Vec3f = Vec3<float>;

/// From where the tendon meets the geom to where it leaves it; nothing if it passes clear.
void addArc(const Model& model, const Wrap& stop, const BodyPoses& bodies, const Vec3f& to,
            std::vector<glm::vec3>& branch) {
  constexpr float kStep = 0.2F;  // radians
  const Geom& geom = model.geoms[stop.object];
  const Pose<float> frame = bodies[geom.body] * geom.pose.as<float>(), inverse = frame.inverse();
  const auto radius = static_cast<float>(geom.size.x);
  const Vec3f from = inverse * fromGlm(branch.back());
  Vec3f side{};
  if (stop.sideSite != kNone) {
    const Site& site = model.sites[stop.sideSite];
    side = inverse * (bodies[site.body] * site.pose.pos.as<float>());
  }
  const Detour<float> detour =
      wrapObstacle(stop.type, radius, from, inverse * to, stop.sideSite != kNone ? &side : nullptr);
  if (!detour.taken || !isFinite(detour.length)) return;

  // On a cylinder the arc is a helix about z.
  const Vec3f flat{1, 1, stop.type == WrapType::Cylinder ? 0.0F : 1.0F};
  const Vec3f axis = normalized(cross(scaled(from, flat), scaled(detour.entry, flat)));
  const float climb = (detour.exit.z - detour.entry.z) * (1 - flat.z);
  const float angle = std::sqrt(std::max(detour.length * detour.length - climb * climb, 0.0F)) / radius;
  const int steps = static_cast<int>(angle / kStep) + 1;
  for (int step = 0; step <= steps; ++step) {
    const float share = static_cast<float>(step) / static_cast<float>(steps);
    const Vec3f point =
        Quat<float>::aboutAxis(axis, share * angle) * detour.entry + Vec3f{0, 0, share * climb};
    branch.push_back(toGlm(frame * point));
  }
}

Drawable stretched(Drawable capsule, const Vec3f& from, const Vec3f& to) {
  const Vec3f half = (to - from) / 2.0F, axis = normalized(half.z < 0 ? -half : half);
  capsule.scale = glm::vec3(std::max(norm(half), 1e-6F));
  capsule.radius = capsule.scale.z + capsule.inflation;
  capsule.pose = {from + half, normalized(Quat<float>{1 + axis.z, {-axis.y, axis.x, 0}})};
  return capsule;
}

}  // namespace

std::vector<std::vector<glm::vec3>> branchesOf(const Model& model, const Tendon& tendon,
                                               const BodyPoses& bodies) {
  const auto placeOf = [&](const Wrap& stop) {
    const Site& site = model.sites[stop.object];
    return bodies[site.body] * site.pose.pos.as<float>();
  };
  std::vector<std::vector<glm::vec3>> branches(1);
  for (size_t i = 0; i < tendon.path.size(); ++i) {
    const Wrap& stop = tendon.path[i];
    if (stop.type == WrapType::Pulley) branches.emplace_back();
    if (stop.type == WrapType::Site) branches.back().push_back(toGlm(placeOf(stop)));
    if (stop.type == WrapType::Sphere || stop.type == WrapType::Cylinder)
      addArc(model, stop, bodies, placeOf(tendon.path[i + 1]), branches.back());
  }
  return branches;
}

void addTendons(const Scene& scene, const BodyPoses& bodies, const Visibility& visibility,
                std::vector<Drawable>& props) {
  for (const Tendon& tendon : scene.model().tendons) {
    Drawable piece = scene.prop(GeomType::Capsule, tendon);
    if (!visibility.showsGroup(tendon.group) || piece.color.a <= 0) continue;
    piece.inflation = static_cast<float>(tendon.width);
    for (const std::vector<glm::vec3>& branch : branchesOf(scene.model(), tendon, bodies)) {
      for (size_t i = 1; i < branch.size(); ++i)
        props.push_back(stretched(piece, fromGlm(branch[i - 1]), fromGlm(branch[i])));
    }
  }
}

void addInertiaBoxes(const Scene& scene, const BodyPoses& bodies, std::vector<Drawable>& props) {
  const Model& model = scene.model();
  for (int id = 1; id < std::ssize(model.bodies); ++id) {
    const Body& body = model.bodies[id];
    if (body.mass <= 0 || !isMoved(model, id)) continue;
    Drawable& box = props.emplace_back(scene.prop(GeomType::Box, {.rgba = {0.92F, 0.45F, 0.32F, 1}}));
    // About x, the moment is mass (y^2 + z^2) / 3 in the half sizes.
    const glm::vec3 moments = toGlm(body.inertia / body.mass);
    box.scale = glm::sqrt(glm::max(1.5F * (moments.x + moments.y + moments.z - 2.0F * moments), 1e-10F));
    box.pose = bodies[id] * body.inertialPose.as<float>();
    box.body = id;
  }
}

void addBones(const Scene& scene, const BodyPoses& bodies, std::vector<Drawable>& props) {
  const Model& model = scene.model();
  std::vector<bool> bare(model.bodies.size());
  for (size_t id = 0; id < bare.size(); ++id)
    bare[id] = model.bodies[id].mass > 0 && isMoved(model, static_cast<int>(id));
  const auto massive = std::ranges::count(bare, true);
  for (const Geom& geom : model.geoms) bare[geom.body] = false;
  if (2 * std::ranges::count(bare, true) <= massive) return;

  Drawable bone = scene.prop(GeomType::Capsule, {.rgba = {0.8F, 0.82F, 0.86F, 1}});
  bone.inflation = 0.03F * scene.size();
  const auto join = [&](int body, const Vec3d& local) {
    bone.body = body;
    if (isMoved(model, body))
      props.push_back(stretched(bone, bodies[body].pos, bodies[body] * local.as<float>()));
  };
  for (const Body& child : model.bodies) join(child.parent, child.pose.pos);
  for (const Geom& geom : model.geoms) join(geom.body, geom.pose.pos);
}

}  // namespace kinegraph
