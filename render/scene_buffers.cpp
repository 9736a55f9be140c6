#include "render/scene_buffers.hpp"

namespace kinegraph {
namespace {

GLenum targetOf(const Texture& texture) {
  return texture.type == TextureType::Flat ? GL_TEXTURE_2D : GL_TEXTURE_CUBE_MAP;
}

void upload(const Texture& texture, GLuint name) {
  const GLenum target = targetOf(texture);
  const auto setImage = [&](GLenum face, int height, const std::uint8_t* rgb) {
    glTexImage2D(face, 0, GL_RGBA8, texture.width, height, 0, GL_RGB, GL_UNSIGNED_BYTE, rgb);
  };
  glBindTexture(target, name);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  if (target == GL_TEXTURE_2D) {
    setImage(target, texture.height, texture.rgb.data());
  } else {
    const size_t faceBytes = texture.height == 6 * texture.width ? texture.rgb.size() / 6 : 0;
    for (int face = 0; face < 6; ++face) {
      setImage(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, texture.width, texture.rgb.data() + face * faceBytes);
    }
  }
  glGenerateMipmap(target);
  // In software each further sample costs as much as the first.
  const bool software = glIsSoftware();
  glTexParameteri(target, GL_TEXTURE_MIN_FILTER,
                  software ? GL_LINEAR_MIPMAP_NEAREST : GL_LINEAR_MIPMAP_LINEAR);
  if (!software && epoxy_has_gl_extension("GL_EXT_texture_filter_anisotropic")) {
    glTexParameteri(target, GL_TEXTURE_MAX_ANISOTROPY_EXT, glLimit(GL_MAX_TEXTURE_MAX_ANISOTROPY_EXT));
  }
}

template <class T>
void upload(GLenum target, GLuint buffer, const std::vector<T>& items) {
  glBindBuffer(target, buffer);
  glBufferData(target, items.size() * sizeof(T), items.data(), GL_STATIC_DRAW);
}

}  // namespace

SceneBuffers::SceneBuffers(std::shared_ptr<const Scene> scene)
    : scene_(std::move(scene)), instances_(*scene_) {
  for (const Geometry& geometry : scene_->geometries()) {
    const Triangles& triangles = triangles_.emplace_back();
    glBindVertexArray(triangles.array);
    upload(GL_ELEMENT_ARRAY_BUFFER, triangles.indices, geometry.indices);
    upload(GL_ARRAY_BUFFER, triangles.vertices, geometry.vertices);
    setFloatAttribute(0, 3, sizeof(Vertex), offsetof(Vertex, position), 0);
    setFloatAttribute(1, 3, sizeof(Vertex), offsetof(Vertex, normal), 0);
    setFloatAttribute(2, 2, sizeof(Vertex), offsetof(Vertex, texcoord), 0);
  }
  glBindVertexArray(0);
  for (const Texture& texture : scene_->model().textures) upload(texture, textures_.emplace_back());
}

void SceneBuffers::bindTexture(int texture, int unit) const {
  glActiveTexture(GL_TEXTURE0 + unit);
  glBindTexture(targetOf(scene_->model().textures[texture]), textures_[texture]);
  glActiveTexture(GL_TEXTURE0);
}

void SceneBuffers::draw(const Program& program, const Drawable& drawable, Detail detail, int firstState,
                        int states) const {
  const int geometry = std::array{drawable.geometry, drawable.coarseGeometry,
                                  drawable.crowdGeometry}[static_cast<int>(detail)];
  program.set("scale", drawable.scale);
  program.set("inflation", drawable.inflation);
  glBindVertexArray(triangles_[geometry].array);
  if (const auto& pose = drawable.pose) {
    for (const GLuint location : {3, 4}) glDisableVertexAttribArray(location);
    glVertexAttrib3f(3, pose->pos.x, pose->pos.y, pose->pos.z);
    glVertexAttrib4f(4, pose->quat.w, pose->quat.v.x, pose->quat.v.y, pose->quat.v.z);
  } else {
    instances_.attach(drawable.frame, firstState);
  }
  glDrawElementsInstanced(GL_TRIANGLES, 3 * scene_->geometries()[geometry].triangleCount(), GL_UNSIGNED_INT,
                          nullptr, states);
}

}  // namespace kinegraph
