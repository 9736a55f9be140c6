#pragma once

#include "app/window/panels/panels.hpp"

namespace kinegraph {

/// What one frame showed.
struct FrameFacts {
  int number;
  Quality quality;
  bool settled;  // all input so far has had its effect
  bool dialog, recording;
  const FrameClock& clock;
  const std::deque<LogEntry>& log;
  const ui::Landmarks& landmarks;
};

/// Replaces `file` by the window's state as JSON, for tests and scripts (--report).
void writeReport(const std::string& file, const AppState& state, const Viewport& viewport,
                 const FrameFacts& frame);

}  // namespace kinegraph
