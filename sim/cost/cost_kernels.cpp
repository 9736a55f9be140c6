#include "sim/cost/cost_kernels.hpp"

#include "sim/device/define_kernel.hpp"

namespace kinegraph {

KG_DEFINE_KERNEL(EvaluateCost<float>);
KG_DEFINE_KERNEL(EvaluateCost<double>);
KG_DEFINE_KERNEL(ExpandCost<float>);
KG_DEFINE_KERNEL(ExpandCost<double>);

}  // namespace kinegraph
