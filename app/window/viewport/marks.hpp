// The frames and the names of bodies, joints, geoms and sites, over the picture of the scene.
#pragma once

#include "app/window/viewport/overlays.hpp"

namespace kinegraph {

void paintMarks(const AppState& state, const Visibility& visibility, const Canvas& canvas);

}  // namespace kinegraph
