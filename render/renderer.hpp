// Draws a scene into a texture: shadows, the mirror image, the sky and the ground, the robot, then its
// ghosts.
#pragma once

#include <map>

#include "render/lighting.hpp"
#include "render/scene_buffers.hpp"
#include "render/targets.hpp"

namespace kinegraph {

enum class Quality { Low, Medium, High };

/// A run of a shot's states, drawn see-through.
struct GhostGroup {
  int count;
  glm::vec4 color;

  bool operator==(const GhostGroup&) const = default;
};

/// All that decides one picture of a scene.
struct Shot {
  View view;
  glm::ivec2 size{1, 1};           // pixels
  std::vector<float> qpos;         // [states][nq]: the robot's, then the ghosts'
  std::vector<GhostGroup> ghosts;  // fewer than InstanceBuffer::kMostStates in all
  Visibility visibility;
  int selectedBody = kNone;
  bool modelBackdrop = true;  // the model's floor and sky textures, where it has them
  bool modelLights = true;
  bool tendons = true, inertia = false;
  bool seeThrough = false;  // the geoms that move are faint
  bool interop = true;
  Quality quality = Quality::High;
  bool finerWillDo = false;  // keeps the last picture if it is the same at a higher quality

  int states() const;
  std::span<const float> robot() const { return std::span(qpos).first(qpos.size() / states()); }
  bool operator==(const Shot&) const = default;
};

class Renderer {
 public:
  void setScene(std::shared_ptr<const Scene> scene);

  /// Needs a scene. The texture has its first row at the bottom. A shot like the last costs nothing.
  GLuint draw(const Shot& shot);
  /// Hands over the texture of the last shot, to keep.
  GlTexture takePicture();
  /// The GPU's time for a recent shot at high quality, if one has ended since the last call.
  std::optional<double> takeHighQualitySeconds() { return timer_.takeSeconds(); }

  const TransformPath& transformPath() const { return buffers_->instances().path(); }
  void spoilInterop() { buffers_->instances().spoilInterop(); }

 private:
  void arrange();
  void aimSun();
  const Program& use(const std::string& vertexFile, const std::string& fragmentFile,
                     const std::string& defines);
  std::vector<const Drawable*> shown() const;
  void drawSolids(const Program& program, Detail detail) const;
  void drawShadows();
  /// Returns what the floor mirrors, with premultiplied alpha; 0 if nothing.
  GLuint drawMirrorImage();
  void drawBackdrop(GLuint mirrorImage);
  enum class Pass { Plain, Faint, Mirrored };
  void drawShaded(const std::vector<const Drawable*>& drawables, Pass pass);
  void drawRobot();
  enum class Throng { Few, Crowd };
  /// Draws the runs of ghosts that are of that size.
  void drawGhosts(Throng throng);
  /// Returns the picture, with premultiplied alpha.
  GLuint drawCrowds();
  void overlay(GLuint layer);

  std::optional<SceneBuffers> buffers_;
  std::optional<ColorTarget> color_, crowds_, mirror_;
  std::optional<ShadowTarget> shadow_;
  std::map<std::string, Program> programs_;
  GlVertexArray noVertices_;
  GlTimer timer_;

  Shot shot_;
  GLuint picture_ = 0;  // of shot_; 0 if there is none
  Lighting lighting_;
  std::vector<Drawable> props_;
  glm::mat4 worldToSun_{1};
  float shadowTexel_ = 0;
};

}  // namespace kinegraph
