#include "sim/run/stages.hpp"

namespace kinegraph {

bool changeStage(const Task& task, Gauge& gauge, int first, Plan& plan) {
  if (task.stages.empty()) return false;
  const int index = static_cast<int>(plan.stages[0][0]);
  const TaskStage& stage = task.stages[index];
  Task conditions = along(task, plan, first);
  conditions.terms.clear();
  for (const SharedExpression& condition : {stage.during, stage.until}) {
    if (condition)
      conditions.terms.push_back(
          {.residual = Residual::Expression, .target = {.values = {0}}, .expression = condition});
  }
  if (conditions.terms.empty()) return false;
  const Rows margins = gauge.residuals(conditions, plan.slice(0, 1), first);
  const bool fails = stage.during && !(margins[0].front() > 0), ends = stage.until && margins[0].back() > 0;
  if (!fails && !ends) return false;
  plan.stages = {plan.stages.width};
  for (int k = 0; k <= plan.intervals; ++k)
    plan.stages.append(
        std::array{1.0 * (fails ? stage.otherwise : index + 1), first * task.intervalSeconds()});
  return true;
}

}  // namespace kinegraph
