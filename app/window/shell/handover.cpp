#include "app/window/shell/handover.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace kinegraph {
namespace {

constexpr const char* kErrorVariable = "KINEGRAPH_INHERITED_ERROR";

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace

void startAgain(const Handover& handover) {
  const Execution& execution = handover.execution;
  std::vector<std::string> words{"kinegraph",
                                 handover.run,
                                 "--keep-going",
                                 "--device",
                                 DeviceInfo{execution.device}.flag(),
                                 "--graph",
                                 launchModeName(execution.pipeline.mode)};
  if (execution.pipeline.checked) words.emplace_back("--checked");
  if (execution.threads > 0) words.insert(words.end(), {"--threads", std::to_string(execution.threads)});
  if (!handover.report.empty()) words.insert(words.end(), {"--report", handover.report});
  if (const auto& size = handover.size)
    words.insert(words.end(), {"--size", std::to_string(size->x), std::to_string(size->y)});

  // A copy, since other threads may be reading the environment.
  std::vector<std::string> variables;
  if (!handover.error.empty()) {
    // A driver that froze one window can freeze every later one, in any process.
    variables = {std::string(kErrorVariable) + "=" + handover.error, "__GLX_VENDOR_LIBRARY_NAME=mesa",
                 "LIBGL_ALWAYS_SOFTWARE=1"};
  }
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name(*variable, std::strcspn(*variable, "=") + 1);
    if (std::ranges::none_of(variables, [&](const std::string& set) { return set.starts_with(name); }))
      variables.emplace_back(*variable);
  }
  std::fflush(nullptr);
  execve("/proc/self/exe", pointersTo(words).data(), pointersTo(variables).data());
  throw std::system_error(errno, std::generic_category(),
                          "the run is in " + handover.run.string() + ", but starting again failed");
}

std::string takeInheritedError() {
  const char* value = std::getenv(kErrorVariable);
  std::string error = value != nullptr ? value : "";
  unsetenv(kErrorVariable);
  return error;
}

}  // namespace kinegraph
