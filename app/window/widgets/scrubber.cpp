#include "app/window/widgets/scrubber.hpp"

#include <fmt/format.h>
#include <implot.h>

#include <algorithm>
#include <cmath>

namespace kinegraph {
namespace {

using ui::px;
constexpr float kTrackHeight = 16, kGutter = 40, kHandleRadius = 6, kBarHeight = 3;

/// Round values, about `count` of them.
std::vector<double> ticksIn(Scrubber::Range range, int count, double leastStep) {
  const double rough = std::max((range.high - range.low) / std::max(count, 1), leastStep);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : rough > decade ? 2 : 1);
  std::vector<double> ticks;
  for (int i = 0; i <= count && (std::ceil(range.low / step) + i) * step <= range.high + 1e-9 * step; ++i) {
    ticks.push_back((std::ceil(range.low / step) + i) * step + 0.0);
  }
  return ticks;
}

std::vector<double> decadesIn(Scrubber::Range range, int count) {
  std::vector<double> ticks = ticksIn({std::log10(range.low), std::log10(range.high)}, count, 1);
  for (double& tick : ticks) tick = std::pow(10, tick);
  if (ticks.size() >= 3) return ticks;
  if (range.high < 5 * range.low) return ticksIn(range, count, 0);
  ticks.clear();
  for (int exponent = static_cast<int>(std::floor(std::log10(range.low)));
       std::pow(10, exponent) < range.high; ++exponent) {
    for (const int digit : {1, 2, 5}) ticks.push_back(digit * std::pow(10, exponent));
  }
  std::erase_if(ticks, [&](double tick) { return tick < range.low || tick > range.high; });
  return ticks;
}

}  // namespace

Scrubber::Scrubber(const char* name, Range x, const char* xFormat, std::optional<Range> y, bool logarithmic)
    : x_(x) {
  // The axes' numbers are drawn here, in a gutter of fixed width, so that the plot does not jump as they
  // change.
  ImGui::PushFont(nullptr, theme::kSmallSize - 1);
  const glm::vec2 corner = ui::fromImGui(ImGui::GetCursorScreenPos());
  const glm::vec2 room = glm::max(ui::fromImGui(ImGui::GetContentRegionAvail()), px(2 * kGutter));
  const float textHeight = ImGui::GetFontSize();
  plot_ = {corner + glm::vec2(px(kGutter), 0),
           corner + room - glm::vec2(px(kHandleRadius + 2), px(kTrackHeight) + textHeight)};
  trackY_ = plot_.high.y + px(kTrackHeight / 2);

  ImGui::InvisibleButton(name, ui::toImGui(room));
  ui::landmark(name, plot_);
  hovered_ = ImGui::IsItemHovered(ImGuiHoveredFlags_DelayNormal | ImGuiHoveredFlags_Stationary) &&
             !ImGui::IsItemActive();
  if (ImGui::IsItemActive()) {
    dragged_ = std::lerp(x.low, x.high,
                         std::clamp((ImGui::GetMousePos().x - plot_.low.x) / plot_.size().x, 0.0F, 1.0F));
  }

  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled({plot_.low.x, trackY_ - px(2)}, {plot_.high.x, trackY_ + px(2)}, theme::kHover, px(2));
  const bool whole = std::string_view(xFormat) == "{:.0f}";
  for (const double tick : ticksIn(x, static_cast<int>(plot_.size().x / px(56)), whole ? 1.0 : 0.0)) {
    const std::string label = fmt::format(fmt::runtime(xFormat), tick);
    const float width = ImGui::CalcTextSize(label.c_str()).x;
    list.AddText(
        {std::min(pixelOf(tick) - width / 2, corner.x + room.x - width), plot_.high.y + px(kTrackHeight)},
        theme::kMuted, label.c_str());
  }

  ImGui::SetCursorScreenPos(ui::toImGui(plot_.low));
  ImGui::PushID(name);
  visible_ = ImPlot::BeginPlot("##plot", ui::toImGui(plot_.size()),
                               ImPlotFlags_CanvasOnly | ImPlotFlags_NoInputs | ImPlotFlags_NoFrame);
  if (!visible_) return;
  ImPlot::SetupAxes(nullptr, nullptr, ImPlotAxisFlags_NoDecorations, ImPlotAxisFlags_NoDecorations);
  ImPlot::SetupAxisScale(ImAxis_Y1, logarithmic ? ImPlotScale_Log10 : ImPlotScale_Linear);
  ImPlot::SetupAxesLimits(x.low, x.high, y ? y->low : 0, y ? y->high : 1, ImPlotCond_Always);
  ImPlot::SetupFinish();
  if (!y) return;
  const int count = std::max(2, static_cast<int>(plot_.size().y / px(22)));
  float lastHeight = INFINITY;
  for (const double tick : logarithmic ? decadesIn(*y, count) : ticksIn(*y, count, 0)) {
    const float height = std::round(ImPlot::PlotToPixels(x.low, tick).y);
    if (!(lastHeight - height >= textHeight)) continue;
    lastHeight = height;
    const std::string label = fmt::format("{:.4g}", tick);
    list.AddLine({plot_.low.x, height}, {plot_.high.x, height}, theme::kLine);
    list.AddText({plot_.low.x - px(6) - ImGui::CalcTextSize(label.c_str()).x, height - textHeight / 2},
                 theme::kMuted, label.c_str());
  }
}

Scrubber::~Scrubber() {
  if (visible_) ImPlot::EndPlot();
  ImGui::PopID();
  ImGui::PopFont();
}

float Scrubber::pixelOf(double x) const {
  return plot_.low.x +
         plot_.size().x * static_cast<float>(std::clamp((x - x_.low) / (x_.high - x_.low), 0.0, 1.0));
}

void Scrubber::lines(const std::vector<Curve>& curves, float width) const {
  for (const Curve& curve : curves) {
    ImPlot::SetNextLineStyle(ImColor(curve.color), px(width));
    ImPlot::PlotLine("##curve", curve.x.data(), curve.y.data(), static_cast<int>(curve.x.size()));
  }
}

void Scrubber::curves(const std::vector<Curve>& curves, float width) const {
  constexpr int kMostListed = 24;
  lines(curves, width);
  if (!hovered_ || curves.empty()) return;
  const double x = ImPlot::PixelsToPlot(ImGui::GetMousePos()).x;
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {px(10), px(7)});
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(2));
  ImGui::BeginTooltip();
  int listed = 0;
  for (const Curve& curve : curves) {
    if (curve.x.empty() || curve.name.empty() || listed++ >= kMostListed) continue;
    const auto at = std::min(std::ranges::lower_bound(curve.x, x) - curve.x.begin(), std::ssize(curve.x) - 1);
    ui::swatch(curve.color);
    ui::text(fmt::format("{}   {:.4g}", curve.name, curve.y[at]));
  }
  ImGui::EndTooltip();
  ImGui::PopStyleVar(2);
}

void Scrubber::band(Range x, ImU32 color) const {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled({pixelOf(x.low), plot_.low.y}, {pixelOf(x.high), plot_.high.y},
                     theme::faded(color, 0.13F));
  list.AddRectFilled({pixelOf(x.low), trackY_ - px(2)}, {pixelOf(x.high), trackY_ + px(2)}, color);
}

float Scrubber::footOfLane(int lane) const {
  return plot_.high.y - static_cast<float>(lane) * (ImGui::GetFontSize() + px(kBarHeight + 1));
}

void Scrubber::bar(Range x, ImU32 color, int lane) const {
  const float foot = footOfLane(lane), left = pixelOf(x.low);
  if (footOfLane(lane + 1) < plot_.low.y) return;
  ImGui::GetWindowDrawList()->AddRectFilled({left, foot - px(kBarHeight)},
                                            {std::max(pixelOf(x.high), left + px(2)), foot}, color);
}

void Scrubber::nameLane(double x, const std::string& name, ImU32 color, int lane) const {
  const glm::vec2 size = ui::fromImGui(ImGui::CalcTextSize(name.c_str())) + glm::vec2(px(6), 0);
  const glm::vec2 low{std::min(pixelOf(x), plot_.high.x - size.x), footOfLane(lane + 1) + px(1)};
  if (footOfLane(lane + 1) < plot_.low.y) return;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled(ui::toImGui(low), ui::toImGui(low + size), theme::faded(theme::kPanel, 0.8F));
  list.AddText({low.x + px(3), low.y}, color, name.c_str());
  ui::landmark("lane " + name, {low, low + size});
}

void Scrubber::mark(double x, ImU32 color) const {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddLine({pixelOf(x), plot_.low.y}, {pixelOf(x), trackY_}, theme::faded(color, 0.6F), px(1));
  list.AddCircleFilled({pixelOf(x), trackY_}, px(4), color);
}

void Scrubber::flag(double x, double until, const std::string& name, ImU32 color, int line) const {
  mark(x, color);
  const glm::vec2 size = ui::fromImGui(ImGui::CalcTextSize(name.c_str())) + glm::vec2(px(6), 0);
  const glm::vec2 low{std::min(pixelOf(x) + 1, plot_.high.x - size.x),
                      plot_.low.y + static_cast<float>(line) * size.y};
  if ((until < x_.high && low.x + size.x > pixelOf(until)) || low.y + size.y > plot_.high.y) return;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled(ui::toImGui(low), ui::toImGui(low + size), theme::faded(theme::kPanel, 0.8F));
  list.AddText({low.x + px(3), low.y}, color, name.c_str());
  ui::landmark("flag " + name, {{pixelOf(x), low.y}, {pixelOf(x), low.y + size.y}});
}

void Scrubber::cursor(double x) const {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled({plot_.low.x, trackY_ - px(2)}, {pixelOf(x), trackY_ + px(2)}, theme::kAccent, px(2));
  mark(x, theme::kText);
  list.AddCircleFilled({pixelOf(x), trackY_}, px(kHandleRadius), theme::kText);
}

Scrubber::Range rangeOf(const std::vector<Curve>& curves, bool logarithmic) {
  constexpr double kMargin = 0.08, kMostDecades = 7;
  double low = INFINITY, high = -INFINITY;
  for (const Curve& curve : curves) {
    for (const double y : curve.y) {
      const double value = logarithmic ? std::log10(y) : y;
      if (std::isfinite(value)) {
        low = std::min(low, value);
        high = std::max(high, value);
      }
    }
  }
  if (low > high) low = high = 0;
  if (logarithmic) low = std::max(low, high - kMostDecades);
  const double margin = std::max(kMargin * (high - low), 1e-3 * std::max(1.0, std::abs(high)));
  low -= margin;
  high += margin;
  return logarithmic ? Scrubber::Range{std::pow(10, low), std::pow(10, high)} : Scrubber::Range{low, high};
}

}  // namespace kinegraph
