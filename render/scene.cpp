#include "render/scene.hpp"

#include <algorithm>
#include <map>

#define GLM_ENABLE_EXPERIMENTAL
#include <glm/gtx/intersect.hpp>

#include "render/place_frames.hpp"
#include "render/props.hpp"
#include "sim/packed/device_model.hpp"

namespace kinegraph {
namespace {

constexpr int kFineSides = 40, kCoarseSides = 12, kCrowdSides = 6;
constexpr float kCoarseError = 0.006F, kCrowdError = 0.05F;  // of a mesh's size
constexpr float kEndlessPlane = 100;  // metres drawn each way of a plane that has no size

glm::vec4 rgbaOf(const Color& c) { return {c[0], c[1], c[2], c[3]}; }

/// Makes each geometry once, however many drawables use it.
class GeometryShelf {
 public:
  GeometryShelf(const Model& model, std::vector<Geometry>& geometries)
      : model_(model), geometries_(geometries) {}

  void assign(Drawable& drawable, GeomType type, int asset, bool hull) {
    if (type == GeomType::Mesh) {
      const Mesh& own = model_.meshes[asset];
      const auto withError = [&](float error) {
        return find({type, asset, hull, error}, [&] {
          const Mesh outline = meshOf(hull ? own.hull : ConvexHull{});
          const Mesh& mesh = hull ? outline : own;
          return error == 0 ? meshGeometry(mesh) : meshGeometry(simplified(mesh, error));
        });
      };
      drawable.geometry = withError(0);
      drawable.coarseGeometry = withError(kCoarseError);
      drawable.crowdGeometry = withError(kCrowdError);
    } else if (type == GeomType::HeightField) {
      drawable.geometry = drawable.coarseGeometry = drawable.crowdGeometry =
          find({type, asset, false, 0}, [&] { return terrainGeometry(model_.heightFields[asset]); });
    } else {
      const auto withSides = [&](int sides) {
        return find({type, sides, false, 0}, [&] { return unitGeometry(type, sides); });
      };
      drawable.geometry = withSides(kFineSides);
      drawable.coarseGeometry = withSides(kCoarseSides);
      drawable.crowdGeometry = withSides(kCrowdSides);
    }
  }

 private:
  using Key = std::tuple<GeomType, int, bool, float>;

  template <class Make>
  int find(const Key& key, const Make& make) {
    const auto [entry, added] = indices_.try_emplace(key, static_cast<int>(geometries_.size()));
    if (added) geometries_.push_back(make());
    return entry->second;
  }

  const Model& model_;
  std::vector<Geometry>& geometries_;
  std::map<Key, int> indices_;
};

/// Half the sides of the box around a geom.
glm::vec3 halfSizes(GeomType type, const glm::vec3& size) {
  if (type == GeomType::Sphere) return glm::vec3(size.x);
  if (type == GeomType::Capsule) return {size.x, size.x, size.x + size.y};
  if (type == GeomType::Cylinder) return {size.x, size.x, size.y};
  if (type != GeomType::Plane) return size;
  return {size.x > 0 ? size.x : kEndlessPlane, size.y > 0 ? size.y : kEndlessPlane, 1e-3F};
}

void setSize(Drawable& drawable, GeomType type, const glm::vec3& size) {
  const glm::vec3 half = glm::max(halfSizes(type, size), 1e-6F);
  const bool round = type == GeomType::Sphere || type == GeomType::Capsule || type == GeomType::Ellipsoid;
  drawable.radius = round ? std::max({half.x, half.y, half.z}) : glm::length(half);
  if (type == GeomType::Capsule) {
    drawable.scale = glm::vec3(std::max(size.y, 1e-6F));
    drawable.inflation = size.x;
  } else if (type != GeomType::Mesh && type != GeomType::HeightField) {
    drawable.scale = half;
  }
}

void setLook(Drawable& drawable, const Model& model, const Appearance& look, const glm::vec3& half,
             bool ownCoordinates) {
  drawable.color = rgbaOf(look.rgba);
  drawable.group = look.group;
  if (look.material == kNone) return;
  const Material& material = model.materials[look.material];
  if (look.rgba == Appearance{}.rgba) drawable.color = rgbaOf(material.rgba);
  drawable.finish = {material.specular, material.shininess, material.emission};
  drawable.texture = material.texture;
  if (material.texture == kNone || ownCoordinates) return;
  if (model.textures[material.texture].type == TextureType::Flat) {
    drawable.textureScale = {material.textureRepeat[0], material.textureRepeat[1], 1};
    if (material.textureUniform) drawable.textureScale *= half;
  } else if (!material.textureUniform) {
    drawable.textureScale = 1.0F / glm::max(half, 1e-6F);
  }
}

/// `Item` is Geom or Site.
template <class Item>
Drawable describe(const Model& model, const Item& item, int frame, bool ownCoordinates) {
  Drawable drawable{.frame = frame, .body = item.body, .site = std::is_same_v<Item, Site>};
  drawable.moves = isMoved(model, item.body);
  setSize(drawable, item.type, toGlm(item.size));
  setLook(drawable, model, item, halfSizes(item.type, toGlm(item.size)), ownCoordinates);
  return drawable;
}

Ground groundOf(const Model& model, const Geom& plane, const Drawable& drawable, const glm::vec3& origin) {
  Ground ground{.height = origin.z, .solid = true, .tint = drawable.color};
  if (plane.material == kNone && plane.rgba == Appearance{}.rgba) ground.tint = Ground{}.tint;
  ground.opacity = std::lerp(0.5F, 1.0F, std::clamp(drawable.color.a, 0.0F, 1.0F));  // it is never quite gone
  if (plane.material != kNone)
    ground.reflectance = std::clamp(model.materials[plane.material].reflectance, 0.0F, 1.0F);
  if (drawable.texture == kNone || model.textures[drawable.texture].type != TextureType::Flat) return ground;
  ground.texture = drawable.texture;
  // As in MuJoCo, a plane with no size, or a uniform texture, repeats so many times in two metres.
  const Material& material = model.materials[plane.material];
  glm::vec2 scale{material.textureRepeat[0] / 2, -material.textureRepeat[1] / 2};
  for (int axis = 0; axis < 2; ++axis) {
    if (!material.textureUniform && plane.size[axis] > 0) scale[axis] /= static_cast<float>(plane.size[axis]);
  }
  ground.mapping = {scale, 0.5F - glm::vec2(origin) * scale};
  return ground;
}

bool collides(const Model& model, int index) {
  const Geom& geom = model.geoms[index];
  if (geom.type == GeomType::Mesh && model.meshes[geom.asset].hull.triangles.empty()) return false;
  return geom.contype != 0 || geom.conaffinity != 0 ||
         std::ranges::any_of(model.pairs,
                             [&](const ContactPair& p) { return p.geom1 == index || p.geom2 == index; });
}

/// Colliders are told apart by body.
Drawable asCollider(Drawable drawable) {
  const glm::vec3 phases = glm::vec3(0, 2.1F, 4.2F) + 2.4F * static_cast<float>(drawable.body);
  drawable.color = {0.68F + 0.22F * glm::cos(phases), 1};
  drawable.finish = {0.2F, 0.4F, 0};
  drawable.texture = kNone;
  return drawable;
}

/// How far along a ray, in the drawable's frame, its surface lies; infinite if it is missed.
float castRay(const Ray& ray, const Drawable& drawable, const Geometry& geometry) {
  float nearest = kInfinity<float>;
  if (glm::length(glm::cross(ray.origin, ray.direction)) > drawable.radius) return nearest;
  const auto corner = [&](size_t i) { return drawable.place(geometry.vertices[geometry.indices[i]]); };
  for (size_t i = 0; i < geometry.indices.size(); i += 3) {
    // In f64, since the test passes over triangles whose area is under the type's epsilon.
    glm::dvec2 barycentric;
    double distance = 0;
    if (glm::intersectRayTriangle<double, glm::defaultp>(ray.origin, ray.direction, corner(i), corner(i + 1),
                                                         corner(i + 2), barycentric, distance) &&
        distance > 0) {
      nearest = std::min(nearest, static_cast<float>(distance));
    }
  }
  return nearest;
}

std::vector<std::byte> workspaceFor(const Structure<float>& model) {
  return std::vector<std::byte>(workspaceBytes<Kinematics<float>>(model));
}

std::vector<float> restingPositions(const Model& model) { return {model.qpos0.begin(), model.qpos0.end()}; }

}  // namespace

glm::vec3 centreOfMass(const Model& model, const BodyPoses& poses, int root) {
  glm::vec3 sum{};
  double mass = 0;
  for (int body = root;
       body < std::ssize(model.bodies) && (body == root || model.bodies[body].parent >= root); ++body) {
    sum += toGlm(poses[body] * model.bodies[body].inertialPose.pos.as<float>()) *
           static_cast<float>(model.bodies[body].mass);
    mass += model.bodies[body].mass;
  }
  return mass > 0 ? sum / static_cast<float>(mass) : toGlm(poses[root].pos);
}

bool isMoved(const Model& model, int body) {
  while (body > 0 && model.bodies[body].jointCount == 0) body = model.bodies[body].parent;
  return body > 0;
}

bool Visibility::showsGroup(int group) const { return (groups >> std::clamp(group, 0, 5) & 1U) != 0; }

bool Visibility::shows(const Drawable& drawable) const {
  return colliders || (showsGroup(drawable.group) && drawable.color.a > 0 && (sites || !drawable.site));
}

Scene::Scene(std::shared_ptr<const Model> model)
    : model_(std::move(model)),
      cpu_(openDevice(kCpu, 1)),
      skeleton_(std::make_unique<DeviceModel<float>>(*cpu_, *model_, Contacts::Off)) {
  addDrawables();
  restingBodies_ = placeBodies(restingPositions(*model_));
  size_ = bounds(restingPositions(*model_)).radius;
  if (!ground_.solid) lowerGroundBeneathModel();
  const auto sky = std::ranges::find(model_->textures, TextureType::Skybox, &Texture::type);
  if (sky != model_->textures.end()) skyTexture_ = static_cast<int>(sky - model_->textures.begin());
}

Scene::~Scene() = default;

void Scene::addDrawables() {
  const Model& model = *model_;
  const std::vector<Pose<float>> poses = placeFrames(restingPositions(model), 1);
  GeometryShelf shelf(model, geometries_);
  int frame = 0;
  for (; frame < std::ssize(model.geoms); ++frame) {
    const Geom& geom = model.geoms[frame];
    const bool ownCoordinates = geom.type == GeomType::Mesh && !model.meshes[geom.asset].texcoords.empty();
    Drawable drawable = describe(model, geom, frame, ownCoordinates);
    if (geom.type == GeomType::Plane && !ground_.solid && poses[frame].quat.zAxis().z > 1 - 1e-6F) {
      ground_ = groundOf(model, geom, drawable, toGlm(poses[frame].pos));
      continue;
    }
    shelf.assign(drawable, geom.type, geom.asset, false);
    visuals_.push_back(drawable);
    if (!collides(model, frame)) continue;
    shelf.assign(drawable, geom.type, geom.asset, true);
    colliders_.push_back(asCollider(drawable));
  }
  for (const Site& site : model.sites) {
    visuals_.push_back(describe(model, site, frame++, false));
    shelf.assign(visuals_.back(), site.type, kNone, false);
  }
  shelf.assign(capsule_, GeomType::Capsule, kNone, false);
  shelf.assign(box_, GeomType::Box, kNone, false);
}

Drawable Scene::prop(GeomType type, const Appearance& look) const {
  Drawable drawable = type == GeomType::Box ? box_ : capsule_;
  setLook(drawable, *model_, look, glm::vec3(1), true);
  drawable.texture = kNone;
  return drawable;
}

void Scene::lowerGroundBeneathModel() {
  const std::vector<Pose<float>> poses = placeFrames(restingPositions(*model_), 1);
  for (const Drawable& drawable : visuals_) {
    for (const Vertex& vertex : geometries_[drawable.geometry].vertices) {
      const Vec3<float> point = poses[drawable.frame] * fromGlm(drawable.place(vertex));
      ground_.height = std::min(ground_.height, point.z);
    }
  }
}

BodyPoses Scene::placeBodies(std::span<const float> qpos) const {
  const Structure<float>& view = skeleton_->view();
  std::vector<std::byte> workspace = workspaceFor(view);
  Arena arena(workspace.data());
  const Kinematics<float> kinematics(arena, view);
  placeLinks(SerialTeam{}, view, qpos.data(), kinematics,
             std::ssize(qpos) > view.nq ? &qpos[view.nq] : nullptr);
  BodyPoses poses(view.bodyCount);
  for (int body = 0; body < view.bodyCount; ++body) poses[body] = kinematics.poseOf(view.bodies[body]);
  return poses;
}

std::vector<Pose<float>> Scene::placeFrames(std::span<const float> qpos, int states) const {
  std::vector<Pose<float>> poses(static_cast<size_t>(frameCount()) * states);
  const PlaceFrames kernel{skeleton_->view(), qpos.data(), static_cast<int>(qpos.size()) / states, states,
                           poses.data()};
  std::vector<std::byte> workspace = workspaceFor(kernel.model);
  for (int state = 0; state < states; ++state) runOnCpu<PlaceFrames>(&kernel, state, 1, workspace.data());
  return poses;
}

Ball Scene::bounds(std::span<const float> qpos) const {
  const std::vector<Pose<float>> poses = placeFrames(qpos, 1);
  const bool anyMoves = std::ranges::any_of(visuals_, &Drawable::moves);
  std::vector<Ball> parts;
  for (const Drawable& drawable : visuals_) {
    if (drawable.moves || !anyMoves) parts.push_back({toGlm(poses[drawable.frame].pos), drawable.radius});
  }
  std::vector<Drawable> bones;
  addBones(*this, placeBodies(qpos), bones);
  for (const Drawable& bone : bones) parts.push_back({toGlm(bone.pose->pos), bone.scale.z});
  if (parts.empty()) return {{}, 1};
  glm::vec3 low{kInfinity<float>}, high{-kInfinity<float>};
  for (const Ball& part : parts) {
    low = glm::min(low, part.centre - part.radius);
    high = glm::max(high, part.centre + part.radius);
  }
  Ball all{(low + high) / 2.0F, 1e-3F};
  for (const Ball& part : parts) {
    all.radius = std::max(all.radius, glm::distance(part.centre, all.centre) + part.radius);
  }
  return all;
}

std::optional<Hit> Scene::pick(const Ray& ray, std::span<const float> qpos,
                               const Visibility& visibility) const {
  const std::vector<Pose<float>> poses = placeFrames(qpos, 1);
  std::optional<Hit> hit;
  float nearest = kInfinity<float>;
  std::vector<Drawable> all = drawables(visibility.colliders);
  if (!visibility.colliders) addBones(*this, placeBodies(qpos), all);
  for (const Drawable& drawable : all) {
    if (!visibility.shows(drawable)) continue;
    const Pose<float> toLocal = (drawable.pose ? *drawable.pose : poses[drawable.frame]).inverse();
    const Ray local{toGlm(toLocal * fromGlm(ray.origin)), toGlm(toLocal.quat * fromGlm(ray.direction))};
    const float distance = castRay(local, drawable, geometries_[drawable.geometry]);
    if (distance >= nearest) continue;
    nearest = distance;
    hit = Hit{drawable.body, ray.origin + ray.direction * distance};
  }
  return hit;
}

}  // namespace kinegraph
