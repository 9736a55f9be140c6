#pragma once

#include "sim/packed/structure.hpp"

namespace kinegraph {

template <class T>
KG_HD const Attachment<T>& attachmentOf(const Structure<T>& m, FrameId frame) {
  if (frame.kind == FrameKind::Body) return m.bodies[frame.id];
  return (frame.kind == FrameKind::Site ? m.sites : m.geoms)[frame.id];
}

/// A frame's link and those below it; all but the world, for a frame that is fixed there.
template <class T>
KG_HD IndexRange linksBelow(const Structure<T>& m, FrameId frame) {
  const int top = attachmentOf(m, frame).link;
  return top == 0 ? IndexRange{1, m.linkCount} : IndexRange{top, m.links[top].subtreeEnd};
}

}  // namespace kinegraph
