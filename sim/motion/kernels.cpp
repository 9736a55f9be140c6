#include "sim/device/define_kernel.hpp"
#include "sim/motion/plan_kernels.hpp"

namespace kinegraph {

KG_DEFINE_BOTH(SumCost);
KG_DEFINE_BOTH(AverageVariants);

}  // namespace kinegraph
