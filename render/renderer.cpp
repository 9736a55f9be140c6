#include "render/renderer.hpp"

#include <algorithm>
#include <array>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

#include "render/props.hpp"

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

enum TextureUnit { kImageUnit, kShadowUnit, kSkyUnit, kMirrorUnit };

const glm::vec3 kSelectionGlow{0.15F, 0.45F, 1};

/// So many ghosts cover each pixel many times over and blur together, so they are drawn at a lower
/// resolution.
bool isCrowd(const GhostGroup& ghosts) { return ghosts.count > 16; }

Detail coarseIf(bool coarse) { return coarse ? Detail::Coarse : Detail::Fine; }

/// A simplified mesh has lost its texture coordinates.
Detail detailOf(const Drawable& drawable, bool coarse) {
  return coarseIf(coarse && drawable.texture == kNone);
}

void fit(std::optional<ColorTarget>& target, glm::ivec2 size, float resolution, int samples) {
  size = glm::max(glm::ivec2(glm::vec2(size) * resolution), 1);
  if (!target || !target->matches(size, samples)) target.emplace(size, samples);
}

/// The power of ten, in metres, that suits a robot of this radius.
float gridStepFor(float radius) { return std::pow(10.0F, std::round(std::log10(2 * radius))); }

}  // namespace

int Shot::states() const {
  int count = 1;
  for (const GhostGroup& group : ghosts) count += group.count;
  return count;
}

void Renderer::setScene(std::shared_ptr<const Scene> scene) {
  buffers_.emplace(std::move(scene));
  picture_ = 0;
}

GLuint Renderer::draw(const Shot& shot) {
  Shot acceptable = shot;
  if (shot.finerWillDo) acceptable.quality = std::max(shot.quality, shot_.quality);
  if (picture_ != 0 && acceptable == shot_) return picture_;
  buffers_->instances().fill(shot.qpos, shot.states(), shot.interop);
  shot_ = shot;

  const Effort& effort = effortFor(shot.quality);
  fit(color_, shot.size, effort.resolution, effort.samples);
  if (!shadow_ || shadow_->side() != effort.shadowSide) shadow_.emplace(effort.shadowSide);
  arrange();
  aimSun();

  if (shot.quality == Quality::High) timer_.start();
  glDisable(GL_BLEND);
  glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS);
  drawShadows();
  const GLuint mirrorImage = drawMirrorImage();
  color_->begin();
  drawBackdrop(mirrorImage);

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

/// Places the lights and the props, by the robot's own state.
void Renderer::arrange() {
  const Scene& scene = buffers_->scene();
  const BodyPoses bodies = scene.placeBodies(shot_.robot());
  lighting_ = lightingOf(scene, bodies, shot_.view, shot_.modelLights);
  props_.clear();
  if (!shot_.visibility.colliders && shot_.visibility.showsGroup(0)) addBones(scene, bodies, props_);
  if (shot_.tendons) addTendons(scene, bodies, shot_.visibility, props_);
  if (shot_.inertia) addInertiaBoxes(scene, bodies, props_);
}

/// Covers what the camera sees near its focus, moving in whole texels so that shadows do not shimmer.
void Renderer::aimSun() {
  const float reach = shot_.view.focusDistance * std::max(0.9F, 2 * std::tan(shot_.view.fieldOfView / 2));
  const float radius = std::exp2(std::ceil(4 * std::log2(reach)) / 4);
  shadowTexel_ = 2 * radius / static_cast<float>(shadow_->side());
  const glm::mat4 turn = glm::lookAt(glm::vec3(0), -lighting_.toSun, glm::vec3(0, 1, 0));
  const glm::vec3 at =
      glm::round(glm::vec3(turn * glm::vec4(shot_.view.focus(), 1)) / shadowTexel_) * shadowTexel_;
  worldToSun_ = glm::ortho(at.x - radius, at.x + radius, at.y - radius, at.y + radius, -at.z - 4 * radius,
                           -at.z + 4 * radius) *
                turn;
}

const Program& Renderer::use(const std::string& vertexFile, const std::string& fragmentFile,
                             const std::string& defines) {
  const auto define = [](const std::string& name, std::ptrdiff_t value) {
    return "#define " + name + " " + std::to_string(value) + "\n";
  };
  const std::string all = defines + define("SHADOW_TAPS", effortFor(shot_.quality).shadowTaps) +
                          define("LAMPS", std::ssize(lighting_.lamps)) +
                          define("NEAR_LAMPS", std::ranges::count(lighting_.lamps, 1.0F, &Lamp::near));
  const Program& program =
      programs_.try_emplace(fragmentFile + all, vertexFile, fragmentFile, all).first->second;
  const glm::mat4 clipToUnit = glm::scale(glm::translate(glm::mat4(1), glm::vec3(0.5F)), glm::vec3(0.5F));
  program.use();
  program.set("worldToClip", shot_.view.worldToClip());
  program.set("worldToShadow", clipToUnit * worldToSun_);
  program.set("eye", shot_.view.eye);
  program.set("ambient", lighting_.ambient);
  program.set("lamps", &lighting_.lamps[0].place.x,
              static_cast<int>(lighting_.lamps.size() * sizeof(Lamp) / sizeof(glm::vec4)));
  program.set("shadowTexel", shadowTexel_);
  program.set("clipHeight", buffers_->scene().ground().height);
  program.set("image", int{kImageUnit});
  program.set("shadowMap", int{kShadowUnit});
  program.set("skyImage", int{kSkyUnit});
  program.set("mirrorImage", int{kMirrorUnit});
  return program;
}

std::vector<const Drawable*> Renderer::shown() const {
  std::vector<const Drawable*> drawables;
  for (const Drawable& drawable : buffers_->scene().drawables(shot_.visibility.colliders)) {
    if (shot_.visibility.shows(drawable)) drawables.push_back(&drawable);
  }
  for (const Drawable& prop : props_) drawables.push_back(&prop);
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

GLuint Renderer::drawMirrorImage() {
  constexpr float kResolution = 0.5F;  // a floor blurs it
  const Ground& ground = buffers_->scene().ground();
  if (!shot_.modelBackdrop || ground.reflectance == 0 || shot_.view.eye.z <= ground.height ||
      shot_.quality == Quality::Low)
    return 0;
  fit(mirror_, shot_.size, kResolution, effortFor(shot_.quality).samples);
  mirror_->begin();
  glClearColor(0, 0, 0, 0);
  glClear(GL_COLOR_BUFFER_BIT);
  std::vector<const Drawable*> solids = shown();
  std::erase_if(solids, [](const Drawable* drawable) { return drawable->color.a < 0.5F || drawable->site; });
  glEnable(GL_CLIP_DISTANCE0);
  glEnable(GL_CULL_FACE);
  glFrontFace(GL_CW);
  drawShaded(solids, Pass::Mirrored);
  glFrontFace(GL_CCW);
  glDisable(GL_CULL_FACE);
  glDisable(GL_CLIP_DISTANCE0);
  return mirror_->resolve();
}

void Renderer::drawBackdrop(GLuint mirrorImage) {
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
  if (mirrorImage != 0) {
    defines += "#define MIRROR\n";
    glActiveTexture(GL_TEXTURE0 + kMirrorUnit);
    glBindTexture(GL_TEXTURE_2D, mirrorImage);
    glActiveTexture(GL_TEXTURE0);
  }
  const Program& program = use("backdrop.vert", "backdrop.frag", defines);
  program.set("groundOpacity", shot_.modelBackdrop ? ground.opacity : 1.0F);
  program.set("reflectance", ground.reflectance);
  program.set("screenToRay", shot_.view.screenToRay());
  program.set("groundCentre", glm::vec3(glm::vec2(shot_.view.focus()), ground.height));
  program.set("fadeDistance", 1.3F * std::max(shot_.view.focusDistance, 2 * scene.size()));
  program.set("gridStep", gridStepFor(scene.size()));
  program.set("groundTint", shot_.modelBackdrop ? ground.tint : Ground{}.tint);
  program.set("groundMapping", ground.mapping);
  glDisable(GL_DEPTH_TEST);
  glBindVertexArray(noVertices_);
  glDrawArrays(GL_TRIANGLES, 0, 3);
  glEnable(GL_DEPTH_TEST);
}

void Renderer::drawShaded(const std::vector<const Drawable*>& drawables, Pass pass) {
  constexpr float kFaint = 0.28F;
  const Scene& scene = buffers_->scene();
  const auto variantOf = [&](const Drawable* drawable) -> std::string {
    if (drawable->texture == kNone) return "";
    const bool flat = scene.model().textures[drawable->texture].type == TextureType::Flat;
    return flat ? "#define FLAT_TEXTURE\n" : "#define CUBE_TEXTURE\n";
  };
  glm::mat4 mirror(1);
  mirror[2].z = -1;
  mirror[3].z = 2 * scene.ground().height;

  const Program* program = nullptr;
  std::string variant;
  for (const Drawable* drawable : drawables) {
    if (program == nullptr || variantOf(drawable) != variant) {
      variant = variantOf(drawable);
      program =
          &use("shape.vert", "shape.frag", variant + (pass == Pass::Mirrored ? "#define MIRRORED\n" : ""));
      if (pass == Pass::Mirrored) {
        program->set("worldToClip", shot_.view.worldToClip() * mirror);
        program->set("eye", glm::vec3(mirror * glm::vec4(shot_.view.eye, 1)));
        program->set("fadeHeight", 1.5F * scene.size());
      }
    }
    if (drawable->texture != kNone) buffers_->bindTexture(drawable->texture, kImageUnit);
    program->set("color", drawable->color * glm::vec4(1, 1, 1, pass == Pass::Faint ? kFaint : 1));
    program->set("finish", drawable->finish);
    program->set("textureScale", drawable->textureScale);
    program->set("highlight", drawable->body == shot_.selectedBody ? kSelectionGlow : glm::vec3(0));
    const bool coarse = drawable->site || drawable->pose || pass == Pass::Mirrored;
    buffers_->draw(*program, *drawable, detailOf(*drawable, coarse || shot_.quality == Quality::Low), 0, 1);
  }
}

void Renderer::drawRobot() {
  std::vector<const Drawable*> opaque, translucent, faint;
  for (const Drawable* drawable : shown()) {
    const bool fades = shot_.seeThrough && drawable->moves && !drawable->site;
    (fades ? faint : drawable->color.a < 1 ? translucent : opaque).push_back(drawable);
  }
  drawShaded(opaque, Pass::Plain);
  glEnable(GL_BLEND);
  glDepthMask(GL_FALSE);
  if (translucent.size() > 1) {
    const std::vector<Pose<float>> frames = buffers_->scene().placeFrames(shot_.robot(), 1);
    std::ranges::stable_sort(translucent, std::greater(), [&](const Drawable* drawable) {
      return glm::distance(shot_.view.eye,
                           toGlm((drawable->pose ? *drawable->pose : frames[drawable->frame]).pos));
    });
  }
  drawShaded(translucent, Pass::Plain);
  if (faint.empty()) return;

  // Only the nearest surface shows, or a mesh's insides would cloud the picture.
  glDepthMask(GL_TRUE);
  glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
  const Program& depth = use("shape.vert", "depth.frag", "");
  for (const Drawable* drawable : faint)
    buffers_->draw(depth, *drawable, detailOf(*drawable, shot_.quality == Quality::Low), 0, 1);
  glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
  glDepthFunc(GL_LEQUAL);
  drawShaded(faint, Pass::Faint);
  glDepthFunc(GL_LESS);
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
