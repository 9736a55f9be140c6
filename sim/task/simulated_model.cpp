#include "sim/task/simulated_model.hpp"

#include <algorithm>

#include "sim/task/mocap_motion.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {

std::shared_ptr<const Model> simulatedModel(const Task& task) {
  if (task.mocap.empty() && !hasServos(task)) return task.model;
  auto model = std::make_shared<Model>(*task.model);
  installServos(task.actionSpace, *model);
  addMocapMotions(task, *model);
  return model;
}

bool sameSimulatedModel(const Task& a, const Task& b) {
  const bool sameServos = (!hasServos(a) && !hasServos(b)) || a.actionSpace.actions == b.actionSpace.actions;
  return a.model == b.model && sameMocapShape(a, b) && sameServos;
}

}  // namespace kinegraph
