#include <fmt/format.h>
#include <implot.h>

#include <algorithm>

#include "app/window/panels/panels.hpp"
#include "sim/policy/network/products.hpp"

namespace kinegraph {
namespace {

using ui::px;

/// Empty if the optimiser is on a GPU.
std::string whyNotOnGpu(const OptimizerStatus& status) {
  if (status.execution.device != kCpu) return "";
  if (status.lostGpu) return "CUDA was lost to an error; the log has it.";
  return availableDevices().devices.size() > 1 ? "The optimiser is on the CPU." : availableDevices().whyNoGpu;
}

void drawProducts(AppState& state) {
  const OptimizerStatus& status = state.status;
  ui::field("Products");
  if (ui::beginDropdown("Products", infoOf(status.execution.products).name,
                        "How the policy's matrices are multiplied")) {
    for (int i = 0; i < std::ssize(kProductForms); ++i) {
      const auto form = static_cast<ProductForm>(i);
      if (ui::menuItem(infoOf(form).name, infoOf(form).instruction, form == status.execution.products))
        state.optimizer.setProducts(form);
    }
    ImGui::EndCombo();
  }
  ui::remark("In use: " + describeProductForm(status.products) + ".");
}

Request drawDevices(AppState& state) {
  const OptimizerStatus& status = state.status;
  ui::heading("Device");
  ui::alignRight(ui::buttonWidth("f32") + ui::buttonWidth("f64"));
  int wide = status.execution.precision == Precision::F64 ? 1 : 0;
  if (const ui::Disabled none(state.document.task() == nullptr);
      ui::segments(std::array{"f32", "f64"}, wide, 0,
                   "The precision of the optimiser. f64 is slower, above all on a GeForce.")) {
    state.optimizer.setPrecision(wide == 1 ? Precision::F64 : Precision::F32);
  }
  for (const DeviceInfo& device : availableDevices().devices) {
    const ui::Disabled lost(device.isGpu() && status.lostGpu);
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
      state.optimizer.setDevice(device.number);
    }
    ImGui::PopStyleVar();
    ui::landmark(device.flag());
    ui::tip(device.name + ". The optimisation moves over with all its progress.");
    ui::alignRight(factsWidth);
    ui::text(facts, theme::kMuted);
  }
  if (status.execution.device == kCpu && (status.lostGpu || availableDevices().devices.size() == 1)) {
    ui::remark(whyNotOnGpu(status), theme::kWarning);
  }
  const bool restart =
      status.lostGpu &&
      ui::button("Restart on the GPU", "Saves the run, and goes on with it in a new process", true);
  return restart ? Request::StartAgain : Request::None;
}

void drawBlockSizeMenu(AppState& state, Stage stage, const std::string& reason) {
  const StageStatus& status = state.status.pipeline.stages[stage];
  const int asked = state.status.execution.pipeline.blockSize[stage];
  const std::string shown = !reason.empty() || status.launches == 0 ? "–"
                            : asked == kAutoBlockSize               ? fmt::format("{} auto", status.blockSize)
                                                                    : std::to_string(status.blockSize);
  const char* help = state.status.pipeline.swept
                         ? "Threads in a block. Auto is the size that was measured fastest."
                         : "Threads in a block. Auto is an estimate, until the sizes have been measured.";
  const ui::Disabled off(!reason.empty() || status.launches == 0);
  ImGui::SetNextItemWidth(-FLT_MIN);
  if (!ui::beginDropdown(std::string("block size ") + stageName(stage), shown,
                         reason.empty() ? help : reason))
    return;
  if (ui::menuItem("auto", nullptr, asked == kAutoBlockSize))
    state.optimizer.setBlockSize(stage, kAutoBlockSize);
  for (int size = kWarpSize; size <= kLargestBlock; size += kWarpSize) {
    const ui::Disabled tooLarge(size > status.largestBlockSize);
    std::string note = size == status.suggestedBlockSize ? "suggested" : "";
    if (const auto& sweep = state.status.sweep;
        sweep && size / kWarpSize <= std::ssize(sweep->times[stage])) {
      note = fmt::format("{}  {}{}", ui::milliseconds(sweep->times[stage][size / kWarpSize - 1]),
                         size == sweep->fastest(stage) ? "fastest " : "", note);
    }
    if (ui::menuItem(std::to_string(size), note.c_str(), size == asked)) {
      state.optimizer.setBlockSize(stage, size);
    }
    if (size > status.largestBlockSize) ui::tip(status.limit);
  }
  ImGui::EndCombo();
}

void drawSweep(AppState& state, const BlockSweep& sweep) {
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
  if (!ui::button("Use the fastest", "Set each stage to auto, which takes the size that was measured fastest",
                  false, -FLT_MIN))
    return;
  for (const Stage stage : kStages) state.optimizer.setBlockSize(stage, kAutoBlockSize);
}

void drawBlockSizes(AppState& state) {
  const std::string reason = whyNotOnGpu(state.status);
  const std::optional<BlockSweep>& sweep = state.status.sweep;
  ui::heading("Block sizes");
  ui::alignRight(ui::buttonWidth("Sweep"));
  if (const ui::Disabled off(!reason.empty() || !state.status.measuring.empty() || !state.status.ready);
      ui::button("Sweep", reason.empty()
                              ? "Time each stage at every size that can launch. Your own run waits."
                              : reason)) {
    state.optimizer.sweepBlockSizes();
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
    for (const auto& [title, weight, help] : kColumns) {
      ImGui::TableNextColumn();
      ui::text(title, theme::kMuted);
      ui::tip(help);
    }
    for (const Stage stage : kStages) {
      const StageStatus& status = state.status.pipeline.stages[stage];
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
      drawBlockSizeMenu(state, stage, reason);
      ImGui::TableNextColumn();
      ui::text(known ? std::to_string(status.suggestedBlockSize) : "–", theme::kMuted);
      ImGui::TableNextColumn();
      ui::text(known ? fmt::format("{:.0f}%", 100 * status.occupancy) : "–", theme::kMuted);
    }
    ImGui::EndTable();
  }
  if (sweep) drawSweep(state, *sweep);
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

Request drawComputePanel(AppState& state, Viewport& viewport) {
  const Request restart = drawDevices(state);
  if (const Task* task = state.document.task(); task != nullptr && task->trainsPolicy()) drawProducts(state);
  const Request request = drawGraphSection(state, whyNotOnGpu(state.status));
  drawBlockSizes(state);
  drawInterop(viewport);
  return restart != Request::None ? restart : request;
}

}  // namespace kinegraph
