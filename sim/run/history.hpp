#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sim/run/iteration.hpp"

namespace kinegraph {

/// Past iterations, within a budget of memory and a count. Over either, the older ones are thinned evenly;
/// the first, the best and the latest always stay.
class History {
 public:
  History() : History(std::size_t{512} << 20) {}
  explicit History(std::size_t budgetBytes, std::size_t mostKept = SIZE_MAX)
      : budgetBytes_(budgetBytes), mostKept_(mostKept) {}

  /// Indices must rise.
  void add(SharedIteration iteration);
  /// After the cost has changed, earlier losses no longer compete.
  void reopenContest() { best_.reset(); }

  bool empty() const { return kept_.empty(); }
  const std::vector<SharedIteration>& kept() const { return kept_; }
  /// The lowest loss among the longest motions; null if there is none.
  const SharedIteration& best() const { return best_; }
  std::size_t bytes() const { return bytes_; }

  /// The place in `kept` of the iteration nearest to `index`. Needs one at least.
  int placeOf(double index) const;

 private:
  void thin();

  std::size_t budgetBytes_, mostKept_, bytes_ = 0;
  std::vector<SharedIteration> kept_;
  SharedIteration best_;
  std::int64_t spacing_ = 1;  // of the indices of older iterations
};

}  // namespace kinegraph
