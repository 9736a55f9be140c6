// Stands in for the header of this name, so that kernels are compiled for a ThreadTeam.
#pragma once

#include "sim/device/launch.hpp"
#include "tests/team/thread_team.hpp"

namespace kinegraph {

template <class Kernel>
void runOnCpu(const void* kernel, int item, int lanes, std::byte* workspace) {
  test::runTeam(lanes, [&](const test::ThreadTeam& team) {
    (*static_cast<const Kernel*>(kernel))(team, item, workspace);
  });
}

}  // namespace kinegraph

#define KG_DEFINE_KERNEL(...) template void runOnCpu<__VA_ARGS__>(const void*, int, int, std::byte*)
