#include "sim/run/constraints.hpp"

#include "sim/cost/cost.hpp"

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
