// The derived parameters that need no dynamics.
#pragma once

#include "sim/math/team.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

/// A body's centre of mass and principal axes.
template <class T, class N>
KG_HD Attachment<T> inertialFrame(const Structure<T>& m, const ParameterRow<N>& p, int body) {
  return {m.bodies[body].link, m.bodies[body].pose * Pose<T>{p.centre(body), m.linkBodies[body].inertialQuat},
          body};
}

/// The bodies of a link as one.
template <class T>
KG_HD RigidMass<T> weldBodies(const Structure<T>& m, const ParameterRow<T>& p, int link) {
  T mass = 0;
  Vec3<T> moment{};
  for (int body = m.links[link].firstBody; body != kNone; body = m.linkBodies[body].next) {
    mass += p.mass(body);
    moment += inertialFrame(m, p, body).pose.pos * p.mass(body);
  }
  RigidMass<T> whole{.mass = mass, .centre = mass > 0 ? moment / mass : Vec3<T>{}};
  for (int body = m.links[link].firstBody; body != kNone; body = m.linkBodies[body].next) {
    const Pose<T> frame = inertialFrame(m, p, body).pose;
    const Inertia<T> part = Inertia<T>::of({.mass = p.mass(body), .diagonal = p.moments(body)},
                                           {frame.pos - whole.centre, frame.quat});
    whole.diagonal += part.diagonal;
    whole.offDiagonal += part.offDiagonal;
  }
  return whole;
}

/// From the fields, the links' masses and the dofs' CoordinateParameters.
template <class Team, class T>
KG_HD void spreadFields(const Team& team, const Structure<T>& m, const ParameterRow<T>& p) {
  for (const int link : team.share(1, m.linkCount)) p.link(link) = weldBodies(m, p, link);
  for (const int i : team.share(m.nv)) {
    const DofSource<T>& source = m.dofSources[i];
    p.coordinate(i) = {.stiffness = m.springs ? p[Field::JntStiffness][source.joint] : 0,
                       .damping = m.dampers ? p[Field::DofDamping][i] + source.actuatorDamping : 0,
                       .armature = p[Field::DofArmature][i] + source.actuatorArmature,
                       .frictionLoss = p[Field::DofFrictionLoss][i]};
  }
  team.sync();
}

/// From the inverse weights of bodies, dofs and tendons, those of the constraints.
template <class Team, class T>
KG_HD void spreadInvWeights(const Team& team, const Structure<T>& m, const ParameterRow<T>& p) {
  for (const int i : team.share(m.constraintCount)) {
    const int* places = m.constraints[i].weights;
    p.constraintInvWeight(i) = p.numbers[places[0]] + (places[1] == kNone ? 0 : p.numbers[places[1]]);
  }
}

}  // namespace kinegraph
