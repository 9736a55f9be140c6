#pragma once

#include "sim/identify/model_documents.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

/// Gives an actuator's shortcut this gainprm and biasprm, or makes it <general> if it cannot hold them. A
/// <pid> and a <dcmotor> stay, and take the numbers for which they have an attribute.
void writeShortcut(const ModelDocuments::Found& found, const Model& model, const Actuator& actuator,
                   std::span<const double> gain, std::span<const double> bias);

}  // namespace kinegraph
