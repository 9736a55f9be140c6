// Models as the first release compiled them, under MuJoCo 3.12's rules, for the files that it wrote.
#pragma once

#include "sim/io/model_files.hpp"

namespace kinegraph::mjcf {

/// A model's files, changed only if they would now be refused, or give an actuator another activation or
/// control range than they did. Then each actuator shortcut becomes the `general` that it stood for, and
/// keyframes lose `mpos` and `mquat`, which were not followed.
ModelFiles::Contents asFirstReleaseCompiled(const std::filesystem::path& mainFile,
                                            ModelFiles::Contents contents);

}  // namespace kinegraph::mjcf
