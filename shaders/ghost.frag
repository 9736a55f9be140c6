// A see-through copy of the robot, strongest at its outline.

in vec3 worldPoint;
in vec3 worldNormal;
out vec4 fragment;

uniform vec4 color;

void main() {
  float edge = 1.0 - abs(dot(normalize(worldNormal), normalize(eye - worldPoint)));
  fragment = vec4(color.rgb, color.a * (0.45 + 1.2 * edge * edge));
}
