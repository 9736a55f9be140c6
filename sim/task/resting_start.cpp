#include "sim/task/resting_start.hpp"

#include <algorithm>

#include "sim/math/matrix.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/host_robot.hpp"

namespace kinegraph {
namespace {

/// Of the standing height: how deep in the floor, and how far above it, feet still count as on it.
constexpr double kDeepest = 0.05, kHighest = 0.25;

bool isThruster(const Model& model, const Actuator& actuator, int root) {
  return actuator.transmission == Transmission::Site && actuator.reference == kNone &&
         actuator.gain == ActuatorGain::Fixed && actuator.bias == ActuatorBias::None &&
         isBelow(model, model.sites[actuator.target].body, root);
}

class Footing {
 public:
  explicit Footing(const Model& model) : model_(model), robot_(model), anatomy_(model) {}

  bool flies(const std::vector<double>& qpos) {
    return anatomy_.floating && Stance(robot_, anatomy_, qpos).feet.empty() &&
           std::ranges::any_of(model_.actuators,
                               [&](const Actuator& it) { return isThruster(model_, it, anatomy_.root); });
  }

  bool holds(const std::vector<double>& qpos) {
    return withinLimits(model_, qpos) == qpos && drop(qpos) == 0;
  }

  std::vector<double> onFloor(std::vector<double> qpos) {
    const double way = drop(qpos);
    for (const int index : anatomy_.rootJoints) {
      const Joint& joint = model_.joints[index];
      const double up = (robot_.pose(anatomy_.rootFrame()).quat * joint.axis).z;
      if (joint.type == JointType::Free) qpos[joint.qposAddress + 2] -= way;
      if (joint.type == JointType::Slide && std::abs(up) > 0.99) qpos[joint.qposAddress] -= way / up;
    }
    return qpos;
  }

 private:
  /// From the feet down to the floor; 0 if they count as on it, or there are none.
  double drop(const std::vector<double>& qpos) {
    if (!anatomy_.floating || model_.options.gravity.z >= 0 || model_.options.density > 100) return 0;
    const Stance stance(robot_, anatomy_, qpos);
    const double way = robot_.pose(anatomy_.rootFrame()).pos.z - stance.height - stance.ground;
    // A robot high above the plane may stand on something else.
    const bool bare = std::ranges::none_of(model_.geoms, [&](const Geom& geom) {
      return geom.type != GeomType::Plane && !isBelow(model_, geom.body, anatomy_.root) &&
             geom.contype + geom.conaffinity != 0;
    });
    const bool off = way < -kDeepest * stance.height || (bare && way > kHighest * stance.height);
    return off && !stance.feet.empty() ? way : 0;
  }

  const Model& model_;
  HostRobot robot_;
  Anatomy anatomy_;
};

}  // namespace

std::vector<double> holdablePose(const Model& model, const std::vector<double>& qpos) {
  if (withinLimits(model, qpos) == qpos) return qpos;
  for (const Keyframe& keyframe : model.keyframes) {
    if (withinLimits(model, keyframe.qpos) == keyframe.qpos) return keyframe.qpos;
  }
  HostRobot robot(model);
  return bentToLimits(robot, Anatomy(model), qpos);
}

Keyframe restingStart(const Model& model) {
  Footing footing(model);
  const bool held = footing.holds(model.qpos0), flies = footing.flies(model.qpos0);
  for (const Keyframe& keyframe : model.keyframes) {
    const bool driven = std::ranges::any_of(keyframe.ctrl, [](double control) { return control != 0; });
    if ((!held || (flies && driven)) && footing.holds(keyframe.qpos)) return keyframe;
  }
  return {.qpos = footing.onFloor(holdablePose(model, model.qpos0)),
          .qvel = std::vector<double>(model.nv),
          .act = std::vector<double>(model.na)};
}

std::optional<Keyframe> standingKeyframe(const Model& model) {
  Footing footing(model);
  HostRobot robot(model);
  const FrameId root = Anatomy(model).rootFrame();
  const Quatd level = robot.pose(root).quat;
  for (const Keyframe& keyframe : model.keyframes) {
    robot.place(keyframe.qpos);
    if ((robot.pose(root).quat * level.inverse()).zAxis().z > 0.95 && footing.holds(keyframe.qpos))
      return keyframe;
  }
  return std::nullopt;
}

std::optional<std::vector<double>> hoveringControls(const Model& model, const std::vector<double>& qpos) {
  if (!Footing(model).flies(qpos) || !model.options.flags.gravity) return std::nullopt;
  const Anatomy anatomy(model);
  HostRobot robot(model);
  robot.place(qpos);
  const Vec3d centre = robot.centreOfMass(anatomy.rootFrame());
  Vec3d weight{};
  for (int body = anatomy.root; body < std::ssize(model.bodies) && isBelow(model, body, anatomy.root); ++body)
    weight +=
        model.options.gravity * (model.bodies[body].mass * (1 - model.bodies[body].gravityCompensation));
  // Each control's force and moment about the centre are a column of A; then u = A' (A A')^-1 (-weight, 0).
  std::vector<std::array<double, 6>> columns(model.nu());
  for (const Actuator& actuator : model.actuators) {
    if (!isThruster(model, actuator, anatomy.root)) continue;
    const Posed site = robot.pose({FrameKind::Site, actuator.target});
    const Vec3d force = site.quat * Vec3d::load(actuator.gear.data()) * actuator.gainParams[0];
    force.store(columns[actuator.ctrlAddress].data());
    (cross(site.pos - centre, force) + site.quat * Vec3d::load(&actuator.gear[3]) * actuator.gainParams[0])
        .store(&columns[actuator.ctrlAddress][3]);
  }
  const auto entry = [&](int i, int j) {
    double sum = i == j ? 1e-14 : 0;
    for (const auto& column : columns) sum += column[i] * column[j];
    return sum;
  };
  std::vector<double> memory(Matrix<double>::size(6, 6)), wrench{-weight.x, -weight.y, -weight.z, 0, 0, 0};
  const Matrix<double> factor(memory.data(), 6);
  factorCholesky(SerialTeam{}, 6, entry, 1e-14, factor);
  solveCholesky(factor, 6, wrench.data());
  std::vector<double> controls(model.nu());
  Vec3d lift{};
  for (int u = 0; u < model.nu(); ++u) {
    for (int i = 0; i < 6; ++i) controls[u] += columns[u][i] * wrench[i];
    if (const Range& range = model.controls[u].range; range.limited)
      controls[u] = std::clamp(controls[u], range.low, range.high);
    lift += Vec3d::load(columns[u].data()) * controls[u];
  }
  return norm(lift + weight) < 0.2 * norm(weight) ? std::optional(controls) : std::nullopt;
}

}  // namespace kinegraph
