#include "render/lighting.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

const glm::vec3 kToSun = glm::normalize(glm::vec3(-0.3F, -0.45F, 0.84F));

glm::vec3 rgbOf(const std::array<float, 3>& c) {
  return glm::clamp(glm::vec3(c[0], c[1], c[2]), 0.0F, 10.0F);
}
glm::vec3 directionOf(const glm::vec3& v) { return toGlm(normalized(fromGlm(v))); }

/// A little above the camera and to its left, where it shows the shape of what faces the camera.
Lamp lampOf(const Headlight& light, const View& view) {
  const float on = light.active ? 1 : 0;
  return {.place = glm::normalize(view.axes * glm::vec3(-0.3F, 0.22F, 1)),
          .diffuse = on * rgbOf(light.diffuse),
          .specular = on * rgbOf(light.specular)};
}

Lamp lampOf(const Light& light, const Scene& scene, const BodyPoses& bodies) {
  const bool byMass = light.tracking == Tracking::TrackCom || light.tracking == Tracking::TargetBodyCom;
  const auto placeOf = [&](const BodyPoses& poses, int body) {
    return byMass ? centreOfMass(scene.model(), poses, body) : toGlm(poses[body].pos);
  };
  Pose<float> carrier = bodies[light.body];
  if (light.tracking == Tracking::Track || light.tracking == Tracking::TrackCom) {
    carrier = scene.restingBodies()[light.body];
    carrier.pos += fromGlm(placeOf(bodies, light.body) - placeOf(scene.restingBodies(), light.body));
  }
  Lamp lamp{.place = toGlm(carrier * light.pos.as<float>()),
            .aim = toGlm(carrier.quat * light.direction.as<float>()),
            .diffuse = rgbOf(light.diffuse),
            .specular = rgbOf(light.specular),
            .shadowed = light.castsShadow ? 1.0F : 0.0F};
  if (light.tracking >= Tracking::TargetBody && light.target != kNone)
    lamp.aim = directionOf(placeOf(bodies, light.target) - lamp.place);
  if (light.type == LightType::Directional) {
    lamp.place = -lamp.aim;
    return lamp;
  }
  lamp.near = 1;
  lamp.attenuation = {rgbOf(light.attenuation), 0};
  if (light.type == LightType::Point || light.cutoff > 90) return lamp;
  lamp.cutoffCosine = std::cos(glm::radians(light.cutoff));
  lamp.exponent = std::clamp(light.exponent, 0.0F, 128.0F);
  return lamp;
}

glm::vec3 towards(const Lamp& lamp, const glm::vec3& from) {
  return directionOf(lamp.place - lamp.near * from);
}

/// The shadow map serves the lamps that shine from about where the strongest does.
void chooseShadows(Lighting& lighting, const glm::vec3& focus) {
  constexpr float kLowestSun = 0.3F, kAlikeCosine = 0.8F;
  float strongest = 0;
  lighting.toSun = kToSun;
  for (const Lamp& lamp : lighting.lamps) {
    const glm::vec3 toLamp = towards(lamp, focus);
    const float along = -glm::dot(toLamp, lamp.aim);
    if (lamp.shadowed == 0 || toLamp.z < kLowestSun || along < lamp.cutoffCosine) continue;
    const float strength = glm::length(lamp.diffuse) * std::pow(std::abs(along), lamp.exponent);
    if (strength <= strongest) continue;
    strongest = strength;
    lighting.toSun = toLamp;
  }
  for (Lamp& lamp : lighting.lamps) {
    if (glm::dot(towards(lamp, focus), lighting.toSun) < kAlikeCosine) lamp.shadowed = 0;
  }
}

}  // namespace

Lighting lightingOf(const Scene& scene, const BodyPoses& bodies, const View& view, bool modelsOwn) {
  const Headlight headlight = modelsOwn ? scene.model().view.headlight : Headlight{};
  Lighting lighting{.lamps = {lampOf(headlight, view)}};
  if (headlight.active) lighting.ambient = rgbOf(headlight.ambient);
  for (const Light& light : scene.model().lights) {
    if (!modelsOwn || lighting.lamps.size() == Lighting::kMostLamps) break;
    if (!light.active || light.type == LightType::Image) continue;
    lighting.lamps.push_back(lampOf(light, scene, bodies));
    lighting.ambient += rgbOf(light.ambient);
  }
  if (lighting.lamps.size() == 1) {
    lighting.lamps.push_back(
        {.place = kToSun, .diffuse = {0.72F, 0.7F, 0.67F}, .specular = glm::vec3(0.4F), .shadowed = 1});
  }
  chooseShadows(lighting, view.focus());
  return lighting;
}

}  // namespace kinegraph
