#include "render/gl.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>

#include "sim/base/embedded_file.hpp"

namespace kinegraph {

std::span<const EmbeddedFile> shaderFiles();

namespace {

const char* shaderSource(const std::string& name) {
  const auto found = std::ranges::find(shaderFiles(), name, &EmbeddedFile::name);
  if (found == shaderFiles().end()) throw std::logic_error("no shader is named " + name);
  return found->contents.data();
}

void attachShader(GLuint program, GLenum stage, const std::string& file, const std::string& defines) {
  const std::array sources{"#version 330 core\n",         defines.c_str(), shaderSource("common.glsl"),
                           shaderSource("lighting.glsl"), "#line 1\n",     shaderSource(file)};
  const GLuint shader = glCreateShader(stage);
  glShaderSource(shader, sources.size(), sources.data(), nullptr);
  glCompileShader(shader);
  glAttachShader(program, shader);
  glDeleteShader(shader);  // it lives on until its program goes

  GLint compiled = 0;
  glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
  if (compiled != 0) return;
  std::array<char, 2048> log{};
  glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  throw std::runtime_error("OpenGL could not compile " + file + ": " + log.data());
}

}  // namespace

GLuint createGlObject(GlKind kind) {
  GLuint name = 0;
  if (kind == GlKind::Buffer) glGenBuffers(1, &name);
  if (kind == GlKind::VertexArray) glGenVertexArrays(1, &name);
  if (kind == GlKind::Texture) glGenTextures(1, &name);
  if (kind == GlKind::Framebuffer) glGenFramebuffers(1, &name);
  if (kind == GlKind::Renderbuffer) glGenRenderbuffers(1, &name);
  if (kind == GlKind::Query) glGenQueries(1, &name);
  if (kind == GlKind::Program) name = glCreateProgram();
  return name;
}

void destroyGlObject(GlKind kind, GLuint name) {
  if (kind == GlKind::Buffer) glDeleteBuffers(1, &name);
  if (kind == GlKind::VertexArray) glDeleteVertexArrays(1, &name);
  if (kind == GlKind::Texture) glDeleteTextures(1, &name);
  if (kind == GlKind::Framebuffer) glDeleteFramebuffers(1, &name);
  if (kind == GlKind::Renderbuffer) glDeleteRenderbuffers(1, &name);
  if (kind == GlKind::Query) glDeleteQueries(1, &name);
  if (kind == GlKind::Program) glDeleteProgram(name);
}

Program::Program(const std::string& vertexFile, const std::string& fragmentFile, const std::string& defines) {
  attachShader(program_, GL_VERTEX_SHADER, vertexFile, defines);
  attachShader(program_, GL_FRAGMENT_SHADER, fragmentFile, defines);
  glLinkProgram(program_);
  GLint linked = 0;
  glGetProgramiv(program_, GL_LINK_STATUS, &linked);
  if (linked != 0) return;
  std::array<char, 2048> log{};
  glGetProgramInfoLog(program_, log.size(), nullptr, log.data());
  throw std::runtime_error("OpenGL could not link " + vertexFile + " and " + fragmentFile + ": " +
                           log.data());
}

void GlTimer::start() {
  if (state_ == State::Idle) {
    glBeginQuery(GL_TIME_ELAPSED, query_);
    state_ = State::Running;
  }
}

void GlTimer::stop() {
  if (state_ == State::Running) {
    glEndQuery(GL_TIME_ELAPSED);
    state_ = State::Stopped;
  }
}

std::optional<double> GlTimer::takeSeconds() {
  GLuint64 ready = 0, nanoseconds = 0;
  if (state_ == State::Stopped) glGetQueryObjectui64v(query_, GL_QUERY_RESULT_AVAILABLE, &ready);
  if (ready == 0) return std::nullopt;
  glGetQueryObjectui64v(query_, GL_QUERY_RESULT, &nanoseconds);
  state_ = State::Idle;
  return 1e-9 * static_cast<double>(nanoseconds);
}

void setFloatAttribute(GLuint location, int floats, int strideBytes, size_t offsetBytes, int divisor) {
  glEnableVertexAttribArray(location);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes the offset as a pointer.
  glVertexAttribPointer(location, floats, GL_FLOAT, 0, strideBytes, reinterpret_cast<void*>(offsetBytes));
  glVertexAttribDivisor(location, divisor);
}

std::string glRendererName() { return reinterpret_cast<const char*>(glGetString(GL_RENDERER)); }

bool glIsSoftware() {
  const std::string name = glRendererName();
  return std::ranges::any_of(std::array{"llvmpipe", "softpipe", "SwiftShader", "Software"},
                             [&](const char* word) { return name.find(word) != std::string::npos; });
}

bool glIsNvidia() {
  return std::string_view(reinterpret_cast<const char*>(glGetString(GL_VENDOR))).starts_with("NVIDIA");
}

int glLimit(GLenum which) {
  GLint value = 0;
  glGetIntegerv(which, &value);
  return value;
}

}  // namespace kinegraph
