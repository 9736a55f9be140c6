// What a model looks like, ready to draw. It holds nothing of OpenGL, so any thread may build or read it.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "render/camera.hpp"
#include "render/geometry.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

template <class T>
class DeviceModel;
class Device;

/// A geom, a site or a prop (props.hpp).
struct Drawable {
  int frame = 0, body = 0, group = 0;
  std::optional<Pose<float>> pose;  // of a prop, in the world; the others have their frame's
  bool site = false, moves = false;
  int geometry = 0, coarseGeometry = 0, crowdGeometry = 0;  // into Scene::geometries
  glm::vec3 scale{1};
  float inflation = 0;  // along the normals, after scaling
  float radius = 0;     // of a ball around it

  glm::vec4 color{1};
  glm::vec3 finish{0.3F, 0.5F, 0};  // specular, shininess, emission
  int texture = kNone;
  glm::vec3 textureScale{1};

  /// In its own frame, as shape.vert places it.
  glm::vec3 place(const Vertex& vertex) const { return vertex.position * scale + vertex.normal * inflation; }
};

/// The model's level floor, drawn without end; or, where it has none, a grid beneath it.
struct Ground {
  float height = 0;
  bool solid = false;  // a geom of the model, which hides what sinks into it
  int texture = kNone;
  glm::vec3 tint{0.5F, 0.52F, 0.56F};
  float opacity = 1, reflectance = 0;
  glm::vec4 mapping{1, 1, 0, 0};  // scale and offset, from metres to the texture
};

/// Which drawables are shown.
struct Visibility {
  unsigned groups = 0b111;  // a bit for each of MJCF's groups
  bool sites = true;
  bool colliders = false;  // what the physics sees, in place of what the model shows

  bool showsGroup(int group) const;
  bool shows(const Drawable& drawable) const;
  bool operator==(const Visibility&) const = default;
};

struct Ball {
  glm::vec3 centre;
  float radius;
};

struct Hit {
  int body;
  glm::vec3 point;
};

using BodyPoses = std::vector<Pose<float>>;  // in the world, by body

/// Of `root` and all below it.
glm::vec3 centreOfMass(const Model& model, const BodyPoses& poses, int root = 0);
/// Whether any joint moves the body.
bool isMoved(const Model& model, int body);

class Scene {
 public:
  explicit Scene(std::shared_ptr<const Model> model);
  ~Scene();

  const Model& model() const { return *model_; }
  const std::shared_ptr<const Model>& sharedModel() const { return model_; }
  const std::vector<Geometry>& geometries() const { return geometries_; }
  const std::vector<Drawable>& drawables(bool colliders) const { return colliders ? colliders_ : visuals_; }
  const Ground& ground() const { return ground_; }
  int skyTexture() const { return skyTexture_; }
  int frameCount() const { return static_cast<int>(model_->geoms.size() + model_->sites.size()); }
  /// The radius of the moving parts at qpos0.
  float size() const { return size_; }
  /// At qpos0.
  const BodyPoses& restingBodies() const { return restingBodies_; }
  /// A capsule or a box, yet to be given its size and pose.
  Drawable prop(GeomType type, const Appearance& look) const;

  // In each of these, the poses of all mocap bodies may follow a state's qpos.

  BodyPoses placeBodies(std::span<const float> qpos) const;
  /// PlaceFrames on the CPU: [frames][states] from [states][nq].
  std::vector<Pose<float>> placeFrames(std::span<const float> qpos, int states) const;

  /// Around the parts that move; around everything if nothing does.
  Ball bounds(std::span<const float> qpos) const;
  std::optional<Hit> pick(const Ray& ray, std::span<const float> qpos, const Visibility& visibility) const;

 private:
  void addDrawables();
  void lowerGroundBeneathModel();

  std::shared_ptr<const Model> model_;
  std::unique_ptr<Device> cpu_;
  std::unique_ptr<DeviceModel<float>> skeleton_;
  std::vector<Geometry> geometries_;
  std::vector<Drawable> visuals_, colliders_;
  Drawable capsule_, box_;
  BodyPoses restingBodies_;
  Ground ground_;
  int skyTexture_ = kNone;
  float size_ = 1;
};

}  // namespace kinegraph
