#pragma once

#include <string>

#include "sim/model/model.hpp"

namespace kinegraph {

/// One JSON object with the names, order, units and meaning of MuJoCo's mjModel; a row an object.
std::string modelJson(const Model& model);

}  // namespace kinegraph
