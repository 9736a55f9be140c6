// The working memory of one evaluation of one world's dynamics, which both passes fill alike.
//
// Some arrays share memory or are spent on the way, so each is valid for a part of a pass only:
//
//     array              valid from             until
//     k, velocities      prepareEvaluation      the end
//     force, islands     prepareEvaluation      the end
//     loads              computeMassAndBias     the first factorHessian, whose matrix overlays it
//     accelerations      prepareEvaluation      solveAcceleration, which keeps its steps' motions there;
//                                               the backward pass runs no solver, and so keeps them
//     mass               computeMassAndBias     ImplicitSystem::factor, which factors K in its place
//     hessians           factorHessian          the next one; after the solver it may be one step old
//     qacc               solveAcceleration      the end
//     z and reactions    advanceConstraints     the next one; after the solver they lack its last step, dz
//     scratch            within one function
#pragma once

#include "sim/dynamics/islands.hpp"
#include "sim/dynamics/no_slip_cone.hpp"
#include "sim/kinematics/robot_view.hpp"
#include "sim/math/packed_matrix.hpp"
#include "sim/packed/contact_law.hpp"

namespace kinegraph {

template <class T>
struct CoordinateState {
  T position, rate;
  T passive;       // the force of springs and dampers
  T actuation;     // the force of actuators
  bool saturated;  // `actuation` is at its limit
  bool implicit;   // the implicit update takes in this row
  T damping;       // the negative derivative of those forces by the rate, as the implicit update counts it
  T reaction;      // the force of constraints
  T curvature;     // the negative derivative of `reaction` by the acceleration
  T drift;         // the acceleration at zero qacc, where constraints count it
};

/// The force is bounds.clamp(-weight z), where z is the acceleration less the reference acceleration.
template <class T>
struct ConstraintState {
  T weight, z, dz;
  Bounds<T> bounds;

  KG_HD T force(T at) const { return bounds.clamp(-weight * at); }
  KG_HD T curvature(T at) const { return bounds.holdsStrictly(-weight * at) ? weight : 0; }
  KG_HD int zone(T at) const { return -weight * at <= bounds.low ? 0 : -weight * at >= bounds.high ? 2 : 1; }
};

template <class T, int N>
struct alignas(16) ContactState {
  Vec3<T> pos, normal, tangent;
  short link1, link2, condim;
  bool gives;   // it has a PyramidGive
  bool pushes;  // at `z`
  T weight;     // 0 in the gap
  T friction[N - 1];
  Local<T, N> z, dz;
  Vec3<T> load[N / 3];  // on link2, in the world: force, then torque

  KG_HD Mat3<T> frame() const { return {normal, tangent, cross(normal, tangent)}; }

  /// Of a motion at `pos`.
  KG_HD Local<T, N> toLocal(const Spatial<T>& motion) const {
    Local<T, N> local;
    frame().transposeTimes(motion.linear).store(local.at);
    if constexpr (N == 6) frame().transposeTimes(motion.angular).store(local.at + 3);
    return local;
  }
  /// A force about `pos`.
  KG_HD Spatial<T> toWorld(const Local<T, N>& force) const {
    Spatial<T> world{{}, frame() * Vec3<T>::load(force.at)};
    if constexpr (N == 6) world.angular = frame() * Vec3<T>::load(force.at + 3);
    return world;
  }
  KG_HD void setLoad(const Local<T, N>& force) {
    const Spatial<T> world = toWorld(force);
    load[0] = world.linear;
    if constexpr (N == 6) load[1] = world.angular;
  }
  /// 1 if a dof `moves` link2 alone, -1 if link1 alone, else 0.
  KG_HD int side(const IndexRange& moves) const {
    return int{moves.contains(link2)} - int{moves.contains(link1)};
  }
};

/// Of one link, then of its subtree.
template <class T>
struct LinkLoad {
  Inertia<T> inertia;
  Spatial<T> bias;  // the force that holds it at zero qacc
};

template <class T, Variant V>
struct Evaluation : RobotState<T> {
  static constexpr bool kGeneral = V == Variant::General;
  static constexpr int kContactRows = kGeneral ? 6 : 3;
  using ContactState = kinegraph::ContactState<T, kContactRows>;
  using Local = kinegraph::Local<T, kContactRows>;
  using Matrix = PackedMatrix<T, kGeneral>;

  using RobotState<T>::m;
  using RobotState<T>::in;
  using RobotState<T>::k;

  T *qvel, *qacc;  // padded, as are all vectors over the dofs
  T* force;        // all but that of constraints
  T* scratch;      // [6][paddedDofs]
  CoordinateState<T>* coordinates;
  T* curvedJacobian;  // [rowCount - linearRowCount][paddedDofs]
  ConstraintState<T>* constraints;
  ContactState* contacts;
  NoSlipCone<T>* noSlipCones;
  PyramidGive<T>* gives;  // by contact, if the model's pyramids may give
  Islands islands;
  Matrix mass;
  int overlay;
  Quad<T>* hessians;   // of the islands
  LinkLoad<T>* loads;  // overlays `hessians`
  int capacity;        // of contacts
  bool firm = false;   // this is noslip's second solve

  KG_HD Evaluation(Arena& arena, const Structure<T>& model, int contactCapacity, const Inputs<T>& inputs = {})
      : RobotState<T>{model, inputs, {arena, model}, {arena, model}, {arena, model}},
        qvel(arena.take<T>(m.paddedDofs())),
        qacc(arena.take<T>(solves() * m.paddedDofs())),
        force(arena.take<T>(m.paddedDofs())),
        scratch(arena.take<T>(6 * m.paddedDofs())),
        coordinates(arena.take<CoordinateState<T>>(solves() * m.coordinateCount())),
        curvedJacobian(arena.take<T>(kGeneral ? (m.rowCount - m.linearRowCount) * m.paddedDofs() : 0)),
        constraints(arena.take<ConstraintState<T>>(solves() * m.constraintCount)),
        contacts(arena.take<ContactState>(solves() * contactCapacity)),
        noSlipCones(arena.take<NoSlipCone<T>>((solves() - 1) * contactCapacity)),
        gives(arena.take<PyramidGive<T>>(kGeneral && m.pyramidsMayGive ? contactCapacity : 0)),
        islands(arena, m, contactCapacity, hasIslands()),
        mass{arena.take<Quad<T>>(m.massQuads), m.paddedDofs(), hasIslands() ? m.massBand : nullptr},
        overlay(arena.mark()),
        hessians(arena.take<Quad<T>>(kGeneral ? solves() * hessianRoom(m, contactCapacity) : m.massQuads)),
        capacity(contactCapacity) {
    arena.rewind(overlay);
    loads = arena.take<LinkLoad<T>>(m.linkCount);
    arena.skipToEnd();
  }

  /// Of the constraints: two under noslip (no_slip.hpp).
  KG_HD int solves() const { return kGeneral && m.noSlip ? 2 : 1; }
  /// Whether a later solve holds this one's forces.
  KG_HD bool isHeld() const { return solves() > 1 && !firm; }
  /// Each solve has its own qacc, coordinates, constraints, contacts and Hessian.
  KG_HD Evaluation atSolve(int solve) const {
    Evaluation other = *this;
    other.qacc += solve * m.paddedDofs();
    other.coordinates += solve * m.coordinateCount();
    other.constraints += solve * m.constraintCount;
    other.contacts += solve * capacity;
    other.hessians += solve * hessianRoom(m, capacity);
    other.firm = solve > 0;
    return other;
  }

  /// The scratch, as a force for each dof.
  KG_HD Spatial<T>* wrenches() const { return reinterpret_cast<Spatial<T>*>(scratch); }

  KG_HD bool hasIslands() const { return kGeneral && m.hasIslands(); }
  KG_HD int islandCount() const { return hasIslands() ? islands.summary->count : 1; }
  KG_HD Island<V> whole() const {
    return {{nullptr, m.nv},
            {nullptr, m.coordinateCount()},
            {nullptr, m.constraintCount},
            {nullptr, in.contactCount}};
  }
  KG_HD Island<V> island(int index) const {
    if constexpr (kGeneral) {
      if (hasIslands()) return islands.list[index];
    }
    return whole();
  }
  KG_HD Matrix hessianOf(const Island<V>& island) const {
    return {hessians + island.firstQuad, island.paddedSlots(), island.band};
  }
  /// The contacts that can act on a dof.
  KG_HD Subset<V> contactsOn(int dof) const {
    if (!hasIslands()) return {nullptr, in.contactCount};
    const IndexRange own = islands.trees[m.dofs[dof].tree].contacts;
    return {islands.treeContacts + own.begin, own.size()};
  }
  /// Whole quads of dofs, outside which a coordinate's Jacobian is zero.
  KG_HD IndexRange reachOf(int coordinate) const {
    if (!hasIslands()) return {0, m.paddedDofs()};
    if (coordinate >= m.nv) return m.rowReaches[coordinate - m.nv].dofs;
    const IndexRange own = m.trees[m.dofs[coordinate].tree].dofs;
    return {own.begin & ~3, (own.end + 3) & ~3};
  }

  KG_HD T* curvedRow(int row) const { return curvedJacobian + (row - m.linearRowCount) * m.paddedDofs(); }
  KG_HD const T* jacobian(int row) const {
    if (kGeneral && row >= m.linearRowCount) return curvedRow(row);
    return m.linearJacobian + row * m.paddedDofs();
  }
  /// An entry of the Jacobian of any coordinate.
  KG_HD T jacobianEntry(int coordinate, int dof) const {
    return coordinate < m.nv ? T(coordinate == dof) : jacobian(coordinate - m.nv)[dof];
  }
  /// A coordinate's share of a vector of joint rates.
  KG_HD T along(int coordinate, const T* rates) const {
    if (coordinate < m.nv) return rates[coordinate];
    const IndexRange reach = reachOf(coordinate);
    return dotPadded(jacobian(coordinate - m.nv) + reach.begin, rates + reach.begin, reach.size());
  }
  /// The force on a dof from `forceOf(coordinate)` on every coordinate.
  template <class ForceOf>
  KG_HD T gather(int dof, const ForceOf& forceOf) const {
    T sum = forceOf(dof);
    for (const int row : rowsOn<V>(m, dof).all()) sum += jacobian(row)[dof] * forceOf(m.nv + row);
    return sum;
  }

  KG_HD Spatial<T> motionAt(const Motions<T>& motions, int link, const Vec3<T>& point) const {
    return motions.ofLink(m, link).motionAt(point - k.origin(m, link));
  }
  KG_HD Spatial<T> relativeMotion(const Motions<T>& motions, const ContactState& c) const {
    const Spatial<T> second = motionAt(motions, c.link2, c.pos);
    return c.link1 == 0 ? second : second - motionAt(motions, c.link1, c.pos);
  }

  KG_HD int indexOf(const ContactState& c) const { return static_cast<int>(&c - contacts); }
  KG_HD ContactLaw<T> lawOf(int contact) const {
    return {m, m.pairLaws[in.contacts[contact].pair], this->p()};
  }
  KG_HD bool isElliptic(const ContactState& c) const { return m.ellipticCone && c.condim > 1; }
  KG_HD Pyramid<T, kContactRows> pyramid(const ContactState& c) const {
    return {c.weight, c.friction, greater(c.condim - 1, 1)};
  }
  KG_HD PyramidEdges<T> pyramidEdges(const ContactState& c) const {
    return {pyramid(c), c.gives ? gives[indexOf(c)] : PyramidGive<T>{.shares = {1, 1, 1, 1, 1}}};
  }

  /// Calls `use` with the law of `c`, which must be one of `contacts`.
  template <class Use>
  KG_HD auto withCone(const ContactState& c, const Use& use) const {
    if constexpr (kGeneral) {
      if (firm) return use(noSlipCones[indexOf(c)]);
      if (isElliptic(c))
        return use(EllipticCone<T, kContactRows>{c.weight, c.friction, c.friction[0] * m.coneScale});
      if (c.gives) return use(pyramidEdges(c));
    }
    return use(pyramid(c));
  }
  KG_HD Local contactForce(const ContactState& c, const Local& z) const {
    return withCone(c, [&](const auto& cone) { return cone.force(z); });
  }
  KG_HD Local stiffen(const ContactState& c, const Local& z, const Local& x) const {
    return withCone(c, [&](const auto& cone) { return cone.stiffen(z, x); });
  }
  KG_HD int contactZone(const ContactState& c, const Local& z) const {
    return withCone(c, [&](const auto& cone) { return cone.zone(z); });
  }
};

}  // namespace kinegraph
