#include <algorithm>
#include <utility>

#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

/// A body's frame in its link.
struct Placement {
  int link;
  Posed pose;
};

template <class T>
std::vector<Placement> packLinks(const Model& model, PackedModel<T>& packed) {
  std::vector<Placement> placements{{0, Posed::identity()}};
  packed.links.push_back({.pose = Pose<T>::identity(), .lastDof = kNone});
  for (size_t i = 1; i < model.bodies.size(); ++i) {
    const Body& body = model.bodies[i];
    const Placement inParent{placements[body.parent].link, placements[body.parent].pose * body.pose};
    if (body.jointCount == 0 && !body.mocap) {
      placements.push_back(inParent);
      continue;
    }
    const int link = static_cast<int>(packed.links.size());
    placements.push_back({link, Posed::identity()});
    packed.links.push_back({.pose = inParent.pose.as<T>(),
                            .parent = inParent.link,
                            .root = inParent.link == 0 ? link : packed.links[inParent.link].root,
                            .joints = {body.firstJoint, body.firstJoint + body.jointCount}});
  }
  for (int link = static_cast<int>(packed.links.size()) - 1; link >= 0; --link) {
    int& end = packed.links[link].subtreeEnd;
    end = std::max(end, link + 1);
    int& parentEnd = packed.links[packed.links[link].parent].subtreeEnd;
    parentEnd = std::max(parentEnd, end);
  }
  return placements;
}

/// A leaf on the world that only slides along its own axes, with its inertia in its own frame.
bool isPlainSlider(const Model& model, int index) {
  const Body& body = model.bodies[index];
  const auto isChild = [&](const Body& other) { return other.parent == index; };
  const Body& parent = model.bodies[body.parent];
  const bool onWorld = body.parent == 0 || (parent.parent == 0 && parent.jointCount == 0);
  if (body.jointCount == 0 || !onWorld || norm(body.inertialPose.quat.v) > kSameFrame ||
      std::ranges::any_of(model.bodies, isChild)) {
    return false;
  }
  return std::all_of(&model.joints[body.firstJoint], &model.joints[body.firstJoint] + body.jointCount,
                     [](const Joint& joint) {
                       const int axes = (joint.axis.x != 0) + (joint.axis.y != 0) + (joint.axis.z != 0);
                       return joint.type == JointType::Slide && norm(joint.pos) == 0 && axes == 1;
                     });
}

template <class T>
void packLinkBodies(const Model& model, const std::vector<Placement>& placements, PackedModel<T>& packed) {
  for (Link<T>& link : packed.links) link.firstBody = link.mocap = kNone;
  for (int i = 0, mocap = 0; i < std::ssize(model.bodies); ++i) {
    const bool placed = model.movingMocap.empty() && model.bodies[i].mocap;
    if (placed) packed.links[placements[i].link].mocap = mocap++;
  }
  for (int i = 0; i < std::ssize(model.movingMocap); ++i)
    packed.links[placements[model.movingMocap[i]].link].mocap = i;
  packed.linkBodies.resize(model.bodies.size());
  for (int i = static_cast<int>(model.bodies.size()) - 1; i >= 0; --i) {
    int end = i + 1;
    while (end < std::ssize(model.bodies) && model.bodies[end].parent == i)
      end = packed.linkBodies[end].subtreeEnd;
    packed.linkBodies[i] = {.next = std::exchange(packed.links[placements[i].link].firstBody, i),
                            .subtreeEnd = end,
                            .inertialQuat = model.bodies[i].inertialPose.quat.as<T>(),
                            .plainSlider = isPlainSlider(model, i)};
  }
}

/// In round r, a node whose depth has bit r set takes in its nearest ancestor whose depth has not.
/// The nodes are those from `first`; a root's parent is before that.
template <class Node>
PrefixRounds packRounds(const std::vector<Node>& nodes, int first, std::vector<PrefixRounds::Hop>& hops) {
  std::vector<int> depths(nodes.size());
  std::vector<std::vector<PrefixRounds::Hop>> rounds;
  for (int node = first; node < std::ssize(nodes); ++node) {
    const int depth = depths[node] = nodes[node].parent < first ? 0 : depths[nodes[node].parent] + 1;
    for (size_t round = 0; depth >> round != 0; ++round) {
      rounds.resize(std::max(rounds.size(), round + 1));
      int above = node;
      while ((depths[above] >> round & 1) != 0) above = nodes[above].parent;
      if (above != node) rounds[round].push_back({static_cast<short>(node), static_cast<short>(above)});
    }
  }
  size_t width = 0;
  for (const auto& round : rounds) width = std::max(width, round.size());
  for (auto& round : rounds) {
    round.resize(width, {kNone, kNone});
    appendAll(hops, round);
  }
  return {.count = static_cast<int>(rounds.size()), .width = static_cast<int>(width)};
}

template <class T>
void packChains(PackedModel<T>& packed) {
  for (int link = 1; link < std::ssize(packed.links); ++link) {
    const int parent = packed.links[link].parent;
    if (parent == 0 || parent != link - 1) packed.chains.push_back({parent, link, link});
    ++packed.chains.back().end;
  }
  // A lone link on the world has nothing to sum.
  std::erase_if(packed.chains, [](const Chain& c) { return c.parent == 0 && c.end == c.begin + 1; });
}

/// Dof `k` of a joint, without its place in the tree.
template <class T>
Dof<T> describeDof(const Model& model, const Joint& joint, int k) {
  Dof<T> dof{.kind = joint.type == JointType::Hinge ? DofKind::Hinge : DofKind::Slide,
             .qposAddress = joint.qposAddress,
             .springQuat = Quat<T>::identity()};
  if (dofCount(joint.type) == 1) return dof;
  const bool free = joint.type == JointType::Free;
  dof.kind = free && k < 3 ? DofKind::FreeSlide : DofKind::Turn;
  dof.component = k % 3;
  dof.qposAddress += free ? std::min(k, 3) : 0;
  if (dof.kind == DofKind::Turn)
    dof.springQuat = Quatd::load(&model.qposSpring[dof.qposAddress]).template as<T>();
  return dof;
}

template <class T>
void appendDof(Dof<T> dof, int linkIndex, PackedModel<T>& packed) {
  Link<T>& link = packed.links[linkIndex];
  const int index = static_cast<int>(packed.dofs.size());
  const int placeInTurn = dof.kind == DofKind::Turn ? dof.component : 0;
  dof.parent = link.lastDof;
  dof.link = linkIndex;
  dof.root = link.root;
  dof.parentLink = link.parent;
  dof.moves = {linkIndex, link.subtreeEnd};
  dof.upstream = placeInTurn == 0 ? dof.parent : packed.dofs[index - placeInTurn].parent;
  dof.jointEnd = dof.kind == DofKind::Turn ? index - placeInTurn + 2 : index;
  dof.ancestors.begin = static_cast<int>(packed.massEntries.size());
  packed.dofs.push_back(dof);
  for (int i = index; i != kNone; i = packed.dofs[i].parent) {
    packed.massEntries.push_back({static_cast<short>(index), static_cast<short>(i)});
    packed.dofs[i].descendantsEnd = index + 1;
  }
  packed.dofs.back().ancestors.end = static_cast<int>(packed.massEntries.size());
  link.lastDof = index;
}

template <class T>
void packDofs(const Model& model, PackedModel<T>& packed) {
  const Integrator integrator = model.options.integrator;
  for (size_t i = 1; i < packed.links.size(); ++i) {
    Link<T>& link = packed.links[i];
    link.lastDof = packed.links[link.parent].lastDof;
    for (int j = link.joints.begin; j < link.joints.end; ++j) {
      const Joint& joint = model.joints[j];
      const bool loneFreeBody = joint.type == JointType::Free && link.subtreeEnd == static_cast<int>(i) + 1;
      packed.joints.push_back({joint.type, joint.qposAddress, joint.dofAddress, joint.pos.as<T>(),
                               joint.axis.as<T>(), T(model.qpos0[joint.qposAddress])});
      for (int k = 0; k < dofCount(joint.type); ++k) {
        Dof<T> dof = describeDof<T>(model, joint, k);
        dof.gyroscopic =
            integrator == Integrator::Implicit || (integrator == Integrator::ImplicitFast && loneFreeBody);
        packed.dofSources.push_back({j, T(joint.actuatorDamping), T(joint.actuatorArmature)});
        appendDof(dof, static_cast<int>(i), packed);
      }
    }
  }
}

template <class T>
void packCounterweights(const Model& model, PackedModel<T>& packed) {
  for (int i = 1; i < packed.view.bodyCount; ++i) {
    const Body& body = model.bodies[i];
    if (body.gravityCompensation == 0 || !packed.moves(i)) continue;
    packed.counterweights.push_back({i, T(body.gravityCompensation)});
  }
}

Vec3d ellipsoidRadii(const Geom& geom) {
  const Vec3d& size = geom.size;
  if (geom.type == GeomType::Sphere) return {size.x, size.x, size.x};
  if (geom.type == GeomType::Capsule) return {size.x, size.x, size.x + size.y};
  return geom.type == GeomType::Cylinder ? Vec3d{size.x, size.x, size.y} : size;
}

template <class T>
void packFluidBodies(const Model& model, PackedModel<T>& packed) {
  const auto feelsFluid = [&](int body) {
    return packed.moves(body) &&
           (model.bodies[body].mass >= kTiny<double> || packed.varied.has(Field::BodyMass));
  };
  std::vector<bool> hasEllipsoids(model.bodies.size());
  for (const Geom& geom : model.geoms) {
    const FluidShape& fluid = geom.fluid;
    if (!fluid.enabled || !feelsFluid(geom.body)) continue;
    hasEllipsoids[geom.body] = true;
    packed.fluidBodies.push_back({geom.body, packed.attach(geom.body, geom.pose), true,
                                  ellipsoidRadii(geom).as<T>(), T(fluid.bluntDrag), T(fluid.slenderDrag),
                                  T(fluid.angularDrag), T(fluid.kuttaLift), T(fluid.magnusLift),
                                  fluid.virtualMass.as<T>(), fluid.virtualInertia.as<T>()});
  }
  for (int i = 1; i < packed.view.bodyCount; ++i) {
    if (!hasEllipsoids[i] && feelsFluid(i))
      packed.fluidBodies.push_back({.body = i, .frame = packed.bodies[i]});
  }
}

}  // namespace

template <class T>
void packTree(const Model& model, PackedModel<T>& packed) {
  const std::vector<Placement> placements = packLinks(model, packed);
  packed.qpos0.assign(model.qpos0.begin(), model.qpos0.end());
  packLinkBodies(model, placements, packed);
  packChains(packed);
  packDofs(model, packed);
  packed.view.linkRounds = packRounds(packed.links, 1, packed.linkHops);
  packed.view.dofRounds = packRounds(packed.dofs, 0, packed.dofHops);
  for (const Placement& body : placements)
    packed.bodies.push_back({body.link, body.pose.as<T>(), static_cast<int>(packed.bodies.size())});
  for (const Geom& geom : model.geoms) packed.geoms.push_back(packed.attach(geom.body, geom.pose));
  for (const Site& site : model.sites) packed.sites.push_back(packed.attach(site.body, site.pose));

  // With springs and dampers both off, MuJoCo leaves out every passive force.
  const Options& options = model.options;
  if (!options.flags.spring && !options.flags.damper) return;
  if (options.flags.gravity) packCounterweights(model, packed);
  if (options.density > 0 || options.viscosity > 0) packFluidBodies(model, packed);
}

template <class T>
void packSteering(const Model& model, PackedModel<T>& packed) {
  for (const Actuator& actuator : model.actuators) {
    if (actuator.transmission != Transmission::Mocap) continue;
    const int axis = static_cast<int>(std::ranges::max_element(actuator.gear) - actuator.gear.begin());
    const int link = packed.bodies[actuator.target].link;
    // As for any Turn, the address is that of its triple; but here in a state row.
    packed.dofs.push_back({.kind = axis < 3 ? DofKind::FreeSlide : DofKind::Turn,
                           .qposAddress = model.nq + model.nv + actuator.actAddress - axis % 3,
                           .component = axis % 3,
                           .parent = kNone,
                           .link = link,
                           .root = link,
                           .moves = {link, packed.links[link].subtreeEnd},
                           .upstream = kNone,
                           .jointEnd = kNone,
                           .gyroscopic = model.options.integrator == Integrator::Implicit});
    ++packed.view.steeringCount;
    packed.view.generalDynamics = true;
  }
}

template void packSteering(const Model&, PackedModel<float>&);
template void packSteering(const Model&, PackedModel<double>&);
template void packTree(const Model&, PackedModel<float>&);
template void packTree(const Model&, PackedModel<double>&);

}  // namespace kinegraph
