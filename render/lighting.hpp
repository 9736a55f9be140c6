// The lights of a model, placed in the world for one picture.
#pragma once

#include "render/scene.hpp"

namespace kinegraph {

/// As lighting.glsl reads it. Colours are those of the display, as in MJCF.
struct Lamp {
  glm::vec3 place;  // or, if it is not `near`, the direction towards it
  float near = 0;
  glm::vec3 aim{0, 0, -1};
  float cutoffCosine = -2;
  glm::vec3 diffuse;
  float exponent = 0;
  glm::vec3 specular;
  float shadowed = 0;  // the shadow map stands for its own
  glm::vec4 attenuation{1, 0, 0, 0};
};

struct Lighting {
  static constexpr std::size_t kMostLamps = 8;

  std::vector<Lamp> lamps;  // the headlight comes first
  glm::vec3 ambient{};
  glm::vec3 toSun{};  // where shadows are cast from: the strongest light at the view's focus
};

/// A model with no light of its own, and any without `modelsOwn`, gets a sun.
Lighting lightingOf(const Scene& scene, const BodyPoses& bodies, const View& view, bool modelsOwn);

}  // namespace kinegraph
