// The images that the renderer draws into.
#pragma once

#include "render/gl.hpp"

namespace kinegraph {

/// Colour and depth, with `samples` above 1 for antialiasing.
class ColorTarget {
 public:
  ColorTarget(glm::ivec2 size, int samples);

  bool matches(glm::ivec2 size, int samples) const { return size == size_ && samples == samples_; }
  void begin() const;
  /// The finished picture, with its first row at the bottom. It is left as the target of further drawing.
  GLuint resolve() const;
  /// Gives the picture away, after which the target is of no use.
  GlTexture release() { return std::move(picture_); }

 private:
  glm::ivec2 size_;
  int samples_;
  GlTexture picture_;
  GlRenderbuffer sampledColor_, depth_;
  GlFramebuffer drawn_, resolved_;
};

/// Depth as the sun sees it. All is lit beyond its edge.
class ShadowTarget {
 public:
  explicit ShadowTarget(int side);

  int side() const { return side_; }
  void begin() const;
  GLuint texture() const { return depth_; }

 private:
  int side_;
  GlTexture depth_;
  GlFramebuffer framebuffer_;
};

}  // namespace kinegraph
