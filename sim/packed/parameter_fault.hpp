// Values of the fields that no real robot can have.
#pragma once

#include <string>

#include "sim/packed/parameters.hpp"

namespace kinegraph {

struct Model;

/// The first thing that is wrong with a world's fields. As numbers, it is three ints.
struct ParameterFault {
  enum Cause {
    kSound,
    kNotFinite,  // or beyond kLargestInput
    kNegative,
    kNoSuchInertia,  // one moment is more than the other two together
    kWeightless,     // a body that moves is left with no mass, or with no inertia
    kSlippery        // the values are sound, but break the promise of Variation::gripping
  };

  Cause cause;
  Field field;
  int index;  // among the field's numbers
};

/// Such as "body_mass of the body 'torso' is negative".
std::string describe(const Model& model, const ParameterFault& fault);

}  // namespace kinegraph
