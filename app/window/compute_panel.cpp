#include <fmt/format.h>
#include <implot.h>

#include <algorithm>

#include "app/window/panels.hpp"

namespace kinegraph {
namespace {

using ui::px;

/// Empty if the optimiser is on a GPU.
std::string whyNotOnGpu(const SessionStatus& status) {
  if (status.execution.device != kCpu) return "";
  if (status.gpuLost) return "CUDA was lost to an error; the log has it.";
  return availableDevices().devices.size() > 1 ? "The optimiser is on the CPU." : availableDevices().whyNoGpu;
}

void drawDevices(Workspace& workspace) {
  const SessionStatus& status = workspace.status;
  ui::heading("Device");
  ui::alignRight(ImGui::CalcTextSize("f32").x);
  ui::text(precisionName(status.execution.precision), theme::kMuted);
  for (const DeviceInfo& device : availableDevices().devices) {
    const ui::Disabled lost(device.isGpu() && status.gpuLost);
    const int threads = device.isGpu() ? 0 : status.execution.threads;
    const std::string facts = fmt::format(
        "{} · {:.0f} GB",
        threads == 0 ? device.architecture : fmt::format("{} thread{}", threads, threads == 1 ? "" : "s"),
        static_cast<double>(device.memoryBytes) / (1 << 30));
    const float factsWidth = ImGui::CalcTextSize(facts.c_str()).x;
    const std::string name = ui::fitted(device.isGpu() ? device.name : "CPU",
                                        ImGui::GetContentRegionAvail().x - factsWidth - px(34));
    ImGui::PushStyleVarY(ImGuiStyleVar_FramePadding, px(1));
    if (ImGui::RadioButton((name + "###" + device.flag()).c_str(),
                           device.number == status.execution.device)) {
      workspace.session.setDevice(device.number);
    }
    ImGui::PopStyleVar();
    ui::landmark(device.flag());
    ui::tip(fmt::format("{} (--device {}). The optimisation moves over with all its progress.", device.name,
                        device.flag()));
    ui::alignRight(factsWidth);
    ui::text(facts, theme::kMuted);
  }
  if (status.execution.device == kCpu && (status.gpuLost || availableDevices().devices.size() == 1)) {
    ui::remark(whyNotOnGpu(status), theme::kWarning);
  }
}

/// One mode's time for an iteration, with a bar whose lighter part is the time spent launching.
void drawTimeCard(const char* title, const TimingSummary& times, double longest, bool active, float width) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const glm::vec2 low = ui::fromImGui(ImGui::GetCursorScreenPos()), size{width, px(80)};
  ImGui::Dummy(ui::toImGui(size));
  ui::tip(
      times.count == 0
          ? "No iteration has run in this mode yet."
          : fmt::format("The median time of {} iterations, and half the distance between their quartiles. "
                        "Launching is the CPU's time in handing the work to the GPU.",
                        times.count));
  list.AddRectFilled(ui::toImGui(low), ui::toImGui(low + size), theme::kPopup, px(6));
  if (active) list.AddRect(ui::toImGui(low), ui::toImGui(low + size), theme::kAccentFill, px(6), 0, px(1.5F));
  const auto write = [&](ImFont* font, float fontSize, float x, float y, ImU32 color,
                         const std::string& text) {
    list.AddText(font, px(fontSize), {low.x + px(10) + x, low.y + px(y)}, ImGui::GetColorU32(color),
                 text.c_str());
    return font->CalcTextSizeA(px(fontSize), FLT_MAX, 0, text.c_str()).x;
  };
  ImFont* font = ImGui::GetFont();
  write(font, theme::kSmallSize, 0, 7, theme::kMuted, title);
  const float end = write(theme::boldFont(), 22, 0, 23, theme::kText,
                          times.count > 0 ? ui::milliseconds(times.median) : "–");
  if (times.count == 0) return;
  write(font, theme::kSmallSize, end + px(6), 29, theme::kMuted,
        fmt::format("±{:.0f}%", 100 * times.spread / times.median));
  const auto bar = [&](double ms, ImU32 color) {
    const float length = std::max(px(2), (width - px(20)) * static_cast<float>(ms / longest));
    list.AddRectFilled({low.x + px(10), low.y + px(50)}, {low.x + px(10) + length, low.y + px(54)}, color,
                       px(2));
  };
  bar(times.median, theme::kAccentFill);
  if (times.launchMedian == 0) return;
  bar(times.launchMedian, theme::kCandidate);
  write(font, theme::kSmallSize, 0, 59, theme::kMuted, "launch " + ui::milliseconds(times.launchMedian));
}

std::string verdictOf(const GraphComparison& comparison, double captureMs) {
  const double saved = comparison.times[0].median - comparison.times[1].median;
  const bool clear = saved > comparison.times[0].spread + comparison.times[1].spread;
  const std::string payback =
      clear && captureMs > 0
          ? fmt::format("the capture pays off in {:.0f} iterations", std::ceil(captureMs / saved))
          : "the graph saves no more than the spread";
  return fmt::format("{} in {} runs each; {}.",
                     comparison.identical ? "Identical to the bit" : "The results DIFFER",
                     comparison.times[0].count, payback);
}

void drawGraph(Workspace& workspace) {
  const SessionStatus& status = workspace.status;
  const std::string reason = whyNotOnGpu(status);
  ui::heading("CUDA Graph");
  {
    const ui::Disabled off(!reason.empty());
    ui::alignRight(ui::buttonWidth("Compare") + px(38));
    {
      const ui::Disabled busy(!status.trial.empty() || !status.ready);
      const char* help =
          "Run the task's first iterations twice, with the graph off and on in turns. Your own run waits.";
      if (ui::button("Compare", reason.empty() ? help : reason)) workspace.session.compareGraphModes();
    }
    ImGui::SameLine(0, px(10));
    bool on = status.execution.pipeline.graph && reason.empty();
    if (ui::toggle("##graph", on,
                   reason.empty() ? "Replay the captured iteration, or launch each kernel (G)" : reason)) {
      workspace.session.setGraph(on);
    }
  }
  const std::array<TimingSummary, 2>& times = status.comparison ? status.comparison->times : status.times;
  const float width = (ImGui::GetContentRegionAvail().x - px(8)) / 2;
  const double longest = std::max(times[0].median, times[1].median);
  drawTimeCard(reason.empty() ? "Off: kernel by kernel" : "On the CPU", times[0], longest,
               status.ready && !status.lastRun.graph, width);
  ImGui::SameLine(0, px(8));
  {
    const ui::Disabled off(!reason.empty());
    drawTimeCard("On: one replay", times[1], longest, status.lastRun.graph, width);
  }
  if (!reason.empty()) return ui::remark("Graphs and block sizes need the optimiser on a GPU.");
  ui::remark(status.pipeline.graphNodes == 0
                 ? "Not captured yet."
                 : fmt::format("{} nodes, captured in {}.", status.pipeline.graphNodes,
                               ui::milliseconds(status.pipeline.captureMs)));
  if (const auto& result = status.comparison) {
    ui::remark(verdictOf(*result, status.pipeline.captureMs),
               result->identical ? theme::kTarget : theme::kError);
  }
}

void drawBlockSizeMenu(Workspace& workspace, Stage stage, const std::string& reason) {
  const StageStatus& status = workspace.status.pipeline.stages[stage];
  const int asked = workspace.status.execution.pipeline.blockSize[stage];
  const std::string shown = !reason.empty() || status.launches == 0 ? "–"
                            : asked == kAutoBlockSize               ? fmt::format("{} auto", status.blockSize)
                                                                    : std::to_string(status.blockSize);
  const ui::Disabled off(!reason.empty() || status.launches == 0);
  ImGui::SetNextItemWidth(-FLT_MIN);
  if (!ui::beginDropdown(std::string("block size ") + stageName(stage), shown,
                         reason.empty() ? "Threads in a block" : reason))
    return;
  if (ui::menuItem("auto", nullptr, asked == kAutoBlockSize))
    workspace.session.setBlockSize(stage, kAutoBlockSize);
  for (int size = kWarpSize; size <= kLargestBlock; size += kWarpSize) {
    const ui::Disabled tooLarge(size > status.largestBlockSize);
    std::string note = size == status.suggestedBlockSize ? "suggested" : "";
    if (const auto& sweep = workspace.status.sweep;
        sweep && size / kWarpSize <= std::ssize(sweep->times[stage])) {
      note = fmt::format("{}  {}{}", ui::milliseconds(sweep->times[stage][size / kWarpSize - 1]),
                         size == sweep->fastest(stage) ? "fastest " : "", note);
    }
    if (ui::menuItem(std::to_string(size), note.c_str(), size == asked)) {
      workspace.session.setBlockSize(stage, size);
    }
    if (size > status.largestBlockSize) ui::tip(status.limit);
  }
  ImGui::EndCombo();
}

void drawSweep(Workspace& workspace, const BlockSweep& sweep) {
  ImPlot::PushStyleVar(ImPlotStyleVar_FitPadding, ImVec2{0.04F, 0.2F});
  if (ImPlot::BeginPlot("##sweep", {-1, px(120)},
                        ImPlotFlags_CanvasOnly | ImPlotFlags_NoInputs | ImPlotFlags_NoFrame)) {
    ImPlot::SetupAxes(nullptr, nullptr, ImPlotAxisFlags_AutoFit, ImPlotAxisFlags_AutoFit);
    ImPlot::SetupAxisFormat(ImAxis_Y1, "%g ms");
    for (const Stage stage : kStages) {
      const std::vector<double>& times = sweep.times[stage];
      ImPlot::SetNextLineStyle(ImColor(theme::series(static_cast<int>(stage))), px(1.5F));
      ImPlot::SetNextMarkerStyle(ImPlotMarker_Circle, px(1.5F));
      ImPlot::PlotLine(stageName(stage), times.data(), static_cast<int>(times.size()), kWarpSize, kWarpSize);
    }
    ImPlot::EndPlot();
  }
  ImPlot::PopStyleVar();
  if (!ui::button("Use the fastest", "Give each stage the size at which it took the least time", false,
                  -FLT_MIN))
    return;
  for (const Stage stage : kStages) workspace.session.setBlockSize(stage, sweep.fastest(stage));
}

void drawBlockSizes(Workspace& workspace) {
  const std::string reason = whyNotOnGpu(workspace.status);
  const std::optional<BlockSweep>& sweep = workspace.status.sweep;
  ui::heading("Block sizes");
  ui::alignRight(ui::buttonWidth("Sweep"));
  if (const ui::Disabled off(!reason.empty() || !workspace.status.trial.empty() || !workspace.status.ready);
      ui::button("Sweep", reason.empty()
                              ? "Time each stage at every size that can launch. Your own run waits."
                              : reason)) {
    workspace.session.sweepBlockSizes();
  }
  ImGui::PushFont(nullptr, theme::kSmallSize);
  ImGui::PushStyleVarY(ImGuiStyleVar_FramePadding, px(3));
  if (ImGui::BeginTable("stages", 4, ImGuiTableFlags_SizingStretchProp)) {
    constexpr std::array<std::tuple<const char*, float, const char*>, 4> kColumns{{
        {"Stage", 0.85F, "Rest on a stage for its launches, registers and shared memory"},
        {"Threads", 1.15F, "In a block. It changes the speed, and never the result."},
        {"Suggested", 0.9F,
         "By cudaOccupancyMaxPotentialBlockSize, which counts resident threads and measures no speed"},
        {"Occupancy", 0.9F,
         "Resident threads at this size, as a share of the most that a multiprocessor holds"},
    }};
    for (const auto& [title, weight, help] : kColumns) ImGui::TableSetupColumn(title, 0, weight);
    for (const auto& [title, weight, help] : kColumns)
      ImGui::TableNextColumn(), ui::text(title, theme::kMuted), ui::tip(help);
    for (const Stage stage : kStages) {
      const StageStatus& status = workspace.status.pipeline.stages[stage];
      const bool known = reason.empty() && status.launches > 0;
      ImGui::TableNextColumn();
      ImGui::AlignTextToFramePadding();
      ui::text(stageName(stage), !known  ? theme::kMuted
                                 : sweep ? theme::series(static_cast<int>(stage))
                                         : theme::kText);
      ui::tip(fmt::format("{} launches in an iteration", status.launches) +
              (known ? fmt::format("\n{} registers a thread\n{:.1f} KB of shared memory a block",
                                   status.registers, status.sharedBytes / 1024.0)
                     : ""));
      ImGui::TableNextColumn();
      drawBlockSizeMenu(workspace, stage, reason);
      ImGui::TableNextColumn();
      ui::text(known ? std::to_string(status.suggestedBlockSize) : "–", theme::kMuted);
      ImGui::TableNextColumn();
      ui::text(known ? fmt::format("{:.0f}%", 100 * status.occupancy) : "–", theme::kMuted);
    }
    ImGui::EndTable();
  }
  if (sweep) drawSweep(workspace, *sweep);
  ImGui::PopStyleVar();
  ImGui::PopFont();
}

void drawInterop(Viewport& viewport) {
  const TransformPath& path = viewport.transformPath();
  ui::heading("CUDA–OpenGL interop");
  ui::alignRight(px(28));
  {
    const ui::Disabled impossible(!path.possible);
    bool on = viewport.interop && path.possible;
    if (ui::toggle(
            "##interop", on,
            path.possible ? "Switch it off to compute transforms on the host and copy them" : path.reason)) {
      viewport.interop = on;
    }
  }
  ui::remark(path.interop ? "In use. " + path.reason : "Copying from the host. " + path.reason,
             path.failed ? theme::kWarning : theme::kMuted);
}

}  // namespace

void drawComputePanel(Workspace& workspace, Viewport& viewport) {
  drawDevices(workspace);
  drawGraph(workspace);
  drawBlockSizes(workspace);
  drawInterop(viewport);
}

}  // namespace kinegraph
