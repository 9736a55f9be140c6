#include "sim/rollout/choose_precision.hpp"

#include "sim/packed/precision.hpp"

namespace kinegraph {

PrecisionChoice choosePrecision(std::optional<Precision> asked, const Model& model,
                                const std::vector<std::span<const double>>& starts) {
  if (asked == Precision::F64) return {Precision::F64};
  std::optional<std::string> reason = whyTooStiffForF32(model);
  for (auto qpos = starts.begin(); !reason && qpos != starts.end(); ++qpos)
    reason = whyTooFarForF32(model, *qpos);
  if (!reason) return {Precision::F32};
  if (asked) return {Precision::F32, *reason + ", which f32 cannot resolve; f64 would"};
  return {Precision::F64, runsInF64(*reason)};
}

}  // namespace kinegraph
