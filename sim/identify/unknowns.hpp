// The numbers that a fit may change. A *part* names some: FIELD, FIELD:NAME, either with [K], or "delay".
#pragma once

#include "sim/rollout/world_runner.hpp"

namespace kinegraph {

struct Unknown {
  std::string name;            // as a part
  std::optional<Field> field;  // none for the delay of the controls
  IndexRange numbers;          // of the field: several where a joint's dofs share the value
  double own = 0;              // the model's
  double spread = 1;           // the prior's standard deviation about that
  double low = -kInfinity<double>, high = kInfinity<double>;
};

/// `bounds` are each "PART=LOW:HIGH", and `priors` "PART=SPREAD". Throws InputError.
std::vector<Unknown> chooseUnknowns(const Model& model, const std::vector<std::string>& parts,
                                    const std::vector<std::string>& bounds,
                                    const std::vector<std::string>& priors);

/// All ten, with a value for each unknown put in.
PerField<std::vector<double>> fieldsWith(const Model& model, const std::vector<Unknown>& unknowns,
                                         const std::vector<double>& values);

/// The place of the delay among them, or kNone.
int delayAmong(const std::vector<Unknown>& unknowns);

}  // namespace kinegraph
