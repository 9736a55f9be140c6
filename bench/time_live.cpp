// time_live MODEL [KEY=VALUE...]: how often live control plans `--goal forward` anew, on the default device
// and the wall's clock.
#include <fmt/format.h>

#include "sim/base/stopwatch.hpp"
#include "sim/run/optimization.hpp"

int main(int count, char** arguments) try {
  using namespace kinegraph;
  if (count < 2) throw InputError("usage: time_live MODEL [KEY=VALUE...]");
  constexpr int kWarmUp = 3;
  constexpr double kSeconds = 3;
  Optimization optimization(openProblem(arguments[1], {.goal = {.kind = GoalKind::Forward},
                                                       .assignments = {arguments + 2, arguments + count}}),
                            {.device = findDevice("auto")});
  for (int i = 0; i < kWarmUp; ++i) optimization.drive(0);
  std::shared_ptr<const Iteration> last;
  int plans = 0;
  const Stopwatch clock;
  for (double before = 0; before < kSeconds; ++plans) {
    const double now = clock.seconds();
    last = optimization.drive(now - before);
    before = now;
  }
  const double seconds = clock.seconds();
  fmt::print(
      "{:.1f} plans a second; the robot's clock ran at {:.2f} of the wall's, and its root is at x {:.2f}, z "
      "{:.2f}.\n",
      plans / seconds, last->startTime / seconds, last->qpos[0], last->qpos[2]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
