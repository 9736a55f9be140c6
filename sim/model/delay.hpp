// Delayed controls. A state row keeps the *history* of each after `act`: the control of one step ago, of two
// steps ago, and so on as far as its delay reads. A motion begins with zeros there, as after mj_resetData.
#pragma once

#include <span>

#include "sim/model/model.hpp"

namespace kinegraph {

/// One term of a delayed value, of a control or a sensor. Samples with no step are zero.
struct Tap {
  int step = kNone;
  double weight = 0;
};
using Taps = std::array<Tap, kMostDelayTaps>;

struct Sample {
  double time;
  int step;
};

/// Outside the samples, the nearest holds. A cubic's slope is that between the neighbours, and 0 at the ends.
Taps interpolate(std::span<const Sample> samples, double time, Interpolation interpolation);

/// The weights of a control's history from the sample `first` on.
struct DelayWeights {
  int first = 0;
  std::vector<double> weights;
};

/// For an evaluation that comes `halfSteps` after the start of its step. The delay must be positive.
DelayWeights delayWeights(const Delay& delay, double timestep, int halfSteps);

/// The samples that any integrator reads; 0 without a delay.
int historyLength(const Delay& delay, double timestep);

/// The history before a step of a motion with the controls `ctrl`, [steps][nu]. `first` is that before its
/// first step, or empty for zeros.
std::vector<float> historyAt(std::span<const Control> controls, std::span<const float> first,
                             std::span<const float> ctrl, int step);

}  // namespace kinegraph
