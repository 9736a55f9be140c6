// Where on the robot each row of a term is measured.
#pragma once

#include <variant>

#include "app/state/app_state.hpp"

namespace kinegraph {

/// A point of a body, a gap of the term's expression, or nowhere, as for a clock.
using RowPlace = std::variant<std::monostate, BodyPoint, const Gap*>;

/// By row. That of an expression is the first thing on a moving body that the row reads.
std::vector<RowPlace> placesOfRows(const Task& task, const Term& term);

}  // namespace kinegraph
