// Random numbers as a function of counters, so that no order of threads can change them.
#pragma once

#include <cstdint>

#include "sim/math/scalar.hpp"

namespace kinegraph {

struct RandomKey {
  std::uint64_t bits;

  /// An unrelated key for each counter, by SplitMix64's mixing.
  KG_HD RandomKey operator[](std::uint64_t counter) const {
    std::uint64_t x = bits + (counter + 1) * 0x9e3779b97f4a7c15ULL;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return {x ^ (x >> 31)};
  }

  /// From 0 to 1.
  KG_HD float uniform() const { return static_cast<float>(bits >> 40) / (1 << 24); }

  /// A standard normal number, by the Box-Muller transform.
  KG_HD float normal() const {
    constexpr float kStep = 1.0F / (1 << 24);
    const float radius = sqrt(-2 * log(static_cast<float>((bits >> 40) + 1) * kStep));
    return radius * cos(2 * kPi<float> * kStep * static_cast<float>(bits & 0xffffff));
  }
};

}  // namespace kinegraph
