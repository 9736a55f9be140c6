// One shape at each of its instances' poses.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 texcoord;
layout(location = 3) in vec3 instancePosition;
layout(location = 4) in vec4 instanceRotation;  // w, x, y, z

uniform vec3 scale;
uniform float inflation;  // along the normal: a capsule is an inflated line
uniform float clipHeight;

invariant gl_Position;  // a pass for depth alone must agree with the next
out vec3 worldPoint;
out vec3 worldNormal;
out vec3 localPoint;
out vec2 uv;

vec3 rotate(vec4 q, vec3 v) {
  vec3 twice = 2.0 * cross(q.yzw, v);
  return v + q.x * twice + cross(q.yzw, twice);
}

void main() {
  localPoint = position * scale + normal * inflation;
  worldPoint = instancePosition + rotate(instanceRotation, localPoint);
  worldNormal = rotate(instanceRotation, normal / scale);
  uv = texcoord;
  gl_Position = worldToClip * vec4(worldPoint, 1.0);
  gl_ClipDistance[0] = worldPoint.z - clipHeight;
}
