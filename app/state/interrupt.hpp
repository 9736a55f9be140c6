// Ctrl-C, SIGTERM and a closed terminal, as a wish to save and stop.
#pragma once

namespace kinegraph {

/// However short a time limit is, the first iteration gets this long.
constexpr double kLeastFirstSeconds = 1;

/// From now on such a signal sets `interrupted`; a second Ctrl-C or SIGTERM ends the program.
void catchInterrupts();
bool interrupted();

}  // namespace kinegraph
