#include "sim/task/anatomy.hpp"

#include <algorithm>
#include <cmath>

#include "sim/model/mocap.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

/// One unit of a servo's action moves its target by at most this, in radians.
constexpr double kServoSwing = 0.7;
/// One unit of an unlimited motor's action accelerates its joints by about this, in rad/s^2.
constexpr double kMotorAcceleration = 100;
/// One unit of an unlimited voltage also overcomes the back-EMF at this joint speed, in rad/s.
constexpr double kMotorSpeed = 5;
/// A geom within this share of the standing height from the ground is on it.
constexpr double kGroundedShare = 0.08;

bool drivesJoint(const Actuator& actuator) {
  return actuator.transmission == Transmission::Joint || actuator.transmission == Transmission::JointInParent;
}

/// Whether an actuator's force acts on a body, or on one below it.
bool drives(const Model& model, const Actuator& actuator, int body) {
  const auto holdsJoint = [&](int joint) { return isBelow(model, model.joints[joint].body, body); };
  const auto holdsSite = [&](int site) {
    return site != kNone && isBelow(model, model.sites[site].body, body);
  };
  if (drivesJoint(actuator)) return holdsJoint(actuator.target);
  if (actuator.transmission == Transmission::Body) return isBelow(model, actuator.target, body);
  if (actuator.transmission != Transmission::Tendon)
    return holdsSite(actuator.target) || holdsSite(actuator.reference);
  return std::ranges::any_of(model.tendons[actuator.target].path, [&](const Wrap& wrap) {
    if (wrap.type == WrapType::Joint) return holdsJoint(wrap.object);
    if (wrap.type == WrapType::Site) return holdsSite(wrap.object);
    return wrap.type != WrapType::Pulley && isBelow(model, model.geoms[wrap.object].body, body);
  });
}

long actuatorsOn(const Model& model, int body) {
  return std::ranges::count_if(model.actuators,
                               [&](const Actuator& actuator) { return drives(model, actuator, body); });
}

int findRoot(const Model& model) {
  int root = 0;
  long most = -1;
  // Parents come first, so a body that only ties with its ancestor loses to it.
  for (int body = 1; body < std::ssize(model.bodies); ++body) {
    if (model.bodies[body].jointCount == 0) continue;
    const long count = actuatorsOn(model, body);
    if (count > most) {
      root = body;
      most = count;
    }
  }
  return root;
}

/// The highest level plane that lies below `height`.
std::optional<double> floorBelow(const HostRobot& robot, double height) {
  std::optional<double> floor;
  for (int geom = 0; geom < std::ssize(robot.model().geoms); ++geom) {
    const Posed pose = robot.pose({FrameKind::Geom, geom});
    const bool level = robot.model().geoms[geom].type == GeomType::Plane && pose.quat.zAxis().z > 0.9;
    if (level && pose.pos.z < height && canCollide(robot.model(), geom))
      floor = std::max(floor.value_or(pose.pos.z), pose.pos.z);
  }
  return floor;
}

std::optional<double> transmissionLength(const Model& model, const Actuator& actuator,
                                         std::span<const double> qpos) {
  const auto position = [&](int joint) { return qpos[model.joints[joint].qposAddress]; };
  if (drivesJoint(actuator)) {
    if (dofCount(model.joints[actuator.target].type) > 1) return std::nullopt;
    return actuator.gear[0] * position(actuator.target);
  }
  if (actuator.transmission != Transmission::Tendon) return std::nullopt;
  double length = 0;
  for (const Wrap& wrap : model.tendons[actuator.target].path) {
    if (wrap.type != WrapType::Joint) return std::nullopt;
    length += wrap.factor * position(wrap.object);
  }
  return actuator.gear[0] * length;
}

/// Of each body with none below it, the geom that lies furthest out, and where it is.
std::vector<std::pair<FrameId, Vec3d>> limbEnds(const HostRobot& robot, const Anatomy& anatomy) {
  const Model& model = robot.model();
  std::vector<std::pair<FrameId, Vec3d>> ends;
  for (const int geom : anatomy.geoms) {
    const Geom& own = model.geoms[geom];
    const bool outermost = std::ranges::none_of(anatomy.geoms, [&](int index) {
      const Geom& other = model.geoms[index];
      return other.body == own.body ? norm(other.pose.pos) > norm(own.pose.pos)
                                    : isBelow(model, other.body, own.body);
    });
    if (outermost) ends.emplace_back(FrameId{FrameKind::Geom, geom}, robot.pose({FrameKind::Geom, geom}).pos);
  }
  return ends;
}

/// How a control moves its actuator's steady force: gain ctrl + offset - stiffness length.
struct ControlLaw {
  double gain = 0, offset = 0, stiffness = 0;
  bool motor = false;  // it sets a force, rather than a setpoint
};

ControlLaw lawOf(const Model& model, int control) {
  const Actuator& actuator = model.actuators[model.controls[control].actuator];
  const auto &gain = actuator.gainParams, &bias = actuator.biasParams;
  const bool pid = actuator.gain == ActuatorGain::Pid;
  if (!pid && actuator.gain != ActuatorGain::DcMotor) {
    const bool holds = actuator.bias == ActuatorBias::Affine && actuator.gain == ActuatorGain::Fixed &&
                       actuator.dynamics != ActuatorDynamics::Integrator;
    return {gain[0], bias[0], holds ? -bias[1] : 0, actuator.bias == ActuatorBias::None};
  }
  const double kp = pid ? -bias[1] : gain[kMotorKp];
  switch (model.controls[control].input) {
    case kPositionInput:
      return {kp, pid ? bias[0] : 0, kp};
    case kVelocityInput:
      return {.gain = pid ? -bias[2] : gain[kMotorKd]};
    case kForceInput:
      return {.gain = 1, .motor = true};
    default:
      return {.gain = gain[kMotorConstant] / gain[kMotorResistance], .motor = true};
  }
}

double actionScale(const Model& model, int index) {
  const Control& control = model.controls[index];
  const Actuator& actuator = model.actuators[control.actuator];
  const double half =
      control.range.limited ? (control.range.high - control.range.low) / 2 : kInfinity<double>;
  const ControlLaw law = lawOf(model, index);
  const double gain = std::abs(law.gain);
  if (isPositionServo(model, index) && actuator.gear[0] != 0)
    return std::min(half, kServoSwing * std::abs(actuator.gear[0] * law.stiffness) / gain);
  if (std::isfinite(half)) return half;
  if (!law.motor || gain == 0) return 1;
  const double backEmf = control.input == kVoltageInput
                             ? kMotorSpeed * std::abs(actuator.gear[0] * actuator.gainParams[kMotorConstant])
                             : 0;
  const double forces = actuator.forceRange.high - actuator.forceRange.low;
  if (actuator.forceRange.limited && std::isfinite(forces)) return forces / (2 * gain) + backEmf;
  return actuator.acc0 > 0 ? kMotorAcceleration / (actuator.acc0 * gain) + backEmf : 1;
}

}  // namespace

Anatomy::Anatomy(const Model& model, int carried) : root(findRoot(model)) {
  for (int body = carried; body > 0; body = model.bodies[body].parent) {
    if (model.bodies[body].jointCount > 0) root = body;
  }
  actuated = actuatorsOn(model, root) > 0;
  for (int joint = 0; joint < std::ssize(model.joints); ++joint) {
    const Joint& it = model.joints[joint];
    if (!isBelow(model, it.body, root)) continue;
    const bool driven = std::ranges::any_of(model.actuators, [&](const Actuator& actuator) {
      return drivesJoint(actuator) && actuator.target == joint;
    });
    const bool loose = carried == kNone && it.body == root && (!driven || it.type == JointType::Free);
    floating |= loose && (it.type == JointType::Free || (it.type == JointType::Slide && !it.range.limited));
    (loose ? rootJoints : postureJoints).push_back(joint);
  }
  if (!floating) {
    postureJoints.insert(postureJoints.begin(), rootJoints.begin(), rootJoints.end());
    rootJoints.clear();
  }
  for (int geom = 0; geom < std::ssize(model.geoms); ++geom) {
    if (isBelow(model, model.geoms[geom].body, root) && canCollide(model, geom)) geoms.push_back(geom);
  }
}

namespace {

/// A sentence if the robot has nothing to stand on and no thrust, as in a file that is meant to be included.
std::string missingGround(const Model& model) {
  const Anatomy anatomy(model);
  const bool thrusts = std::ranges::count(model.actuators, Transmission::Site, &Actuator::transmission) > 0;
  if (!anatomy.floating || anatomy.geoms.empty() || thrusts || model.options.gravity.z >= 0 ||
      model.options.density > 0 || !mocapWelds(model).empty())
    return "";
  for (int geom = 0; geom < std::ssize(model.geoms); ++geom) {
    if (canCollide(model, geom) && !isBelow(model, model.geoms[geom].body, anatomy.root)) return "";
  }
  return model.path +
         ": the robot has nothing to stand on. Open the scene that includes this file, or add a plane.";
}

/// Only hinges and slides are judged.
bool isOutsideRange(const Joint& joint, double position, double slack) {
  if (dofCount(joint.type) > 1 || !joint.range.limited) return false;
  return position < joint.range.low - slack || position > joint.range.high + slack;
}

/// A sentence if a joint is well outside its range, as the knees of many quadrupeds are at qpos0.
std::string brokenLimit(const Model& model, const std::vector<double>& qpos) {
  constexpr double kSlack = 0.1;  // of the range, since limits are soft
  for (int id = 0; id < std::ssize(model.joints); ++id) {
    const Joint& joint = model.joints[id];
    const Range& range = joint.range;
    const double value = qpos[joint.qposAddress];
    if (!isOutsideRange(joint, value, kSlack * (range.high - range.low))) continue;
    return fmt::format(
        "{}: joint '{}' starts at {:.3g}, outside its range of {:.3g} to {:.3g}, so the robot will jolt. "
        "--start-keyframe or --start-qpos gives another start.",
        model.path, namesOf(model.joints)[id], value, range.low, range.high);
  }
  return "";
}

}  // namespace

std::vector<std::string> warningsAbout(const Model& model, const std::vector<double>& qpos) {
  std::vector<std::string> warnings = model.warnings;
  warnings.insert(warnings.end(), {missingGround(model), brokenLimit(model, qpos)});
  std::erase(warnings, "");
  return warnings;
}

bool isLoose(const Model& model, int body) {
  return body > 0 && body < std::ssize(model.bodies) && model.bodies[body].jointCount == 1 &&
         model.joints[model.bodies[body].firstJoint].type == JointType::Free && body != findRoot(model);
}

bool isWheel(const Model& model, const Stance& stance, int joint) {
  const Joint& hinge = model.joints[joint];
  return hinge.type == JointType::Hinge && !hinge.range.limited &&
         std::ranges::any_of(stance.feet, [&](const FrameId& foot) {
           const Geom& geom = model.geoms[foot.id];
           return geom.body == hinge.body &&
                  norm(cross(geom.pose.pos - hinge.pos, hinge.axis)) < 0.1 * geom.size.x;
         });
}

Stance::Stance(HostRobot& robot, const Anatomy& anatomy, std::span<const double> qpos) {
  const Model& model = robot.model();
  robot.place(qpos);
  const double rootHeight = robot.pose(anatomy.rootFrame()).pos.z;
  std::vector<std::pair<double, int>> bottoms;
  bottoms.reserve(anatomy.geoms.size());
  for (const int geom : anatomy.geoms) bottoms.emplace_back(robot.bottom(geom), geom);
  std::ranges::sort(bottoms);
  const double lowest = bottoms.empty() ? rootHeight : bottoms[0].first;
  height = rootHeight - lowest;
  ground = floorBelow(robot, rootHeight + 1e-9).value_or(lowest);

  Vec3d middle{};
  for (const auto& [bottom, geom] : bottoms) {
    const int body = model.geoms[geom].body;
    const bool sameLimb = std::ranges::any_of(feet, [&](FrameId foot) {
      return isBelow(model, body, model.geoms[foot.id].body) ||
             isBelow(model, model.geoms[foot.id].body, body);
    });
    if (bottom > lowest + kGroundedShare * height || body == anatomy.root || sameLimb) continue;
    feet.push_back({FrameKind::Geom, geom});
  }
  std::ranges::sort(feet, {}, &FrameId::id);
  for (const FrameId foot : feet) {
    footPlaces.push_back(robot.pose(foot).pos + Vec3d{0, 0, ground - robot.bottom(foot.id)});
    middle += footPlaces.back() / static_cast<double>(feet.size());
  }
  for (Vec3d& place : footPlaces) place -= {middle.x, middle.y, 0};
}

std::vector<double> withinLimits(const Model& model, std::vector<double> qpos) {
  constexpr double kSlack = 1e-3;
  for (const Joint& joint : model.joints) {
    double& position = qpos[joint.qposAddress];
    if (!isOutsideRange(joint, position, kSlack)) continue;
    const double middle = (joint.range.low + joint.range.high) / 2;
    position = std::isfinite(middle) ? middle : std::clamp(position, joint.range.low, joint.range.high);
  }
  return qpos;
}

std::vector<double> bentToLimits(HostRobot& robot, const Anatomy& anatomy, const std::vector<double>& qpos) {
  const Model& model = robot.model();
  robot.place(qpos);
  const std::vector<std::pair<FrameId, Vec3d>> ends = limbEnds(robot, anatomy);
  const auto drift = [&](const std::vector<double>& pose) {
    robot.place(pose);
    double sum = 0;
    for (const auto& [end, place] : ends) {
      const Vec3d offset = robot.pose(end).pos - place;
      sum += square(offset.x) + square(offset.y);
    }
    return sum;
  };
  const std::vector<double> forced = withinLimits(model, qpos);
  std::vector<double> best = forced;
  double least = drift(best);
  // A search along each joint in turn, with steps that shrink from half a radian to a thousandth.
  for (int round = 0; round < 28; ++round) {
    for (const int index : anatomy.postureJoints) {
      const int address = model.joints[index].qposAddress;
      if (model.joints[index].type != JointType::Hinge || forced[address] != qpos[address]) continue;
      for (const double sign : {1, -1}) {
        std::vector<double> trial = best;
        trial[address] += sign * 0.5 * std::pow(0.8, round);
        const double found = withinLimits(model, trial) == trial ? drift(trial) : least;
        if (found < least * (1 - 1e-9)) {
          best = trial;
          least = found;
        }
      }
    }
  }
  return best;
}

std::vector<double> jointStatesOf(const Model& model, const std::vector<int>& joints,
                                  std::span<const double> state) {
  std::vector<double> values = positionsOf(model, joints, state);
  for (const int index : joints) {
    const Joint& joint = model.joints[index];
    std::ranges::copy(state.subspan(model.nq + joint.dofAddress, dofCount(joint.type)),
                      std::back_inserter(values));
  }
  return values;
}

std::vector<double> positionsOf(const Model& model, const std::vector<int>& joints,
                                std::span<const double> qpos) {
  std::vector<double> positions;
  for (const int joint : joints) {
    const auto own = qpos.subspan(model.joints[joint].qposAddress, positionCount(model.joints[joint].type));
    positions.insert(positions.end(), own.begin(), own.end());
  }
  return positions;
}

bool isPositionServo(const Model& model, int control) {
  const ControlLaw law = lawOf(model, control);
  return law.stiffness > 0 && law.gain != 0;
}

std::optional<double> holdingControl(const Model& model, int control, std::span<const double> qpos) {
  if (!isPositionServo(model, control)) return std::nullopt;
  const std::optional<double> length =
      transmissionLength(model, model.actuators[model.controls[control].actuator], qpos);
  if (!length) return std::nullopt;
  const ControlLaw law = lawOf(model, control);
  return (0 - law.offset + law.stiffness * *length) / law.gain;
}

ActionSpace defaultActionSpace(const Model& model, std::span<const double> qpos,
                               std::span<const double> ctrl) {
  ActionSpace space;
  for (int i = 0; i < model.nu(); ++i) {
    const Range& range = model.controls[i].range;
    const double low = range.limited ? range.low : -kInfinity<double>;
    const double high = range.limited ? range.high : kInfinity<double>;
    space.actions.push_back({i, low, high, actionScale(model, i)});
    space.rest.push_back(
        std::clamp(holdingControl(model, i, qpos).value_or(ctrl.empty() ? 0 : ctrl[i]), low, high));
  }
  return space;
}

void fitTermsToActions(Task& task, const std::vector<Action>& former) {
  const auto fitted = [&](const std::vector<double>& rows, double fresh) {
    std::vector<double> values;
    for (size_t row = 0; row < rows.size(); row += former.size()) {
      for (const Action& action : task.actionSpace.actions) {
        const auto found = std::ranges::find(former, action.actuator, &Action::actuator);
        values.push_back(found == former.end() ? fresh : rows[row + (found - former.begin())]);
      }
    }
    return values;
  };
  for (Term& term : task.terms) {
    if (infoOf(term.residual).subject != Subject::Actions) continue;
    term.target.values = fitted(term.target.values, 0);
    term.scale = fitted(term.scale, 1);
    term.low = fitted(term.low, -kInfinity<double>);
    term.high = fitted(term.high, kInfinity<double>);
  }
  task.guess.values = fitted(task.guess.values, 0);
  recompileExpressions(task);
}

}  // namespace kinegraph
