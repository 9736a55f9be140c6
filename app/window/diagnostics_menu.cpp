#include "app/window/panels.hpp"

namespace kinegraph {
namespace {

constexpr const char* kWhyNoInteropFault = "This build has no CUDA code.";

/// Empty if the fault can be tried.
std::string whyNotOffered(const FaultInfo& info, const SessionStatus& status) {
  if (info.fault == Fault::Interop) return KINEGRAPH_CUDA ? "" : kWhyNoInteropFault;
  if (!status.ready) return "There is no optimisation.";
  if (info.needsGpu && status.execution.device == kCpu) return "The optimiser has to be on a GPU.";
  return "";
}

}  // namespace

void provoke(Fault fault, Workspace& workspace, Viewport& viewport) {
  if (fault != Fault::Interop) return workspace.session.provoke(fault);
  if (!KINEGRAPH_CUDA) throw InputError(std::string("--fault interop: ") + kWhyNoInteropFault);
  viewport.spoilInterop(workspace, infoOf(fault).lesson);
}

Request drawDiagnosticsMenu(Workspace& workspace, Viewport& viewport) {
  if (ui::button("Diagnostics", "Commit a real fault, to see what it looks like and how the run survives it"))
    ImGui::OpenPopup("diagnostics");
  if (!ImGui::BeginPopup("diagnostics")) return Request::None;
  ui::text("Commit a real fault", theme::kMuted);
  for (const FaultInfo& info : kFaults) {
    const std::string whyNot = whyNotOffered(info, workspace.status);
    const ui::Disabled impossible(!whyNot.empty());
    if (ui::menuItem(info.title)) provoke(info.fault, workspace, viewport);
    ui::tip(info.lesson + (whyNot.empty() ? "" : "\n\n" + whyNot));
  }
  ImGui::Separator();
  Request request = Request::None;
  if (const ui::Disabled idle(!workspace.status.ready); ui::menuItem("Save and start again"))
    request = Request::StartAgain;
  ui::tip("Goes on with this run in a new process, which has a new CUDA context.");
  ImGui::EndPopup();
  return request;
}

}  // namespace kinegraph
