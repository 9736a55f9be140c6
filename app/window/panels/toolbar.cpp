#include "app/window/panels/toolbar.hpp"

#include <fmt/format.h>

namespace kinegraph {
namespace {

using ui::px;

Request drawSaveMenu(const AppState& state) {
  if (ui::button("Save", "The run, the task, a picture or a video")) ImGui::OpenPopup("save");
  ImGui::SetNextWindowPos({ImGui::GetItemRectMin().x, ImGui::GetItemRectMax().y + px(4)});
  if (!ImGui::BeginPopup("save")) return Request::None;
  Request request = Request::None;
  const auto offer = [&](const char* label, const char* keys, bool possible, Request what) {
    if (const ui::Disabled off(!possible); ui::menuItem(label, keys)) request = what;
  };
  const bool moves = !state.document.history.empty() && !state.wishes.live;
  if (state.document.fit) {
    offer("Fitted model…", "Ctrl+S", moves, Request::SaveFitted);
  } else {
    offer("Run…", "Ctrl+S", state.status.ready, Request::SaveRun);
    offer("Task…", nullptr, state.document.task() != nullptr, Request::SaveTask);
    offer("Policy as ONNX…", nullptr, state.status.hasPolicy, Request::ExportPolicy);
  }
  ImGui::Separator();
  offer("Picture…", "F12", true, Request::SavePicture);
  offer("Video of the motion…", nullptr, moves, Request::RecordMotion);
  offer("Video of the learning…", nullptr, moves, Request::RecordLearning);
  ImGui::EndPopup();
  return request;
}

struct Activity {
  std::string text;
  ImU32 color = theme::kMuted;
  std::optional<double> progress;
};

/// Of a finished motion. `doing` is empty while the optimiser rests.
Activity summaryOf(const OptimizerStatus& status, const std::string& doing) {
  const std::string more = doing.empty() ? "" : "; " + doing;
  if (status.verdicts.empty()) return {"Finished, with no outcome to judge it by" + more};
  const bool frail = status.trials && status.trials->share() < status.task->uncertainty.share;
  return {status.headline + more, missedCount(status.verdicts) > 0 ? theme::kError
                                  : frail                          ? theme::kWarning
                                                                   : theme::kTarget};
}

Activity activityOfFit(const AppState& state) {
  if (state.status.failed) return {"Stopped by an error; see the log", theme::kError};
  if (const auto& result = state.fitStatus.result)
    return {result->converged ? "The fit has converged" : "The fit has used up its iterations",
            result->converged ? theme::kTarget : theme::kWarning};
  return state.wishes.running ? Activity{"Fitting…", theme::kAccent} : Activity{"Paused"};
}

Activity activityOf(const AppState& state, std::optional<double> recording) {
  const OptimizerStatus& status = state.status;
  const History& history = state.document.history;
  if (recording) return {"Recording; Esc stops", theme::kError, recording};
  if (!state.loading().empty()) {
    return {"Loading " + shortPath(state.loading()) + "…", theme::kAccent};
  }
  if (state.editingPhysics()) return {"Changing the physics…", theme::kAccent};
  if (!state.document.whyUnopened.empty()) return {"Not opened", theme::kError};
  if (state.document.fit) return activityOfFit(state);
  if (state.document.task() == nullptr) return {"No task"};
  if (status.failed) return {"Stopped by an error; see the log", theme::kError};
  if (!status.measuring.empty()) return {status.measuring, theme::kAccent};
  if (status.finished && !state.wishes.live) {
    const bool going = state.wishes.running && !history.empty();
    return summaryOf(status, status.verifying                  ? "verifying"
                             : status.trying && !status.trials ? "running trials"
                             : going                           ? history.kept().back()->activity
                                                               : "");
  }
  if (!state.wishes.running) return {"Paused"};
  if (state.wishes.live && status.live) {
    return {
        fmt::format("{:.0f} plans a second, at {:.2f}× real time", status.plansPerSecond, status.clockRate),
        theme::kTarget};
  }
  if (state.wishes.live || history.empty()) return {"Preparing…", theme::kAccent};
  std::string text = history.kept().back()->activity;
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(text[0]));
  return {text, theme::kAccent, status.completion};
}

void drawActivity(const AppState& state, const Activity& activity, float room) {
  // A verdict says more than a title, which the window's own bar has too.
  const float spare = room - ImGui::CalcTextSize(activity.text.c_str()).x - px(33);
  ImGui::AlignTextToFramePadding();
  if (spare > px(60)) {
    ImGui::PushFont(theme::boldFont(), 0);
    ui::text(ui::fitted(state.document.title(), spare));
    ImGui::PopFont();
    ui::tip(state.document.title() + "\n" + state.document.file);
    room -= ImGui::GetItemRectSize().x + px(16);
    ImGui::SameLine(0, px(16));
  }
  ui::swatch(activity.color);
  ui::text(ui::fitted(activity.text, room - px(16)), theme::kMuted);
  ui::tip(activity.text);
  if (!activity.progress) return;
  const ImVec2 corner = ImGui::GetWindowPos(), size = ImGui::GetWindowSize();
  ImGui::GetWindowDrawList()->AddRectFilled(
      {corner.x, corner.y + size.y - px(2)},
      {corner.x + size.x * static_cast<float>(*activity.progress), corner.y + size.y}, activity.color);
}

void drawRunControls(AppState& state, float pauseWidth) {
  const bool fits = state.document.fit != nullptr;
  const ui::Disabled idle(state.document.task() == nullptr && !fits);
  int mode = state.wishes.live ? 1 : 0;
  if (const ui::Disabled off(fits);
      ui::segments(std::array{"Optimise", "Live control"}, mode, 0,
                   "Improve one motion, or let the planner drive the robot in real time while you drag its "
                   "target or shove it")) {
    state.setLive(mode == 1);
  }
  ImGui::SameLine(0, px(16));
  const bool running = state.wishes.running;
  if (const ui::Disabled ended(fits && !state.fitStatus.working);
      ui::button(running ? "Pause" : "Resume", "The optimiser (Enter). Playback has its own button, below.",
                 !running, pauseWidth)) {
    state.wishes.running = !running;
  }
  ImGui::SameLine(0, px(6));
  if (ui::button("Restart", fits                ? "Fit again, from the model's file as it is now"
                            : state.wishes.live ? "Put the robot back at its start"
                                                : "Plan the motion afresh; past iterations stay")) {
    state.restart();
  }
}

}  // namespace

Request drawToolbar(AppState& state, std::optional<double> recording) {
  Request request = Request::None;
  const ui::Disabled busy(recording.has_value());
  if (ui::button("Open", "A bundled task, or a model, task or run of your own (Ctrl+O)"))
    request = Request::Open;
  ImGui::SameLine(0, px(6));
  if (const Request saving = drawSaveMenu(state); saving != Request::None) request = saving;
  ImGui::SameLine(0, px(6));
  const bool fileless = state.modelFile().empty();
  if (const ui::Disabled off(fileless); ui::button(
          "Identify", fileless ? "A fit needs the robot's model file. Open that first."
                               : "Fit the model's masses, friction and gains to a log of the real robot"))
    request = Request::OpenLog;

  const float pauseWidth = ui::buttonWidth("Resume");
  const float right = ui::buttonWidth("Optimise") + ui::buttonWidth("Live control") + pauseWidth +
                      ui::buttonWidth("Restart") + ui::buttonWidth("Keys") + px(16 + 6 + 16);
  ImGui::SameLine(0, px(18));
  drawActivity(state, activityOf(state, recording), ImGui::GetContentRegionAvail().x - right - px(16));
  ui::alignRight(right);
  drawRunControls(state, pauseWidth);
  ImGui::SameLine(0, px(16));
  if (ui::button("Keys", "What the keys and the mouse do (F1)")) request = Request::ShowKeys;
  return request;
}

}  // namespace kinegraph
