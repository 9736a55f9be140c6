#include "sim/run/constraints.hpp"

#include <algorithm>

#include "sim/cost/cost.hpp"
#include "sim/task/anatomy.hpp"

namespace kinegraph {
namespace {

constexpr double kStiffening = 5, kStiffest = 1e4;
/// A step does not see a bound that it is within, so a narrow and stiff one would stop the search.
constexpr double kFirstFinalStiffness = 1.0 / (kStiffening * kStiffening * kStiffening * kStiffening);

double stiffnessOf(const Task& task, const SearchMemory& memory, size_t term) {
  if (memory.stiffness.size() == task.terms.size()) return memory.stiffness[term];
  return task.terms[term].span.final ? kFirstFinalStiffness : 1;
}

/// Rows that press on their bounds together count as one that presses harder, which errs on the safe side.
double violationOf(const Task& task, const Plan& plan, size_t term) {
  if (!task.terms[term].isConstraint()) return 0;
  double worst = 0;
  for (int k = 0; k <= plan.intervals; ++k) worst = std::max(worst, plan.termCosts[k][term]);
  return std::max(std::sqrt(worst / costOnBound(task, task.terms[term])) - 1, 0.0);
}

}  // namespace

double violationOf(const Task& task, const Plan& plan) {
  double worst = 0;
  for (size_t term = 0; term < task.terms.size(); ++term)
    worst = std::max(worst, violationOf(task, plan, term));
  return worst;
}

bool isBetter(const Task& task, const Plan& plan, const Plan& than) {
  return std::pair(violationOf(task, plan), plan.cost()) < std::pair(violationOf(task, than), than.cost());
}

Task stiffened(Task task, const SearchMemory& memory) {
  for (size_t term = 0; term < task.terms.size(); ++term)
    task.terms[term].weight *= stiffnessOf(task, memory, term);
  return task;
}

Task withLoopsSplit(Task task, const Plan& plan, int first) {
  const Model& model = *task.model;
  const int last = task.intervals() - first;
  for (Term& term : task.terms) {
    if (term.residual != Residual::Loop) continue;
    if (last > plan.intervals || last <= task.intervalsIn(term.period)) {
      term.period = 0;
      continue;
    }
    std::vector<double> end = jointStatesOf(model, term.joints, plan.states[last * plan.hold]);
    std::vector<double>& middle = term.target.values;
    int column = 0;
    for (const int index : term.joints) {
      const Joint& joint = model.joints[index];
      column += positionCount(joint.type);
      if (joint.type == JointType::Hinge && !joint.range.limited)
        end[column - 1] =
            middle[column - 1] + std::remainder(end[column - 1] - middle[column - 1], 2 * kPi<double>);
      if (dofCount(joint.type) == 1) continue;
      const Quatd from = Quatd::load(&middle[column - 4]), to = Quatd::load(&end[column - 4]);
      if (from.w * to.w + dot(from.v, to.v) < 0) Quatd{-to.w, -to.v}.store(&end[column - 4]);
    }
    std::ranges::transform(middle, end, middle.begin(), [](double a, double b) { return (a + b) / 2; });
    for (std::vector<double>* bounds : {&term.low, &term.high}) {
      for (double& bound : *bounds) bound /= 2;
    }
    if (term.margin) *term.margin /= 2;
  }
  return task;
}

void settleStiffness(const Task& task, const SearchMemory& used, Plan& plan, SearchMemory& next) {
  if (task.terms.empty() || !task.terms.back().isConstraint()) return;
  for (size_t i = 0; i < plan.termCosts.values.size(); ++i)
    plan.termCosts.values[i] /= stiffnessOf(task, used, i % task.terms.size());
  next.stiffness.clear();
  for (size_t term = 0; term < task.terms.size(); ++term) {
    const double factor = violationOf(task, plan, term) > 0 ? kStiffening : 1;
    next.stiffness.push_back(std::min(stiffnessOf(task, used, term) * factor, kStiffest));
  }
}

}  // namespace kinegraph
