#pragma once

#include <cstdlib>
#include <filesystem>

namespace kinegraph::test {

/// The project's root; KINEGRAPH_SOURCE_DIR in the environment moves it, for tests built on another machine.
inline std::filesystem::path sourceDir() {
  const char* moved = std::getenv("KINEGRAPH_SOURCE_DIR");
  return moved != nullptr ? moved : KINEGRAPH_SOURCE_DIR;
}

/// Other people's robots, which tests use where they are present.
inline std::filesystem::path sharedModelsDir() { return sourceDir().parent_path() / "shared" / "models"; }

}  // namespace kinegraph::test
