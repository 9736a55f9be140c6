// The robot as kernels read it: constant flat arrays in a device's memory, which all worlds share. The
// numbers that may differ by world are in parameters.hpp.
//
// Two ideas replace MuJoCo's lists. A *link* is a body that can move, together with the bodies welded to it.
// A *coordinate* is a scalar on which springs, dampers, actuators and constraints act: the first nv are the
// degrees of freedom, and each of the rest is a *row* with a Jacobian, such as a tendon's length.
#pragma once

#include "sim/math/packed_matrix.hpp"
#include "sim/math/spatial.hpp"
#include "sim/model/actuator_layout.hpp"
#include "sim/packed/parameters.hpp"
#include "sim/packed/shape.hpp"

namespace kinegraph {

/// Kernels come in two builds, so that a plain robot does not pay for the rest. Lean has linear rows,
/// pyramidal friction with condim 1 or 3 and a symmetric implicit update, and lives in shared memory.
enum class Variant { Lean, General };

/// The indices [begin, end).
struct alignas(8) IndexRange {
  int begin, end;

  KG_HD bool contains(int index) const { return index >= begin && index < end; }
  KG_HD int size() const { return end - begin; }
};

/// Infinite where there is no limit.
template <class T>
struct Bounds {
  T low, high;

  template <class S>
  KG_HD S clamp(const S& x) const {
    return kinegraph::clamp(x, low, high);
  }
  KG_HD bool holdsStrictly(T x) const { return x > low && x < high; }
};

/// A frame that is fixed in a link.
template <class T>
struct Attachment {
  int link;
  Pose<T> pose;
  int body;  // one of the link's
};

/// Links are in depth-first order, after link 0, the world.
template <class T>
struct Link {
  Pose<T> pose;  // in the parent link; a mocap body's is what moves it
  int parent;
  int root;        // the link at whose position the spatial quantities of this one's tree are taken
  int subtreeEnd;  // the links below it end here
  int lastDof;     // that moves it, or kNone
  IndexRange joints;
  int firstBody;
  int mocap;  // its place among the mocap bodies (those that move, if any do), or kNone
  int tree;   // or kNone
};

/// How near, in metres or as a quaternion, an inertial frame counts as its body's own.
constexpr double kSameFrame = 1e-6;

template <class T>
struct LinkBody {
  int next;        // in the same link, or kNone
  int subtreeEnd;  // the bodies below it end here
  Quat<T> inertialQuat;
  bool plainSlider;  // while centred, MuJoCo gives it the inverse weight of its mass alone
};

template <class T>
struct LinkJoint {
  JointType type;
  int qposAddress, dofAddress;
  Vec3<T> pos, axis;  // in the link
  T reference;        // qpos0 of a hinge or slide
};

enum class DofKind { Hinge, Slide, FreeSlide, Turn };

/// A free joint has three FreeSlide and three Turn dofs, a ball three Turn dofs.
template <class T>
struct Dof {
  DofKind kind;
  int qposAddress;  // of a Turn, its quaternion's
  int component;    // 0 to 2 within a FreeSlide or Turn triple, else 0
  int parent;       // or kNone
  int link, root, parentLink, tree;
  IndexRange moves;      // the links that it moves
  IndexRange ancestors;  // its row of Structure::massEntries, the diagonal first
  int descendantsEnd;
  int upstream;        // the last dof whose axis stays put when this one moves, or kNone
  int jointEnd;        // the last dof of its Turn triple, else itself
  Quat<T> springQuat;  // of a Turn
  bool gyroscopic;     // the implicit update takes in the derivative of its bias force
};

/// What a dof's CoordinateParameters are made of, besides the fields.
template <class T>
struct DofSource {
  int joint;
  T actuatorDamping, actuatorArmature;
};

/// The links [begin, end), each the parent of the next.
struct alignas(16) Chain {
  int parent, begin, end;
};

/// Sklansky's parallel prefix over a tree: in as many rounds as its depth has bits, each node comes to hold
/// the sum or product from the root down to itself. No round changes a node that it reads for another.
struct PrefixRounds {
  /// `node` takes in what `above` holds so far. It is kNone in an empty place.
  struct alignas(4) Hop {
    short node, above;
  };
  const Hop* hops;  // [count][width]
  int count, width;
};

/// An entry of M that the tree does not make zero: `column` is `row` or one of its ancestors.
struct alignas(8) MassEntry {
  short row, column;
  int place;  // among the numbers of the packed matrix
};

/// The dofs below one dof that has no parent: a block of M. A small model counts as one tree, and is solved
/// whole.
struct Tree {
  IndexRange dofs;
  IndexRange rows;  // that can act on it, into Structure::treeRows
  int firstNumber;  // of its block, where each tree has a DenseMatrix
  bool actuated;    // set only for a model with islands
};

/// Where a row's Jacobian can be other than zero.
struct RowReach {
  IndexRange trees;  // into Structure::rowTrees
  IndexRange dofs;   // from the first of those to the last, in whole quads
};

/// Of a polynomial whose linear coefficient is in CoordinateParameters.
template <class T>
struct HigherTerms {
  T quadratic, cubic;

  KG_HD bool any() const { return quadratic != 0 || cubic != 0; }
};

template <class T>
struct Coordinate {
  Bounds<T> slack;  // the spring pulls towards this interval
  IndexRange constraints;
  IndexRange actuators;  // into Structure::actuators
  Bounds<T> actuationLimit;
  bool compensatesThroughActuators;  // gravity compensation counts towards actuationLimit
  bool crossesBranches;              // of a tendon: its dofs lie on no one chain from the root
  bool cable;                        // its spring and damper only pull
  bool elaborate;                    // its actuators need all of dynamics/actuation.hpp
  bool sharesLimit;
  Bounds<T> sharedLimit;  // a tendon's actuatorfrcrange; unless it is elaborate, actuationLimit does the same
  HigherTerms<T> higherStiffness, higherDamping;

  KG_HD bool isNonlinear() const { return cable || higherStiffness.any() || higherDamping.any(); }
};

enum class RowKind {
  Linear,
  Tendon,
  TendonInertia,  // a spatial tendon again, with its armature and a drift
  Coupling,
  BallAngle,
  JointGear,
  SiteGear,
  SiteOffset,
  SliderCrank,
  Adhesion,
  Connect,
  Weld,
  Lift  // its Jacobian is the force of gravity compensation
};

/// dynamics/rows.hpp says what each kind makes of the fields.
template <class T>
struct Row {
  RowKind kind;
  int first, second, component;
  Attachment<T> a, b;
  T data[7];
};

/// A site or a wrapping geom on a spatial tendon.
template <class T>
struct PathPoint {
  WrapType type;
  Attachment<T> frame;
  T size;  // a geom's radius or a pulley's divisor
  bool hasSide;
  Attachment<T> side;
};

/// solref and solimp, made ready.
template <class T>
struct Compliance {
  T stiffness, damping;
  T low, high, inverseWidth, midpoint, power;  // of the impedance
};

enum class ConstraintKind { Equality, Friction, Limit };

/// A constraint on one coordinate.
template <class T>
struct ScalarConstraint {
  ConstraintKind kind;
  int coordinate;
  Bounds<T> bounds;  // of a limit, the range less its margin
  IndexRange block;  // of an equality, the coordinates whose joint norm sets the impedance
  Compliance<T> compliance;
  int weights[2];  // places in a row of parameters, whose sum is its inverse weight; the second may be kNone
};

template <class T>
struct PackedActuator {
  int ctrlAddress, actAddress, coordinate;
  T gear;
  ActuatorDynamics dynamics;
  ActuatorGain gain;
  ActuatorBias bias;
  bool enabled, actEarly;
  Bounds<T> ctrlRange, forceRange, actRange;
  T dynamicsParams[kMotorDynamicsParams];
  T lengthRange[2];
  T period;   // of its length on a ball joint or between two frames, if it may be a servo; else 0
  T actStep;  // seconds for which the activation's rate counts in a step
  int id;     // as in Model
  Slots inputs, states;
  bool bristlesMove;  // a DC motor's do even if its group is off
};

// How many of the first numbers of gainprm, and of biasprm, an actuator's law reads.
KG_HD int numbersReadBy(ActuatorGain gain) {
  return gain == ActuatorGain::Fixed || gain == ActuatorGain::Pid ? 1
         : gain == ActuatorGain::Affine                           ? 3
                                                                  : kActuatorParams;
}
KG_HD int numbersReadBy(ActuatorGain gain, ActuatorBias bias) {
  if (gain == ActuatorGain::DcMotor || bias == ActuatorBias::Muscle) return kActuatorParams;
  return gain == ActuatorGain::Pid || bias == ActuatorBias::Affine || bias == ActuatorBias::Sampled ? 3 : 0;
}

/// A weighted sum of a state row's memory.
template <class T>
struct DelayTaps {
  IndexRange places;
  T weights[kMostDelayTaps];
};

template <class T>
struct PackedControl {
  Bounds<T> range;
  IndexRange history;    // in a state row's memory; empty without a delay
  DelayTaps<T> taps[3];  // at the start, the middle and the end of a step
};

template <class T>
struct Collider {
  Attachment<T> frame;
  Shape<T> shape;
  int geom;
};

/// Two colliders that may touch; the first has the lower type.
template <class T>
struct alignas(8) GeomPair {
  short first;
  unsigned short second : 15, onPlane : 1;  // packed, so that a pair is one load
  T reach;  // they cannot touch if their centres (or a plane and a centre) are further apart
};

/// Colliders that the broad phase bounds together: all of one tree, or one that no dof moves.
template <class T>
struct Clump {
  IndexRange colliders;  // into Structure::clumpColliders
  T margin;              // enough for each of its pairs with itself or a later clump
};

/// The contact parameters of a pair.
template <class T>
struct PairLaw {
  int link1, link2, condim;
  T margin;           // force starts here
  T detectionMargin;  // margin + gap
  T frictionDamping;  // in place of compliance.damping along the friction directions
  int bodies[2];
  int frictions[2];  // places in a row of parameters
  FrictionMix frictionMix;
  bool ownFriction;  // they hold the five numbers of a <pair>, rather than the three of a geom
  Compliance<T> compliance;
  T adhesion;
};

/// A body whose weight is cancelled, in part or whole.
template <class T>
struct Counterweight {
  int body;
  T share;
};

/// A body (as the box with its inertia) or a geom (as an ellipsoid) that the medium acts on.
template <class T>
struct FluidBody {
  int body;
  Attachment<T> frame;  // a box's pose and size follow from the parameters: see fluidBody()
  bool ellipsoid;
  Vec3<T> size;  // a box's whole sides, an ellipsoid's radii
  T bluntDrag, slenderDrag, angularDrag, kuttaLift, magnusLift;
  Vec3<T> virtualMass, virtualInertia;
};

/// The matrix that the velocity update solves with: none, M + h damping, or one with no symmetry.
enum class ImplicitForm { None, Symmetric, Unsymmetric };

template <class T>
struct Structure {
  int nq, nv, na, nu;
  int memorySize;  // the actuators' part of a state: act, then the history of delayed controls (delay.hpp)
  int actuatorCount;
  int linkCount, chainCount, massEntryCount, rowCount, linearRowCount, constraintCount;
  int firstCoupling;  // the rows from here on are made of other coordinates
  int liftRow;        // or kNone
  int colliderCount, pairCount, counterweightCount, fluidBodyCount;
  int bodyCount, geomCount, siteCount, tendonCount;
  int movingMocapCount;
  int steeringCount;  // see kinematics/steering.hpp; their activations and controls come last
  int treeCount;
  int actuatedDofs;                  // of the trees that are marked so
  int massQuads;                     // of M's band
  int apartQuads;                    // hold the islands' Hessians while no contact joins two trees
  int squareNumbers;                 // of a DenseMatrix for each tree
  int clumpCount, movingClumpCount;  // zero unless the broad phase sweeps; the moving ones come first
  ParameterLayout layout;

  Integrator integrator;
  ImplicitForm implicitForm;
  int trustedSteps;  // that the solver takes whole before it begins to search along them
  bool ellipticCone, multiCcd, noSlip, springs, dampers;
  bool tendonArmature, adhesive;  // some tendon or pair has it
  bool pyramidsMayGive;           // see PyramidGive
  bool generalDynamics;           // uses something that only the General kernels have
  bool searchedPairs;             // has a pair whose contacts have no formula
  bool generalShapes;             // has a pair that is not round
  T timestep, density, viscosity;
  T coneScale;  // 1 / sqrt(impratio)
  Vec3<T> gravity, wind;

  const Link<T>* links;
  PrefixRounds linkRounds, dofRounds;
  const LinkBody<T>* linkBodies;  // as in Model
  const LinkJoint<T>* joints;
  const T* qpos0;
  const Dof<T>* dofs;  // [axisCount]
  const DofSource<T>* dofSources;
  const MassEntry* massEntries;
  const Chain* chains;

  const Coordinate<T>* coordinates;  // [nv + rowCount]
  const Row<T>* rows;                // the linear ones first
  const T* linearJacobian;           // [linearRowCount][paddedDofs]
  const int* tendonCoordinates;      // one a tendon of Model
  const PathPoint<T>* pathPoints;
  const ScalarConstraint<T>* constraints;
  const PackedActuator<T>* actuators;  // by coordinate
  const PackedControl<T>* controls;    // [nu]

  const Collider<T>* colliders;
  const GeomPair<T>* pairs;
  const PairLaw<T>* pairLaws;  // one a pair
  const Counterweight<T>* counterweights;
  const FluidBody<T>* fluidBodies;

  const Attachment<T>* bodies;  // as in Model
  const Attachment<T>* geoms;
  const Attachment<T>* sites;

  const Tree* trees;
  // These four are empty but for a model with islands.
  const Panel* massBand;
  const RowReach* rowReaches;
  const int *treeRows, *rowTrees;

  const Clump<T>* clumps;
  const int* clumpColliders;
  const int* clumpPairs;  // [movingClumpCount][clumpCount] and one more: where the pairs of two clumps start

  /// Vectors over the dofs are padded with zeros to this length.
  KG_HD int paddedDofs() const { return (nv + 3) & ~3; }
  KG_HD bool hasIslands() const { return treeCount > 1; }
  KG_HD int coordinateCount() const { return nv + rowCount; }
  KG_HD int axisCount() const { return nv + steeringCount; }
  /// Of the moving mocap bodies' poses in a state row.
  KG_HD int mocapAddress() const { return nq + 2 * nv + memorySize; }
  KG_HD int stateSize() const { return mocapAddress() + kMocapNumbers * movingMocapCount; }
  KG_HD int tangentSize() const { return 2 * nv + memorySize; }
  KG_HD int gradientSize() const { return tangentSize() + nu; }
  /// The dof or steering coordinate whose position or rate is this column of a gradient row, or kNone.
  KG_HD int axisOfColumn(int column) const {
    if (column < 2 * nv) return column < nv ? column : column - nv;
    const int fromEnd = 2 * nv + na - column;
    return fromEnd > 0 && fromEnd <= steeringCount ? axisCount() - fromEnd : kNone;
  }
  /// Evaluations of the dynamics in one step.
  KG_HD int evaluations() const { return integrator == Integrator::RK4 ? 4 : 1; }
};

}  // namespace kinegraph
