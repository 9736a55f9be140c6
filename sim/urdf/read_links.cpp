#include "sim/urdf/read_links.hpp"

#include <fmt/format.h>

#include <map>

#include "sim/mjcf/limits.hpp"
#include "sim/urdf/syntax.hpp"

namespace kinegraph::urdf {
namespace {

/// Exporters write sizes of zero, which MJCF refuses. Metres.
constexpr double kLeastHalfSize = 1e-6;

MassPart readInertial(const Node& node) {
  MassPart part{.mass = readAmount(requiredChild(node, "mass"), "value")};
  const Node& inertia = requiredChild(node, "inertia");
  InertiaTensor tensor{readNumber(inertia, "ixx"),    readNumber(inertia, "iyy"),
                       readNumber(inertia, "izz"),    readNumber(inertia, "ixy", 0),
                       readNumber(inertia, "ixz", 0), readNumber(inertia, "iyz", 0)};
  // The search for axes has an absolute tolerance, which is coarse for a light part.
  double scale = kTiny<double>;
  for (const double entry : tensor) scale = std::max(scale, std::abs(entry));
  for (double& entry : tensor) entry /= scale;
  setPrincipalAxes(tensor, part);
  part.inertia = part.inertia * scale;
  part.pose = readOrigin(node) * part.pose;
  return part;
}

Shape readGeometry(const Node& geometry) {
  if (geometry.children.size() != 1) geometry.fail("expected one box, cylinder, sphere, capsule or mesh");
  const Node& node = geometry.children[0];
  Shape shape{.place = node.place};
  if (node.tag == "mesh") {
    shape.type = GeomType::Mesh;
    shape.filename = requiredText(node, "filename");
    shape.size = readVector(node, "scale", {1, 1, 1});
    return shape;
  }
  if (node.tag == "box") {
    shape.size = Vec3d::load(readNumbers(node, "size", 3).data()) / 2.0;
    if (std::min({shape.size.x, shape.size.y, shape.size.z}) < 0)
      node.failAt("size", "size cannot be negative");
  } else if (node.tag == "sphere") {
    shape.type = GeomType::Sphere;
    shape.size.x = readAmount(node, "radius");
  } else if (node.tag == "cylinder" || node.tag == "capsule") {
    shape.type = node.tag == "cylinder" ? GeomType::Cylinder : GeomType::Capsule;
    shape.size = {readAmount(node, "radius"), readAmount(node, "length") / 2, 0};
  } else {
    node.fail("a geometry is a box, cylinder, sphere, capsule or mesh");
  }
  for (int i = 0; i < 3; ++i) shape.size[i] = std::max(shape.size[i], kLeastHalfSize);
  return shape;
}

class LinkReader {
 public:
  /// A material may be defined at the top or in any visual, before its use or after.
  LinkReader(const Node& robot, Warnings& warnings) : warnings_(warnings) {
    for (const Node& child : robot.children) {
      if (child.tag == "material") define(child);
    }
    for (const Node& link : robot.children) {
      if (link.tag != "link") continue;
      mjcf::forEachNode(link, [&](const Node& node) {
        if (node.tag == "material") define(node);
      });
    }
  }

  Link read(const Node& node) {
    Link link{.place = node.place, .name = requiredText(node, "name"), .inertialPlace = node.place};
    if (const Node* inertial = optionalChild(node, "inertial")) {
      link.inertial = readInertial(*inertial);
      link.inertialPlace = inertial->place;
    }
    for (const Node& child : node.children) {
      if (child.tag == "collision") link.collisions.push_back(readShape(child));
      if (child.tag != "visual") continue;
      link.visuals.push_back(readShape(child));
      // Exporters list one for each part of a mesh; as in ROS the first counts.
      const auto material = std::ranges::find(child.children, "material", &Node::tag);
      if (material != child.children.end()) link.visuals.back().color = colorOf(*material);
    }
    return link;
  }

 private:
  static Shape readShape(const Node& node) {
    Shape shape = readGeometry(requiredChild(node, "geometry"));
    shape.pose = readOrigin(node);
    return shape;
  }

  /// A colour cannot change the physics, so a faulty one costs only itself.
  std::optional<Color> ownColor(const Node& material) {
    try {
      const Node* node = optionalChild(material, "color");
      if (node == nullptr) return std::nullopt;
      const std::vector<double> rgba = readNumbers(*node, "rgba", 4);
      Color color{};
      for (size_t i = 0; i < color.size(); ++i) color[i] = static_cast<float>(std::clamp(rgba[i], 0.0, 1.0));
      return color;
    } catch (const InputError& error) {
      warnings_.add({}, fmt::format("{} (the colour is left out)", error.what()));
      return std::nullopt;
    }
  }

  void define(const Node& material) {
    if (std::ranges::count(material.children, "texture", &Node::tag) > 0)
      warnings_.add(material.place, "a material's texture is not drawn");
    if (!material.children.empty()) colors_.emplace(material.text("name"), ownColor(material));
  }

  std::optional<Color> colorOf(const Node& material) {
    if (!material.children.empty()) return ownColor(material);
    const std::string& name = material.text("name");
    if (const auto found = colors_.find(name); found != colors_.end()) return found->second;
    if (!name.empty()) warnings_.add(material.place, "there is no material " + inQuotes(name));
    return std::nullopt;
  }

  Warnings& warnings_;
  std::map<std::string, std::optional<Color>> colors_;
};

}  // namespace

std::vector<Link> readLinks(const Node& robot, Warnings& warnings) {
  LinkReader reader(robot, warnings);
  std::vector<Link> links;
  for (const Node& node : robot.children) {
    if (node.tag != "link") continue;
    if (links.size() + 1 >= mjcf::kMostOfAKind)
      node.fail(fmt::format("the robot has more links than the limit of {}", mjcf::kMostOfAKind - 1));
    links.push_back(reader.read(node));
  }
  if (links.empty()) robot.fail("there is no <link>");
  return links;
}

}  // namespace kinegraph::urdf
