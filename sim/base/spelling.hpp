#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kinegraph {

/// "; did you mean 'X'?" with the known word nearest to `word`, or nothing if none is near enough.
std::string didYouMean(std::string_view word, const std::vector<std::string>& known);

/// Only ASCII letters change.
std::string lowerCase(std::string text);

}  // namespace kinegraph
