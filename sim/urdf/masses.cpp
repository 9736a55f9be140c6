#include "sim/urdf/masses.hpp"

#include <fmt/format.h>

namespace kinegraph::urdf {
namespace {

constexpr double kLeastMass = 1e-12;    // kg
constexpr double kLeastMoment = 1e-12;  // kg m^2

/// A possible set of moments near `moments`. Both have the largest first.
Vec3d possibleMoments(Vec3d moments, double mass) {
  constexpr double kPointGyration = 1e-5, kMostForPoint = 5e-6;  // m^2 and kg m^2: a ball of 5 mm
  if (moments.x < kLeastMoment)
    return Vec3d{1, 1, 1} * std::clamp(mass * kPointGyration, kLeastMoment, kMostForPoint);
  for (int i = 1; i < 3; ++i) {
    if (moments[i] < kLeastMoment) moments[i] = std::max(1e-3 * moments.x, kLeastMoment);
  }
  // A little beyond equality, since MuJoCo's test has no room for rounding.
  const double lack = std::max(0.0, moments.x * (1 + 1e-12) - moments.y - moments.z);
  return {moments.x, moments.y + lack / 2, moments.z + lack / 2};
}

void repairInertia(Link& link, Warnings& warnings) {
  MassPart& part = link.inertial;
  if (part.mass < kLeastMass && part.inertia.x < kLeastMoment) {
    part = {};
    return;
  }
  const Vec3d given = part.inertia, moments = possibleMoments(given, part.mass);
  part.inertia = moments;
  if (norm(moments - given) < 1e-9 * moments.x) return;
  warnings.add(link.inertialPlace,
               fmt::format("link {}: no rigid body has the moments of inertia {:.3g} {:.3g} {:.3g}; they "
                           "become {:.3g} {:.3g} {:.3g}",
                           inQuotes(link.name), given.x, given.y, given.z, moments.x, moments.y, moments.z));
}

/// The links that a joint moves, and that have no mass among the links that are fixed to them.
std::vector<int> weightlessLinks(const Robot& robot) {
  std::vector<bool> weighs(robot.links.size());
  for (int i = 0; i < robot.linkCount(); ++i) {
    const int carrier = robot.carrier(i);
    if (carrier != kNone && robot.links[i].inertial.mass >= kLeastMass) weighs[carrier] = true;
  }
  std::vector<int> links;
  for (int i = 0; i < robot.linkCount(); ++i) {
    if (robot.links[i].joint.kind != JointKind::Fixed && !weighs[i]) links.push_back(i);
  }
  return links;
}

}  // namespace

double totalMass(const Robot& robot) {
  double mass = 0;
  for (const Link& link : robot.links) mass += link.inertial.mass;
  return mass;
}

void repairMasses(Robot& robot, Warnings& warnings) {
  if (robot.isWorld(0)) robot.links[0].inertial = {};
  for (Link& link : robot.links) repairInertia(link, warnings);
  const double total = totalMass(robot);
  const std::vector<int> weightless = weightlessLinks(robot);
  if (total < kLeastMass && !weightless.empty()) {
    warnings.add(robot.place, "no link has a mass, so each one that moves is given 1 kg and 0.01 kg m^2");
    for (const int i : weightless) robot.links[i].inertial = {.mass = 1, .inertia = {0.01, 0.01, 0.01}};
    return;
  }
  for (const int i : weightless) {
    Link& link = robot.links[i];
    link.inertial.mass = std::max(1e-8 * total, kLeastMass);
    link.inertial.inertia = possibleMoments(link.inertial.inertia, link.inertial.mass);
    // Without it the mass matrix is singular at the end of a limb, and where two such axes line up.
    link.joint.armature = 1e-5 * total;
    warnings.add(
        link.inertialPlace,
        fmt::format("link {} moves but has no mass; it gets {:.3g} kg, and its joint an armature of {:.3g}",
                    inQuotes(link.name), link.inertial.mass, link.joint.armature));
  }
}

}  // namespace kinegraph::urdf
