#include "sim/packed/precision.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/packed/contact_law.hpp"
#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

// The bounds leave a margin below where tests/mjcf/compare_precisions.py finds f32 straying from f64.
constexpr double kMostCancellation =
    2e5;  // of the terms of a diagonal entry of M, over the inertia that is left
constexpr double kMostStiffness = 2e4;   // of a contact, over the mass that it holds
constexpr double kSlightFriction = 0.1;  // above it, a PyramidGive would change how contacts share a load
constexpr double kMostRadii = 4000;      // from the origin

/// In the world at qpos0, but with free bodies and slides as in `qpos`.
std::vector<Posed> bodyPoses(const Model& model, std::span<const double> qpos) {
  std::vector<Posed> poses{Posed::identity()};
  for (const Body& body : std::span(model.bodies).subspan(1)) {
    Posed pose = poses[body.parent] * body.pose;
    for (const Joint& joint :
         std::span(model.joints).subspan(std::max(body.firstJoint, 0), body.jointCount)) {
      const double* q = &qpos[joint.qposAddress];
      if (joint.type == JointType::Free) pose.pos = Vec3d::load(q);
      if (joint.type == JointType::Slide)
        pose.pos += pose.quat * joint.axis * (*q - model.qpos0[joint.qposAddress]);
    }
    poses.push_back(pose);
  }
  return poses;
}

/// M is summed about the root of each tree, and its factor takes away what the other joints let give.
std::optional<std::string> findLostInertia(const Model& model) {
  const std::vector<Posed> poses = bodyPoses(model, model.qpos0);
  const int count = static_cast<int>(model.bodies.size());
  std::vector<int> roots(count);
  for (int i = 1; i < count; ++i) {
    const int above = roots[model.bodies[i].parent];
    roots[i] = above == 0 && model.bodies[i].jointCount > 0 ? i : above;
  }
  std::vector<double> masses(count), moments(count);  // of each subtree
  for (int i = count - 1; i > 0; --i) {
    const Body& body = model.bodies[i];
    const Vec3d arm = poses[i] * body.inertialPose.pos - poses[roots[i]].pos;
    masses[i] += body.mass;
    moments[i] += body.mass * dot(arm, arm) + std::max({body.inertia.x, body.inertia.y, body.inertia.z});
    masses[body.parent] += masses[i];
    moments[body.parent] += moments[i];
  }
  for (const Joint& joint : model.joints) {
    const int last = joint.dofAddress + dofCount(joint.type) - 1;
    const double ratio =
        model.dofInvWeight[last] * (joint.type == JointType::Slide ? masses : moments)[joint.body];
    if (ratio > kMostCancellation)
      return located(joint.source,
                     fmt::format("this joint moves 1/{:.2g} of the inertia that its bodies have", ratio));
  }
  return std::nullopt;
}

std::optional<std::string> findStiffContact(const Model& model) {
  const PackedModel<float> packed = packModel<float>(model, Contacts::On);
  const bool elliptic = model.options.cone == FrictionCone::Elliptic;
  for (size_t i = 0; i < packed.pairLaws.size(); ++i) {
    const PairLaw<float>& law = packed.pairLaws[i];
    const ContactLaw<float> mixed{packed.view, law, packed.parameters()};
    const double impedance = std::max(law.compliance.low, law.compliance.high);
    const bool stiff =
        elliptic ? law.condim > 1 && model.options.impratio * impedance / (1 - impedance) > kMostStiffness
                 : mixed.give().normal > 0 && mixed.friction(0) > kSlightFriction;
    if (!stiff) continue;
    return located(
        model.geoms[packed.colliders[packed.pairs[i].second].geom].source,
        fmt::format("a solimp of {:.4g} with an impratio of {:g} makes this geom's contacts all but rigid",
                    impedance, model.options.impratio));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> whyTooStiffForF32(const Model& model) {
  const std::optional<std::string> lost = findLostInertia(model);
  return lost ? lost : findStiffContact(model);
}

std::optional<std::string> whyTooFarForF32(const Model& model, std::span<const double> qpos) {
  const std::vector<Posed> poses = bodyPoses(model, qpos);
  std::vector<double> radii;  // of gyration, of the bodies with joints
  const Body* farthest = nullptr;
  double distance = 0;
  for (size_t i = 0; i < poses.size(); ++i) {
    const Body& body = model.bodies[i];
    if (body.jointCount == 0 || body.mass == 0) continue;
    radii.push_back(sqrt((body.inertia.x + body.inertia.y + body.inertia.z) / body.mass));
    if (norm(poses[i].pos) <= distance) continue;
    distance = norm(poses[i].pos);
    farthest = &body;
  }
  if (farthest == nullptr) return std::nullopt;
  std::ranges::nth_element(radii, radii.begin() + std::ssize(radii) / 2);
  const double radius = radii[radii.size() / 2];
  if (distance <= kMostRadii * radius) return std::nullopt;
  return located(farthest->source,
                 fmt::format("this body starts {:.3g} m from the origin, among bodies of about {:.2g} m",
                             distance, 2 * radius));
}

}  // namespace kinegraph
