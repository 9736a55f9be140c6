// Owners of OpenGL objects. All need the context to be current on the calling thread.
#pragma once

#include <epoxy/gl.h>

#include <glm/mat3x3.hpp>
#include <glm/mat4x4.hpp>
#include <optional>
#include <string>
#include <utility>

namespace kinegraph {

enum class GlKind { Buffer, VertexArray, Texture, Framebuffer, Renderbuffer, Query, Program };
GLuint createGlObject(GlKind kind);
void destroyGlObject(GlKind kind, GLuint name);

template <GlKind Kind>
class GlObject {
 public:
  GlObject() : name_(createGlObject(Kind)) {}
  ~GlObject() { destroyGlObject(Kind, name_); }
  GlObject(GlObject&& other) noexcept : name_(std::exchange(other.name_, 0)) {}
  GlObject& operator=(GlObject&& other) noexcept {
    std::swap(name_, other.name_);
    return *this;
  }

  operator GLuint() const { return name_; }

 private:
  GLuint name_;
};

using GlBuffer = GlObject<GlKind::Buffer>;
using GlVertexArray = GlObject<GlKind::VertexArray>;
using GlTexture = GlObject<GlKind::Texture>;
using GlFramebuffer = GlObject<GlKind::Framebuffer>;
using GlRenderbuffer = GlObject<GlKind::Renderbuffer>;

/// Two files of shaders/, each compiled after `defines`, common.glsl and lighting.glsl.
class Program {
 public:
  Program(const std::string& vertexFile, const std::string& fragmentFile, const std::string& defines);

  void use() const { glUseProgram(program_); }

  /// These act on the program in use, and ignore a uniform that it lacks.
  void set(const char* name, int value) const { glUniform1i(find(name), value); }
  void set(const char* name, float value) const { glUniform1f(find(name), value); }
  void set(const char* name, const glm::vec3& value) const { glUniform3fv(find(name), 1, &value.x); }
  void set(const char* name, const glm::vec4& value) const { glUniform4fv(find(name), 1, &value.x); }
  void set(const char* name, const float* vec4s, int count) const { glUniform4fv(find(name), count, vec4s); }
  void set(const char* name, const glm::mat3& m) const { glUniformMatrix3fv(find(name), 1, 0, &m[0].x); }
  void set(const char* name, const glm::mat4& m) const { glUniformMatrix4fv(find(name), 1, 0, &m[0].x); }

 private:
  GLint find(const char* name) const { return glGetUniformLocation(program_, name); }

  GlObject<GlKind::Program> program_;
};

/// Times a stretch of drawing by the GPU's clock, and never waits for the result.
class GlTimer {
 public:
  /// Both do nothing while an earlier time has not been taken.
  void start();
  void stop();
  /// Each time comes once, a frame or two after its drawing.
  std::optional<double> takeSeconds();

 private:
  GlObject<GlKind::Query> query_;
  enum class State { Idle, Running, Stopped } state_ = State::Idle;
};

/// Feeds an attribute of the bound vertex array from the bound buffer; `divisor` is 1 for instance data.
void setFloatAttribute(GLuint location, int floats, int strideBytes, std::size_t offsetBytes, int divisor);

/// The name of whatever draws: "NVIDIA GeForce RTX 4090/PCIe/SSE2", "llvmpipe (LLVM 15.0.6, 256 bits)".
std::string glRendererName();
bool glIsSoftware();
bool glIsNvidia();
int glLimit(GLenum which);

}  // namespace kinegraph
