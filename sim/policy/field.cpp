#include "sim/policy/field.hpp"

#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/mocap_motion.hpp"

namespace kinegraph {
namespace {

/// A square of them, whose middle is left to the robot that performs.
constexpr int kFieldSide = 5, kFieldWorlds = kFieldSide * kFieldSide - 1;
constexpr double kFieldSeconds = 3;

}  // namespace

TrainingField::TrainingField(const Task& task)
    : task_(task), windows_(static_cast<int>(std::ceil(kFieldSeconds / task.policy.window))) {
  const Model& model = *task.model;
  const Anatomy anatomy(model);
  const auto isFlat = [&](const Geom& geom) {
    return geom.type == GeomType::Plane || geom.contype + geom.conaffinity == 0 ||
           isBelow(model, geom.body, anatomy.root);
  };
  if (!anatomy.floating || model.joints[anatomy.rootJoints[0]].type != JointType::Free ||
      !std::ranges::all_of(model.geoms, isFlat))
    return;
  rootAddress_ = model.joints[anatomy.rootJoints[0]].qposAddress;
  HostRobot robot(model);
  const Stance stance(robot, anatomy, task.start.qpos);
  spacing_ = std::max(2 * stance.height, 0.3);
  for (const Vec3d& foot : stance.footPlaces) spacing_ = std::max(spacing_, 5 * std::hypot(foot.x, foot.y));
}

template <class T>
void TrainingField::record(const Environment<T>& environment) {
  const EnvironmentView<T>& view = environment.view();
  const int worlds = std::min(kFieldWorlds, view.plans.worlds);
  const std::vector<Rows> ways =
      downloadWorlds(environment.task().device(), view.plans.states.strided(view.horizon.hold), worlds,
                     view.horizon.intervals);
  const std::vector<EpisodeStart> starts = environment.downloadStarts(worlds);
  robots_.resize(worlds);
  for (int world = 0; world < worlds; ++world) {
    for (int k = 0; k < ways[world].count(); ++k)
      add(world, ways[world][k], k == 0 && starts[world].lived == 0);
  }
}

void TrainingField::add(int world, std::span<const double> state, bool afresh) {
  Robot& robot = robots_[world];
  const size_t row = robot.qpos.size();
  robot.qpos.insert(robot.qpos.end(), state.begin(), state.begin() + task_.model->nq);
  std::ranges::copy(state.last(kMocapNumbers * task_.mocap.size()), std::back_inserter(robot.mocap));
  if (rootAddress_ == kNone) return;
  const int cell = world + (world >= kFieldWorlds / 2 ? 1 : 0);
  for (const int axis : {0, 1}) {
    const int steps = (axis == 0 ? cell / kFieldSide : cell % kFieldSide) - kFieldSide / 2;
    double& place = robot.qpos[row + rootAddress_ + axis];
    if (afresh || row == 0)
      robot.shift[axis] = task_.start.qpos[rootAddress_ + axis] + spacing_ * steps - place;
    place += robot.shift[axis];
  }
}

Ghosts TrainingField::ghosts() const {
  Ghosts shown{.worlds = static_cast<int>(robots_.size()), .interval = task_.intervalSeconds()};
  for (const Robot& robot : robots_) {
    shown.rows = static_cast<int>(robot.qpos.size()) / task_.model->nq;
    std::ranges::copy(converted<float>(robot.qpos), std::back_inserter(shown.qpos));
    std::ranges::copy(converted<float>(withStillMocap(task_, robot.mocap)), std::back_inserter(shown.mocap));
  }
  return shown;
}

template void TrainingField::record(const Environment<float>&);
template void TrainingField::record(const Environment<double>&);

}  // namespace kinegraph
