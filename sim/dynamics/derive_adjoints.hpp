// The backward pass of derive.hpp: from a row of adjoints, those of its fields.
//
// With r = M^-1 J', an inverse weight J r changes by  -r' dM r + 2 dJ r,  and acc0 = |r| by
// -(M^-1 r)' dM r / |r|. Each takes a solve, so those that nothing read are left out.
#pragma once

#include "sim/dynamics/derive.hpp"
#include "sim/dynamics/mass_adjoints.hpp"

namespace kinegraph {

template <class T>
class DeriveAdjoint : RestingRobot<T> {
  using RestingRobot<T>::e_;
  using RestingRobot<T>::response_;

 public:
  KG_HD DeriveAdjoint(Arena& arena, const Structure<T>& m, const T* row = nullptr, T* adjoints = nullptr)
      : RestingRobot<T>(arena, m, row),
        by_{m.layout, adjoints},
        left_(arena.take<T>(m.paddedDofs())),
        right_(arena.take<T>(m.paddedDofs())) {}

  template <class Team>
  KG_HD void run(const Team& team, Variation wanted) const {
    const Structure<T>& m = e_.m;
    if (wanted.changesWeights()) pullBackWeights(team);
    team.sync();
    for (const int body : team.share(m.bodyCount)) {
      if (m.bodies[body].link > 0) pullBackBody(m, e_.p(), by_, body);
    }
    for (const int i : team.share(m.nv)) {
      const CoordinateParameters<T> own = by_.coordinate(i);
      by_[Field::DofArmature][i] += own.armature;
      by_[Field::DofDamping][i] += m.dampers ? own.damping : 0;
      by_[Field::DofFrictionLoss][i] += own.frictionLoss;
      const int joint = m.dofSources[i].joint;
      if (!m.springs || (i > 0 && m.dofSources[i - 1].joint == joint)) continue;
      for (int j = i; j < m.nv && m.dofSources[j].joint == joint; ++j)
        by_[Field::JntStiffness][joint] += by_.coordinate(j).stiffness;
    }
    team.sync();
  }

 private:
  template <class Team>
  KG_HD void pullBackWeights(const Team& team) const {
    const Structure<T>& m = e_.m;
    for (const int i : each(team.lane == 0 ? m.constraintCount : 0)) {
      for (const int place : m.constraints[i].weights) {
        if (place != kNone) by_.numbers[place] += by_.constraintInvWeight(i);
      }
    }
    this->factor(team);
    team.sync();
    for (const int i : each(2, 2 * m.bodyCount)) {
      if (const T byWeight = by_.bodyInvWeight(i / 2)[i % 2]; byWeight != 0)
        pullBackBodyWeight(team, i / 2, i % 2, byWeight);
    }
    for (const int i : each(m.nv + m.tendonCount)) {
      const T byWeight = i < m.nv ? byDofWeight(i) : by_.tendonInvWeight(i - m.nv);
      if (byWeight == 0) continue;
      const int coordinate = i < m.nv ? i : m.tendonCoordinates[i - m.nv];
      if (i < m.nv && this->isPlainSlider(m.links[m.dofs[i].link].firstBody)) {
        pullBackInverseMass(team, m.links[m.dofs[i].link].firstBody, byWeight);
        continue;
      }
      this->weighCoordinate(team, coordinate, 1);
      keepResponse(team, e_.reachOf(coordinate), left_);
      pullBackMassMatrix(team, left_, -byWeight);
    }
    for (const int i : each(m.actuatorCount)) {
      const PackedActuator<T>& actuator = m.actuators[i];
      const T acc0 = e_.p().acc0(actuator.id), byAcc0 = by_.acc0(actuator.id);
      if (byAcc0 == 0 || acc0 == 0) continue;
      const IndexRange reach = e_.reachOf(actuator.coordinate);
      this->weighCoordinate(team, actuator.coordinate, actuator.gear);
      keepResponse(team, reach, left_);
      this->weigh(team, reach, [&](int dof) { return left_[dof]; });
      keepResponse(team, reach, right_);
      pullBackMassMatrix(team, right_, -byAcc0 / acc0);
    }
  }

  /// Of the dof's own J r, which is in the mean of its group.
  KG_HD T byDofWeight(int dof) const {
    const int first = dof - e_.m.dofs[dof].component, count = this->groupSize(dof);
    T sum = 0;
    for (const int i : each(first, first + count)) sum += by_.dofInvWeight(i);
    return sum / T(count);
  }

  template <class Team>
  KG_HD void pullBackInverseMass(const Team& team, int body, T byWeight) const {
    if (team.lane == 0) by_[Field::BodyMass][body] -= byWeight * square(this->inverseMass(body));
  }

  template <class Team>
  KG_HD void pullBackBodyWeight(const Team& team, int body, int kind, T byWeight) const {
    const int last = e_.m.links[e_.m.bodies[body].link].lastDof;
    if (this->isPlainSlider(body)) return pullBackInverseMass(team, body, kind == 0 ? byWeight : 0);
    for (const int axis : each(last == kNone ? 0 : 3)) {
      this->weighBodyAxis(team, body, kind, axis);
      keepResponse(team, e_.reachOf(last), left_);
      pullBackMassMatrix(team, left_, -byWeight / 3);
      if (kind == 0 && team.lane == 0)
        addToCentre(e_, by_, body,
                    cross(Vec3<T>::unit(axis), e_.velocities[last].angular) * (byWeight * 2 / 3));
    }
  }

  template <class Team>
  KG_HD void keepResponse(const Team& team, IndexRange reach, T* to) const {
    team.sync();
    for (const int i : team.share(e_.m.nv)) to[i] = reach.contains(i) ? response_[i] : 0;
    team.sync();
  }

  /// Of  scale left' M right.  It leaves the motions of `left_` in the evaluation's velocities.
  template <class Team>
  KG_HD void pullBackMassMatrix(const Team& team, const T* right, T scale) const {
    const Structure<T>& m = e_.m;
    const Motions<T>& ofRight = right == left_ ? e_.velocities : e_.accelerations;
    computeMotions(team, m, e_.k, left_, e_.velocities);
    if (right != left_) computeMotions(team, m, e_.k, right, ofRight);
    for (const int link : team.share(1, m.linkCount)) {
      InertiaAdjoint<T> adjoint(e_, link);
      adjoint.add(adjoint.local(e_.velocities.ofLink(m, link) * scale),
                  adjoint.local(ofRight.ofLink(m, link)));
      linkAdjoint(by_, link) += adjoint.sum;
    }
    for (const int i : team.share(m.nv)) by_.coordinate(i).armature += scale * left_[i] * right[i];
  }

  ParameterRow<T> by_;
  T *left_, *right_;
};

}  // namespace kinegraph
