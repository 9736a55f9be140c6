// The model's parts by the names that users type. A part with no name goes by its number.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/spelling.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

template <class Part>
std::vector<std::string> namesOf(const std::vector<Part>& parts) {
  std::vector<std::string> names;
  for (const Part& part : parts) {
    std::string name = part.name;
    if (name.empty()) name = fmt::format("#{}", names.size());
    names.push_back(std::move(name));
  }
  return names;
}

/// The place of `name` among `names`. Throws InputError, which calls the thing a `kind`.
int findName(const std::vector<std::string>& names, const std::string& name, const std::string& kind,
             const SourceLocation& where);

/// A site, else a body, else a geom; "body:NAME" and the like say which.
FrameId findFrame(const Model& model, const std::string& name, const SourceLocation& where);
/// The same, but for sites.
FrameId findSolid(const Model& model, const std::string& name, const SourceLocation& where);
int bodyOf(const Model& model, FrameId frame);
/// What `findFrame` takes for this frame.
std::string frameName(const Model& model, FrameId frame);

Keyframe findKeyframe(const Model& model, const std::string& name, const SourceLocation& where);

}  // namespace kinegraph
