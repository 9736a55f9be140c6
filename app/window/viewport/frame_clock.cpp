#include "app/window/viewport/frame_clock.hpp"

#include <algorithm>
#include <cmath>

namespace kinegraph {
namespace {

constexpr int kCostlyPictures = 8;  // a few may only have waited for a shader or a kernel

}  // namespace

void FrameClock::record(double seconds, bool automatic, double refreshSeconds) {
  constexpr size_t kRecentFrames = 600;
  constexpr int kPatience = 24, kSlowWeight = 3;
  milliseconds_.push_back(1e3 * seconds);
  if (milliseconds_.size() > kRecentFrames) milliseconds_.pop_front();

  // Near the limit of 60 frames a second is slow too; but a frame of just one refresh has only waited for it.
  const bool waited = std::abs(seconds / refreshSeconds - 1) < 0.04;
  const double limit = software_ ? 0.07 : 0.85 * std::max(refreshSeconds, 1.0 / 60);
  const bool slow = automatic && seconds > limit && !waited;
  slowness_ = std::max(0, slowness_ + (slow ? kSlowWeight : -1));
  if (slowness_ < kPatience || quality_ == Quality::Low) return;
  slowness_ = 0;
  milliseconds_.clear();
  quality_ = quality_ == Quality::High ? Quality::Medium : Quality::Low;
}

void FrameClock::recordHighQuality(double gpuSeconds, double refreshSeconds) {
  constexpr double kShareOfGpu = 0.1;
  const bool costly = gpuSeconds > kShareOfGpu * refreshSeconds;
  costliness_ = std::clamp(costliness_ + (costly ? 1 : -1), 0, kCostlyPictures);
}

Quality FrameClock::automaticQuality() const {
  return gpuShared_ && costliness_ == kCostlyPictures ? std::min(quality_, Quality::Medium) : quality_;
}

double FrameClock::percentile(double share) const {
  if (milliseconds_.empty()) return 0;
  std::vector<double> sorted(milliseconds_.begin(), milliseconds_.end());
  const auto place = sorted.begin() + static_cast<int>(share * static_cast<double>(sorted.size() - 1));
  std::ranges::nth_element(sorted, place);
  return *place;
}

}  // namespace kinegraph
