#include "sim/mjcf/load.hpp"

namespace kinegraph {

Model loadModel(const std::filesystem::path& file) {
  throw InputError({file}, "the reader is not written yet");
}

}  // namespace kinegraph
