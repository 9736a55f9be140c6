// Whether a motion does what its task asks.
#pragma once

#include <string>
#include <vector>

#include "sim/motion/plan.hpp"

namespace kinegraph {

/// The length of one term's scaled residual over a span of time.
struct Errors {
  int instants = 0;
  double largest = 0, timeOfLargest = 0, average = 0, signedAverage = 0, rms = 0, last = 0;
};

/// Every term's scaled residual at every physics step, since a peak may lie between two intervals.
class MotionErrors {
 public:
  /// The task must outlive it.
  MotionErrors(const Task& task, const Plan& motion);

  Errors over(int term, const Span& span) const;

 private:
  const Task& task_;
  Rows byStep_, byInterval_;  // the second is for terms on actions
};

constexpr const char* measureName(Measure measure) {
  return std::array{"largest", "mean", "signed mean"}[static_cast<int>(measure)];
}

/// Of an outcome, or of a term's `limit`.
struct Verdict {
  Outcome asked;  // its span is counted from the start, and ends with the motion
  const char* unit;
  double error;  // NaN if the span holds no instant of the motion
  double time;   // of the largest error

  bool met() const { return error <= asked.within; }
};

/// The task's own, then its terms' limits.
std::vector<Outcome> allOutcomes(const Task& task);

/// In the order of `allOutcomes`.
std::vector<Verdict> judge(const Task& task, const MotionErrors& errors);
int missedCount(const std::vector<Verdict>& verdicts);

/// A sentence that begins with "Met" or "MISSED".
std::string describe(const Verdict& verdict);

}  // namespace kinegraph
