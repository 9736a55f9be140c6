#include "sim/urdf/mesh_library.hpp"

#include <fmt/format.h>

#include <functional>
#include <set>
#include <utility>

#include "sim/base/spelling.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/mesh_formats.hpp"
#include "sim/urdf/mesh_paths.hpp"
#include "sim/urdf/mesh_scene.hpp"

namespace kinegraph::urdf {
namespace {

constexpr size_t kStlRecordBytes = 50;

Mesh joined(const std::vector<MeshPart>& parts) {
  Mesh whole;
  for (const MeshPart& part : parts) {
    const int first = static_cast<int>(whole.vertices.size());
    whole.vertices.insert(whole.vertices.end(), part.mesh.vertices.begin(), part.mesh.vertices.end());
    for (const auto& [a, b, c] : part.mesh.triangles)
      whole.triangles.push_back({first + a, first + b, first + c});
  }
  return whole;
}

void applyScale(Mesh& mesh, const Vec3d& scale) {
  for (Vec3<float>& vertex : mesh.vertices) vertex = scaled(vertex.as<double>(), scale).as<float>();
  if (scale.x * scale.y * scale.z > 0) return;
  for (Triangle& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
}

/// Whether MJCF takes it as a shell: it needs an area, and four different vertices.
bool isDrawable(const Mesh& mesh) {
  std::set<std::array<float, 3>> corners;
  double area = 0;
  for (const Triangle& triangle : mesh.triangles) {
    const auto corner = [&](int k) { return mesh.vertices[triangle[k]]; };
    area += norm(cross(corner(1) - corner(0), corner(2) - corner(0)).as<double>()) / 2;
    for (int k = 0; k < 3 && corners.size() < 4; ++k) corners.insert({corner(k).x, corner(k).y, corner(k).z});
  }
  return corners.size() == 4 && area > 1e-10;
}

class MeshLibrary {
 public:
  struct Entry {
    int mesh;
    std::optional<Color> color;
  };

  MeshLibrary(Robot& robot, ModelFiles& files) : robot_(robot), files_(files) {}

  /// One entry for a collider. Throws InputError.
  const std::vector<Entry>& load(const Shape& shape, bool collides) {
    const auto key = std::tuple(shape.filename, shape.size.x, shape.size.y, shape.size.z, collides);
    if (const auto found = loaded_.find(key); found != loaded_.end()) return found->second;
    if (shape.size.x * shape.size.y * shape.size.z == 0) throw InputError("its scale is zero");
    const std::filesystem::path file = findMeshFile(shape.filename, *robot_.place.file, files_);
    spend(files_.read(file).size());
    std::vector<MeshPart> parts = readMeshParts(file, files_);
    if (collides) parts = {{.mesh = joined(parts)}};
    std::vector<Entry> entries;
    for (auto& [mesh, color] : parts) {
      spend(kStlRecordBytes * mesh.triangles.size());
      applyScale(mesh, shape.size);
      if (!collides && !isDrawable(mesh)) continue;
      if (const std::string fault = mjcf::findMeshFault(mesh); !fault.empty())
        throw InputError({file}, fault);
      entries.push_back({static_cast<int>(robot_.meshes.size()), color});
      robot_.meshes.push_back({shape.place, freshName(file.stem()), std::move(mesh), collides});
    }
    if (entries.empty()) throw InputError({file}, "it has no surface");
    return loaded_[key] = std::move(entries);
  }

 private:
  void spend(size_t bytes) {
    spent_ += bytes;
    if (spent_ > mjcf::kMostAssetBytes)
      throw InputError(
          fmt::format("the meshes are larger than the limit of {} MiB", mjcf::kMostAssetBytes >> 20));
  }

  /// In lower case, since a file system may not tell cases apart.
  std::string freshName(const std::string& stem) {
    const std::string name = lowerCase(plainName(stem));
    const int uses = ++uses_[name];
    return uses == 1 ? name : fmt::format("{}.{}", name, uses);
  }

  Robot& robot_;
  ModelFiles& files_;
  std::map<std::tuple<std::string, double, double, double, bool>, std::vector<Entry>> loaded_;
  std::map<std::string, int> uses_;
  size_t spent_ = 0;
};

/// Only the first few, since a robot often comes without any of them.
void reportLeftOut(const std::vector<std::pair<Shape, std::string>>& faults, Warnings& warnings) {
  constexpr size_t kMostListed = 5;
  std::set<std::string> told;
  for (const auto& [shape, fault] : faults) {
    if (!told.insert(shape.filename).second || told.size() > kMostListed) continue;
    warnings.add(shape.place,
                 fmt::format("the visual mesh {} is left out: {}", inQuotes(shape.filename), fault));
  }
  if (told.size() > kMostListed)
    warnings.add({faults[0].first.place.file},
                 fmt::format("{} more visual meshes are left out", told.size() - kMostListed));
}

}  // namespace

void loadMeshes(Robot& robot, ModelFiles& files, Warnings& warnings) {
  MeshLibrary library(robot, files);
  std::vector<std::pair<Shape, std::string>> faults;
  size_t drawn = 0;
  for (Link& link : robot.links) {
    for (Shape& shape : link.collisions) {
      try {
        if (shape.type == GeomType::Mesh) shape.mesh = library.load(shape, true)[0].mesh;
      } catch (const InputError& error) {
        shape.place.fail(fmt::format("the collision mesh {}: {}", inQuotes(shape.filename), error.what()));
      }
    }
    for (const Shape& shape : std::exchange(link.visuals, {})) {
      try {
        if (shape.type != GeomType::Mesh) {
          link.visuals.push_back(shape);
          continue;
        }
        for (const auto& [mesh, color] : library.load(shape, false)) {
          link.visuals.push_back(shape);
          link.visuals.back().mesh = mesh;
          if (color) link.visuals.back().color = color;
          ++drawn;
        }
      } catch (const InputError& error) {
        faults.emplace_back(shape, error.what());
      }
      if (drawn > mjcf::kMostOfAKind)
        shape.place.fail(fmt::format("the robot has more shapes than the limit of {}", mjcf::kMostOfAKind));
    }
  }
  robot.lacksVisuals = !faults.empty();
  reportLeftOut(faults, warnings);
}

EncodedMesh encodeMesh(const Mesh& mesh) {
  constexpr size_t kMostStlTriangles = 200'000;  // that MuJoCo reads
  std::string bytes;
  if (mesh.triangles.size() > kMostStlTriangles) {
    for (const auto& [x, y, z] : mesh.vertices) bytes += fmt::format("v {} {} {}\n", x, y, z);
    for (const auto& [a, b, c] : mesh.triangles) bytes += fmt::format("f {} {} {}\n", a + 1, b + 1, c + 1);
    return {".obj", std::move(bytes)};
  }
  const auto append = [&](const auto& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  append(std::array<char, 80>{});
  append(static_cast<std::uint32_t>(mesh.triangles.size()));
  for (const Triangle& triangle : mesh.triangles) {
    append(Vec3<float>{});  // readers work out the normal
    for (const int corner : triangle) append(mesh.vertices[corner]);
    append(std::uint16_t{0});
  }
  return {".stl", std::move(bytes)};
}

std::string plainName(std::string name) {
  constexpr size_t kLongest = 100;
  const auto isPlain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-';
  };
  std::ranges::replace_if(name, std::not_fn(isPlain), '_');
  return name.substr(0, kLongest);
}

}  // namespace kinegraph::urdf
