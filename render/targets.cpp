#include "render/targets.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace kinegraph {
namespace {

void requireComplete(const char* what) {
  const GLenum status = glCheckFramebufferStatus(GL_FRAMEBUFFER);
  if (status == GL_FRAMEBUFFER_COMPLETE) return;
  throw std::runtime_error(std::string("OpenGL refused ") + what + ", with status " + std::to_string(status));
}

void filterLinearly(GLenum wrap) {
  for (const GLenum filter : {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER}) {
    glTexParameteri(GL_TEXTURE_2D, filter, GL_LINEAR);
  }
  for (const GLenum axis : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T}) glTexParameteri(GL_TEXTURE_2D, axis, wrap);
}

}  // namespace

ColorTarget::ColorTarget(glm::ivec2 size, int samples) : size_(size), samples_(samples) {
  glBindTexture(GL_TEXTURE_2D, picture_);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, size.x, size.y, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  filterLinearly(GL_CLAMP_TO_EDGE);
  glBindFramebuffer(GL_FRAMEBUFFER, resolved_);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, picture_, 0);

  const auto attach = [&](GLuint renderbuffer, GLenum format, GLenum attachment) {
    const int count = samples > 1 ? std::min(samples, glLimit(GL_MAX_SAMPLES)) : 0;
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, count, format, size.x, size.y);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, renderbuffer);
  };
  if (samples > 1) {
    glBindFramebuffer(GL_FRAMEBUFFER, drawn_);
    attach(sampledColor_, GL_RGBA8, GL_COLOR_ATTACHMENT0);
  }
  attach(depth_, GL_DEPTH_COMPONENT24, GL_DEPTH_ATTACHMENT);
  requireComplete("the scene's framebuffer");
}

void ColorTarget::begin() const {
  glBindFramebuffer(GL_FRAMEBUFFER, samples_ > 1 ? drawn_ : resolved_);
  glViewport(0, 0, size_.x, size_.y);
  glClear(GL_DEPTH_BUFFER_BIT);  // the backdrop covers every pixel
}

GLuint ColorTarget::resolve() const {
  if (samples_ > 1) {
    glBindFramebuffer(GL_READ_FRAMEBUFFER, drawn_);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, resolved_);
    glBlitFramebuffer(0, 0, size_.x, size_.y, 0, 0, size_.x, size_.y, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  }
  glBindFramebuffer(GL_FRAMEBUFFER, resolved_);
  glViewport(0, 0, size_.x, size_.y);
  return picture_;
}

ShadowTarget::ShadowTarget(int side) : side_(side) {
  constexpr std::array<float, 4> kFarthest{1, 1, 1, 1};
  glBindTexture(GL_TEXTURE_2D, depth_);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT32F, side, side, 0, GL_DEPTH_COMPONENT, GL_FLOAT, nullptr);
  filterLinearly(GL_CLAMP_TO_BORDER);
  glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, kFarthest.data());
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_FUNC, GL_LEQUAL);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, depth_, 0);
  glDrawBuffer(GL_NONE);
  glReadBuffer(GL_NONE);
  requireComplete("the shadow map");
}

void ShadowTarget::begin() const {
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
  glViewport(0, 0, side_, side_);
  glClear(GL_DEPTH_BUFFER_BIT);
}

}  // namespace kinegraph
