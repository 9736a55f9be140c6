// Finds controls that bring a robot's first coordinate to 0.5, by gradient descent through the physics.
#include <cstdio>
#include <kinegraph/robot.hpp>
#include <stdexcept>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("Usage: gradient MODEL.xml");
  kinegraph::Robot robot(argv[1]);
  constexpr int kSteps = 50;
  kinegraph::World world;  // at rest, in the model's own pose
  world.ctrl.resize(kSteps * robot.nu());

  for (int iteration = 0; iteration < 10; ++iteration) {
    const kinegraph::Trajectory motion = robot.rollout({world}, kSteps)[0];
    const double miss = motion.qpos[kSteps * robot.nq()] - 0.5;
    std::printf("misses by %.6f on %s\n", miss, robot.device().c_str());

    kinegraph::LossSlopes slopes;  // of `miss`: one row, so by the last state alone
    slopes.qpos.resize(robot.nq());
    slopes.qpos[0] = 1;
    const std::vector<double> gradient = robot.backward({slopes})[0].ctrl;

    double squares = 1e-12;
    for (const double slope : gradient) squares += slope * slope;
    for (size_t i = 0; i < gradient.size(); ++i) world.ctrl[i] -= 0.7 * miss * gradient[i] / squares;
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
