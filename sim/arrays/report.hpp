// What became of each world in a call.
#pragma once

#include "sim/dynamics/integrator.hpp"
#include "sim/packed/parameter_fault.hpp"
#include "sim/rollout/simulator.hpp"

namespace kinegraph {

enum class Mishap { None, Diverged, Overflowed, BadInput, BadParameters };

/// As numbers, it is seven ints.
struct WorldReport {
  Mishap mishap;
  WorldStatus status;
  ParameterFault fault;

  /// Whether the state after this many steps is to be believed.
  KG_HD bool trusts(int step) const {
    return mishap == Mishap::None || (mishap == Mishap::Diverged && step <= status.divergedAt);
  }

  /// Before this, `mishap` says only whether the inputs were bad. `faults` may be null.
  KG_HD void complete(int world, const WorldStatus* found, const ParameterFault* faults,
                      int contactCapacity) {
    status = found[world];
    fault = faults == nullptr ? ParameterFault{} : faults[world];
    if (fault.cause != ParameterFault::kSound) mishap = Mishap::BadParameters;
    if (mishap != Mishap::None) return;
    if (status.divergedAt != kNone) mishap = Mishap::Diverged;
    if (status.mostContacts > contactCapacity) mishap = Mishap::Overflowed;
  }
};

/// The number, or else 0 with `bad` set: collision must never meet a NaN.
template <class T>
KG_HD T admitted(T number, bool& bad) {
  const bool sound = isSane(number);
  bad |= !sound;
  return sound ? number : T(0);
}

}  // namespace kinegraph
