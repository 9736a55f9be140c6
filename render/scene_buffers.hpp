#pragma once

#include "render/instance_buffer.hpp"

namespace kinegraph {

enum class Detail { Fine, Coarse, Crowd };

/// A scene's triangles, textures and instances in OpenGL's memory.
class SceneBuffers {
 public:
  explicit SceneBuffers(std::shared_ptr<const Scene> scene);

  const Scene& scene() const { return *scene_; }
  InstanceBuffer& instances() { return instances_; }
  const InstanceBuffer& instances() const { return instances_; }

  void bindTexture(int texture, int unit) const;
  /// One instance for each of `states` states, with the program in use.
  void draw(const Program& program, const Drawable& drawable, Detail detail, int firstState,
            int states) const;

 private:
  struct Triangles {
    GlVertexArray array;
    GlBuffer vertices, indices;
  };

  std::shared_ptr<const Scene> scene_;
  std::vector<Triangles> triangles_;
  std::vector<GlTexture> textures_;
  InstanceBuffer instances_;
};

}  // namespace kinegraph
