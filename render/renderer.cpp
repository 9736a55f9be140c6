#include "render/renderer.hpp"

#include <algorithm>
#include <array>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

namespace kinegraph {
namespace {

struct Effort {
  float resolution, crowdResolution;  // shares of the shot's size
  int samples, shadowSide, shadowTaps;
  double ghostTriangles;  // beyond this many, ghosts are made of colliders if those are simpler
};

const Effort& effortFor(Quality quality) {
  static constexpr std::array<Effort, 3> kEfforts{
      {{0.6F, 0.25F, 1, 512, 1, 1e5}, {1, 0.34F, 1, 1024, 1, 3e5}, {1, 0.5F, 4, 2048, 16, 2e7}}};
  return kEfforts[static_cast<int>(quality)];
}

enum TextureUnit { kImageUnit, kShadowUnit, kSkyUnit };

const glm::vec3 kToSun = glm::normalize(glm::vec3(-0.3F, -0.45F, 0.84F));
const glm::vec3 kSelectionGlow{0.15F, 0.45F, 1};

/// So many ghosts cover each pixel many times over and blur together, so they are drawn at a lower
/// resolution.
bool isCrowd(const GhostGroup& ghosts) { return ghosts.count > 16; }

Detail coarseIf(bool coarse) { return coarse ? Detail::Coarse : Detail::Fine; }

void fit(std::optional<ColorTarget>& target, glm::ivec2 size, float resolution, int samples) {
  size = glm::max(glm::ivec2(glm::vec2(size) * resolution), 1);
  if (!target || !target->matches(size, samples)) target.emplace(size, samples);
}

/// The power of ten, in metres, that suits a robot of this radius.
float gridStepFor(float radius) { return std::pow(10.0F, std::round(std::log10(2 * radius))); }

}  // namespace

void Renderer::setScene(std::shared_ptr<const Scene> scene) {
  buffers_.emplace(std::move(scene));
  picture_ = 0;
}

GLuint Renderer::draw(const Shot& shot) {
  Shot acceptable = shot;
  if (shot.finerWillDo) acceptable.quality = std::max(shot.quality, shot_.quality);
  if (picture_ != 0 && acceptable == shot_) return picture_;
  int states = 1;
  for (const GhostGroup& ghosts : shot.ghosts) states += ghosts.count;
  buffers_->instances().fill(shot.qpos, states, shot.interop);
  shot_ = shot;

  const Effort& effort = effortFor(shot.quality);
  fit(color_, shot.size, effort.resolution, effort.samples);
  if (!shadow_ || shadow_->side() != effort.shadowSide) shadow_.emplace(effort.shadowSide);
  aimSun();

  if (shot.quality == Quality::High) timer_.start();
  glDisable(GL_BLEND);
  glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS);
  drawShadows();
  color_->begin();
  drawBackdrop();

  // The backdrop has no depth, so the ground hides things by cutting them off.
  const Ground& ground = buffers_->scene().ground();
  if (ground.solid && shot.view.eye.z > ground.height) glEnable(GL_CLIP_DISTANCE0);
  glEnable(GL_CULL_FACE);
  glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
  drawRobot();
  drawGhosts(Throng::Few);
  const GLuint crowds = std::ranges::any_of(shot.ghosts, isCrowd) ? drawCrowds() : 0;
  for (const GLenum feature : {GL_CLIP_DISTANCE0, GL_CULL_FACE, GL_BLEND, GL_DEPTH_TEST}) glDisable(feature);
  glDepthMask(GL_TRUE);
  picture_ = color_->resolve();
  if (crowds != 0) overlay(crowds);
  timer_.stop();
  glBindFramebuffer(GL_FRAMEBUFFER, 0);
  buffers_->instances().finishDrawing();
  return picture_;
}

GlTexture Renderer::takePicture() {
  picture_ = 0;
  return std::exchange(color_, std::nullopt)->release();
}

/// Covers what the camera sees near its focus, moving in whole texels so that shadows do not shimmer.
void Renderer::aimSun() {
  const float reach = shot_.view.focusDistance * std::max(0.9F, 2 * std::tan(shot_.view.fieldOfView / 2));
  const float radius = std::exp2(std::ceil(4 * std::log2(reach)) / 4);
  shadowTexel_ = 2 * radius / static_cast<float>(shadow_->side());
  const glm::mat4 turn = glm::lookAt(glm::vec3(0), -kToSun, glm::vec3(0, 0, 1));
  const glm::vec3 at =
      glm::round(glm::vec3(turn * glm::vec4(shot_.view.focus(), 1)) / shadowTexel_) * shadowTexel_;
  worldToSun_ = glm::ortho(at.x - radius, at.x + radius, at.y - radius, at.y + radius, -at.z - 4 * radius,
                           -at.z + 4 * radius) *
                turn;
}

const Program& Renderer::use(const std::string& vertexFile, const std::string& fragmentFile,
                             const std::string& defines) {
  const std::string all =
      defines + "#define SHADOW_TAPS " + std::to_string(effortFor(shot_.quality).shadowTaps) + "\n";
  const Program& program =
      programs_.try_emplace(fragmentFile + all, vertexFile, fragmentFile, all).first->second;
  const glm::mat4 clipToUnit = glm::scale(glm::translate(glm::mat4(1), glm::vec3(0.5F)), glm::vec3(0.5F));
  program.use();
  program.set("worldToClip", shot_.view.worldToClip());
  program.set("worldToShadow", clipToUnit * worldToSun_);
  program.set("eye", shot_.view.eye);
  program.set("toSun", kToSun);
  program.set("shadowTexel", shadowTexel_);
  program.set("clipHeight", buffers_->scene().ground().height);
  program.set("image", int{kImageUnit});
  program.set("shadowMap", int{kShadowUnit});
  program.set("skyImage", int{kSkyUnit});
  return program;
}

std::vector<const Drawable*> Renderer::shown() const {
  std::vector<const Drawable*> drawables;
  for (const Drawable& drawable : buffers_->scene().drawables(shot_.visibility.colliders)) {
    if (shot_.visibility.shows(drawable)) drawables.push_back(&drawable);
  }
  return drawables;
}

void Renderer::drawSolids(const Program& program, Detail detail) const {
  for (const Drawable* drawable : shown()) {
    if (drawable->color.a >= 0.5F && !drawable->site) buffers_->draw(program, *drawable, detail, 0, 1);
  }
}

void Renderer::drawShadows() {
  shadow_->begin();
  const Program& program = use("shape.vert", "depth.frag", "");
  program.set("worldToClip", worldToSun_);
  glEnable(GL_DEPTH_TEST);
  glEnable(GL_POLYGON_OFFSET_FILL);
  glPolygonOffset(1.5F, 2);
  drawSolids(program, coarseIf(shot_.quality != Quality::High));
  glDisable(GL_POLYGON_OFFSET_FILL);
  glActiveTexture(GL_TEXTURE0 + kShadowUnit);
  glBindTexture(GL_TEXTURE_2D, shadow_->texture());
  glActiveTexture(GL_TEXTURE0);
}

void Renderer::drawBackdrop() {
  const Scene& scene = buffers_->scene();
  const Ground& ground = scene.ground();
  std::string defines;
  if (shot_.modelBackdrop && ground.texture != kNone) {
    defines += "#define GROUND_TEXTURE\n";
    buffers_->bindTexture(ground.texture, kImageUnit);
  }
  if (shot_.modelBackdrop && scene.skyTexture() != kNone) {
    defines += "#define SKY_TEXTURE\n";
    buffers_->bindTexture(scene.skyTexture(), kSkyUnit);
  }
  const Program& program = use("backdrop.vert", "backdrop.frag", defines);
  program.set("screenToRay", shot_.view.screenToRay());
  program.set("groundCentre", glm::vec3(glm::vec2(shot_.view.focus()), ground.height));
  program.set("fadeDistance", 1.3F * std::max(shot_.view.focusDistance, 2 * scene.size()));
  program.set("gridStep", gridStepFor(scene.size()));
  program.set("groundTint", ground.tint);
  program.set("groundMapping", ground.mapping);
  glDisable(GL_DEPTH_TEST);
  glBindVertexArray(noVertices_);
  glDrawArrays(GL_TRIANGLES, 0, 3);
  glEnable(GL_DEPTH_TEST);
}

void Renderer::drawRobot() {
  const auto variantOf = [&](const Drawable* drawable) -> std::string {
    if (drawable->texture == kNone) return "";
    const bool flat = buffers_->scene().model().textures[drawable->texture].type == TextureType::Flat;
    return flat ? "#define FLAT_TEXTURE\n" : "#define CUBE_TEXTURE\n";
  };
  std::vector<const Drawable*> drawables = shown();
  std::ranges::stable_partition(drawables, [](const Drawable* drawable) { return drawable->color.a >= 1; });

  const Program* program = nullptr;
  std::string variant;
  for (const Drawable* drawable : drawables) {
    if (program == nullptr || variantOf(drawable) != variant) {
      variant = variantOf(drawable);
      program = &use("shape.vert", "shape.frag", variant);
    }
    if (drawable->color.a < 1) {
      glEnable(GL_BLEND);
      glDepthMask(GL_FALSE);
    }
    if (drawable->texture != kNone) buffers_->bindTexture(drawable->texture, kImageUnit);
    program->set("color", drawable->color);
    program->set("finish", drawable->finish);
    program->set("textureScale", drawable->textureScale);
    program->set("highlight", drawable->body == shot_.selectedBody ? kSelectionGlow : glm::vec3(0));
    buffers_->draw(*program, *drawable, coarseIf(shot_.quality == Quality::Low || drawable->site), 0, 1);
  }
}

GLuint Renderer::drawCrowds() {
  fit(crowds_, shot_.size, effortFor(shot_.quality).crowdResolution, 1);
  glDepthMask(GL_TRUE);
  crowds_->begin();
  glClearColor(0, 0, 0, 0);
  glClear(GL_COLOR_BUFFER_BIT);
  // The robot hides what is behind it.
  glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
  drawSolids(use("shape.vert", "depth.frag", ""), Detail::Coarse);
  glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
  glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
  drawGhosts(Throng::Crowd);
  return crowds_->resolve();
}

void Renderer::overlay(GLuint layer) {
  use("backdrop.vert", "layer.frag", "");
  glBindTexture(GL_TEXTURE_2D, layer);
  glEnable(GL_BLEND);
  glBlendFuncSeparate(GL_ONE, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
  glBindVertexArray(noVertices_);
  glDrawArrays(GL_TRIANGLES, 0, 3);
  glDisable(GL_BLEND);
}

void Renderer::drawGhosts(Throng throng) {
  if (shot_.ghosts.empty()) return;
  const Scene& scene = buffers_->scene();
  std::vector<const Drawable*> parts = shown(), colliders;
  for (const Drawable& collider : scene.drawables(true)) colliders.push_back(&collider);
  const auto keepMovingAndCount = [&](std::vector<const Drawable*>& drawables) {
    std::erase_if(drawables, [](const Drawable* drawable) { return !drawable->moves || drawable->site; });
    double triangles = 0;
    for (const Drawable* part : drawables)
      triangles += scene.geometries()[part->coarseGeometry].triangleCount();
    return triangles;
  };
  const double triangles = keepMovingAndCount(parts), colliderTriangles = keepMovingAndCount(colliders);
  const bool simpler = colliderTriangles > 0 && 2 * colliderTriangles < triangles;

  const Program& program = use("shape.vert", "ghost.frag", "");
  glEnable(GL_BLEND);
  glDepthMask(GL_FALSE);
  glEnable(GL_POLYGON_OFFSET_FILL);  // else a ghost that lies on the robot streaks it
  glPolygonOffset(1, 8);
  int end = 1;
  for (const GhostGroup& ghosts : shot_.ghosts) {
    const int first = std::exchange(end, end + ghosts.count);
    if (isCrowd(ghosts) != (throng == Throng::Crowd)) continue;
    const bool heavy = simpler && triangles * ghosts.count > effortFor(shot_.quality).ghostTriangles;
    const Detail detail =
        isCrowd(ghosts) ? Detail::Crowd : coarseIf(ghosts.count > 1 || shot_.quality != Quality::High);
    program.set("color", ghosts.color);
    for (const Drawable* part : heavy ? colliders : parts)
      buffers_->draw(program, *part, detail, first, ghosts.count);
  }
  glDisable(GL_POLYGON_OFFSET_FILL);
}

}  // namespace kinegraph
