#include "sim/device/launch.hpp"

namespace kinegraph {

std::int64_t LaunchList::fusedThreads() const {
  std::pair<std::size_t, std::int64_t> most{};
  for (const auto& [begin, end, launch] : fusions_)
    most = greater(most, {end - begin, std::int64_t{launch.shape.items} * launch.shape.lanes});
  return most.second;
}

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
