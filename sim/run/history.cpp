#include "sim/run/history.hpp"

#include <algorithm>
#include <cmath>

#include "sim/motion/plan.hpp"

namespace kinegraph {
namespace {

size_t bytesOf(const Iteration& iteration) {
  return sizeof iteration +
         (iteration.qpos.size() + iteration.qvel.size() + iteration.act.size() + iteration.ctrl.size() +
          iteration.mocap.size() + iteration.steering.size() +
          (iteration.field ? iteration.field->qpos.size() + iteration.field->mocap.size() : 0)) *
             sizeof(float) +
         (iteration.termLosses.size() + iteration.actions.size()) * sizeof(double);
}

bool beats(const Iteration& a, const Iteration& b) {
  return a.steps != b.steps ? a.steps > b.steps : a.loss < b.loss;
}

}  // namespace

void History::add(SharedIteration iteration) {
  if (std::isfinite(iteration->loss) && (!best_ || beats(*iteration, *best_))) best_ = iteration;
  bytes_ += bytesOf(*iteration);
  kept_.push_back(std::move(iteration));
  if (bytes_ > budgetBytes_ || kept_.size() > mostKept_) thin();
}

void History::thin() {
  // The latest quarter stays whole. Room for an eighth of the budget makes this rare.
  while (bytes_ > budgetBytes_ - budgetBytes_ / 8 || kept_.size() > mostKept_ - mostKept_ / 8) {
    const size_t older = kept_.size() - std::max<size_t>(kept_.size() / 4, 1);
    std::vector<SharedIteration> survivors;
    for (size_t i = 0; i < kept_.size(); ++i) {
      const bool nextInLine = i == 0 || kept_[i]->index / spacing_ > survivors.back()->index / spacing_;
      if (nextInLine || i >= older || kept_[i] == best_) {
        survivors.push_back(kept_[i]);
      } else {
        bytes_ -= bytesOf(*kept_[i]);
      }
    }
    const bool stuck = survivors.size() == kept_.size();
    kept_ = std::move(survivors);
    if (stuck && spacing_ > kept_.back()->index) return;
    if (stuck) spacing_ *= 2;
  }
}

int History::placeOf(double index) const {
  auto after = std::ranges::lower_bound(kept_, index, {}, &Iteration::index);
  if (after == kept_.end() || (after != kept_.begin() && index - after[-1]->index < (*after)->index - index))
    --after;
  return static_cast<int>(after - kept_.begin());
}

}  // namespace kinegraph
