#include "render/place_frames.hpp"

#include "sim/device/define_kernel.hpp"

namespace kinegraph {

KG_DEFINE_KERNEL(PlaceFrames);

}  // namespace kinegraph
