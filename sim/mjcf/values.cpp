#include "sim/mjcf/values.hpp"

#include <fmt/format.h>

#include "sim/mjcf/settings.hpp"

namespace kinegraph::mjcf {
namespace {

Vec3d unitOrFail(const Vec3d& vector, const Node& node, std::string_view name) {
  if (dot(vector, vector) < kNegligible) node.failAt(name, fmt::format("{} gives no direction", name));
  return vector / norm(vector);
}

/// The shortest turn from +z to `direction`.
Quatd turnZTo(const Vec3d& direction) {
  const Vec3d axis = cross(Vec3d::unit(2), direction);
  const double sine = dot(axis, axis) < kNegligible ? 0 : norm(axis);
  return Quatd::aboutAxis(sine > 0 ? axis / sine : Vec3d::unit(0), atan2(sine, direction.z));
}

/// Shepperd's method: the largest component comes from the diagonal, and is positive.
Quatd quatFromAxes(const Mat3d& m) {
  const double trace = m.x.x + m.y.y + m.z.z;
  const Vec3d skew{m.y.z - m.z.y, m.z.x - m.x.z, m.x.y - m.y.x};
  if (trace > 0) return normalized(Quatd{1 + trace, skew});
  const int i = m.x.x > m.y.y && m.x.x > m.z.z ? 0 : m.y.y > m.z.z ? 1 : 2;
  return normalized(Quatd{skew[i], m.column(i) + m.transposed().column(i) + Vec3d::unit(i) * (1 - trace)});
}

Quatd readOrientation(const Node& node) {
  if (node.has("euler")) return eulerRotation(node.get("euler", Vec3d{}), *node.compiler);
  if (node.has("zaxis")) return turnZTo(readDirection(node, "zaxis", {}));
  if (node.has("axisangle")) {
    return Quatd::aboutAxis(readDirection(node, "axisangle", {}),
                            node.compiler->radians(node.numbers("axisangle")[3]));
  }
  if (node.has("xyaxes")) {
    const Vec3d x = readDirection(node, "xyaxes", {}), given = Vec3d::load(&node.numbers("xyaxes")[3]);
    const Vec3d y = unitOrFail(given - x * dot(x, given), node, "xyaxes");
    return quatFromAxes({x, y, cross(x, y)});
  }
  return readQuaternion(node, "quat");
}

}  // namespace

double readPositive(const Node& node, std::string_view name, double fallback) {
  const double value = node.get(name, fallback);
  if (value <= 0) node.failAt(name, fmt::format("{} must be positive, not {}", name, value));
  return value;
}

void checkNonNegative(const Node& node, std::string_view name) {
  for (const double value : node.numbers(name)) {
    if (value < 0) node.failAt(name, fmt::format("{} cannot be negative, and has {}", name, value));
  }
}

double readNonNegative(const Node& node, std::string_view name, double fallback) {
  checkNonNegative(node, name);
  return node.get(name, fallback);
}

Vec3d readDirection(const Node& node, std::string_view name, const Vec3d& fallback) {
  return unitOrFail(node.get(name, fallback), node, name);
}

Quatd readQuaternion(const Node& node, std::string_view name) {
  const Quatd quat = Quatd::load(node.get(name, std::array<double, 4>{1}).data());
  if (quat.w == 0 && dot(quat.v, quat.v) == 0) {
    node.failAt(name, fmt::format("{} is all zeros; no rotation is written '1 0 0 0'", name));
  }
  return normalized(quat);
}

void identify(const Node& node, Element& element) { element = {node.text("name"), node.place.location()}; }

JointType jointTypeOf(const Node& joint) {
  return joint.tag == "freejoint" ? JointType::Free : joint.get("type", JointType::Hinge);
}

Posed readPose(const Node& node) { return {node.get("pos", Vec3d{}), readOrientation(node)}; }

Quatd eulerRotation(const Vec3d& angles, const CompilerSettings& compiler) {
  Quatd rotation = Quatd::identity();
  for (int i = 0; i < 3; ++i) {
    const char letter = compiler.eulerSequence[i];
    const bool movingAxis = letter >= 'x';
    const Quatd turn =
        Quatd::aboutAxis(Vec3d::unit(letter - (movingAxis ? 'x' : 'X')), compiler.radians(angles[i]));
    rotation = movingAxis ? rotation * turn : turn * rotation;
  }
  return normalized(rotation);
}

Posed readShapePose(const Node& node, GeomType type, Vec3d& size) {
  if (!node.has("fromto")) return readPose(node);
  const bool round = type == GeomType::Capsule || type == GeomType::Cylinder;
  if (!round && type != GeomType::Box && type != GeomType::Ellipsoid) {
    node.fail("fromto needs the type capsule, cylinder, box or ellipsoid");
  }
  if (norm(node.get("pos", Vec3d{})) > 0) node.fail("both pos and fromto give the position");
  const Vec3d from = node.get("fromto", Vec3d{}), to = Vec3d::load(&node.numbers("fromto")[3]);
  const double half = norm(from - to) / 2;
  size = round ? Vec3d{size.x, half, size.z} : Vec3d{size.x, size.x, half};
  return {(from + to) / 2.0, turnZTo(unitOrFail(from - to, node, "fromto"))};
}

void checkShapeSize(const Node& node, GeomType type, const Vec3d& size) {
  const auto require = [&](bool met, const std::string& what) {
    if (!met) node.fail(fmt::format("size must give {}, and is '{} {} {}'", what, size.x, size.y, size.z));
  };
  if (type == GeomType::Plane) require(size.z > 0, "a positive grid spacing as its third number");
  if (type == GeomType::Sphere) require(size.x > 0, "a positive radius");
  if (type == GeomType::Capsule || type == GeomType::Cylinder) {
    require(size.x > 0 && size.y > 0, "a positive radius and half length");
  }
  if (type == GeomType::Box || type == GeomType::Ellipsoid) {
    require(size.x > 0 && size.y > 0 && size.z > 0, "three positive half sizes");
  }
}

Range readRange(const Node& node, const std::string& prefix, Warnings& warnings) {
  const std::string name = prefix + "range", limited = prefix + "limited";
  const auto [low, high] = node.get(name, std::array<double, 2>{});
  const Choice choice = node.get(limited, Choice::Auto);
  const bool given = low != 0 || high != 0;
  if (choice == Choice::Auto && given && !node.compiler->autoLimits) {
    node.failAt(name, fmt::format("with autolimits='false', {} needs {} beside it", name, limited));
  }
  const bool bounded = std::isfinite(low) || std::isfinite(high);
  if (low < high) return {choice != Choice::No && bounded, low, high};
  const std::string fault = fmt::format("{} '{} {}' does not go from low to high", name, low, high);
  if (choice == Choice::Yes)
    node.failAt(name, given ? fault : fmt::format("it is limited but has no {}", name));
  if (choice == Choice::Auto && given) {
    warnings.add(node.placeOf(name), node.label() + ": " + fault + ", so it sets no limit, as in MuJoCo");
  }
  return {false, low, high};
}

Softness readSoftness(const Node& node, Warnings& warnings, const std::string& suffix) {
  Softness softness;
  node.read("solref" + suffix, softness.solref);
  node.read("solimp" + suffix, softness.solimp);
  if ((softness.solref[0] > 0) != (softness.solref[1] > 0)) {
    warnings.add(node.placeOf("solref" + suffix),
                 "a solref with only one positive number gives way to '0.02 1', as in MuJoCo");
  }
  return softness;
}

double readServoDamping(const Node& node, double fallback) {
  if (node.has("kv") && node.has("dampratio")) node.fail("both kv and dampratio give the damping");
  if (node.has("kv")) return -readNonNegative(node, "kv", 0);
  return node.has("dampratio") ? readNonNegative(node, "dampratio", 0) : fallback;
}

int readCondim(const Node& node) {
  const int condim = node.get("condim", 3);
  if (condim != 1 && condim != 3 && condim != 4 && condim != 6)
    node.failAt("condim", "condim must be 1, 3, 4 or 6");
  return condim;
}

void readPassive(const Node& node, Passive& passive, Warnings& warnings) {
  const auto stiffness = node.get("stiffness", std::array<double, 3>{});
  const auto damping = node.get("damping", std::array<double, 3>{});
  if (damping[0] < 0 || damping[2] < 0) checkNonNegative(node, "damping");  // the middle one may be
  passive.stiffness = stiffness[0];
  passive.higherStiffness = {stiffness[1], stiffness[2]};
  passive.damping = damping[0];
  passive.higherDamping = {damping[1], damping[2]};
  passive.armature = readNonNegative(node, "armature", 0);
  passive.frictionLoss = readNonNegative(node, "frictionloss", 0);
  node.read("margin", passive.margin);
  passive.actuatorForceRange = readRange(node, "actuatorfrc", warnings);
  passive.limitSoftness = readSoftness(node, warnings, "limit");
  passive.frictionSoftness = readSoftness(node, warnings, "friction");
}

}  // namespace kinegraph::mjcf
