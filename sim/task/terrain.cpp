#include "sim/task/terrain.hpp"

#include <fmt/ranges.h>
#include <tinyxml2.h>

#include <algorithm>

#include "sim/math/random.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/host_robot.hpp"

namespace kinegraph {
namespace {

constexpr const char* kGroundName = "rough_ground";
constexpr int kGroundColumns = 384, kGroundRows = 128, kStartColumn = 320;
constexpr double kCellsPerHeight = 3, kLeastCell = 0.1;  // the second in metres
constexpr int kLevels = 8;

class GroundPrinter : public tinyxml2::XMLPrinter {
 public:
  void element(const char* name, const std::vector<std::pair<const char*, std::string>>& attributes) {
    OpenElement(name);
    for (const auto& [key, value] : attributes) PushAttribute(key, value.c_str());
    CloseElement();
  }
};

template <class... Numbers>
std::string numbers(const Numbers&... all) {
  return fmt::format("{}", fmt::join(std::array{static_cast<double>(all)...}, " "));
}

/// With what a geom and a pair both have.
template <class Touching>
std::vector<std::pair<const char*, std::string>> withContactOf(
    const Touching& own, std::vector<std::pair<const char*, std::string>> attributes) {
  attributes.insert(attributes.end(), {{"condim", numbers(own.condim)},
                                       {"margin", numbers(own.margin)},
                                       {"gap", numbers(own.gap)},
                                       {"solref", fmt::format("{}", fmt::join(own.softness.solref, " "))},
                                       {"solimp", fmt::format("{}", fmt::join(own.softness.solimp, " "))}});
  return attributes;
}

/// From 0 to 99.
std::string elevations(double cell, double levelRadius) {
  std::string text;
  for (int row = 0; row < kGroundRows; ++row) {
    for (int column = 0; column < kGroundColumns; ++column) {
      const double away = cell * std::hypot(column - kStartColumn, row - (kGroundRows - 1) / 2.0);
      const double most = away < levelRadius ? 0 : std::min(1.2 * column / kStartColumn, 1.0);
      text += fmt::format("{} ", static_cast<int>(100 * most * RandomKey{}[row][column].uniform()));
    }
  }
  return text;
}

/// A place to start from, on the highest point within a robot's reach.
struct Spot {
  Vec3d place;
  double roughness;
};

void addSpots(const HeightField& field, const Posed& pose, double reach, std::vector<Spot>& spots) {
  constexpr int kAlong = 16;
  const auto pointAt = [&](int row, int column) {
    return pose * Vec3d{field.size[0] * (2.0 * column / (field.columns - 1) - 1),
                        field.size[1] * (2.0 * row / (field.rows - 1) - 1),
                        field.size[2] * field.heights[static_cast<size_t>(row) * field.columns + column]};
  };
  const auto cells = [&](int count, double half) {
    return static_cast<int>(std::min<double>(reach * count / (2 * half) + 1, count));
  };
  const int rows = cells(field.rows, field.size[1]), columns = cells(field.columns, field.size[0]);
  for (int spot = 0; spot < 3 * kAlong; ++spot) {
    const int row = field.rows * (3 + spot / kAlong) / 8,
              column = field.columns * (2 + spot % kAlong) / (kAlong + 3);
    double low = kInfinity<double>, high = -low;
    for (int i = std::max(row - rows, 0); i <= std::min(row + rows, field.rows - 1); ++i) {
      for (int j = std::max(column - columns, 0); j <= std::min(column + columns, field.columns - 1); ++j) {
        low = std::min(low, pointAt(i, j).z);
        high = std::max(high, pointAt(i, j).z);
      }
    }
    spots.push_back({{pointAt(row, column).x, pointAt(row, column).y, high}, high - low});
  }
}

}  // namespace

std::string roughGroundXml(const Model& model, const Vec3d& start, double height) {
  const HostRobot robot(model);
  int floor = kNone;
  for (int geom = 0; geom < std::ssize(model.geoms); ++geom) {
    if (model.geoms[geom].type == GeomType::HeightField)
      throw InputError({model.path}, "the model has a height field already, and training goes up that one");
    const bool level = robot.pose({FrameKind::Geom, geom}).quat.zAxis().z > 0.999;
    if (floor == kNone && model.geoms[geom].type == GeomType::Plane && level && canCollide(model, geom))
      floor = geom;
  }
  if (floor == kNone)
    throw InputError({model.path}, "rough ground lies on a level plane, and the model has none");
  const Geom& plane = model.geoms[floor];
  const double ground = robot.pose({FrameKind::Geom, floor}).pos.z,
               cell = std::max(kCellsPerHeight * height, kLeastCell);
  // Its lowest points lie under the plane, so that a foot does not touch both at once.
  const double sunk = height / 10, middle = (kGroundColumns - 1) / 2.0;
  GroundPrinter xml;
  xml.OpenElement("asset");
  xml.element("hfield", {{"name", kGroundName},
                         {"nrow", numbers(kGroundRows)},
                         {"ncol", numbers(kGroundColumns)},
                         {"size", numbers(cell * middle, cell * (kGroundRows - 1) / 2, height + sunk, 0.1)},
                         {"elevation", elevations(cell, std::max(2 * (start.z - ground), 0.5) + cell)}});
  xml.CloseElement();
  xml.OpenElement("worldbody");
  xml.element("geom",
              withContactOf(
                  plane, {{"name", kGroundName},
                          {"type", "hfield"},
                          {"hfield", kGroundName},
                          {"pos", numbers(start.x + cell * (middle - kStartColumn), start.y, ground - sunk)},
                          {"contype", numbers(plane.contype)},
                          {"conaffinity", numbers(plane.conaffinity)},
                          {"priority", numbers(plane.priority)},
                          {"friction", numbers(plane.friction.x, plane.friction.y, plane.friction.z)},
                          {"group", "0"},
                          {"rgba", "0.55 0.5 0.42 1"}}));
  xml.CloseElement();
  xml.OpenElement("contact");
  for (const ContactPair& pair : model.pairs) {
    if (pair.geom1 != floor && pair.geom2 != floor) continue;
    xml.element("pair",
                withContactOf(pair, {{"geom1", kGroundName},
                                     {"geom2", model.geoms[pair.geom1 + pair.geom2 - floor].name},
                                     {"friction", fmt::format("{}", fmt::join(pair.friction, " "))}}));
  }
  xml.CloseElement();
  return xml.CStr();
}

std::vector<double> courseOver(const Model& model, const Vec3d& start, const Stance& stance) {
  double reach = stance.height / 2;
  for (const Vec3d& foot : stance.footPlaces) reach = std::max(reach, 1.5 * std::hypot(foot.x, foot.y));
  const HostRobot robot(model);
  std::vector<Spot> spots;
  for (int index = 0; index < std::ssize(model.geoms); ++index) {
    const Geom& geom = model.geoms[index];
    if (geom.type == GeomType::HeightField && canCollide(model, index))
      addSpots(model.heightFields[geom.asset], robot.pose({FrameKind::Geom, index}), reach, spots);
  }
  std::ranges::stable_sort(spots, {}, &Spot::roughness);
  std::vector<double> course;
  for (size_t level = 0; level < kLevels && !spots.empty(); ++level) {
    const Vec3d shift = spots[level * (spots.size() - 1) / (kLevels - 1)].place -
                        Vec3d{start.x, start.y, start.z - stance.height};
    for (const double value : {shift.x, shift.y, shift.z}) course.push_back(std::ceil(1e3 * value) / 1e3);
  }
  return course;
}

}  // namespace kinegraph
