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
  double slack = kInfinity<double>;  // of a constraint: the least room to a bound

  double by(Measure measure) const {
    return std::array{largest, average, signedAverage}[static_cast<int>(measure)];
  }
};

/// A stretch of time in which one row of a constraint is within its margin of a bound, or else past the
/// bound.
struct Pinch {
  int row;
  double from, until;
  bool broken;
};

/// A mean speed along the way that a term asks for, and the mean of what it asks, in m/s.
struct Speeds {
  double reached, asked;
};

/// Every term's scaled residual at every physics step, since a peak may lie between two intervals.
class MotionErrors {
 public:
  MotionErrors(const Task& task, const Plan& motion);
  /// From those of Gauge::residuals.
  MotionErrors(const Task& task, Rows residuals);

  /// A constraint's are how far it is passed.
  Errors over(int term, const Span& span) const;
  /// By rising start; none for a term that is no constraint.
  std::vector<Pinch> pinches(int term, const Span& span) const;
  /// Only of a term that asks for a velocity other than zero.
  std::optional<Speeds> speeds(int term, const Span& span) const;

 private:
  /// Calls `visit(time, rows)` for each instant of the span at which the term is judged.
  template <class Visit>
  void forInstants(int term, const Span& span, const Visit& visit) const;

  Task task_;
  Rows residuals_;
};

constexpr const char* measureName(Measure measure) {
  return std::array{"largest", "mean", "signed mean"}[static_cast<int>(measure)];
}

/// Of an outcome, a term's `limit` or a constraint.
struct Verdict {
  Outcome asked;  // its span is counted from the start, and ends with the motion
  std::string unit;
  double error;                 // NaN if the span holds no instant of the motion
  double time;                  // of the largest error
  std::optional<double> slack;  // of a constraint
  std::vector<Pinch> pinches;
  std::optional<Speeds> speeds;

  bool met() const { return error <= asked.within; }
};

/// The task's own, then its terms' limits and its constraints.
std::vector<Outcome> allOutcomes(const Task& task);

/// In the order of `allOutcomes`.
std::vector<Verdict> judge(const Task& task, const MotionErrors& errors);
int missedCount(const std::vector<Verdict>& verdicts);

/// A sentence that begins with "Met" or "MISSED".
std::string describe(const Verdict& verdict);

}  // namespace kinegraph
