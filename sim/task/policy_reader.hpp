#pragma once

#include "sim/task/toml_section.hpp"

namespace kinegraph {

/// [policy] and [command], which the terms may need.
void readPolicy(const Section& top, Task& task);
/// Each [[observation]], which may need the terms.
void readObservations(const Section& top, Task& task);

}  // namespace kinegraph
