// A sun with shadows, a lamp at the camera, and light from the sky and the ground.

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
  vec3 albedo = toLinear(color.rgb * pattern());

  float facing = max(dot(n, toSun), 0.0);
  // Looking up from a little off the surface keeps it from shadowing itself.
  float sun = facing * sunlight(shadowMap, worldPoint + 3.0 * shadowTexel * n, 0.0008);
  float head = max(dot(n, toEye), 0.0);
  vec3 ambient = mix(vec3(0.07, 0.07, 0.08), vec3(0.27, 0.30, 0.36), 0.5 + 0.5 * n.z);
  vec3 light = albedo * (ambient + 0.2 * head + sun * vec3(0.72, 0.68, 0.60) + finish.z);

  float sharpness = 8.0 + 120.0 * finish.y;
  light += finish.x * sun * (0.15 + 0.005 * sharpness) * pow(max(dot(n, normalize(toSun + toEye)), 1e-6), sharpness);
  float rim = (1.0 - head) * (1.0 - head);
  light += (0.02 + 0.25 * finish.x) * rim * rim * ambient + highlight * (0.12 + rim);
  fragment = vec4(toDisplay(light), color.a);
}
