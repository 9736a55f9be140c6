#pragma once

#include <algorithm>

#include "sim/base/stopwatch.hpp"

namespace kinegraph {

/// Spaces out a chore so that it takes at most `share` of the time, and comes `leastSeconds` apart at least.
class Pacer {
 public:
  Pacer(double share, double leastSeconds) : share_(share), leastSeconds_(leastSeconds) {}

  bool due() const { return sinceLast_.seconds() >= std::max(leastSeconds_, costSeconds_ / share_); }

  template <class Chore>
  void run(const Chore& chore) {
    sinceLast_ = {};
    chore();
    costSeconds_ = sinceLast_.seconds();
  }

 private:
  double share_, leastSeconds_, costSeconds_ = 0;
  Stopwatch sinceLast_;
};

}  // namespace kinegraph
