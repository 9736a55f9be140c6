// A picture with premultiplied alpha, stretched over the whole view.

in vec2 place;
out vec4 fragment;

uniform sampler2D image;

void main() { fragment = textureLod(image, place, 0.0); }
