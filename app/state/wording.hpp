#pragma once

#include <string>

namespace kinegraph {

/// A message that may be meant for the command line, with the window's controls in place of its flags.
std::string inWindowsWords(std::string message);

}  // namespace kinegraph
