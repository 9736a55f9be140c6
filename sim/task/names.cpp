#include "sim/task/names.hpp"

#include <fmt/ranges.h>

#include <span>

namespace kinegraph {
namespace {

constexpr size_t kMostListed = 16;

struct FrameList {
  FrameKind kind;
  std::string word;
  std::vector<std::string> names;
};

std::array<FrameList, 3> frameLists(const Model& model) {
  return {{{FrameKind::Site, "site", namesOf(model.sites)},
           {FrameKind::Body, "body", namesOf(model.bodies)},
           {FrameKind::Geom, "geom", namesOf(model.geoms)}}};
}

FrameId findAmong(std::span<const FrameList> lists, const std::string& name, const std::string& kinds,
                  const SourceLocation& where) {
  std::vector<std::string> all;
  std::vector<FrameId> frames;
  for (const FrameList& list : lists) {
    if (name.starts_with(list.word + ":")) {
      return {list.kind, findName(list.names, name.substr(list.word.size() + 1), list.word, where)};
    }
    for (int id = 0; id < std::ssize(list.names); ++id) {
      if (list.names[id] == fmt::format("#{}", id)) continue;
      all.push_back(list.names[id]);
      frames.push_back({list.kind, id});
    }
  }
  return frames[findName(all, name, kinds, where)];
}

}  // namespace

int findName(const std::vector<std::string>& names, const std::string& name, const std::string& kind,
             const SourceLocation& where) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  std::string hint = didYouMean(name, names);
  if (names.empty()) hint = "; there are none at all";
  if (hint.empty() && names.size() <= kMostListed)
    hint = fmt::format("; the choices are {}", fmt::join(names, ", "));
  throw InputError(where, fmt::format("there is no {} '{}'{}", kind, name, hint));
}

FrameId findFrame(const Model& model, const std::string& name, const SourceLocation& where) {
  return findAmong(frameLists(model), name, "site, body or geom", where);
}

FrameId findSolid(const Model& model, const std::string& name, const SourceLocation& where) {
  return findAmong(std::span<const FrameList>(frameLists(model)).subspan(1), name, "body or geom", where);
}

int bodyOf(const Model& model, FrameId frame) {
  if (frame.kind == FrameKind::Body) return frame.id;
  return frame.kind == FrameKind::Site ? model.sites[frame.id].body : model.geoms[frame.id].body;
}

std::string frameName(const Model& model, FrameId frame) {
  const auto lists = frameLists(model);
  const FrameList& list = *std::ranges::find(lists, frame.kind, &FrameList::kind);
  const std::string& name = list.names[frame.id];
  const bool plain =
      !name.starts_with('#') && name.find(':') == std::string::npos && findFrame(model, name, {}) == frame;
  return plain ? name : list.word + ":" + name;
}

Keyframe findKeyframe(const Model& model, const std::string& name, const SourceLocation& where) {
  return model.keyframes[findName(namesOf(model.keyframes), name, "keyframe", where)];
}

}  // namespace kinegraph
