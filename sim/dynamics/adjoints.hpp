// The working memory of the backward pass. docs/architecture.md derives what the pass computes.
//
// With y = H^-1 (the adjoint of qacc), each input's adjoint is its derivative of one scalar, the power
// y' (force + J' f - M qacc), in which y and qacc are held.
#pragma once

#include "sim/dynamics/implicit.hpp"

namespace kinegraph {

/// The power's derivatives by one link's pose and motions, then their sums over its subtree.
template <class T>
struct LinkAdjoint {
  Spatial<T> carried;         // as the link moves and carries all its motions along
  Spatial<T> byProbe;         // the motion that y gives
  Spatial<T> byQacc;          // the motion that qacc gives
  Spatial<T> byAcceleration;  // that at zero qacc
  Spatial<T> byVelocity;      // plus velocity x* byAcceleration
};

template <class T>
struct CoordinateAdjoint {
  T position, rate, acceleration;
  T blockNorm;  // of the norm of an equality's block, over that norm
};

template <class T, Variant V>
struct Adjoints {
  static constexpr bool kGeneral = V == Variant::General;

  Inertia<T>* inertias;  // of each link alone
  LinkAdjoint<T>* links;
  Motions<T> ofQacc, ofProbe;
  T* probe;            // y
  T* actuationProbe;   // y, but zero on the dofs whose actuators are at their joint limit
  T *byQpos, *byQvel;  // [axisCount]
  T* spare;
  CoordinateAdjoint<T>* coordinates;
  T* byCurvedJacobian;  // as Evaluation::curvedJacobian

  // Of the implicit update.
  T* nextQacc;       // qacc'
  T* implicitProbe;  // w = K^-T (the adjoint of qacc')
  Motions<T> ofLag;  // from qacc - qacc'
  Motions<T> shiftedVelocities, shiftedAccelerations;

  // Of noslip's first solve, from the second.
  T* byHeldForces;       // by constraint
  Local<T, 6>* byHeldZ;  // by contact

  const ContactJacobian<T>* contactJacobians = nullptr;  // in global memory

  KG_HD Adjoints(Arena& arena, const Structure<T>& m, int contactCapacity)
      : inertias(arena.take<Inertia<T>>(m.linkCount)),
        links(arena.take<LinkAdjoint<T>>(m.linkCount)),
        ofQacc(arena, m),
        ofProbe(arena, m),
        probe(arena.take<T>(m.paddedDofs())),
        actuationProbe(arena.take<T>(m.paddedDofs())),
        byQpos(arena.take<T>(axisCount(m))),
        byQvel(arena.take<T>(axisCount(m))),
        spare(arena.take<T>(m.paddedDofs())),
        coordinates(arena.take<CoordinateAdjoint<T>>(m.coordinateCount())),
        byCurvedJacobian(arena.take<T>(kGeneral ? (m.rowCount - m.linearRowCount) * m.paddedDofs() : 0)),
        nextQacc(arena.take<T>(m.paddedDofs())),
        implicitProbe(arena.take<T>(m.paddedDofs())),
        ofLag(arena, m),
        shiftedVelocities(kGeneral ? Motions<T>(arena, m) : ofLag),
        shiftedAccelerations(kGeneral ? Motions<T>(arena, m) : ofLag),
        byHeldForces(arena.take<T>(kGeneral && m.noSlip ? m.constraintCount : 0)),
        byHeldZ(arena.take<Local<T, 6>>(kGeneral && m.noSlip ? contactCapacity : 0)) {}

  /// Only the General kernels steer mocap bodies.
  KG_HD static int axisCount(const Structure<T>& m) { return kGeneral ? m.axisCount() : m.nv; }

  KG_HD T* byCurvedRow(const Structure<T>& m, int row) const {
    return byCurvedJacobian + (row - m.linearRowCount) * m.paddedDofs();
  }
};

}  // namespace kinegraph
