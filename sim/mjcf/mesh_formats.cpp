#include "sim/mjcf/mesh_formats.hpp"

#include <fmt/format.h>
#include <tiny_obj_loader.h>

#include <cstring>
#include <numeric>
#include <sstream>

#include "sim/io/text_file.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/schema.hpp"

namespace kinegraph::mjcf {
namespace {

using Point = Vec3<float>;

/// `count` values from the front of `bytes`, which must hold them and loses them.
template <class T>
std::vector<T> take(std::string_view& bytes, size_t count) {
  std::vector<T> values(count);
  bytes.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T));
  bytes.remove_prefix(count * sizeof(T));
  return values;
}

template <class T>
std::vector<T> regroup(const std::vector<float>& numbers) {
  std::string_view bytes(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float));
  return take<T>(bytes, bytes.size() / sizeof(T));
}

/// Calls `visit(line, number)` for each line, without its indentation.
template <class Visit>
void forEachLine(std::string_view text, const Visit& visit) {
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    visit(line.substr(std::min(line.size(), line.find_first_not_of(" \t"))), number);
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
}

/// The point that follows the first word of a line.
Point parsePoint(std::string_view line, const SourceLocation& where) {
  const auto words = split(line);
  if (words.size() < 4) throw InputError(where, "a vertex needs three numbers");
  Vec3d point{};
  for (int i = 0; i < 3; ++i) {
    const std::string fault = parseNumber(words[i + 1], point[i]);
    if (!fault.empty()) throw InputError(where, fault);
  }
  return point.as<float>();
}

/// A mesh from three corners a triangle. Vertices keep the order in which they first appear.
Mesh joinCorners(const std::vector<Point>& corners) {
  // By bits, which have an order even if they are not a number. Adding zero makes -0 into +0.
  const auto key = [&](int corner) {
    return std::bit_cast<std::array<std::uint32_t, 3>>(corners[corner] + Point{});
  };
  std::vector<int> order(corners.size()), first(corners.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);
  for (size_t i = 0; i < order.size(); ++i) {
    first[order[i]] = i > 0 && key(order[i]) == key(order[i - 1]) ? first[order[i - 1]] : order[i];
  }
  Mesh mesh;
  mesh.triangles.resize(corners.size() / 3);
  for (int corner = 0; corner < std::ssize(corners); ++corner) {
    const int twin = first[corner];
    mesh.triangles[corner / 3][corner % 3] =
        twin == corner ? static_cast<int>(mesh.vertices.size()) : mesh.triangles[twin / 3][twin % 3];
    if (twin == corner) mesh.vertices.push_back(corners[corner]);
  }
  return mesh;
}

bool startsWithWord(std::string_view line, std::string_view lowerCase) {
  return std::ranges::equal(line.substr(0, line.find_first_of(" \t")), lowerCase,
                            [](unsigned char given, char wanted) { return std::tolower(given) == wanted; });
}

std::vector<Point> textStlCorners(std::string_view text, const std::string& file) {
  std::vector<Point> corners;
  size_t closed = 0;
  bool ended = false;
  forEachLine(text, [&](std::string_view line, int number) {
    if (startsWithWord(line, "vertex")) {
      corners.push_back(parsePoint(line, {file, number}));
      ended = false;
    } else if (startsWithWord(line, "endloop")) {
      if (corners.size() != closed + 3) throw InputError({file, number}, "a facet needs three vertices");
      closed = corners.size();
    } else if (startsWithWord(line, "endsolid")) {
      ended = true;
    }
  });
  if (!ended || closed != corners.size())
    throw InputError({file}, "this text STL is cut short before 'endsolid'");
  return corners;
}

/// tinyobjloader reads what it can of a bad number, so a decimal comma or "nan" would pass unseen.
void checkObjVertices(std::string_view text, const std::string& file) {
  const auto isPlain = [](char c) { return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == ' '; };
  forEachLine(text, [&](std::string_view line, int number) {
    if (!startsWithWord(line, "v")) return;
    if (!std::ranges::all_of(line.substr(1), isPlain) || std::ranges::count(line, '.') < 3) {
      parsePoint(line.substr(0, line.find('#')), {file, number});
    }
  });
}

/// Empty unless every corner has such an index.
std::vector<Triangle> objTriangles(const std::vector<tinyobj::index_t>& corners,
                                   int tinyobj::index_t::* index) {
  if (std::ranges::any_of(corners, [&](const auto& corner) { return corner.*index < 0; })) return {};
  std::vector<Triangle> triangles(corners.size() / 3);
  for (size_t i = 0; i < 3 * triangles.size(); ++i) triangles[i / 3][i % 3] = corners[i].*index;
  return triangles;
}

bool inRange(const std::vector<Triangle>& triangles, size_t count) {
  return std::ranges::all_of(triangles, [&](const Triangle& triangle) {
    return std::ranges::all_of(triangle, [&](int index) { return static_cast<size_t>(index) < count; });
  });
}

}  // namespace

Mesh parseStl(std::string_view bytes, const std::string& file) {
  constexpr size_t kHeader = 84, kRecord = 50;  // a record: normal, three corners, two spare bytes
  std::uint32_t count = 0;
  if (bytes.size() >= kHeader) std::memcpy(&count, &bytes[kHeader - sizeof count], sizeof count);
  // The length decides, because many binary files start with "solid" too.
  if (bytes.size() == kHeader + kRecord * count) {
    std::vector<Point> corners(size_t{3} * count);
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(&corners[3 * i], &bytes[kHeader + kRecord * i + sizeof(Point)], 3 * sizeof(Point));
    }
    return joinCorners(corners);
  }
  const bool utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  if (utf16 || bytes.find('\0') == std::string_view::npos) {
    const std::string text = decodeText(bytes, file);
    if (text.find("facet") != std::string::npos || text.find("FACET") != std::string::npos) {
      return joinCorners(textStlCorners(text, file));
    }
    const bool pointer = text.starts_with("version https://git-lfs");
    throw InputError({file},
                     pointer ? "this is a Git LFS pointer; run 'git lfs pull'" : "this is not an STL file");
  }
  throw InputError({file}, fmt::format("a binary STL of {} triangles has {} bytes, and this file has {}",
                                       count, kHeader + kRecord * count, bytes.size()));
}

Mesh parseObj(std::string_view bytes, const std::string& file, int& objectCount) {
  std::istringstream text(decodeText(bytes, file));
  checkObjVertices(text.view(), file);
  tinyobj::attrib_t lists;
  std::vector<tinyobj::shape_t> objects;
  std::vector<tinyobj::material_t> materials;
  std::string warning, error;
  if (!tinyobj::LoadObj(&lists, &objects, &materials, &warning, &error, &text, nullptr, true, false)) {
    throw InputError({file}, "not a valid OBJ file: " + error.substr(0, error.find('\n')));
  }
  if (warning.find("Vertex indices out of bounds") != std::string::npos) {
    throw InputError({file}, "a face refers to a vertex that is not there");
  }
  objectCount = static_cast<int>(objects.size());
  Mesh mesh{.vertices = regroup<Point>(lists.vertices)};
  if (objects.empty()) return mesh;
  const auto& corners = objects[0].mesh.indices;
  mesh.triangles = objTriangles(corners, &tinyobj::index_t::vertex_index);
  mesh.normalTriangles = objTriangles(corners, &tinyobj::index_t::normal_index);
  mesh.texcoordTriangles = objTriangles(corners, &tinyobj::index_t::texcoord_index);
  if (!mesh.normalTriangles.empty()) mesh.normals = regroup<Point>(lists.normals);
  if (!mesh.texcoordTriangles.empty()) {
    mesh.texcoords = regroup<std::array<float, 2>>(lists.texcoords);
  }
  for (auto& texcoord : mesh.texcoords) texcoord[1] = 1 - texcoord[1];
  return mesh;
}

Mesh parseMsh(std::string_view bytes, const std::string& file) {
  if (bytes.size() < 4 * sizeof(std::uint32_t)) throw InputError({file}, "the MSH header is cut short");
  const auto header = take<std::uint32_t>(bytes, 4);
  const size_t vertices = header[0], normals = header[1], texcoords = header[2], triangles = header[3];
  if (bytes.size() != 12 * (vertices + normals + triangles) + 8 * texcoords) {
    throw InputError({file}, "the length of this MSH file does not fit the counts in its header");
  }
  Mesh mesh;
  mesh.vertices = take<Point>(bytes, vertices);
  mesh.normals = take<Point>(bytes, normals);
  mesh.texcoords = take<std::array<float, 2>>(bytes, texcoords);
  mesh.triangles = take<Triangle>(bytes, triangles);
  if (normals > 0) mesh.normalTriangles = mesh.triangles;
  if (texcoords > 0) mesh.texcoordTriangles = mesh.triangles;
  return mesh;
}

std::string findMeshFault(const Mesh& mesh) {
  if (mesh.vertices.size() < 4) return fmt::format("it has {} vertices, and needs 4", mesh.vertices.size());
  if (std::max(mesh.vertices.size(), mesh.triangles.size()) > kMostMeshTriangles) {
    return fmt::format("it has more vertices or triangles than the limit of {}", kMostMeshTriangles);
  }
  for (const Point& vertex : mesh.vertices) {
    if (!(norm(vertex.as<double>()) < kLargestCoordinate)) {
      return fmt::format("the vertex '{} {} {}' is out of range", vertex.x, vertex.y, vertex.z);
    }
  }
  if (!inRange(mesh.triangles, mesh.vertices.size())) return "a face refers to a vertex that is not there";
  if (!inRange(mesh.normalTriangles, mesh.normals.size()))
    return "a face refers to a normal that is not there";
  if (!inRange(mesh.texcoordTriangles, mesh.texcoords.size())) {
    return "a face refers to a texture coordinate that is not there";
  }
  return "";
}

}  // namespace kinegraph::mjcf
