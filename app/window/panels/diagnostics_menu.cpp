#include "app/window/panels/panels.hpp"

namespace kinegraph {
namespace {

constexpr const char* kWhyNoInteropFault = "This build has no CUDA code.";

/// Empty if the fault can be tried.
std::string whyNotOffered(const FaultInfo& info, const OptimizerStatus& status) {
  if (info.fault == Fault::Interop) return KINEGRAPH_CUDA ? "" : kWhyNoInteropFault;
  if (!status.ready) return "There is no optimisation.";
  if (info.needsGpu && status.execution.device == kCpu) return "The optimiser has to be on a GPU.";
  return "";
}

}  // namespace

void provoke(Fault fault, AppState& state, Viewport& viewport) {
  if (fault != Fault::Interop) return state.optimizer.provoke(fault);
  if (!KINEGRAPH_CUDA) throw InputError(std::string("--fault interop: ") + kWhyNoInteropFault);
  viewport.spoilInterop(state, infoOf(fault).lesson);
}

Request drawDiagnosticsMenu(AppState& state, Viewport& viewport) {
  if (ui::button("Diagnostics", "Commit a real fault, to see what it looks like and how the run survives it"))
    ImGui::OpenPopup("diagnostics");
  if (!ImGui::BeginPopup("diagnostics")) return Request::None;
  ui::text("Commit a real fault", theme::kMuted);
  for (const FaultInfo& info : kFaults) {
    const std::string whyNot = whyNotOffered(info, state.status);
    const ui::Disabled impossible(!whyNot.empty());
    if (ui::menuItem(info.title)) provoke(info.fault, state, viewport);
    ui::tip(info.lesson + (whyNot.empty() ? "" : "\n\n" + whyNot));
  }
  ImGui::Separator();
  Request request = Request::None;
  if (const ui::Disabled idle(!state.status.ready); ui::menuItem("Save and start again"))
    request = Request::StartAgain;
  ui::tip("Goes on with this run in a new process, which has a new CUDA context.");
  ImGui::EndPopup();
  return request;
}

}  // namespace kinegraph
