#pragma once

#include "sim/math/scalar.hpp"

namespace kinegraph {

/// The variables of one interval, by which costs and dynamics are differentiated:
///     qpos's tangent [nv] | qvel [nv] | act and history | the action before [0 or actions] | the action.
/// All but the last part are the optimisers' state.
struct Columns {
  int tangent, remembered, actions;

  KG_HD int states() const { return tangent + remembered; }
  KG_HD int count() const { return states() + actions; }
  /// Reduced, as in driven_dofs.hpp.
  KG_HD Columns less(int dropped) const { return {tangent - dropped, remembered, actions}; }
};

}  // namespace kinegraph
