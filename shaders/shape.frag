// A surface under the lamps, with the sheen of a bright sky, which shows the shape of a black robot too.

in vec3 worldPoint;
in vec3 worldNormal;
in vec3 localPoint;
in vec2 uv;
out vec4 fragment;

uniform sampler2DShadow shadowMap;
uniform vec4 color;
uniform vec3 finish;  // specular, shininess, emission, each from 0 to 1
uniform vec3 highlight;
uniform vec3 textureScale;
uniform float clipHeight, fadeHeight;  // of the mirror image

#if defined(CUBE_TEXTURE)
uniform samplerCube image;
vec3 pattern() { return texture(image, localPoint * textureScale).rgb; }
#elif defined(FLAT_TEXTURE)
uniform sampler2D image;
vec3 pattern() { return texture(image, uv * textureScale.xy).rgb; }
#else
vec3 pattern() { return vec3(1.0); }
#endif

void main() {
  vec3 n = normalize(worldNormal);
  vec3 toEye = normalize(eye - worldPoint);
  // Looking up from a little off the surface keeps it from shadowing itself.
  float sun = sunlight(shadowMap, worldPoint + 4.0 * shadowTexel * n, 0.0012);
  float sharpness = 4.0 + 124.0 * finish.y;

  vec3 diffuse = ambientOn(n), gloss = vec3(0.0);
  for (int lamp = 0; lamp < LAMPS; ++lamp) {
    vec3 toLamp;
    float share = shine(lamp, worldPoint, sun, toLamp);
    float facing = max(dot(n, toLamp), 0.0);
    diffuse += diffuseOf(lamp) * share * facing;
    gloss += specularOf(lamp) * share * min(4.0 * facing, 1.0) *
             pow(max(dot(n, normalize(toLamp + toEye)), 1e-6), sharpness);
  }
  // A white surface is exposed for less light than a dark one, so that both keep their shading.
  vec3 albedo = color.rgb * pattern();
  float exposure = 1.3 - 0.3 * max(albedo.r, max(albedo.g, albedo.b));
  vec3 light = toLinear(shoulder(albedo * (exposure * diffuse + finish.z) + finish.x * gloss, 0.7, 1.02));

  float rim = 1.0 - max(dot(n, toEye), 0.0);
  rim *= rim;
  float sky = smoothstep(0.0, 0.95, reflect(-toEye, n).z);
  float sheen = (0.35 + finish.x) * (0.06 + 0.4 * rim * rim) * (0.06 + sky * (0.35 + 0.65 * sun));
  light += sheen * vec3(0.9, 0.96, 1.05) * max(1.0 - light, 0.0);
  light = mix(light, highlight, min(highlight.b * (0.25 + rim), 1.0));
#ifdef MIRRORED
  float fade = 1.0 - smoothstep(0.0, fadeHeight, worldPoint.z - clipHeight);
  fragment = vec4(toDisplay(light), 1.0) * fade;
#else
  fragment = vec4(toDisplay(light), color.a);
#endif
}
