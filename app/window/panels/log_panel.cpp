#include <fmt/format.h>

#include <algorithm>

#include "app/state/wording.hpp"
#include "app/window/panels/panels.hpp"

namespace kinegraph {
namespace {

using ui::px;

ImU32 colorOf(Severity severity) {
  return severity == Severity::Error     ? theme::kError
         : severity == Severity::Warning ? theme::kWarning
                                         : theme::kMuted;
}

std::string lineOf(const LogEntry& entry) {
  return entry.text + (entry.count > 1 ? fmt::format("  ×{}", entry.count) : "");
}

std::string wholeOf(const LogEntry& entry) {
  return lineOf(entry) + (entry.remedy.empty() ? "" : "\n" + entry.remedy);
}

/// The folders above the model's own would fill the panel.
std::string withShortPaths(std::string text, const std::filesystem::path& model) {
  const std::string above = model.parent_path().parent_path() / "";
  return above.size() > 1 && text.starts_with(above) ? text.erase(0, above.size()) : text;
}

void drawMenu(AppState& state, const std::deque<LogEntry>& entries) {
  if (ui::iconButton("Log menu", ui::Icon::Collapse, "Copy or clear the log", true)) ImGui::OpenPopup("log");
  if (!ImGui::BeginPopup("log")) return;
  if (ui::menuItem("Copy all")) {
    std::string all;
    for (const LogEntry& entry : entries) all += wholeOf(entry) + "\n";
    ImGui::SetClipboardText(all.c_str());
  }
  if (ui::menuItem("Clear")) state.log.clear();
  ImGui::EndPopup();
}

void drawEntry(AppState& state, const LogEntry& entry) {
  ImGui::BeginGroup();
  ui::remark(withShortPaths(lineOf(entry), state.document.model().path), colorOf(entry.severity));
  if (!entry.remedy.empty()) ui::remark(entry.remedy, theme::kText);
  ImGui::EndGroup();
  const History& history = state.document.history;
  const bool leadsSomewhere = entry.iteration >= 0 && !history.empty();
  ui::tip(fmt::format("{:.1f} s after the start. {}Right-click to copy.", entry.seconds,
                      leadsSomewhere ? fmt::format("Click to watch iteration {}. ", entry.iteration) : ""));
  if (leadsSomewhere) ui::landmark("log entry");
  if (leadsSomewhere && ImGui::IsItemClicked()) {
    Playback& playback = state.playback;
    playback.held = history.kept()[history.placeOf(entry.iteration)];
    if (entry.taskTime) {
      playback.time = *entry.taskTime;
      playback.playing = false;
    }
  }
  if (ImGui::IsItemClicked(ImGuiMouseButton_Right)) ImGui::SetClipboardText(wholeOf(entry).c_str());
}

}  // namespace

/// Shows as many of the latest entries as fit whole, unless the user has scrolled away. It never hides the
/// start of the last, or of an error that came just before it.
void LogPanel::followLatest(const std::vector<float>& tops) {
  constexpr double kSameEventSeconds = 2;
  const glm::vec2 corner = ui::fromImGui(ImGui::GetItemRectMin());
  ui::landmark("latest entry", {corner, ui::fromImGui(ImGui::GetItemRectMax())});
  const float height = ImGui::GetWindowHeight(), end = tops.back() + ImGui::GetItemRectSize().y;
  float top = *std::ranges::lower_bound(tops, std::min(end - height, tops.back()));
  for (size_t i = entries_.size(); i-- > 0;) {
    if (entries_.back().seconds - entries_[i].seconds >= kSameEventSeconds) break;
    if (entries_[i].severity != Severity::Error) continue;
    top = std::min(top, tops[i]);
    break;
  }
  // Room below, so that any entry can stand at the top.
  ImGui::SetCursorPosY(std::max(end, top + height));
  ImGui::Dummy({});
  const bool handled = ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem) &&
                       (ImGui::GetIO().MouseWheel != 0 || ImGui::IsMouseDown(ImGuiMouseButton_Left));
  if (handled) following_ = std::abs(ImGui::GetScrollY() - top) < 1;
  if (following_ && !handled) ImGui::SetScrollY(top);
}

Request LogPanel::draw(AppState& state, Viewport& viewport) {
  const int revision = state.log.revision();
  if (std::exchange(revision_, revision) != revision) {
    entries_ = state.log.entries();
    following_ = following_ || entries_.empty() || entries_.back().severity == Severity::Error;
  }

  ui::heading("Log");
  if (const auto errors = std::ranges::count(entries_, Severity::Error, &LogEntry::severity); errors > 0) {
    ImGui::SameLine();
    ui::text(fmt::format("{} error{}", errors, errors == 1 ? "" : "s"), theme::kError);
  }
  ui::alignRight(ImGui::GetFrameHeight() + ui::buttonWidth("Diagnostics") + ui::buttonWidth("Checked") +
                 px(12));
  const Request request = drawDiagnosticsMenu(state, viewport);
  ImGui::SameLine(0, px(6));
  const bool checked = state.status.execution.pipeline.checked;
  if (ui::button("Checked",
                 "Wait for each kernel and inspect its results, to name the kernel, step and world of the "
                 "first NaN or overflow, and the kernel of a CUDA error. It is much slower.",
                 checked)) {
    state.optimizer.setChecked(!checked);
  }
  ImGui::SameLine(0, px(6));
  drawMenu(state, entries_);

  ImGui::BeginChild("entries");
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(4));
  ui::landmark("log", {ui::fromImGui(ImGui::GetWindowPos()),
                       ui::fromImGui(ImGui::GetWindowPos()) + ui::fromImGui(ImGui::GetWindowSize())});
  std::vector<float> tops;
  for (const LogEntry& entry : entries_) {
    tops.push_back(ImGui::GetCursorPosY());
    drawEntry(state, entry);
  }
  ImGui::PopStyleVar();
  if (!tops.empty()) followLatest(tops);
  ImGui::EndChild();
  return request;
}

bool LogPanel::drawToast(const AppState& state, const ui::Box& box) {
  constexpr double kSeconds = 8;
  const auto error =
      std::ranges::find(entries_.rbegin(), entries_.rend(), Severity::Error, &LogEntry::severity);
  const std::string& unopened = state.document.whyUnopened;
  if (unopened.empty() && (error == entries_.rend() || state.log.seconds() - error->seconds > kSeconds))
    return false;

  const std::string text =
      unopened.empty() ? wholeOf(*error)
                       : inWindowsWords(unopened) +
                             "\n\nIt opens by itself once it is put right. Or drop another file here.";
  const float wrap = std::min(px(620), box.size().x - px(64));
  const glm::vec2 padding{px(14), px(10)};
  const glm::vec2 size =
      ui::fromImGui(ImGui::CalcTextSize(text.c_str(), nullptr, false, wrap)) + 2.0F * padding;
  glm::vec2 corner = glm::round(box.low + (box.size() - size) / 2.0F);
  if (unopened.empty()) corner.y = std::round(box.high.y - size.y - px(16));
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled(ui::toImGui(corner), ui::toImGui(corner + size), theme::rgb(0x2E1B1E, 240), px(8));
  list.AddRect(ui::toImGui(corner), ui::toImGui(corner + size), theme::faded(theme::kError, 0.7F), px(8));
  list.AddText(nullptr, 0, ui::toImGui(corner + padding), theme::kText, text.c_str(), nullptr, wrap);
  ui::landmark("toast", {corner, corner + size});
  return unopened.empty();
}

}  // namespace kinegraph
