#include "sim/device/define_kernel.hpp"
#include "sim/rollout/actions.hpp"
#include "sim/rollout/world_arrays.hpp"

namespace kinegraph {

KG_DEFINE_BOTH(ApplyActions);
KG_DEFINE_BOTH(LoadWorldsKernel);
KG_DEFINE_BOTH(StoreWorldsKernel);
KG_DEFINE_BOTH(SeedGradientKernel);

}  // namespace kinegraph
