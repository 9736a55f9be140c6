#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "sim/mjcf/load.hpp"
#include "sim/run/optimization.hpp"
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

}  // namespace kinegraph::test
