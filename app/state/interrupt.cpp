#include "app/state/interrupt.hpp"

#include <atomic>
#include <csignal>

namespace kinegraph {
namespace {

std::atomic<bool> signalled = false;

}  // namespace

void catchInterrupts() {
  struct sigaction action{}, hangUp{};
  action.sa_handler = [](int /*signal*/) { signalled = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // A closed pipe or display is then an error, after which work can still be saved. Children would inherit
  // SIG_IGN.
  std::signal(SIGPIPE, [](int /*signal*/) {});
  // A closing terminal can send SIGHUP twice, and under nohup it is to be ignored.
  action.sa_flags = SA_RESTART;
  sigaction(SIGHUP, nullptr, &hangUp);
  if (hangUp.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool interrupted() { return signalled; }

}  // namespace kinegraph
