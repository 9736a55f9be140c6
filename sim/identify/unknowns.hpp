// The numbers that a fit may change. A *part* names some: FIELD, FIELD:NAME, either with [K], or "delay".
#pragma once

#include <map>

#include "sim/rollout/world_runner.hpp"

namespace kinegraph {

struct Unknown {
  std::string name;            // as a part
  std::optional<Field> field;  // none for the delay of the controls
  std::vector<int> numbers;    // of the field: several where a joint's dofs share the value, or copies do
  double own = 0;              // the model's
  double spread = 1;           // the prior's standard deviation about that
  double low = -kInfinity<double>, high = kInfinity<double>;
  int copies = 1;  // the elements that it stands for
};

/// For each copy that a <replicate> makes but the first, that first one. They share a tag, and so its
/// numbers.
using Originals = std::map<const Element*, const Element*>;

/// `bounds` are each "PART=LOW:HIGH", and `priors` "PART=SPREAD". Throws InputError.
std::vector<Unknown> chooseUnknowns(const Model& model, const std::vector<std::string>& parts,
                                    const std::vector<std::string>& bounds,
                                    const std::vector<std::string>& priors, const Originals& originals = {});

/// All ten, with a value for each unknown put in.
PerField<std::vector<double>> fieldsWith(const Model& model, const std::vector<Unknown>& unknowns,
                                         const std::vector<double>& values);

/// The place of the delay among them, or kNone.
int delayAmong(const std::vector<Unknown>& unknowns);

}  // namespace kinegraph
