// One triangle over the whole view, carrying each pixel's ray and its place from 0 to 1.

uniform mat3 screenToRay;
out vec3 ray;
out vec2 place;

void main() {
  vec2 corner = vec2(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0);
  ray = screenToRay * vec3(corner, 1.0);
  place = 0.5 * corner + 0.5;
  gl_Position = vec4(corner, 0.0, 1.0);
}
