#pragma once

#include "sim/rollout/columns.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

/// For each of the columns, 0 if the term's residual cannot depend on it, and else 1.
std::vector<unsigned char> columnsReadBy(const Model& model, const Columns& columns, const Term& term);

}  // namespace kinegraph
