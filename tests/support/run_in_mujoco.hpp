#pragma once

#include <mujoco/mujoco.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <string>

namespace kinegraph::test {

using MujocoModel = std::unique_ptr<mjModel, decltype(&mj_deleteModel)>;
using MujocoData = std::unique_ptr<mjData, decltype(&mj_deleteData)>;

inline MujocoData makeMujocoData(const mjModel* model) { return {mj_makeData(model), mj_deleteData}; }

/// With a solver that runs to convergence.
template <class Integrator>
MujocoModel loadInMujoco(const std::string& file, Integrator integrator) {
  std::array<char, 1000> error{};
  const std::unique_ptr<mjSpec, decltype(&mj_deleteSpec)> spec(
      mj_parseXML(file.c_str(), nullptr, error.data(), error.size()), mj_deleteSpec);
  if (!spec) throw std::runtime_error(error.data());
  MujocoModel model(mj_compile(spec.get(), nullptr), mj_deleteModel);
  if (!model) throw std::runtime_error(mjs_getError(spec.get()));
  mjOption& options = model->opt;
  options.integrator = static_cast<int>(integrator);
  options.solver = mjSOL_NEWTON;
  options.iterations = 200;
  options.tolerance = 0;
  options.ls_tolerance = 1e-6;
  return model;
}

/// MuJoCo's states, the first included, from the qpos, qvel, act and ctrl of `start`.
template <class Motion, class Start>
Motion runInMujoco(const mjModel* model, const Start& start, int steps) {
  const MujocoData data = makeMujocoData(model);
  std::ranges::copy(start.qpos, data->qpos);
  std::ranges::copy(start.qvel, data->qvel);
  std::ranges::copy(start.act, data->act);
  Motion motion{start.qpos, start.qvel, start.act};
  for (int step = 0; step < steps; ++step) {
    std::copy_n(start.ctrl.begin() + step * model->nu, model->nu, data->ctrl);
    if constexpr (requires { start.mocap; }) {
      for (int body = 0; body < model->nmocap && !start.mocap.empty(); ++body) {
        const double* pose = &start.mocap[7 * (step * model->nmocap + body)];
        std::copy_n(pose, 3, data->mocap_pos + 3 * body);
        std::copy_n(pose + 3, 4, data->mocap_quat + 4 * body);
      }
    }
    mj_step(model, data.get());
    if constexpr (requires { motion.sensordata; })
      motion.sensordata.insert(motion.sensordata.end(), data->sensordata,
                               data->sensordata + model->nsensordata);
    motion.qpos.insert(motion.qpos.end(), data->qpos, data->qpos + model->nq);
    motion.qvel.insert(motion.qvel.end(), data->qvel, data->qvel + model->nv);
    motion.act.insert(motion.act.end(), data->act, data->act + model->na);
  }
  return motion;
}

}  // namespace kinegraph::test
