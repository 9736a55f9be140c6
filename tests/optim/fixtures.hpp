#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "sim/mjcf/load.hpp"
#include "sim/run/optimization.hpp"
#include "sim/run/tracking_gains.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph::test {

constexpr Execution kOneThread{.threads = 1};

/// A task on a model given as text; `toml` needs no `model` key.
inline Task taskOn(const std::string& mjcf, const std::string& toml) {
  return parseTask(toml, "task.toml", {.model = std::make_shared<const Model>(loadModel(mjcf, "model.xml"))});
}

/// A bundled task, made short and cheap.
inline Task briefTask(const std::string& name, Method method = Method::Hybrid) {
  Task task = openProblem(name).task;
  task.seconds = 0.4;
  task.optimizer = {.method = method,
                    .window = 0.2,
                    .iterations = 2,
                    .refinements = 2,
                    .worlds = 8,
                    .starts = 2,
                    .ilqgSteps = 2};
  return task;
}

/// A ram pushes a row of three balls. Others lie apart, before them in the model; three make it one of
/// islands.
inline Task ramTask(int idleBalls) {
  const auto ball = [](double x, double y) {
    return fmt::format("<body pos='{} {} 0.049'><freejoint/><geom size='0.05'/></body>", x, y);
  };
  std::string bodies;
  for (int i = 0; i < idleBalls; ++i) bodies += ball(0.3 * i, 1);
  for (int i = 1; i <= 3; ++i) bodies += ball(0.099 * i, 0.002 * i);
  return taskOn("<mujoco><option timestep='0.005'/><worldbody><geom type='plane' size='9 9 1'/>" + bodies +
                    "<body name='ram' pos='0 0 0.06'><joint name='ram' type='slide' axis='1 0 0'/>"
                    "<geom size='0.05'/></body></worldbody>"
                    "<actuator><motor joint='ram' gear='20' ctrlrange='-1 1'/></actuator></mujoco>",
                "format = 1\nseconds = 0.06\n"
                "[optimizer]\nmethod = 'ilqg'\nwindow = 0\nstarts = 2\nilqg_steps = 1\n"
                "[[term]]\nresidual = 'position'\nframe = 'ram'\ntarget = [0.01, 0, 0.06]\nweight = 1e4\n"
                "[[term]]\nresidual = 'effort'\n");
}

inline std::shared_ptr<const Iteration> finish(Optimization& optimization) {
  std::shared_ptr<const Iteration> last;
  while (!optimization.finished()) last = optimization.iterate();
  return last;
}

/// The message of the InputError that `action` throws.
template <class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing was refused";
}

class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directories(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string operator/(const std::string& name) const { return path_ / name; }
  std::string write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("kinegraph-optim-" + std::to_string(getpid()));
};

inline Rows trackingGains(const Task& task, const Plan& motion) {
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  return TrackingGains::about(task, motion, *cpu, Precision::F64)->gains(1);
}

}  // namespace kinegraph::test
