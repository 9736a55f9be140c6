#include "sim/device/stray_write.hpp"

#include "sim/device/define_kernel.hpp"

namespace kinegraph {

KG_DEFINE_KERNEL(StrayWrite);

}  // namespace kinegraph
