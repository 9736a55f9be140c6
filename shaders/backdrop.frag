// The sky, and an endless ground that fades into it.

in vec3 ray;
in vec2 place;
out vec4 fragment;

uniform sampler2DShadow shadowMap;
uniform vec3 groundCentre;  // under the camera's focus
uniform float fadeDistance;
uniform vec3 groundTint;
uniform sampler2D mirrorImage;
uniform float reflectance, groundOpacity;

#ifdef SKY_TEXTURE
uniform samplerCube skyImage;
vec3 sky(vec3 direction) { return textureLod(skyImage, vec3(direction.x, direction.z, -direction.y), 0.0).rgb; }
#else
vec3 sky(vec3 direction) {
  return mix(vec3(0.150, 0.170, 0.215), vec3(0.060, 0.068, 0.095), smoothstep(-0.05, 0.55, direction.z));
}
#endif

#ifdef GROUND_TEXTURE
uniform sampler2D image;
uniform vec4 groundMapping;  // scale and offset, from metres to the texture
vec3 ground(vec2 point) { return groundTint * texture(image, point * groundMapping.xy + groundMapping.zw).rgb; }
#else
uniform float gridStep;

// Lines about a pixel wide, which dissolve before they crowd.
float gridLines(vec2 cells, vec2 cellsInPixel) {
  vec2 line = 1.0 - min(abs(fract(cells - 0.5) - 0.5) / cellsInPixel, 1.0);
  line *= clamp(1.0 - 4.0 * cellsInPixel, 0.0, 1.0);
  return max(line.x, line.y);
}

vec3 ground(vec2 point) {
  vec2 cells = point / gridStep;
  vec2 cellsInPixel = 1.1 * fwidth(cells) + 1e-6;
  float lines = max(0.13 * gridLines(cells, cellsInPixel), 0.045 * gridLines(5.0 * cells, 5.0 * cellsInPixel));
  return groundTint * vec3(0.6, 0.65, 0.74) + (groundTint.g > 0.7 ? -lines : lines);
}
#endif

void main() {
  vec3 direction = normalize(ray);
  float height = eye.z - groundCentre.z;
  vec3 point = eye + direction * (height / max(-direction.z, 1e-4));
  vec2 away = (point.xy - groundCentre.xy) / fadeDistance;
  float presence = height > 0.0 && direction.z < -1e-4 ? 1.0 / (1.0 + dot(away, away)) : 0.0;

  // A shadow is never black, and never missing: it is what sets a robot on the ground.
  float sun = sunlight(shadowMap, point, 0.0028);
  vec3 light = ambientOn(vec3(0.0, 0.0, 1.0));
  for (int lamp = 0; lamp < LAMPS; ++lamp) {
    vec3 toLamp;
    float share = shine(lamp, point, 0.35 + 0.65 * sun, toLamp);
    light += diffuseOf(lamp) * share * max(toLamp.z, 0.0);
  }
  vec3 behind = sky(direction);
  vec3 lit = shoulder(ground(point.xy) * shoulder(light, 0.9, 1.4), 0.55, 0.9);
  lit = mix(behind, lit, groundOpacity) * (0.78 + 0.22 * sun);
#ifdef MIRROR
  vec4 mirrored = reflectance * textureLod(mirrorImage, place, 0.0);
  lit = lit * (1.0 - mirrored.a) + 1.4 * mirrored.rgb;
#endif
  fragment = vec4(mix(behind, lit, presence), 1.0);
}
