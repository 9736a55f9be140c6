// Draws a scene into a texture: shadows, the sky and the ground, the robot, then its ghosts.
#pragma once

#include <map>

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
  bool interop = true;
  Quality quality = Quality::High;
  bool finerWillDo = false;  // keeps the last picture if it is the same at a higher quality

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
  void aimSun();
  const Program& use(const std::string& vertexFile, const std::string& fragmentFile,
                     const std::string& defines);
  std::vector<const Drawable*> shown() const;
  void drawSolids(const Program& program, Detail detail) const;
  void drawShadows();
  void drawBackdrop();
  void drawRobot();
  enum class Throng { Few, Crowd };
  /// Draws the runs of ghosts that are of that size.
  void drawGhosts(Throng throng);
  /// Returns the picture, with premultiplied alpha.
  GLuint drawCrowds();
  void overlay(GLuint layer);

  std::optional<SceneBuffers> buffers_;
  std::optional<ColorTarget> color_, crowds_;
  std::optional<ShadowTarget> shadow_;
  std::map<std::string, Program> programs_;
  GlVertexArray noVertices_;
  GlTimer timer_;

  Shot shot_;
  GLuint picture_ = 0;  // of shot_; 0 if there is none
  glm::mat4 worldToSun_{1};
  float shadowTexel_ = 0;
};

}  // namespace kinegraph
