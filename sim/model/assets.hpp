// Meshes, height fields, textures and materials of a compiled model.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/math/vector.hpp"
#include "sim/model/types.hpp"

namespace kinegraph {

using Color = std::array<float, 4>;
using Triangle = std::array<int, 3>;  // counter-clockwise seen from outside

struct ConvexHull {
  std::vector<Vec3d> vertices;
  std::vector<Triangle> triangles;
};

/// In the mesh's own frame: at its centre of mass and along its principal axes, as in MuJoCo.
struct Mesh {
  std::string name;
  std::vector<Vec3<float>> vertices;
  std::vector<Triangle> triangles;
  std::vector<Vec3<float>> normals;             // empty if the file has none
  std::vector<Triangle> normalTriangles;        // into normals, one a triangle
  std::vector<std::array<float, 2>> texcoords;  // from the top left; empty if the file has none
  std::vector<Triangle> texcoordTriangles;      // into texcoords, one a triangle
  std::vector<Vec3<float>> tangents;            // two a vertex, for tactile sensors; or empty
  ConvexHull hull;                              // empty unless a geom with this mesh can collide
};

struct HeightField {
  std::string name;
  int rows = 0, columns = 0;     // along y and along x
  std::array<double, 4> size{};  // half x, half y, top height, depth of the base
  std::vector<float> heights;    // [rows][columns] in [0, 1], from -y and -x
};

enum class TextureType { Flat, Cube, Skybox };

struct Texture {
  std::string name;
  TextureType type = TextureType::Flat;
  int width = 0, height = 0;  // a cube is one square face for all sides, or six stacked: +x -x +y -y +z -z
  std::vector<std::uint8_t> rgb;  // [height][width][3], from the top row
};

struct Material {
  std::string name;
  Color rgba{1, 1, 1, 1};
  int texture = kNone;
  std::array<float, 2> textureRepeat{1, 1};
  bool textureUniform = false;  // repeats count by the metre, not by the object
  float emission = 0, specular = 0.5F, shininess = 0.5F, reflectance = 0;
};

}  // namespace kinegraph
