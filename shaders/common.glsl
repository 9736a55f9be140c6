// Goes before every shader. World space is MuJoCo's: metres, z up.

uniform mat4 worldToClip;
uniform mat4 worldToShadow;  // into the shadow map's unit cube
uniform vec3 eye;
uniform float shadowTexel;  // metres

// Squares and square roots stand in for sRGB's curve: they are close to it and cheap in software.
vec3 toLinear(vec3 color) { return color * color; }
vec3 toDisplay(vec3 light) { return sqrt(light); }

// The share of the sun that reaches a point, over a disc of SHADOW_TAPS samples.
float sunlight(sampler2DShadow map, vec3 point, float softness) {
  vec3 at = (worldToShadow * vec4(point, 1.0)).xyz;
  at.z = min(at.z, 1.0);
#if SHADOW_TAPS == 1
  return textureLod(map, at, 0.0);
#else
  const float goldenAngle = 2.3999632;
  float sum = 0.0;
  for (int i = 0; i < SHADOW_TAPS; ++i) {
    float radius = softness * sqrt((float(i) + 0.5) / float(SHADOW_TAPS));
    vec2 offset = radius * vec2(cos(float(i) * goldenAngle), sin(float(i) * goldenAngle));
    sum += textureLod(map, vec3(at.xy + offset, at.z), 0.0);
  }
  return sum / float(SHADOW_TAPS);
#endif
}
