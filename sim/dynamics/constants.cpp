#include "sim/dynamics/constants.hpp"

namespace kinegraph {

void deriveConstants(Model& model) { model.dofInvWeight.assign(model.nv, 0); }

}  // namespace kinegraph
