#pragma once

#include <deque>

#include "render/renderer.hpp"

namespace kinegraph {

/// Times the frames, and lowers the quality while they are slow.
class FrameClock {
 public:
  explicit FrameClock(bool software)
      : software_(software), quality_(software ? Quality::Medium : Quality::High) {}

  /// `seconds` is the work of one frame, up to and with its swap. Only `automatic` ones move the quality.
  void record(double seconds, bool automatic, double refreshSeconds);
  /// Gives a new scene a fresh chance.
  void reset() { *this = FrameClock(software_); }

  bool software() const { return software_; }
  Quality automaticQuality() const { return quality_; }
  /// Of the recent frames at the present quality, in milliseconds.
  double percentile(double share) const;

 private:
  bool software_;
  Quality quality_;
  std::deque<double> milliseconds_;
  int slowness_ = 0;  // slow frames less quick ones, lately
};

}  // namespace kinegraph
