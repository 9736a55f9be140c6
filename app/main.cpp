#include <cstdio>

#include "app/commands/commands.hpp"

namespace kinegraph {
namespace {

enum ExitStatus { kDone = 0, kRunFailed = 1, kBadInput = 2 };

void run(const Arguments& arguments) {
  switch (arguments.command) {
    case Command::Window:
      return runWindow(arguments);
    case Command::Inspect:
      return runInspect(arguments);
    case Command::Rollout:
      return runRollout(arguments);
    case Command::Optimize:
      return runOptimize(arguments);
    case Command::Verify:
      return runVerify(arguments);
    case Command::Export:
      return runExport(arguments);
    case Command::Identify:
      return runIdentify(arguments);
    case Command::Check:
      return runCheck(arguments);
    case Command::Bench:
      return runBench(arguments);
    case Command::Convert:
      return runConvert(arguments);
    case Command::Doctor:
      return runDoctor(arguments);
  }
}

}  // namespace
}  // namespace kinegraph

int main(int argc, char** argv) {
  using namespace kinegraph;
  try {
    if (const auto arguments = parseArguments(argc, argv)) run(*arguments);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return kDone;
    std::perror("Writing to standard output failed");
    return kRunFailed;
  } catch (const InputError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return kBadInput;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "The run failed: %s\n", error.what());
    return kRunFailed;
  }
}
