#include "sim/device/launch.hpp"

namespace kinegraph {

std::vector<Launch> LaunchList::fused() const {
  std::vector<Launch> result;
  std::size_t next = 0;
  for (const Fusion& fusion : fusions_) {
    result.insert(result.end(), launches_.begin() + next, launches_.begin() + fusion.begin);
    result.push_back(fusion.launch);
    next = fusion.end;
  }
  result.insert(result.end(), launches_.begin() + next, launches_.end());
  return result;
}

}  // namespace kinegraph
