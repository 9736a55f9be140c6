#include "app/commands/commands.hpp"

namespace kinegraph {

void runInspect(const Arguments& /*arguments*/) {
  throw std::runtime_error("this command is not written yet");
}

}  // namespace kinegraph
