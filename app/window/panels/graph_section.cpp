#include <fmt/format.h>

#include <algorithm>

#include "app/window/panels/panels.hpp"

namespace kinegraph {
namespace {

using ui::px;

/// One mode's time for an iteration, with a bar whose lighter part is the time spent launching.
void drawTimeCard(const char* title, const TimingSummary& times, double longest, bool active, float width) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const glm::vec2 low = ui::fromImGui(ImGui::GetCursorScreenPos()), size{width, px(80)};
  ImGui::Dummy(ui::toImGui(size));
  ui::tip(
      times.count == 0
          ? "No iteration has run in this mode yet."
          : fmt::format("The median time of {} iterations, and half the distance between their quartiles. "
                        "The lighter bar is the CPU's time in handing the work to the GPU.",
                        times.count));
  list.AddRectFilled(ui::toImGui(low), ui::toImGui(low + size), theme::kPopup, px(6));
  if (active) list.AddRect(ui::toImGui(low), ui::toImGui(low + size), theme::kAccentFill, px(6), 0, px(1.5F));
  const auto write = [&](ImFont* font, float fontSize, float x, float y, ImU32 color,
                         const std::string& text) {
    list.AddText(font, px(fontSize), {low.x + px(10) + x, low.y + px(y)}, ImGui::GetColorU32(color),
                 text.c_str());
  };
  ImFont* font = ImGui::GetFont();
  write(font, theme::kSmallSize, 0, 7, theme::kMuted, title);
  write(theme::boldFont(), 18, 0, 24, theme::kText, times.count > 0 ? ui::milliseconds(times.median) : "–");
  if (times.count == 0) return;
  const std::string spread = fmt::format("±{:.0f}%", 100 * times.spread / times.median);
  const float spreadWidth = font->CalcTextSizeA(px(theme::kSmallSize), FLT_MAX, 0, spread.c_str()).x;
  write(font, theme::kSmallSize, width - px(20) - spreadWidth, 7, theme::kMuted, spread);
  const auto bar = [&](double ms, ImU32 color) {
    const float length = std::max(px(2), (width - px(20)) * static_cast<float>(ms / longest));
    list.AddRectFilled({low.x + px(10), low.y + px(50)}, {low.x + px(10) + length, low.y + px(54)}, color,
                       px(2));
  };
  bar(times.median, theme::kAccentFill);
  if (times.launchMedian == 0) return;
  bar(times.launchMedian, theme::kGhost);
  write(font, theme::kSmallSize, 0, 59, theme::kMuted, "CPU " + ui::milliseconds(times.launchMedian));
}

void drawTimeCards(const OptimizerStatus& status, bool onGpu) {
  const PerLaunchMode<TimingSummary>& times = status.times;
  const float width = (ImGui::GetContentRegionAvail().x - px(12)) / 3;
  const double longest = std::ranges::max(times, {}, &TimingSummary::median).median;
  for (const LaunchMode mode : kLaunchModes) {
    const bool eager = mode == LaunchMode::Eager;
    const ui::Disabled off(!onGpu && !eager);
    if (!eager) ImGui::SameLine(0, px(6));
    drawTimeCard(onGpu || !eager ? kModeTitles[mode] : "CPU", times[mode], longest,
                 status.ready && status.lastRun.mode == mode, width);
  }
}

/// The chain of launches from left to right, with a lane for each stage.
void drawChain(const std::vector<Launch>& launches) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const glm::vec2 low = ui::fromImGui(ImGui::GetCursorScreenPos());
  const float lane = px(13), labels = px(62), width = ImGui::GetContentRegionAvail().x - labels;
  ImGui::Dummy({labels + width, lane * kStages.size()});
  ui::landmark("graph drawing");
  const float pitch = width / static_cast<float>(launches.size());
  const auto topOf = [&](Stage stage) { return low.y + lane * static_cast<float>(stage); };
  for (const Stage stage : kStages) {
    list.AddText(nullptr, px(theme::kSmallSize - 1), {low.x, topOf(stage)}, stageColor(stage),
                 stageName(stage));
    list.AddRectFilled({low.x + labels, topOf(stage) + px(2)},
                       {low.x + labels + width, topOf(stage) + lane - px(1)}, theme::kPopup);
  }
  PerStage<float> drawnUntil{};  // launches that share a pixel are drawn once
  for (size_t i = 0; i < launches.size(); ++i) {
    const Stage stage = launches[i].stage;
    const float left = std::floor(low.x + labels + pitch * static_cast<float>(i));
    if (left < drawnUntil[stage]) continue;
    drawnUntil[stage] = left + std::max(1.0F, std::floor(pitch) - 1);
    list.AddRectFilled({left, topOf(stage) + px(2)}, {drawnUntil[stage], topOf(stage) + lane - px(1)},
                       stageColor(stage));
  }
  if (!ImGui::IsItemHovered()) return;
  const int place = std::clamp(static_cast<int>((ImGui::GetMousePos().x - low.x - labels) / pitch), 0,
                               static_cast<int>(launches.size()) - 1);
  const Launch& launch = launches[place];
  ui::tip(fmt::format("One iteration's launches, in order. Number {} of {} is {}: {} teams of {} lanes.",
                      place + 1, launches.size(), describeLaunch(launch), launch.shape.items,
                      launch.shape.lanes));
}

bool allIdentical(const GraphComparison& comparison) {
  return std::ranges::all_of(kLaunchModes, [&](LaunchMode mode) {
    return comparison.times[mode].count == 0 || comparison.identical[mode];
  });
}

std::string verdictOf(const GraphComparison& comparison) {
  const TimingSummary &off = comparison.times[LaunchMode::Eager], &on = comparison.times[LaunchMode::Graph];
  const double saved = off.median - on.median;
  return fmt::format("{} in {} runs each; {}.",
                     allIdentical(comparison) ? "Identical to the bit" : "The results DIFFER", off.count,
                     saved > off.spread + on.spread ? fmt::format("the capture pays off in {:.0f} iterations",
                                                                  std::ceil(comparison.captureMs / saved))
                                                    : "the graph saves no more than the spread");
}

void drawComparison(const GraphComparison& comparison) {
  ui::remark(verdictOf(comparison), allIdentical(comparison) ? theme::kTarget : theme::kError);
  ImGui::PushFont(nullptr, theme::kSmallSize);
  if (ImGui::BeginTable("stage times", 1 + kLaunchModes.size())) {
    ImGui::TableNextColumn();
    for (const char* title : kModeTitles) {
      ImGui::TableNextColumn();
      ui::text(title, theme::kMuted);
    }
    for (const auto& [title, field] : {std::pair{"median", &TimingSummary::median},
                                       {"spread", &TimingSummary::spread},
                                       {"CPU", &TimingSummary::launchMedian}}) {
      ImGui::TableNextColumn();
      ui::text(title, theme::kMuted);
      for (const TimingSummary& times : comparison.times) {
        ImGui::TableNextColumn();
        ui::text(times.count > 0 ? ui::milliseconds(times.*field) : "–");
      }
    }
    for (const Stage stage : kStages) {
      ImGui::TableNextColumn();
      ui::text(stageName(stage), stageColor(stage));
      ui::tip("Of one iteration, with the GPU's clock read around each launch, which adds to the time.");
      for (const PerStage<double>& ms : comparison.stageMs) {
        ImGui::TableNextColumn();
        ui::text(ms[stage] > 0 ? ui::milliseconds(ms[stage]) : "–");
      }
    }
    ImGui::EndTable();
  }
  ImGui::PopFont();
}

std::string stateOf(const OptimizerStatus& status) {
  const PipelineSettings& asked = status.execution.pipeline;
  if (asked.checked) return "Checked mode launches each kernel by itself.";
  if (asked.mode == LaunchMode::Fused && !status.pipeline.fusible) return kWhyNotFusible;
  if (status.pipeline.graphNodes == 0) return "Not captured yet.";
  return fmt::format("{} nodes, captured in {}.{}", status.pipeline.graphNodes,
                     ui::milliseconds(status.pipeline.captureMs),
                     asked.mode == LaunchMode::Auto ? " The mode suits the number of worlds." : "");
}

}  // namespace

Request drawGraphSection(AppState& state, const std::string& whyNot) {
  const OptimizerStatus& status = state.status;
  const bool onGpu = whyNot.empty(),
             prepared = status.pipeline.launches && !status.pipeline.launches->empty();
  Request request = Request::None;
  ui::heading("CUDA Graph");
  ui::alignRight(ui::buttonWidth("DOT") + ui::buttonWidth("Sweep") + ui::buttonWidth("Compare") + px(12));
  if (const ui::Disabled off(!prepared); ui::button("DOT", "Save one iteration's launches for Graphviz"))
    request = Request::SaveGraph;
  ImGui::SameLine(0, px(6));
  if (!status.measuring.empty()) {
    if (ui::button("Stop", "End the measurement", true, ui::buttonWidth("Sweep")))
      state.optimizer.stopMeasuring();
  } else if (const ui::Disabled off(!status.ready);
             ui::button("Sweep##worlds",
                        "Time the task in each mode with ever more worlds, to see when a graph pays. Your "
                        "own run waits.")) {
    state.optimizer.sweepWorlds();
  }
  ImGui::SameLine(0, px(6));
  {
    const ui::Disabled off(!onGpu);
    const char* compareHelp = "Run the task's first iterations in each mode, in turns. Your own run waits.";
    if (const ui::Disabled busy(!status.measuring.empty() || !status.ready);
        ui::button("Compare", onGpu ? compareHelp : whyNot)) {
      state.optimizer.compareGraphModes();
    }
    const char* modeHelp =
        "Launch each kernel; replay the captured iteration (G); or replay one in which act, collide and "
        "integrate are one kernel over many steps";
    const LaunchMode asked = status.execution.pipeline.mode;
    int mode = onGpu ? static_cast<int>(asked == LaunchMode::Auto ? status.lastRun.mode : asked) : -1;
    if (ui::segments(kModeTitles, mode, ImGui::GetContentRegionAvail().x, onGpu ? modeHelp : whyNot)) {
      state.optimizer.setLaunchMode(static_cast<LaunchMode>(mode));
    }
  }
  drawTimeCards(status, onGpu);
  if (!status.worldsSweep.points.empty()) drawWorldsSweep(status.worldsSweep);
  if (status.comparison) drawComparison(*status.comparison);
  if (prepared) drawChain(*status.pipeline.launches);
  ui::remark(onGpu ? stateOf(status) : "Graphs and block sizes need the optimiser on a GPU.");
  return request;
}

}  // namespace kinegraph
