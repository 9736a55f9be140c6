#include "sim/task/hand.hpp"

#include <algorithm>

#include "sim/rollout/simulator.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/names.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

constexpr double kClosingSeconds = 1, kHoldingSeconds = 0.25;
/// What a firm grip bears: six times the load's weight on Earth, in m/s^2. A far harder one would sink into
/// it.
constexpr double kFirmGrip = 60;
/// Those that are tried, from about touching the load to being closed.
constexpr int kSqueezes = 12;
/// A hand with more has fingers that do not simply close.
constexpr size_t kMostGripperControls = 3;

/// The first body of those that are welded together with it.
int linkOf(const Model& model, int body) {
  while (body > 0 && model.bodies[body].jointCount == 0) body = model.bodies[body].parent;
  return body;
}

/// The jointed bodies that hang directly on a link.
std::vector<int> branchesOf(const Model& model, int link) {
  std::vector<int> branches;
  for (int body = link + 1; body < std::ssize(model.bodies); ++body) {
    if (model.bodies[body].jointCount > 0 && linkOf(model, model.bodies[body].parent) == link)
      branches.push_back(body);
  }
  return branches;
}

bool movesOnlyFingers(const Model& model, const Actuator& actuator, int link) {
  const auto isFinger = [&](int joint) {
    return model.joints[joint].body != link && isBelow(model, model.joints[joint].body, link);
  };
  if (actuator.transmission == Transmission::Joint || actuator.transmission == Transmission::JointInParent)
    return isFinger(actuator.target);
  return actuator.transmission == Transmission::Tendon &&
         std::ranges::all_of(model.tendons[actuator.target].path, [&](const Wrap& wrap) {
           return wrap.type == WrapType::Joint
                      ? isFinger(wrap.object)
                      : wrap.type != WrapType::Site || isBelow(model, model.sites[wrap.object].body, link);
         });
}

/// With nothing pulling on its bodies.
Model weightless(const Task& task) {
  Task still = task;
  still.mocap.clear();
  Model model = *simulatedModel(still);
  model.options.flags.gravity = false;
  return model;
}

/// The state after some seconds with some controls set and the others at rest. `state` may be only its qpos.
std::vector<double> simulate(const Task& task, const Model& model, const std::vector<double>& state,
                             const std::vector<int>& controls, const std::vector<double>& values,
                             double seconds) {
  std::vector<double> row(task.actionSpace.rest.begin(), task.actionSpace.rest.begin() + model.nu()), rows,
      last;
  for (size_t i = 0; i < controls.size(); ++i) row[controls[i]] = values[i];
  const int steps = std::max(1, static_cast<int>(seconds / model.options.timestep));
  for (int step = 0; step < steps; ++step) rows.insert(rows.end(), row.begin(), row.end());
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  retryOnOverflow(0, [&](int capacity) {
    const Simulator<double> simulator(*cpu, model, capacity);
    const Rollout<double> rollout(simulator, 1, steps, Tape::Off);
    std::ranges::copy(state, rollout.states()(0, 0));
    uploadWorld(*cpu, rollout.controls(), 0, rows);
    LaunchList list;
    rollout.enqueueForward(list);
    cpu->prepare(list, {})->run();
    last.assign(rollout.states()(steps, 0), rollout.states()(steps, 0) + rollout.states().width);
    return rollout.contactUse();
  });
  return last;
}

/// Where the joints come to rest with some controls set.
std::vector<double> settle(const Task& task, const std::vector<int>& controls,
                           const std::vector<double>& values) {
  std::vector<double> state =
      simulate(task, weightless(task), task.start.qpos, controls, values, kClosingSeconds);
  state.resize(task.model->nq);
  return state;
}

Vec3d meanOf(const std::vector<Vec3d>& points) {
  Vec3d sum{};
  for (const Vec3d& point : points) sum += point / static_cast<double>(points.size());
  return sum;
}

double spreadOf(const std::vector<Vec3d>& points) {
  double sum = 0;
  for (const Vec3d& point : points) sum += norm(point - meanOf(points));
  return sum;
}

class HandFinder {
 public:
  HandFinder(const Task& task, FrameId frame)
      : task_(task),
        model_(*task.model),
        robot_(model_),
        hand_{frame, linkOf(model_, bodyOf(model_, frame))} {
    for (int geom = 0; geom < std::ssize(model_.geoms); ++geom) {
      const int body = model_.geoms[geom].body;
      if (!isBelow(model_, body, hand_.link) || !canCollide(model_, geom)) continue;
      hand_.geoms.push_back(geom);
      const FrameId link{FrameKind::Body, linkOf(model_, body)};
      if (link.id == hand_.link) continue;
      fingers_.push_back(geom);
      if (branchesOf(model_, link.id).empty() && std::ranges::count(hand_.fingertips, link) == 0)
        hand_.fingertips.push_back(link);
    }
    for (int u = 0; u < model_.nu(); ++u) {
      if (movesOnlyFingers(model_, model_.actuators[model_.controls[u].actuator], hand_.link))
        hand_.controls.push_back(u);
    }
  }

  Hand find() {
    if (hand_.fingertips.size() > 1 && !hand_.controls.empty() &&
        hand_.controls.size() <= kMostGripperControls)
      findGripper();
    if (hand_.gripper) return hand_;
    // A tool is used as it is held at the start.
    robot_.place(task_.start.qpos);
    hand_.ahead = robot_.pose(hand_.frame).quat.inverse() * Vec3d{0, 0, -1};
    if (!hand_.geoms.empty()) placeTip(hand_.geoms, 0);
    return hand_;
  }

 private:
  Vec3d inHand(FrameId frame) const { return robot_.pose(hand_.frame).inverse() * robot_.pose(frame).pos; }

  std::vector<Vec3d> fingerPlaces(const std::vector<double>& qpos) {
    robot_.place(qpos);
    std::vector<Vec3d> places;
    places.reserve(fingers_.size());
    for (const int geom : fingers_) places.push_back(inHand({FrameKind::Geom, geom}));
    return places;
  }

  double reachOf(int geom) const {
    const Posed pose = robot_.pose(hand_.frame);
    return robot_.extent(geom, pose.quat * hand_.ahead) - dot(pose.pos, pose.quat * hand_.ahead);
  }

  /// As the palm is, and a camera beside the fingers is not.
  bool isBehindTip(int geom) const {
    const Posed pose = robot_.pose(hand_.frame);
    const Vec3d u = perpendicular(pose.quat * hand_.ahead), v = cross(u, pose.quat * hand_.ahead);
    return std::ranges::all_of(std::array{u, -u, v, -v}, [&](const Vec3d& aside) {
      return robot_.extent(geom, aside) >= dot(pose * hand_.tip, aside);
    });
  }

  /// In the middle of the geoms that come within `slack` of the foremost.
  void placeTip(const std::vector<int>& geoms, double slack) {
    double furthest = -kInfinity<double>;
    for (const int geom : geoms) furthest = std::max(furthest, reachOf(geom));
    std::vector<Vec3d> foremost;
    for (const int geom : geoms) {
      if (reachOf(geom) >= furthest - slack - 1e-6) foremost.push_back(inHand({FrameKind::Geom, geom}));
    }
    hand_.tip = meanOf(foremost) + hand_.ahead * (furthest - dot(meanOf(foremost), hand_.ahead));
  }

  /// Each control closes at the end of its range that brings the fingers nearer together.
  void findGripper() {
    Gripper gripper;
    for (const int control : hand_.controls) {
      const Action& action = *std::ranges::find(task_.actionSpace.actions, control, &Action::actuator);
      const double rest = task_.actionSpace.rest[control];
      const double low = isFinite(action.low) ? action.low : rest - 2 * action.scale,
                   high = isFinite(action.high) ? action.high : rest + 2 * action.scale;
      const bool closesLow = spreadOf(fingerPlaces(settle(task_, {control}, {low}))) <
                             spreadOf(fingerPlaces(settle(task_, {control}, {high})));
      gripper.closed.push_back(closesLow ? low : high);
      gripper.open.push_back(closesLow ? high : low);
    }
    gripper.openPose = settle(task_, hand_.controls, gripper.open);
    gripper.closedPose = settle(task_, hand_.controls, gripper.closed);
    for (const Joint& joint : model_.joints) {
      const bool ofFinger = joint.body != hand_.link && isBelow(model_, joint.body, hand_.link);
      for (int i = 0; ofFinger && i < positionCount(joint.type); ++i)
        gripper.positions.push_back(joint.qposAddress + i);
    }
    const std::vector<Vec3d> open = fingerPlaces(gripper.openPose), closed = fingerPlaces(gripper.closedPose);
    std::vector<Vec3d> bases;
    for (const int body : branchesOf(model_, hand_.link)) bases.push_back(inHand({FrameKind::Body, body}));
    // Fingers that are drawn about their own origins point away from the palm's.
    const Vec3d palm = inHand({FrameKind::Body, hand_.link});
    if (norm(meanOf(closed) - meanOf(bases)) < 0.2 * norm(meanOf(closed) - palm)) bases = {palm};
    hand_.ahead = normalized(meanOf(closed) - meanOf(bases));
    placeTip(fingers_, 0.3 * norm(meanOf(closed) - meanOf(bases)));
    gripper.length = dot(hand_.tip - meanOf(bases), hand_.ahead);
    for (const int geom : hand_.geoms) {
      const double free = dot(hand_.tip, hand_.ahead) - reachOf(geom);
      if (std::ranges::count(fingers_, geom) == 0 && free > 0 && isBehindTip(geom))
        gripper.length = std::min(gripper.length, free);
    }
    std::vector<Vec3d> strokes{{}};
    for (size_t i = 0; i < fingers_.size(); ++i) {
      const Vec3d stroke = open[i] - closed[i];
      if (reachOf(fingers_[i]) > dot(hand_.tip, hand_.ahead) - gripper.length / 4)
        strokes.push_back(stroke - hand_.ahead * dot(stroke, hand_.ahead));
    }
    gripper.across = normalized(std::ranges::max(strokes, {}, [](const Vec3d& it) { return norm(it); }));
    const auto [least, most] =
        std::ranges::minmax(strokes, {}, [&](const Vec3d& it) { return dot(it, gripper.across); });
    gripper.opening = dot(most - least, gripper.across);
    if (gripper.opening > 0.05 * gripper.length) hand_.gripper = gripper;
  }

  const Task& task_;
  const Model& model_;
  HostRobot robot_;
  Hand hand_;
  std::vector<int> fingers_;  // geoms
};

}  // namespace

std::optional<FrameId> findPalm(const Task& task, int root, const Vec3d& near) {
  const Model& model = *task.model;
  HostRobot robot(model);
  robot.place(task.start.qpos);
  std::vector<FrameId> palms;
  for (int body = root; body < std::ssize(model.bodies) && isBelow(model, body, root); ++body) {
    const std::vector<int> branches = branchesOf(model, body);
    if (branches.size() < 2) continue;
    palms.push_back({FrameKind::Body, model.bodies[branches[0]].parent});
  }
  if (palms.empty()) return std::nullopt;
  return std::ranges::min(palms, {}, [&](FrameId palm) { return norm(robot.pose(palm).pos - near); });
}

Hand handAt(const Task& task, FrameId frame) { return HandFinder(task, frame).find(); }

std::optional<Squeeze> squeezeFor(const Task& task, const Hand& hand, const Load& load, const Posed& pose,
                                  double width) {
  const Gripper& gripper = *hand.gripper;
  if (!isLoose(*task.model, load.body.id)) return Squeeze{gripper.closed, false};
  // The load is brought to the hand where that starts, and the rest of the scene is taken away.
  Model model = weightless(task);
  const auto isAbsent = [&](int geom) {
    return std::ranges::count(hand.geoms, geom) + std::ranges::count(load.geoms, geom) == 0;
  };
  std::erase_if(model.pairs, [&](const ContactPair& it) { return isAbsent(it.geom1) || isAbsent(it.geom2); });
  for (int geom = 0; geom < std::ssize(model.geoms); ++geom) {
    if (isAbsent(geom)) model.geoms[geom].contype = model.geoms[geom].conaffinity = 0;
  }
  HostRobot robot(*task.model);
  robot.place(task.start.qpos);
  const Posed shift = robot.pose(hand.frame) * pose.inverse(), placed = shift * load.pose;
  std::vector<double> qpos = task.start.qpos;
  for (const int address : gripper.positions) qpos[address] = gripper.openPose[address];
  double* own = &qpos[model.joints[model.bodies[load.body.id].firstJoint].qposAddress];
  placed.pos.store(own);
  placed.quat.store(own + 3);

  Model loaded = model;
  loaded.options.flags.gravity = true;
  const double gravity = task.model->options.flags.gravity ? norm(model.options.gravity) : 0;
  const double firm = std::max(kFirmGrip, 2 * gravity);
  for (int body = 0; body < std::ssize(model.bodies); ++body)
    loaded.bodies[body].gravityCompensation = isBelow(model, body, load.body.id) ? 0 : 1;
  const auto holds = [&](const std::vector<double>& controls, double acceleration) {
    loaded.options.gravity = shift.quat * Vec3d{0, 0, -acceleration};
    const std::vector<double> closed = simulate(task, model, qpos, hand.controls, controls, kClosingSeconds);
    robot.place(simulate(task, loaded, closed, hand.controls, controls, kHoldingSeconds));
    const Vec3d centre = robot.pose(hand.frame).inverse() * (robot.pose(load.body) * load.centre);
    return norm(centre - pose.inverse() * (load.pose * load.centre)) < gripper.length / 2;
  };
  const auto squeeze = [&](int step) {
    const double share = square(static_cast<double>(step) / kSqueezes);
    std::vector<double> controls = gripper.closed;
    for (size_t i = 0; i < controls.size(); ++i)
      controls[i] = std::lerp(controls[i], gripper.open[i], (1 - share) * width / gripper.opening);
    return controls;
  };
  // From below, since slanting fingers that press too hard shoot the load out.
  for (int step = 1; step <= kSqueezes; ++step) {
    if (!holds(squeeze(step), firm)) continue;
    // One more leaves a margin for a load that is a little smaller than its model.
    const bool more = step < kSqueezes && holds(squeeze(step + 1), firm);
    return Squeeze{squeeze(step + more), true};
  }
  return holds(gripper.closed, gravity) ? std::optional(Squeeze{gripper.closed, false}) : std::nullopt;
}

}  // namespace kinegraph
