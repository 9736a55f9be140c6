// The General dynamics in f32 on a GPU, fused or by themselves. A compiler contracts products and sums a
// little differently in each copy of that long code, so both schedules launch this one kernel.
#pragma once

#include "sim/rollout/kernels.hpp"

namespace kinegraph {

struct GeneralSteps : FusedSteps {
  static constexpr const char* kName = "fused steps";
  static constexpr Stage kStage = Stage::Integrate;
  static constexpr int kMaxBlockSize = 384;

  bool collides;  // else a launch of the collide stage came before

  template <class Team>
  KG_DEVICE void operator()(const Team& team, int world, std::byte* workspace) const;
};

}  // namespace kinegraph
