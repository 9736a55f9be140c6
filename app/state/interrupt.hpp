// Ctrl-C, SIGTERM and a closed terminal, as a wish to save and stop.
#pragma once

namespace kinegraph {

/// From now on such a signal sets `interrupted`; a second Ctrl-C or SIGTERM ends the program.
void catchInterrupts();
bool interrupted();

}  // namespace kinegraph
