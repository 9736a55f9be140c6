// What mj_setConst does: from a row's fields, all of its derived parameters.
//
// They come from the robot at rest at qpos0. The inverse weight of a Jacobian row J is J M^-1 J'.
#pragma once

#include "sim/dynamics/coordinates.hpp"
#include "sim/dynamics/rigid_bodies.hpp"
#include "sim/dynamics/tendon_inertia.hpp"

namespace kinegraph {

template <class T>
class DerivePass {
 public:
  KG_HD DerivePass(Arena& arena, const Structure<T>& m, T* row = nullptr)
      : e_(arena, m, 0, {row, m.qpos0}), p_{m.layout, row}, jacobian_(e_.force), response_(e_.qacc) {}

  template <class Team>
  KG_HD void run(const Team& team) const {
    const Structure<T>& m = e_.m;
    spreadFields(team, m, p_);
    place(team, m.qpos0);
    for (const int i : team.share(m.paddedDofs())) {
      response_[i] = 0;
      e_.scratch[i] = 0;
    }
    factorCholesky(team, e_.mass);
    for (const int body : each(1, m.bodyCount)) weighBody(team, body);
    for (int first = 0; first < m.nv; first += groupSize(first)) weighDofs(team, first);
    for (const int tendon : each(m.tendonCount)) {
      const T weight = weighCoordinate(team, m.tendonCoordinates[tendon], 1);
      if (team.lane == 0) p_.tendonInvWeight(tendon) = weight;
    }
    for (const int i : each(m.actuatorCount)) {
      const PackedActuator<T>& actuator = m.actuators[i];
      weighCoordinate(team, actuator.coordinate, actuator.gear);
      const IndexRange reach = e_.reachOf(actuator.coordinate);
      const T* response = response_ + reach.begin;
      if (team.lane == 0) p_.acc0(actuator.id) = sqrt(dotPadded(response, response, reach.size()));
    }
    team.sync();
    spreadInvWeights(team, m, p_);
  }

  /// Puts the robot at rest in a pose, for `position`.
  template <class Team>
  KG_HD void place(const Team& team, const T* qpos) const {
    Evaluation<T, Variant::General> e = e_;
    e.in.qpos = qpos;
    for (const int i : team.share(e.m.paddedDofs())) e.qvel[i] = 0;
    forwardKinematics(team, e.m, qpos, e.k);
    computeVelocities(team, e.m, e.k, e.qvel, e.m.gravity, e.velocities, e.accelerations);
    computeMassAndBias(team, e);
    placeCoordinates(team, e);
    addTendonInertia(team, e);
  }
  KG_HD T position(int coordinate) const { return e_.coordinates[coordinate].position; }

  /// The inverse weight of a coordinate times a gear, after `run` and before another `place`.
  template <class Team>
  KG_HD T weighCoordinate(const Team& team, int coordinate, T gear) const {
    return weigh(team, e_.reachOf(coordinate), [&](int i) { return gear * e_.jacobianEntry(coordinate, i); });
  }

 private:
  /// Leaves J in `jacobian_`, and M^-1 J' in `response_`, over the dofs that J reaches.
  template <class Team, class Entry>
  KG_HD T weigh(const Team& team, IndexRange reach, const Entry& entry) const {
    const Structure<T>& m = e_.m;
    team.sync();
    for (const int i : team.share(reach.begin, reach.end)) {
      jacobian_[i] = i < m.nv ? entry(i) : 0;
      response_[i] = jacobian_[i];
    }
    solveCholesky(team, e_.mass, response_, e_.scratch, reach.begin >> 2, reach.end >> 2);
    return dotPadded(jacobian_ + reach.begin, response_ + reach.begin, reach.size());
  }

  KG_HD bool isPlainSlider(int body) const {
    return e_.m.linkBodies[body].plainSlider && norm(p_.centre(body)) <= T(kSameFrame);
  }
  KG_HD T inverseMass(int body) const { return 1 / greater(p_.mass(body), kTiny<T>); }

  /// The means over the three world axes, for a force at its centre of mass and for a torque.
  template <class Team>
  KG_HD void weighBody(const Team& team, int body) const {
    const Structure<T>& m = e_.m;
    const Attachment<T> frame = inertialFrame(m, p_, body);
    const Vec3<T> centre = e_.k.poseOf(frame).pos;
    const bool plain = isPlainSlider(body);
    for (const int kind : each(2)) {
      T mean = plain && kind == 0 ? inverseMass(body) : 0;
      for (const int axis : each(plain || m.links[frame.link].lastDof == kNone ? 0 : 3)) {
        const auto entry = [&](int i) {
          const Spatial<T> motion = e_.k.axisAt(m, i, centre);
          return m.dofs[i].moves.contains(frame.link) ? (kind == 0 ? motion.linear : motion.angular)[axis]
                                                      : T(0);
        };
        mean += weigh(team, e_.reachOf(m.links[frame.link].lastDof), entry) / 3;
      }
      if (team.lane == 0) p_.bodyInvWeight(body)[kind] = mean;
    }
  }

  /// The three slides of a free joint share their mean, as do three turns.
  KG_HD int groupSize(int dof) const {
    const DofKind kind = e_.m.dofs[dof].kind;
    return kind == DofKind::FreeSlide || kind == DofKind::Turn ? 3 : 1;
  }

  template <class Team>
  KG_HD void weighDofs(const Team& team, int first) const {
    const int count = groupSize(first), body = e_.m.links[e_.m.dofs[first].link].firstBody;
    T sum = 0;
    for (const int i : each(first, first + count)) sum += weighCoordinate(team, i, 1);
    if (isPlainSlider(body)) sum = inverseMass(body);
    for (const int i : team.share(first, first + count)) p_.dofInvWeight(i) = sum / T(count);
  }

  Evaluation<T, Variant::General> e_;
  ParameterRow<T> p_;
  T *jacobian_, *response_;
};

}  // namespace kinegraph
