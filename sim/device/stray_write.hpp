#pragma once

#include "sim/device/launch.hpp"
#include "sim/math/scalar.hpp"

namespace kinegraph {

/// A kernel that writes wherever it is told to, for showing what a wrong address does.
struct StrayWrite {
  static constexpr const char* kName = "stray write";
  static constexpr Stage kStage = Stage::Update;

  int* address;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int /*item*/, std::byte* /*workspace*/) const {
    *address = 1;
  }
};

}  // namespace kinegraph
