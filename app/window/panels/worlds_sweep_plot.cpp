#include <fmt/format.h>
#include <implot.h>

#include <algorithm>
#include <numeric>

#include "app/window/panels/panels.hpp"
#include "app/window/widgets/scrubber.hpp"

namespace kinegraph {
namespace {

using ui::px;

/// A line for each mode that ran, and one for the CPU's part with the graph off.
std::vector<Curve> sweepCurves(const WorldsSweep& sweep, bool onGpu) {
  std::vector<Curve> curves;
  const auto add = [&](const char* name, ImU32 color, LaunchMode mode, double TimingSummary::* field) {
    Curve curve{name, color};
    for (const WorldsSweep::Point& point : sweep.points) {
      if (point.comparison.times[mode].*field <= 0) continue;
      curve.x.push_back(point.worlds);
      curve.y.push_back(point.comparison.times[mode].*field);
    }
    if (!curve.x.empty()) curves.push_back(std::move(curve));
  };
  constexpr PerLaunchMode<ImU32> kColors{{theme::kText, theme::kAccent, theme::kTarget}};
  for (const LaunchMode mode : kLaunchModes)
    add(onGpu ? kModeTitles[mode] : "CPU", kColors[mode], mode, &TimingSummary::median);
  if (onGpu)
    add("Launching, off", theme::faded(theme::kMuted, 0.7F), LaunchMode::Eager, &TimingSummary::launchMedian);
  return curves;
}

void drawLegendEntry(const std::string& name, ImU32 color, bool first) {
  if (!first) ImGui::SameLine(0, px(10));
  if (ImGui::GetContentRegionAvail().x < ImGui::CalcTextSize(name.c_str()).x + px(14)) ImGui::NewLine();
  ImGui::PushStyleVarX(ImGuiStyleVar_ItemSpacing, px(4));
  ui::swatch(color);
  ImGui::PopStyleVar();
  ui::text(name, theme::kMuted);
}

void plotSweep(const WorldsSweep& sweep, const std::vector<Curve>& curves) {
  ImGui::BeginGroup();
  if (ImPlot::BeginPlot("##worlds", {-1, px(150)},
                        ImPlotFlags_CanvasOnly | ImPlotFlags_NoInputs | ImPlotFlags_NoFrame)) {
    std::vector<double> worlds, times;
    for (const WorldsSweep::Point& point : sweep.points) worlds.push_back(point.worlds);
    Scrubber::Range range = rangeOf(curves, true);
    range = {range.low / 1.2, std::max(range.high * 1.2, 3 * range.low)};
    for (int power = static_cast<int>(std::floor(std::log10(range.low))); std::pow(10, power) < range.high;
         ++power) {
      const double decade = std::pow(10, power);
      times.push_back(decade);
      if (range.high < 100 * range.low) times.insert(times.end(), {2 * decade, 5 * decade});
    }
    ImPlot::SetupAxisScale(ImAxis_X1, ImPlotScale_Log10);
    ImPlot::SetupAxisScale(ImAxis_Y1, ImPlotScale_Log10);
    ImPlot::SetupAxisFormat(ImAxis_X1, "%.0f");
    ImPlot::SetupAxisFormat(ImAxis_Y1, "%g ms");
    ImPlot::SetupAxisTicks(ImAxis_X1, worlds.data(), static_cast<int>(worlds.size()));
    ImPlot::SetupAxisTicks(ImAxis_Y1, times.data(), static_cast<int>(times.size()));
    ImPlot::SetupAxesLimits(worlds.front() / 1.5, worlds.back() * 2, range.low, range.high,
                            ImPlotCond_Always);
    for (const Curve& curve : curves) {
      ImPlot::SetNextLineStyle(ImColor(curve.color), px(1.5F));
      ImPlot::SetNextMarkerStyle(ImPlotMarker_Circle, px(2));
      ImPlot::PlotLine(curve.name.c_str(), curve.x.data(), curve.y.data(), static_cast<int>(curve.x.size()));
    }
    ImPlot::EndPlot();
  }
  ImGui::EndGroup();
  ui::landmark("worlds plot");
  for (const Curve& curve : curves) drawLegendEntry(curve.name, curve.color, &curve == &curves.front());
}

void drawShares(const PerStage<double>& ms) {
  const glm::vec2 low = ui::fromImGui(ImGui::GetCursorScreenPos());
  const glm::vec2 size{ImGui::GetContentRegionAvail().x, ImGui::GetFontSize()};
  const double total = std::accumulate(ms.begin(), ms.end(), 1e-12);
  std::string shares;
  float left = low.x;
  for (const Stage stage : kStages) {
    if (ms[stage] <= 0) continue;
    const float right = left + size.x * static_cast<float>(ms[stage] / total);
    ImGui::GetWindowDrawList()->AddRectFilled({left, low.y + px(3)}, {right, low.y + size.y - px(2)},
                                              stageColor(stage));
    left = right;
    shares +=
        fmt::format("{}{}: {:.0f}%", shares.empty() ? "" : "\n", stageName(stage), 100 * ms[stage] / total);
  }
  ImGui::Dummy(ui::toImGui(size));
  ui::tip(shares);
}

void drawSweepTable(const WorldsSweep& sweep, bool onGpu) {
  if (!ImGui::BeginTable("by worlds", onGpu ? 4 : 2)) return;
  for (const auto& [title, width] :
       {std::pair{"Worlds", 46}, {"Where the time goes", 0}, {"On", 40}, {"Fused", 40}}) {
    if (onGpu || width != 40)
      ImGui::TableSetupColumn(
          title, width > 0 ? ImGuiTableColumnFlags_WidthFixed : ImGuiTableColumnFlags_WidthStretch,
          px(static_cast<float>(width)));
  }
  for (int column = 0; column < ImGui::TableGetColumnCount(); ++column) {
    ImGui::TableNextColumn();
    ui::text(ImGui::TableGetColumnName(column), theme::kMuted);
    if (column > 1) ui::tip("Times as fast as with the graph off");
  }
  for (const WorldsSweep::Point& point : sweep.points) {
    ImGui::TableNextColumn();
    ui::text(std::to_string(point.worlds));
    ImGui::TableNextColumn();
    drawShares(point.comparison.stageMs[LaunchMode::Eager]);
    for (const LaunchMode mode : {LaunchMode::Graph, LaunchMode::Fused}) {
      if (!onGpu) break;
      ImGui::TableNextColumn();
      ui::text(point.speedUp(mode) > 0 ? fmt::format("{:.2f}×", point.speedUp(mode)) : "–");
    }
  }
  ImGui::EndTable();
  bool first = true;
  for (const Stage stage : kStages) {
    if (sweep.points.front().comparison.stageMs[LaunchMode::Eager][stage] > 0)
      drawLegendEntry(stageName(stage), stageColor(stage), std::exchange(first, false));
  }
}

}  // namespace

void drawWorldsSweep(const WorldsSweep& sweep) {
  const bool onGpu = sweep.points.front().speedUp(LaunchMode::Graph) > 0;
  ImGui::PushFont(nullptr, theme::kSmallSize - 1);
  ui::text("An iteration's time, by the number of worlds", theme::kMuted);
  plotSweep(sweep, sweepCurves(sweep, onGpu));
  drawSweepTable(sweep, onGpu);
  ImGui::PopFont();
  if (sweep.points.size() > 1) ui::remark(lessonOf(sweep), theme::kText);
  if (!sweep.whyEnded.empty()) ui::remark(sweep.whyEnded);
}

}  // namespace kinegraph
