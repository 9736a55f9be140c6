#pragma once

#include <mujoco/mujoco.h>

#include <algorithm>
#include <memory>

namespace kinegraph::test {

/// MuJoCo's states, the first included, from the qpos, qvel, act and ctrl of `start`.
template <class Motion, class Start>
Motion runInMujoco(const mjModel* model, const Start& start, int steps) {
  const std::unique_ptr<mjData, decltype(&mj_deleteData)> data(mj_makeData(model), mj_deleteData);
  std::ranges::copy(start.qpos, data->qpos);
  std::ranges::copy(start.qvel, data->qvel);
  std::ranges::copy(start.act, data->act);
  Motion motion{start.qpos, start.qvel, start.act};
  for (int step = 0; step < steps; ++step) {
    std::copy_n(start.ctrl.begin() + step * model->nu, model->nu, data->ctrl);
    mj_step(model, data.get());
    motion.qpos.insert(motion.qpos.end(), data->qpos, data->qpos + model->nq);
    motion.qvel.insert(motion.qvel.end(), data->qvel, data->qvel + model->nv);
    motion.act.insert(motion.act.end(), data->act, data->act + model->na);
  }
  return motion;
}

}  // namespace kinegraph::test
