#include "sim/task/symmetry.hpp"

#include <algorithm>

#include "sim/task/anatomy.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

/// As a share of the robot's size, of a gain or of a unit vector. Drawings of real robots are this exact.
constexpr double kMirrorTolerance = 0.01;

Vec3d reflected(const Vec3d& v) { return {v.x, -v.y, v.z}; }

/// The robot at the start, in its root's frame.
class Sides {
 public:
  explicit Sides(const Task& task) : robot_(*task.model) {
    const Anatomy anatomy(*task.model);
    size_ = Stance(robot_, anatomy, task.start.qpos).height;
    root_ = robot_.pose(anatomy.rootFrame());
  }

  Vec3d place(FrameId frame, const Vec3d& point = {}) const {
    return root_.quat.inverse() * (robot_.pose(frame) * point - root_.pos);
  }
  Vec3d axis(const Joint& joint) const {
    return root_.quat.inverse() * (robot_.pose({FrameKind::Body, joint.body}).quat * joint.axis);
  }
  bool opposite(const Vec3d& a, const Vec3d& b) const {
    return norm(reflected(a) - b) <= kMirrorTolerance * size_;
  }

  /// 0 unless they are each other's image. A mirror turns a hinge the other way round.
  double signBetween(const Joint& a, const Joint& b) const {
    const double along = dot(reflected(axis(a)), axis(b));
    if (a.type != b.type || std::abs(along) < 1 - kMirrorTolerance ||
        !opposite(place({FrameKind::Body, a.body}, a.pos), place({FrameKind::Body, b.body}, b.pos)))
      return 0;
    return (along > 0) == (a.type == JointType::Slide) ? 1 : -1;
  }

 private:
  HostRobot robot_;
  double size_;
  Posed root_;
};

bool isNear(double a, double b) {
  return a == b || std::abs(a - b) <= kMirrorTolerance * std::max(std::abs(a), 1.0);
}

/// The joint's targets at the bounds of its action, from its rest.
std::pair<double, double> reachOf(const Task& task, int action, const JointServo& servo, double sign) {
  const Action& own = task.actionSpace.actions[action];
  const auto at = [&](double control) {
    return sign * servo.scale * (control - task.actionSpace.rest[own.actuator]) / own.scale;
  };
  return std::minmax({at(own.low), at(own.high)});
}

}  // namespace

std::vector<Twin> actionTwins(const Task& task) {
  const Model& model = *task.model;
  const std::vector<JointServo> servos = jointServosOf(task);
  const std::vector<int> roots = Anatomy(model).rootJoints;
  if (roots.empty() || model.joints[roots[0]].type != JointType::Free) return {};
  const Sides sides(task);
  std::vector<Twin> twins;
  for (int i = 0; i < std::ssize(servos); ++i) {
    for (int j = 0; j < std::ssize(servos) && std::ssize(twins) == i; ++j) {
      const JointServo &a = servos[i], &b = servos[j];
      const double sign = sides.signBetween(model.joints[a.joint], model.joints[b.joint]);
      const auto [low, high] = reachOf(task, i, a, 1);
      const auto [otherLow, otherHigh] = reachOf(task, j, b, sign);
      if (sign != 0 && isNear(std::abs(a.scale), std::abs(b.scale)) &&
          isNear(a.gains.stiffness, b.gains.stiffness) && isNear(low, otherLow) && isNear(high, otherHigh))
        twins.push_back({j, a.scale * b.scale > 0 ? sign : -sign});
    }
    if (std::ssize(twins) == i) return {};
  }
  for (int i = 0; i < std::ssize(twins); ++i) {
    if (twins[twins[i].index].index != i) return {};
  }
  return twins;
}

void mirrorState(const Task& task, const std::vector<Twin>& actions, std::span<double> state) {
  const Model& model = *task.model;
  const std::vector<double> given(state.begin(), state.end());
  const std::vector<JointServo> servos = jointServosOf(task);
  for (size_t i = 0; i < servos.size(); ++i) {
    const JointServo &own = servos[i], &other = servos[actions[i].index];
    const Joint &to = model.joints[own.joint], &from = model.joints[other.joint];
    const double sign = own.scale * other.scale > 0 ? actions[i].sign : -actions[i].sign;
    state[to.qposAddress] = own.rest + sign * (given[from.qposAddress] - other.rest);
    state[model.nq + to.dofAddress] = sign * given[model.nq + from.dofAddress];
  }
  const Joint& root = model.joints[Anatomy(model).rootJoints[0]];
  double *pose = &state[root.qposAddress], *motion = &state[model.nq + root.dofAddress];
  const Vec3d origin = Vec3d::load(&task.start.qpos[root.qposAddress]);
  const Quatd axes = normalized(Quatd::load(&task.start.qpos[root.qposAddress + 3]));
  const auto image = [&](const Vec3d& v) { return axes * reflected(axes.inverse() * v); };
  const Quatd turn = axes.inverse() * Quatd::load(pose + 3);
  (origin + image(Vec3d::load(pose) - origin)).store(pose);
  (axes * Quatd{turn.w, -reflected(turn.v)}).store(pose + 3);
  image(Vec3d::load(motion)).store(motion);
  (-reflected(Vec3d::load(motion + 3))).store(motion + 3);
}

bool areSymmetric(const Task& task, const std::vector<FrameId>& frames) {
  const Sides sides(task);
  return std::ranges::all_of(frames, [&](FrameId a) {
    return std::ranges::any_of(frames,
                               [&](FrameId b) { return sides.opposite(sides.place(a), sides.place(b)); });
  });
}

}  // namespace kinegraph
