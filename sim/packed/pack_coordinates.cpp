#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/model/delay.hpp"
#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

/// The rows' Jacobians are stored whole.
constexpr size_t kMostJacobianEntries = 1U << 25U;

template <class T>
constexpr Bounds<T> kUnbounded{-kInfinity<T>, kInfinity<T>};

template <class T>
Bounds<T> boundsOf(const Range& range) {
  return range.limited ? Bounds<T>{T(range.low), T(range.high)} : kUnbounded<T>;
}

/// A coordinate with all that belongs to it, before the rows are put in order.
template <class T>
struct Draft {
  Coordinate<T> coordinate{.actuationLimit = kUnbounded<T>};
  CoordinateParameters<T> parameters{};  // of a row
  Row<T> row{.kind = RowKind::Linear};
  std::vector<T> jacobian;  // of a linear row: [paddedDofs]
  std::vector<ScalarConstraint<T>> constraints;
  std::vector<PackedActuator<T>> actuators;

  /// Linear rows come first, and couplings last.
  int rank() const { return row.kind == RowKind::Linear ? 0 : row.kind == RowKind::Coupling ? 2 : 1; }
};

template <class T>
class CoordinatePacker {
 public:
  CoordinatePacker(const Model& model, PackedModel<T>& packed)
      : model_(model), flags_(model.options.flags), packed_(packed), drafts_(model.nv) {}

  void pack() {
    for (const Joint& joint : model_.joints) addJoint(joint);
    for (const Tendon& tendon : model_.tendons) addTendon(tendon);
    for (const Equality& equality : model_.equalities) {
      if (flags_.constraint && flags_.equality && equality.active) addEquality(equality);
    }
    for (const Control& control : model_.controls) addControl(control);
    for (int i = 0; i < std::ssize(model_.actuators); ++i) addActuator(model_.actuators[i], i);
    for (size_t i = 0; i < model_.tendons.size(); ++i)
      limitTendonActuators(model_.tendons[i], packed_.tendonCoordinates[i]);
    if (!packed_.counterweights.empty()) addRow({.kind = RowKind::Lift});
    finish();
  }

 private:
  /// As ScalarConstraint::weights.
  struct Weights {
    int first, second = kNone;
  };
  int dofWeight(int dof) const { return packed_.view.layout.dofInvWeights + dof; }
  int tendonWeight(int tendon) const { return packed_.view.layout.tendonInvWeights + tendon; }
  int bodyWeight(int body) const { return packed_.view.layout.bodyInvWeights + 2 * body; }

  int addRow(const Row<T>& row) {
    drafts_.push_back({.row = row});
    if ((drafts_.size() - model_.nv) * model_.nv > kMostJacobianEntries) {
      throw InputError({model_.path},
                       fmt::format("the model's tendons, equalities and transmissions, times its degrees of "
                                   "freedom, pass the limit of {}",
                                   kMostJacobianEntries));
    }
    if (row.kind == RowKind::Linear) drafts_.back().jacobian.resize(packed_.view.paddedDofs());
    return static_cast<int>(drafts_.size()) - 1;
  }

  void constrain(int coordinate, ConstraintKind kind, Bounds<T> bounds, const Softness& softness,
                 Weights weights, int firstInBlock = kNone, int blockSize = 1) {
    const int begin = firstInBlock == kNone ? coordinate : firstInBlock;
    drafts_[coordinate].constraints.push_back({kind,
                                               coordinate,
                                               bounds,
                                               {begin, begin + blockSize},
                                               packCompliance<T>(model_.options, softness),
                                               {weights.first, weights.second}});
  }

  void addHigherTerms(Coordinate<T>& law, const Passive& passive) {
    const auto damping = [&](int k) {
      return T(passive.higherDamping[k] + passive.actuatorHigherDamping[k]);
    };
    if (flags_.spring) law.higherStiffness = {T(passive.higherStiffness[0]), T(passive.higherStiffness[1])};
    if (flags_.damper) law.higherDamping = {damping(0), damping(1)};
    packed_.view.generalDynamics |= law.isNonlinear();
  }

  void addPassive(int coordinate, const Passive& passive, double restLow, double restHigh, Weights weights) {
    drafts_[coordinate].coordinate.slack = {T(restLow), T(restHigh)};
    drafts_[coordinate].parameters = {.stiffness = flags_.spring ? T(passive.stiffness) : 0,
                                      .damping = flags_.damper ? T(passive.damping) : 0,
                                      .frictionLoss = T(passive.frictionLoss)};
    addHigherTerms(drafts_[coordinate].coordinate, passive);
    const bool rubs =
        passive.frictionLoss > 0 || (coordinate < model_.nv && packed_.varied.has(Field::DofFrictionLoss));
    if (flags_.constraint && flags_.frictionLoss && rubs)
      constrain(coordinate, ConstraintKind::Friction, {}, passive.frictionSoftness, weights);
  }

  bool limits(const Passive& passive) const {
    return flags_.constraint && flags_.limit && passive.range.limited;
  }

  void addLimit(int coordinate, const Passive& passive, double low, double high, Weights weights) {
    const Bounds<T> bounds{T(low + passive.margin), T(high - passive.margin)};
    const auto limit = [&](Bounds<T> part) {
      constrain(coordinate, ConstraintKind::Limit, part, passive.limitSoftness, weights);
    };
    if (bounds.low <= bounds.high) return limit(bounds);
    // The margins overlap, so both ends can push at once.
    limit({bounds.low, kInfinity<T>});
    limit({-kInfinity<T>, bounds.high});
  }

  void addJoint(const Joint& joint) {
    const int first = joint.dofAddress;
    for (int i = first; i < first + dofCount(joint.type); ++i) {
      const Dof<T>& dof = packed_.dofs[i];
      const double rest = dof.kind == DofKind::Turn ? 0 : model_.qposSpring[dof.qposAddress];
      addPassive(i, joint, rest, rest, {dofWeight(i)});
      if (i == first) drafts_[i].coordinate.actuationLimit = boundsOf<T>(joint.actuatorForceRange);
      // With actuation off, MuJoCo drops the gravity compensation that goes through them too.
      if (!flags_.actuation) drafts_[i].coordinate.actuationLimit = {0, 0};
      drafts_[i].coordinate.compensatesThroughActuators = joint.actuatorGravityCompensation;
    }
    if (!limits(joint)) return;
    if (dofCount(joint.type) == 1) {
      addLimit(first, joint, joint.range.low, joint.range.high, {dofWeight(first)});
    } else if (joint.type == JointType::Ball) {
      addLimit(addRow({.kind = RowKind::BallAngle, .first = first}), joint, -kInfinity<double>,
               std::max(joint.range.low, joint.range.high), {dofWeight(first)});
    }
  }

  PathPoint<T> pathPoint(const Wrap& wrap) const {
    if (wrap.type == WrapType::Pulley) return {.type = wrap.type, .size = T(wrap.factor)};
    if (wrap.type == WrapType::Site) return {.type = wrap.type, .frame = packed_.sites[wrap.object]};
    const bool hasSide = wrap.sideSite != kNone;
    return {wrap.type, packed_.geoms[wrap.object], T(model_.geoms[wrap.object].size.x), hasSide,
            hasSide ? packed_.sites[wrap.sideSite] : Attachment<T>{}};
  }

  /// Those that may change a tendon's length, whatever their coefficients.
  std::vector<int> dofsOf(const Tendon& tendon) const {
    std::vector<int> dofs;
    int last = kNone;  // the link of the point before
    for (const Wrap& wrap : tendon.path) {
      if (wrap.type == WrapType::Joint) {
        dofs.push_back(model_.joints[wrap.object].dofAddress);
        continue;
      }
      const int link = wrap.type == WrapType::Pulley ? kNone : pathPoint(wrap).frame.link;
      if (link != kNone && last != kNone) {
        for (const int end : {link, last}) {
          if (packed_.links[end].lastDof != lastCommonDof(link, last))
            dofs.push_back(packed_.links[end].lastDof);
        }
      }
      last = link;
    }
    return dofs;
  }

  bool onOneChain(const std::vector<int>& dofs) const {
    const int deepest = dofs.empty() ? kNone : std::ranges::max(dofs);
    return std::ranges::all_of(dofs, [&](int dof) { return deepest < packed_.dofs[dof].descendantsEnd; });
  }

  /// A tendon's constraints do not count its drift, so a spatial one's armature needs a row of its own.
  void addArmature(const Tendon& tendon, int coordinate) {
    if (std::ranges::any_of(tendon.path, [](const Wrap& wrap) {
          return wrap.type == WrapType::Sphere || wrap.type == WrapType::Cylinder;
        })) {
      throw InputError(tendon.source,
                       "the actuator of a tendon that wraps around a geom cannot have armature");
    }
    if (const Row<T> path = drafts_[coordinate].row; path.kind == RowKind::Tendon)
      coordinate = addRow({.kind = RowKind::TendonInertia, .first = path.first, .second = path.second});
    drafts_[coordinate].parameters.armature = T(tendon.armature);
    packed_.view.tendonArmature = true;
    for (const Wrap& wrap : tendon.path) {
      if (wrap.type == WrapType::Pulley) continue;
      const bool onJoint = wrap.type == WrapType::Joint;
      const int body = onJoint ? model_.joints[wrap.object].body : model_.sites[wrap.object].body;
      packed_.linkBodies[body].plainSlider = false;
    }
  }

  void addTendon(const Tendon& tendon) {
    const bool fixed = tendon.path.front().type == WrapType::Joint;
    const int first = static_cast<int>(packed_.pathPoints.size());
    const int c = addRow({.kind = fixed ? RowKind::Linear : RowKind::Tendon,
                          .first = first,
                          .second = first + static_cast<int>(tendon.path.size())});
    for (const Wrap& wrap : tendon.path) {
      if (fixed) {
        drafts_[c].jacobian[model_.joints[wrap.object].dofAddress] += T(wrap.factor);
      } else {
        packed_.pathPoints.push_back(pathPoint(wrap));
      }
    }
    Coordinate<T>& law = drafts_[c].coordinate;
    law.crossesBranches = !onOneChain(dofsOf(tendon));
    law.cable = !fixed && tendon.springLength[0] == 0 && tendon.springLength[1] > 0;
    const int weight = tendonWeight(static_cast<int>(packed_.tendonCoordinates.size()));
    packed_.tendonCoordinates.push_back(c);
    addPassive(c, tendon, tendon.springLength[0], tendon.springLength[1], {weight});
    if (limits(tendon)) addLimit(c, tendon, tendon.range.low, tendon.range.high, {weight});
    if (tendon.armature != 0) addArmature(tendon, c);
  }

  /// One side of a joint or tendon equality.
  struct Coupled {
    int coordinate = kNone;
    double rest = 0;
    int weight = kNone;
  };

  Coupled coupled(const Equality& equality, int object) const {
    if (object == kNone) return {};
    if (equality.type == EqualityType::Tendon) {
      return {packed_.tendonCoordinates[object], model_.tendons[object].length0, tendonWeight(object)};
    }
    const Joint& joint = model_.joints[object];
    return {joint.dofAddress, model_.qpos0[joint.qposAddress], dofWeight(joint.dofAddress)};
  }

  void addCoupling(const Equality& equality) {
    const Coupled a = coupled(equality, equality.object1), b = coupled(equality, equality.object2);
    const std::array<double, 11>& poly = equality.data;
    const auto isLinear = [&](int c) { return drafts_[c].row.kind == RowKind::Linear; };
    const bool affine =
        b.coordinate == kNone || (isLinear(b.coordinate) && poly[2] == 0 && poly[3] == 0 && poly[4] == 0);
    int c = kNone;
    if (isLinear(a.coordinate) && affine) {
      c = addRow({.kind = RowKind::Linear, .data = {T(poly[1] * b.rest - a.rest - poly[0])}});
      const auto entry = [&](int of, int i) { return of < model_.nv ? T(of == i) : drafts_[of].jacobian[i]; };
      for (int i = 0; i < model_.nv; ++i)
        drafts_[c].jacobian[i] = entry(a.coordinate, i) - T(poly[1]) * entry(b.coordinate, i);
    } else {
      c = addRow({.kind = RowKind::Coupling,
                  .first = a.coordinate,
                  .second = b.coordinate,
                  .data = {T(poly[0] + a.rest), T(poly[1]), T(poly[2]), T(poly[3]), T(poly[4]), T(b.rest)}});
    }
    constrain(c, ConstraintKind::Equality, kUnbounded<T>, equality.softness, {a.weight, b.weight});
  }

  void addEquality(const Equality& equality) {
    if (equality.type == EqualityType::Joint || equality.type == EqualityType::Tendon)
      return addCoupling(equality);
    const bool weld = equality.type == EqualityType::Weld;
    const double* data = equality.data.data();
    int bodyA = equality.object1, bodyB = equality.object2;
    Posed inA{Vec3d::load(data + (weld ? 3 : 0)), weld ? Quatd::load(data + 6) : Quatd::identity()};
    Posed inB{Vec3d::load(data + (weld ? 0 : 3)), Quatd::identity()};
    if (equality.betweenSites) {
      const Site &a = model_.sites[equality.object1], &b = model_.sites[equality.object2];
      bodyA = a.body;
      inA = a.pose;
      bodyB = b.body;
      inB = b.pose;
    }
    if (!packed_.moves(bodyA) && !packed_.moves(bodyB)) return;
    const int first = static_cast<int>(drafts_.size()), count = weld ? 6 : 3;
    for (int k = 0; k < count; ++k) {
      const int c = addRow({.kind = k < 3 ? RowKind::Connect : RowKind::Weld,
                            .component = k % 3,
                            .a = packed_.attach(bodyA, inA),
                            .b = packed_.attach(bodyB, inB),
                            .data = {T(data[10])}});
      const Weights weights{bodyWeight(bodyA) + k / 3, bodyWeight(bodyB) + k / 3};
      constrain(c, ConstraintKind::Equality, kUnbounded<T>, equality.softness, weights, first, count);
    }
  }

  int lastCommonDof(int linkA, int linkB) const {
    int a = packed_.links[linkA].lastDof, b = packed_.links[linkB].lastDof;
    while (a != b) (a > b ? a : b) = packed_.dofs[std::max(a, b)].parent;
    return a;
  }

  /// The coordinate that an actuator moves, and its gear along it.
  std::pair<int, double> transmit(const Actuator& actuator) {
    Row<T> row{};
    std::ranges::copy(actuator.gear, row.data);
    switch (actuator.transmission) {
      case Transmission::Tendon:
        return {packed_.tendonCoordinates[actuator.target], actuator.gear[0]};
      case Transmission::Mocap:
        return {0, 0};  // with no gear, any coordinate serves
      case Transmission::Body:
        return {addRow({.kind = RowKind::Adhesion, .first = actuator.target}), 1};
      case Transmission::SliderCrank:
        return {addRow({.kind = RowKind::SliderCrank,
                        .a = packed_.sites[actuator.target],
                        .b = packed_.sites[actuator.reference],
                        .data = {T(actuator.crankLength)}}),
                actuator.gear[0]};
      case Transmission::Site:
        row.kind = actuator.reference == kNone ? RowKind::SiteGear : RowKind::SiteOffset;
        row.a = packed_.sites[actuator.target];
        if (actuator.reference != kNone) {
          row.b = packed_.sites[actuator.reference];
          row.first = lastCommonDof(row.a.link, row.b.link);
        }
        return {addRow(row), 1};
      default:
        const Joint& joint = model_.joints[actuator.target];
        if (dofCount(joint.type) == 1) return {joint.dofAddress, actuator.gear[0]};
        row.kind = RowKind::JointGear;
        row.first = joint.dofAddress;
        row.component = actuator.transmission == Transmission::JointInParent;
        return {addRow(row), 1};
    }
  }

  /// The length of a whole turn, for a servo whose own length jumps at half a turn; else 0.
  double periodOf(const Actuator& actuator) const {
    const bool varies =
        packed_.varied.has(Field::ActuatorGainprm) || packed_.varied.has(Field::ActuatorBiasprm);
    const bool servo = actuator.gain == ActuatorGain::Fixed && actuator.bias == ActuatorBias::Affine &&
                       (varies || actuator.gainParams[0] == -actuator.biasParams[1]) &&
                       actuator.dynamics != ActuatorDynamics::Muscle;
    if ((!servo && actuator.gain != ActuatorGain::Pid) || !flags_.actuation) return 0;
    const double first = norm(Vec3d::load(&actuator.gear[0])), last = norm(Vec3d::load(&actuator.gear[3]));
    if (actuator.transmission == Transmission::Site)
      return actuator.reference != kNone && first == 0 ? 2 * kPi<double> * last : 0;
    const bool onJoint =
        actuator.transmission == Transmission::Joint || actuator.transmission == Transmission::JointInParent;
    return onJoint && model_.joints[actuator.target].type == JointType::Ball ? 2 * kPi<double> * first : 0;
  }

  void addControl(const Control& control) {
    const int first = model_.na + control.historyAddress;
    PackedControl<T> packed{flags_.clampCtrl ? boundsOf<T>(control.range) : kUnbounded<T>,
                            {first, first + control.historyLength}};
    for (int halfSteps = 0; halfSteps <= 2 && control.historyLength > 0; ++halfSteps) {
      const auto [newest, weights] =
          delayWeights(model_.actuators[control.actuator].delay, model_.options.timestep, halfSteps);
      packed.taps[halfSteps].places = {first + newest, first + newest + static_cast<int>(weights.size())};
      std::ranges::copy(weights, packed.taps[halfSteps].weights);
    }
    packed_.controls.push_back(packed);
  }

  /// A DC motor has no actrange, but its controller bounds its integral.
  Bounds<T> stateBounds(const Actuator& actuator) const {
    if (!flags_.actuation) return kUnbounded<T>;
    const double most = actuator.dynamicsParams[kMotorMostIntegral];
    return boundsOf<T>(actuator.gain == ActuatorGain::DcMotor ? Range{most > 0, -most, most}
                                                              : actuator.actRange);
  }

  void addActuator(const Actuator& actuator, int index) {
    const auto [coordinate, gear] = transmit(actuator);
    const bool groupIsOff = actuator.group >= 0 && actuator.group <= 30 &&
                            (model_.options.disabledActuatorGroups >> actuator.group & 1U) != 0;
    PackedActuator<T> packed{
        .ctrlAddress = actuator.ctrlAddress,
        .actAddress = actuator.actAddress,
        .coordinate = coordinate,
        .gear = T(gear),
        .dynamics = actuator.dynamics,
        .gain = actuator.gain,
        .bias = actuator.bias,
        .enabled = flags_.actuation && !groupIsOff,
        .actEarly = actuator.actEarly,
        .ctrlRange = actuator.inputs.has(0) ? packed_.controls[actuator.ctrlAddress].range : kUnbounded<T>,
        .forceRange = flags_.actuation ? boundsOf<T>(actuator.forceRange) : kUnbounded<T>,
        .actRange = stateBounds(actuator),
        .lengthRange = {T(actuator.lengthRange[0]), T(actuator.lengthRange[1])},
        .period = T(periodOf(actuator)),
        .id = index,
        .inputs = actuator.inputs,
        .states = actuator.states,
        .bristlesMove = flags_.actuation};
    if (actuator.transmission == Transmission::Mocap) {  // the model's flags are about its own actuators
      packed.enabled = true;
      packed.actRange = boundsOf<T>(actuator.actRange);
    }
    std::copy_n(actuator.dynamicsParams.begin(), std::size(packed.dynamicsParams), packed.dynamicsParams);
    const double h = model_.options.timestep, lag = std::max(kTiny<double>, actuator.dynamicsParams[0]);
    const bool motor = actuator.gain == ActuatorGain::DcMotor;
    packed.actStep =
        T(actuator.dynamics == ActuatorDynamics::FilterExact || motor ? -lag * std::expm1(-h / lag) : h);
    drafts_[coordinate].actuators.push_back(packed);
    drafts_[coordinate].coordinate.elaborate |=
        motor || actuator.gain == ActuatorGain::Pid || actuator.delay.seconds > 0;
    packed_.view.generalDynamics |= actuator.dynamics == ActuatorDynamics::Muscle ||
                                    actuator.gain == ActuatorGain::Muscle ||
                                    actuator.bias == ActuatorBias::Muscle;
  }

  /// The limit is on the sum before the gears and the actuators' own limits. Often a clamp after them does.
  void limitTendonActuators(const Tendon& tendon, int coordinate) {
    Draft<T>& draft = drafts_[coordinate];
    if (!tendon.actuatorForceRange.limited || draft.actuators.empty()) return;
    draft.coordinate.sharesLimit = true;
    draft.coordinate.sharedLimit = boundsOf<T>(tendon.actuatorForceRange);
    const T gear = draft.actuators.front().gear;
    for (const PackedActuator<T>& packed : draft.actuators) {
      const auto [low, high] = packed.forceRange;
      const bool commutes =
          draft.actuators.size() == 1 ? low <= 0 && high >= 0 : !isFinite(low) && !isFinite(high);
      draft.coordinate.elaborate |= packed.gear != gear || gear == 0 || !commutes;
    }
    if (draft.coordinate.elaborate) return;
    const T low = gear * T(tendon.actuatorForceRange.low), high = gear * T(tendon.actuatorForceRange.high);
    draft.coordinate.actuationLimit = {std::min(low, high), std::max(low, high)};
  }

  void append(Draft<T>& draft, const std::vector<int>& placeOf) {
    const int place = static_cast<int>(packed_.coordinates.size());
    for (ScalarConstraint<T>& constraint : draft.constraints) {
      constraint.coordinate = place;
      const int begin = placeOf[constraint.block.begin];
      constraint.block = {begin, begin + constraint.block.size()};
    }
    for (PackedActuator<T>& packed : draft.actuators) packed.coordinate = place;
    draft.coordinate.constraints = appendAll(packed_.constraints, draft.constraints);
    draft.coordinate.actuators = appendAll(packed_.actuators, draft.actuators);
    packed_.coordinates.push_back(draft.coordinate);
    packed_.view.generalDynamics |= draft.coordinate.elaborate;
    if (place < model_.nv) return;

    Row<T>& row = draft.row;
    if (row.kind == RowKind::Coupling) {
      row.first = placeOf[row.first];
      if (row.second != kNone) row.second = placeOf[row.second];
    }
    if (row.kind == RowKind::Lift) packed_.view.liftRow = place - model_.nv;
    packed_.view.linearRowCount += draft.rank() < 1;
    packed_.view.firstCoupling += draft.rank() < 2;
    packed_.rows.push_back(row);
    packed_.rowParameters.push_back(draft.parameters);
    appendAll(packed_.linearJacobian, draft.jacobian);
  }

  void finish() {
    std::vector<int> order(drafts_.size()), placeOf(drafts_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int c) { return drafts_[c].rank(); });
    for (size_t place = 0; place < order.size(); ++place) placeOf[order[place]] = static_cast<int>(place);
    packed_.view.liftRow = kNone;
    for (const int c : order) append(drafts_[c], placeOf);
    for (int& coordinate : packed_.tendonCoordinates) coordinate = placeOf[coordinate];
    packed_.view.generalDynamics |= packed_.view.linearRowCount < static_cast<int>(packed_.rows.size());
  }

  const Model& model_;
  const Flags& flags_;
  PackedModel<T>& packed_;
  std::vector<Draft<T>> drafts_;  // the dofs, then the rows as they were met
};

}  // namespace

template <class T>
Compliance<T> packCompliance(const Options& options, const Softness& softness) {
  const auto fraction = [](double x) { return std::clamp(x, 1e-4, 0.9999); };
  double low = fraction(softness.solimp[0]), high = fraction(softness.solimp[1]);
  auto [timeConstant, dampingRatio] = softness.solref;
  if ((timeConstant > 0) != (dampingRatio > 0))
    return packCompliance<T>(options, {.solimp = softness.solimp});
  if (options.flags.refSafe && timeConstant > 0) timeConstant = std::max(timeConstant, 2 * options.timestep);

  // Values that are not positive give the stiffness and damping directly.
  const double stiffness = timeConstant > 0
                               ? 1 / std::max(kTiny<double>, square(high * timeConstant * dampingRatio))
                               : -timeConstant / square(high);
  const double damping =
      dampingRatio > 0 ? 2 / std::max(kTiny<double>, high * timeConstant) : -dampingRatio / high;
  const double width = softness.solimp[2];
  if (width <= kTiny<double>) low = high = (low + high) / 2;
  return {T(stiffness),
          T(damping),
          T(low),
          T(high),
          T(1 / std::max(width, kTiny<double>)),
          T(fraction(softness.solimp[3])),
          T(std::max(1.0, softness.solimp[4]))};
}

template <class T>
void packCoordinates(const Model& model, PackedModel<T>& packed) {
  CoordinatePacker<T>(model, packed).pack();
}

template Compliance<float> packCompliance(const Options&, const Softness&);
template Compliance<double> packCompliance(const Options&, const Softness&);
template void packCoordinates(const Model&, PackedModel<float>&);
template void packCoordinates(const Model&, PackedModel<double>&);

}  // namespace kinegraph
