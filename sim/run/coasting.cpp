#include "sim/run/coasting.hpp"

#include <algorithm>

#include "sim/run/verdict.hpp"

namespace kinegraph {
namespace {

/// By which an error must fall over two windows, as a share of what its outcome allows.
constexpr double kLeastHeadway = 0.2;

}  // namespace

bool coasts(const Task& task, const Progress& progress, Gauge& gauge) {
  const int length = progress.plan.intervals, first = progress.committed.intervals - length;
  if (!task.optimizer.coast || !progress.receding || first < 0 || task.outcomes.empty()) return false;
  Plan stretch = progress.committed.slice(first, length);
  stretch.append(progress.plan);
  Task asked = along(task, stretch, first, &progress.committed);
  std::erase_if(asked.terms, [&](const Term& term) {
    return std::ranges::count(task.outcomes, term.name, &Outcome::term) == 0;
  });
  const MotionErrors errors(asked, gauge.residuals(asked, stretch, first));
  bool arrived = true, nearing = false;
  for (const Outcome& outcome : task.outcomes) {
    const auto term = std::ranges::find(asked.terms, outcome.term, &Term::name);
    const Errors found = errors.over(static_cast<int>(term - asked.terms.begin()), {});
    if (found.by(outcome.measure) <= outcome.within) continue;
    arrived = false;
    nearing |= found.last < found.largest - kLeastHeadway * outcome.within;
  }
  const bool replaceable =
      progress.tries + 1 < task.optimizer.tries || (progress.tries > 0 && progress.standing >= 0);
  return arrived || (!nearing && replaceable);
}

}  // namespace kinegraph
