// The model's lights. They add up in the display's colours, as in the viewer that their authors set them in.

uniform vec4 lamps[5 * LAMPS];  // each a Lamp of render/lighting.hpp
uniform vec3 ambient;

// What reaches a point from a lamp, as a share, and the direction towards the lamp. `sun` is 0 in the shadow.
float shine(int lamp, vec3 point, float sun, out vec3 toLamp) {
  vec4 place = lamps[5 * lamp], aim = lamps[5 * lamp + 1];
  toLamp = place.xyz;
  float share = mix(1.0, sun, lamps[5 * lamp + 3].w);
  if (NEAR_LAMPS == 0 || place.w == 0.0) return share;
  float away = max(distance(place.xyz, point), 1e-6);
  toLamp = (place.xyz - point) / away;
  float along = -dot(toLamp, aim.xyz);
  share *= smoothstep(aim.w - 0.03, aim.w + 0.03, along) * pow(max(along, 1e-6), lamps[5 * lamp + 2].w);
  return share / max(dot(lamps[5 * lamp + 4].xyz, vec3(1.0, away, away * away)), 1e-3);
}

vec3 diffuseOf(int lamp) { return lamps[5 * lamp + 2].rgb; }
vec3 specularOf(int lamp) { return lamps[5 * lamp + 3].rgb; }

// A little light from the sky, so that no side is black.
vec3 ambientOn(vec3 normal) { return (ambient + vec3(0.08, 0.09, 0.11)) * (0.8 + 0.25 * normal.z); }

// Bends off above `knee` and never passes `top`, where clipping would flatten a bright surface.
vec3 shoulder(vec3 light, float knee, float top) {
  vec3 over = max(light - knee, 0.0) / (top - knee);
  return min(light, knee) + (top - knee) * over * inversesqrt(1.0 + over * over);
}
