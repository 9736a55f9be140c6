// What mj_setConst does: from a row's fields, all of its derived parameters.
//
// They come from the robot at rest at qpos0. The inverse weight of a Jacobian row J is J M^-1 J'.
#pragma once

#include "sim/dynamics/coordinates.hpp"
#include "sim/dynamics/rigid_bodies.hpp"
#include "sim/dynamics/tendon_inertia.hpp"

namespace kinegraph {

template <class T>
class RestingRobot {
 public:
  KG_HD RestingRobot(Arena& arena, const Structure<T>& m, const T* row)
      : e_(arena, m, 0, {row, m.qpos0}), jacobian_(e_.force), response_(e_.qacc) {}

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

  /// The inverse weight of a coordinate times a gear, after `factor` and before another `place`.
  template <class Team>
  KG_HD T weighCoordinate(const Team& team, int coordinate, T gear) const {
    return weigh(team, e_.reachOf(coordinate), [&](int i) { return gear * e_.jacobianEntry(coordinate, i); });
  }

 protected:
  /// M, at qpos0.
  template <class Team>
  KG_HD void factor(const Team& team) const {
    place(team, e_.m.qpos0);
    for (const int i : team.share(e_.m.paddedDofs())) {
      response_[i] = 0;
      e_.scratch[i] = 0;
    }
    factorCholesky(team, e_.mass);
  }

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
    return e_.m.linkBodies[body].plainSlider && norm(e_.p().centre(body)) <= T(kSameFrame);
  }
  KG_HD T inverseMass(int body) const { return 1 / greater(e_.p().mass(body), kTiny<T>); }

  /// Along a world axis: for a force at the centre of mass (kind 0) of a body that moves, or for a torque
  /// (1).
  template <class Team>
  KG_HD T weighBodyAxis(const Team& team, int body, int kind, int axis) const {
    const Structure<T>& m = e_.m;
    const Attachment<T> frame = inertialFrame(m, e_.p(), body);
    const Vec3<T> centre = e_.k.poseOf(frame).pos;
    return weigh(team, e_.reachOf(m.links[frame.link].lastDof), [&](int i) {
      const Spatial<T> motion = e_.k.axisAt(m, i, centre);
      return m.dofs[i].moves.contains(frame.link) ? (kind == 0 ? motion.linear : motion.angular)[axis] : T(0);
    });
  }

  /// The three slides of a free joint share their mean, as do three turns.
  KG_HD int groupSize(int dof) const {
    const DofKind kind = e_.m.dofs[dof].kind;
    return kind == DofKind::FreeSlide || kind == DofKind::Turn ? 3 : 1;
  }

  Evaluation<T, Variant::General> e_;
  T *jacobian_, *response_;
};

template <class T>
class DerivePass : public RestingRobot<T> {
  using RestingRobot<T>::e_;
  using RestingRobot<T>::response_;

 public:
  KG_HD DerivePass(Arena& arena, const Structure<T>& m, T* row = nullptr)
      : RestingRobot<T>(arena, m, row), p_{m.layout, row} {}

  template <class Team>
  KG_HD void run(const Team& team) const {
    const Structure<T>& m = e_.m;
    spreadFields(team, m, p_);
    this->factor(team);
    for (const int body : each(1, m.bodyCount)) weighBody(team, body);
    for (int first = 0; first < m.nv; first += this->groupSize(first)) weighDofs(team, first);
    for (const int tendon : each(m.tendonCount)) {
      const T weight = this->weighCoordinate(team, m.tendonCoordinates[tendon], 1);
      if (team.lane == 0) p_.tendonInvWeight(tendon) = weight;
    }
    for (const int i : each(m.actuatorCount)) {
      const PackedActuator<T>& actuator = m.actuators[i];
      this->weighCoordinate(team, actuator.coordinate, actuator.gear);
      const IndexRange reach = e_.reachOf(actuator.coordinate);
      const T* response = response_ + reach.begin;
      if (team.lane == 0) p_.acc0(actuator.id) = sqrt(dotPadded(response, response, reach.size()));
    }
    team.sync();
    spreadInvWeights(team, m, p_);
  }

 private:
  /// The means over the three world axes.
  template <class Team>
  KG_HD void weighBody(const Team& team, int body) const {
    const bool plain = this->isPlainSlider(body), moves = e_.m.links[e_.m.bodies[body].link].lastDof != kNone;
    for (const int kind : each(2)) {
      T mean = plain && kind == 0 ? this->inverseMass(body) : 0;
      for (const int axis : each(moves && !plain ? 3 : 0))
        mean += this->weighBodyAxis(team, body, kind, axis) / 3;
      if (team.lane == 0) p_.bodyInvWeight(body)[kind] = mean;
    }
  }

  template <class Team>
  KG_HD void weighDofs(const Team& team, int first) const {
    const int count = this->groupSize(first), body = e_.m.links[e_.m.dofs[first].link].firstBody;
    T sum = 0;
    for (const int i : each(first, first + count)) sum += this->weighCoordinate(team, i, 1);
    if (this->isPlainSlider(body)) sum = this->inverseMass(body);
    for (const int i : team.share(first, first + count)) p_.dofInvWeight(i) = sum / T(count);
  }

  ParameterRow<T> p_;
};

}  // namespace kinegraph
