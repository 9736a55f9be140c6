#pragma once

#include <deque>

#include "render/renderer.hpp"

namespace kinegraph {

/// Times the frames, and lowers the quality while they are slow or take much of the optimiser's GPU.
class FrameClock {
 public:
  explicit FrameClock(bool software)
      : software_(software), quality_(software ? Quality::Medium : Quality::High) {}

  /// `seconds` is the work of one frame, up to and with its swap. Only `automatic` ones move the quality.
  void record(double seconds, bool automatic, double refreshSeconds);
  /// The GPU's time for one picture of the scene at high quality.
  void recordHighQuality(double gpuSeconds, double refreshSeconds);
  void setGpuShared(bool withOptimiser) { gpuShared_ = withOptimiser; }
  /// Gives a new scene a fresh chance.
  void reset() { *this = FrameClock(software_); }

  bool software() const { return software_; }
  Quality automaticQuality() const;
  /// Of the recent frames since slow ones last lowered the quality, in milliseconds.
  double percentile(double share) const;

 private:
  bool software_;
  Quality quality_;
  std::deque<double> milliseconds_;
  int slowness_ = 0;    // slow frames less quick ones, lately
  int costliness_ = 0;  // the same for pictures that would hold up the optimiser
  bool gpuShared_ = false;
};

}  // namespace kinegraph
