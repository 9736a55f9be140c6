#include "app/window/shell/window.hpp"

#include "app/state/autosaves.hpp"
#include "app/window/shell/report.hpp"

namespace kinegraph {
namespace {

using ui::Box;
using ui::px;
using ui::toImGui;

constexpr double kWatchSeconds = 0.5;  // between looks at the files on disk
constexpr int kSettlingFrames = 3;
enum Tab { kComputeTab, kTaskTab, kRobotTab, kViewTab };

RunLimits limitsFor(RunLimits limits, const WindowScript& script) {
  limits.whenFinished = script.closesByItself() && !script.frames && !limits.iterations;
  return limits;
}

template <class Draw>
void inBox(const char* name, const Box& box, const glm::vec2& padding, bool scrolls, const Draw& draw) {
  ImGui::SetCursorScreenPos(toImGui(box.low));
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {px(padding.x), px(padding.y)});
  ImGui::BeginChild(name, toImGui(glm::max(box.size(), 1.0F)), ImGuiChildFlags_AlwaysUseWindowPadding,
                    scrolls ? 0 : ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  ImGui::PopStyleVar();
  draw();
  ImGui::EndChild();
}

/// A handle along the top or left edge of a panel, which sets its `extent`. Returns the rest of the panel.
Box splitter(const char* name, Box panel, int axis, float& extent) {
  Box handle = panel;
  panel.low[axis] = handle.high[axis] = panel.low[axis] + px(5);
  ImGui::SetCursorScreenPos(toImGui(handle.low));
  ImGui::InvisibleButton(name, toImGui(glm::max(handle.size(), 1.0F)));
  ui::landmark(name);
  const bool lit = ImGui::IsItemHovered() || ImGui::IsItemActive();
  if (lit) ImGui::SetMouseCursor(axis == 0 ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  if (ImGui::IsItemActive())
    extent = (panel.high[axis] - ui::fromImGui(ImGui::GetMousePos())[axis]) / px(1) + 2;
  handle.high[axis] = handle.low[axis] + (lit ? px(2) : 1);
  ImGui::GetWindowDrawList()->AddRectFilled(toImGui(handle.low), toImGui(handle.high),
                                            lit ? theme::kAccent : theme::kLine);
  return panel;
}

/// A stored extent at the display's scale, held to `least` and to a share of `room`.
float extentIn(float room, float extent, float least, float mostShare) {
  return std::round(std::min(std::max(px(extent), px(least)), mostShare * room));
}

Image photograph(const Box& box) {
  const ImGuiIO& io = ImGui::GetIO();
  const glm::vec2 scale = ui::fromImGui(io.DisplayFramebufferScale);
  const glm::ivec2 corner = glm::vec2(box.low.x, io.DisplaySize.y - box.high.y) * scale,
                   size = box.size() * scale;
  return readPixels(corner.x, corner.y, size.x, size.y);
}

}  // namespace

Window::Window(Desktop& desktop, Document first, const Execution& execution, RunLimits limits,
               WindowScript script)
    : desktop_(desktop),
      script_(std::move(script)),
      state_(std::move(first), execution, limitsFor(limits, script_),
             {[&desktop] { desktop.wake(); },
              [this](const DeviceError& error, const std::filesystem::path& run, const Execution& onCpu) {
                escapeIfFrozen({run, onCpu, script_.size, script_.report, error.what()});
              }}),
      clock_(glIsSoftware()) {
  if (!script_.inheritedError.empty()) {
    state_.log.add(
        {Severity::Error, script_.inheritedError,
         "It froze the window, which the same GPU drew. This one draws in software, and the run goes on on "
         "the CPU. Choose the GPU in the Compute tab to take the run back there."});
  }
  Settings& settings = state_.settings;
  settings.ghosts = script_.ghosts.value_or(settings.ghosts);
  desktop_.show(script_.size.value_or(glm::ivec2(settings.width, settings.height)), !script_.size);
}

std::optional<Handover> Window::run() {
  while (!closing_ && !desktop_.closing()) {
    waitUntilThereIsSomethingToDraw();
    for (const std::string& file : desktop_.takeDroppedFiles()) state_.open(file);
    drawFrame();
  }
  watchdog_.retire();
  desktop_.hide();  // the optimiser has yet to end its iteration and save
  keepWork();
  if (script_.closesByItself()) {
    if (outputFailed_) throw std::runtime_error("an output was not written; see the error above");
    if (!closing_ && !(script_.screenshot.empty() && script_.video.empty()))
      throw std::runtime_error("the window was closed before the picture or video was made");
    return handover();
  }
  if (recording_) state_.log.add({Severity::Warning, "Closing ended the video, which is not saved."});
  if (!script_.size) {
    state_.settings.width = desktop_.size().x;
    state_.settings.height = desktop_.size().y;
  }
  saveSettings(state_.settings, state_.log);
  return handover();
}

void Window::keepWork() {
  watchdog_.retire();
  state_.close();
}

/// The process ends after this, with no destructor run.
void Window::loseDisplay() {
  keepWork();
  recording_.reset();
  if (!script_.closesByItself()) saveSettings(state_.settings, state_.log);
  std::fputs("The display is lost. Unsaved work is among the autosaves, which Open offers.\n", stderr);
}

bool Window::animating() const {
  constexpr double kTipSeconds = 0.7;  // for a tip to appear under a mouse at rest
  const bool playing = state_.playback.playing && state_.moment.iteration && !state_.wishes.live;
  return framesOwed_ > 0 || playing || state_.status.iterating || viewport_.animating() ||
         dialog_.animating() || timePanel_.animating() || !state_.loading().empty() ||
         state_.editingPhysics() || sinceInput_.seconds() < kTipSeconds || ImGui::IsAnyMouseDown();
}

void Window::waitUntilThereIsSomethingToDraw() {
  // Software rendering takes its time from the optimiser, so it rests while the user does.
  const bool sparing = clock_.software() && sinceInput_.seconds() > 1;
  const double period =
      sparing ? std::clamp(2 * lastFrameSeconds_, 0.04, 0.08) : desktop_.refreshSeconds() - 1e-3;
  for (double wait = 0; !desktop_.closing();) {
    desktop_.waitForEvents(wait);
    if (desktop_.takeInput()) {
      sinceInput_ = {};
      framesOwed_ = kSettlingFrames;
    }
    if (sinceWatch_.seconds() >= kWatchSeconds && !recording_) {
      sinceWatch_ = {};
      state_.reloadIfChanged();
      if (!state_.document.edits.inGesture()) state_.autosaveEdits();
      if (toast_ || ImGui::GetIO().WantTextInput) framesOwed_ = std::max(framesOwed_, 1);
    }
    if (recording_) return;
    // While frames come anyway a wake is left standing, which keeps the optimiser from posting more.
    if (!animating() && desktop_.takeWake()) framesOwed_ = kSettlingFrames;
    const double due = desktop_.minimized() ? kWatchSeconds : period;
    const bool wanted = animating() || script_.closesByItself();
    if (wanted ? sinceFrame_.seconds() >= due : quality() != Quality::High && state_.settings.quality < 0) {
      polishing_ = !wanted;
      return;
    }
    wait = wanted ? std::max(due - sinceFrame_.seconds(), 1e-4) : kWatchSeconds;
  }
}

std::optional<Handover> Window::handover() const {
  const OptimizerStatus& status = state_.status;
  if (handedOver_.empty() || status.lastSaved != handedOver_) return std::nullopt;
  Handover next{handedOver_, status.execution, script_.size, script_.report};
  next.execution.device = status.lostGpu.value_or(status.execution.device);
  return next;
}

/// On the optimiser's thread.
void Window::escapeIfFrozen(const Handover& handover) const {
  constexpr double kPatienceSeconds = 5;
  if (!drawnByNvidia_ || watchdog_.goesOn(kPatienceSeconds, [this] { desktop_.wake(); })) return;
  if (!script_.closesByItself()) startAgain(handover);
  std::fputs("The run failed: the error above froze the window.\n", stderr);
  std::_Exit(1);
}

void Window::followScript() {
  if (script_.fault && frame_ > 1 && !state_.document.history.empty())
    provoke(*std::exchange(script_.fault, {}), state_, viewport_);
  if (!script_.closesByItself() || recording_) return;
  const bool stopped = (!state_.wishes.running && !state_.status.trying) ||
                       (state_.document.task() == nullptr && !state_.document.fit);
  if (state_.status.failed) throw std::runtime_error("the optimiser stopped at the error above");
  if (script_.frames ? frame_ < *script_.frames : !stopped || frame_ < kSettlingFrames) return;
  if (!script_.video.empty()) {
    if (state_.document.history.empty()) throw InputError("There is no motion to record.");
    recording_.emplace(state_, script_.film, script_.video);
  }
  picture_ = script_.screenshot;
  closing_ = !recording_;
}

Quality Window::quality() const {
  if (state_.settings.quality >= 0) return static_cast<Quality>(state_.settings.quality);
  return recording_ || !picture_.empty() || polishing_ ? Quality::High : clock_.automaticQuality();
}

void Window::drawFrame() {
  constexpr double kLongestStep = 0.25;
  const double elapsed = std::min(std::exchange(sinceFrame_, {}).seconds(), kLongestStep);
  ++frame_;
  framesOwed_ = std::max(framesOwed_ - 1, 0);
  state_.update(elapsed);
  if (state_.status.lostGpu) viewport_.interop = false;
  if (documentNumber_ != state_.documentNumber()) {
    documentNumber_ = state_.documentNumber();
    clock_.reset();
    if (recording_)
      recording_.reset(),
          state_.log.add({Severity::Warning, "Opening a file ended the video, which is not saved."});
    const Document& document = state_.document;
    if (document.source == Source::Model && !document.options.goal.kind && !state_.reloaded())
      tab_ = kTaskTab;
    goalKind_ = document.edits.goal().kind;
  }
  // Clicks in the scene make that goal, and its fields and verdict are in the Task tab.
  const std::optional<GoalKind> goalKind = state_.document.edits.goal().kind;
  if (std::exchange(goalKind_, goalKind) != goalKind && goalKind == GoalKind::Move) tab_ = kTaskTab;
  if (const auto seconds = viewport_.takeHighQualitySeconds())
    clock_.recordHighQuality(*seconds, desktop_.refreshSeconds());
  const OptimizerStatus& status = state_.status;
  clock_.setGpuShared(drawnByNvidia_ && status.iterating && status.execution.device != kCpu);
  followScript();
  if (handover()) closing_ = true;
  if (recording_) {
    state_.show(Showing::Motion);
    recording_->direct(state_.playback);
    state_.locateMoment();
  }
  desktop_.setTitle(state_.document.title() + " – Kinegraph");

  theme::apply(desktop_.scale() * state_.settings.zoom);
  landmarks_.clear();
  ImGui::GetIO().UserData = script_.report.empty() ? nullptr : &landmarks_;
  const Quality shownQuality = quality();
  const bool capturing = recording_ || (!picture_.empty() && !dialog_.isOpen());
  desktop_.beginFrame();
  layOut(recording_ ? 1.0 / VideoWriter::kFramesPerSecond : elapsed);
  if (!ImGui::IsAnyItemActive()) state_.document.edits.endGesture();
  state_.commit();
  desktop_.endFrame();
  if (desktop_.inputPending()) framesOwed_ = kSettlingFrames;
  if (capturing) capture();
  desktop_.present();
  watchdog_.beat();

  lastFrameSeconds_ = sinceFrame_.seconds();
  if (!capturing && !polishing_)
    clock_.record(lastFrameSeconds_, state_.settings.quality < 0 && !dialog_.isOpen(),
                  desktop_.refreshSeconds());
  if (script_.report.empty()) return;
  attemptOutput([&] {
    writeReport(script_.report, state_, viewport_,
                {frame_, shownQuality, framesOwed_ == 0 && !timePanel_.animating(), dialog_.isOpen(),
                 recording_.has_value(), clock_, logPanel_.entries(), landmarks_});
  });
}

void Window::layOut(double seconds) {
  Settings& settings = state_.settings;
  const glm::vec2 room = ui::fromImGui(ImGui::GetIO().DisplaySize);
  const float top = std::round(px(44));
  const glm::vec2 cross{room.x - extentIn(room.x, settings.sidebarWidth, 320, 0.45F),
                        room.y - extentIn(room.y, settings.timelineHeight, 140, 0.55F)};
  const bool keysAreOurs = !ImGui::GetIO().WantTextInput && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
  Request request = keysAreOurs && !recording_ ? handleKeys(state_, viewport_) : Request::None;
  const Task* task = state_.document.task();
  const bool driven = state_.wishes.live && task != nullptr && task->commands;
  state_.wishes.command = driven ? commandFrom(*task->commands, desktop_.sticks(), keysAreOurs) : Twist{};

  ImGui::SetNextWindowPos({});
  ImGui::SetNextWindowSize(toImGui(room));
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, ImVec2{});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
  ImGui::Begin("Kinegraph", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoBackground |
                   ImGuiWindowFlags_NoBringToFrontOnFocus | ImGuiWindowFlags_NoScrollWithMouse);
  ImGui::PopStyleVar(2);
  ImGui::GetWindowDrawList()->AddRectFilled({0, top - 1}, {room.x, top}, theme::kLine);
  inBox("toolbar", {{}, {room.x, top}}, {12, 9}, false, [&] {
    const Request asked =
        drawToolbar(state_, recording_ ? std::optional(recording_->progress()) : std::nullopt);
    if (asked != Request::None) request = asked;
  });

  // The scrubbers come before the scene, so that a scrub shows in this very frame.
  state_.locateMoment();
  const Box timeline =
      splitter("timeline edge", {{0, cross.y}, {cross.x, room.y}}, 1, settings.timelineHeight);
  const float middle = std::round(timeline.high.x / 2);
  inBox("iteration panel", {timeline.low, {middle, room.y}}, {14, 6}, false,
        [&] { iterationPanel_.draw(state_); });
  inBox("time panel", {{middle, timeline.low.y}, timeline.high}, {14, 6}, false,
        [&] { timePanel_.draw(state_); });
  state_.locateMoment();
  inBox("viewport", {{0, top}, cross}, {}, false, [&] {
    viewport_.draw(state_, quality(), seconds);
    toast_ = !recording_ && logPanel_.drawToast(state_, viewport_.box());
  });
  filmedWithTimeline_ = {{0, top}, timeline.high};
  drawSidebar(splitter("sidebar edge", {{cross.x, top}, room}, 0, settings.sidebarWidth));

  carryOut(request);
  drawKeySheet(request == Request::ShowKeys);
  dialog_.draw(settings);
  ImGui::End();
}

void Window::drawSidebar(const Box& box) {
  float& logHeight = state_.settings.logHeight;
  const float tabsEnd = box.low.y + std::round(px(36));
  const float logTop = box.high.y - extentIn(box.size().y, logHeight, 70, 0.7F);
  inBox("tabs", {box.low, {box.high.x, tabsEnd}}, {11, 8}, false, [&] {
    ImGui::SetCursorPosY(ImGui::GetWindowHeight() - ImGui::GetFrameHeight());
    if (ui::tabs(std::array{"Compute", state_.document.fit ? "Fit" : "Task", "Robot", "View"}, tab_) &&
        tab_ == kTaskTab && state_.document.task() != nullptr)
      state_.show(Showing::Motion);
  });
  ImGui::GetWindowDrawList()->AddRectFilled({box.low.x - px(5), tabsEnd - 1}, {box.high.x, tabsEnd},
                                            theme::kLine);
  ImGui::PushID(tab_);  // each keeps its own scrolling
  inBox("panel", {{box.low.x, tabsEnd}, {box.high.x - px(3), logTop}}, {11, 8}, true, [&] {
    ui::landmark("panel", {{box.low.x, tabsEnd}, {box.high.x, logTop}});
    if (tab_ == kComputeTab) carryOut(drawComputePanel(state_, viewport_));
    if (tab_ == kTaskTab && state_.document.fit) fitPanel_.draw(state_);
    if (tab_ == kTaskTab && !state_.document.fit) carryOut(taskPanel_.draw(state_));
    if (tab_ == kRobotTab) robotPanel_.draw(state_);
    if (tab_ == kViewTab) drawViewPanel(state_, viewport_, clock_);
  });
  ImGui::PopID();
  const Box log = splitter("log edge", {{box.low.x - px(5), logTop}, box.high}, 1, logHeight);
  inBox("log", {{box.low.x, log.low.y}, {box.high.x - px(3), log.high.y - px(6)}}, {11, 0}, false,
        [&] { carryOut(logPanel_.draw(state_, viewport_)); });
}

void Window::carryOut(Request request) {
  if (request == Request::None) return;
  const std::string stem = fileStem(state_.document.title());
  // The inputs are those of the document that is open once a name is chosen.
  const auto writable = [this](std::optional<Source> saved = {}) -> FileDialog::Check {
    return [this, saved](const std::string& file) { checkWritable(file, state_.document.inputs(saved)); };
  };
  const auto recordable = [this](const std::string& file) {
    VideoWriter::check(file, state_.document.inputs());
  };
  const auto record = [&](const char* title, const char* suffix, Film film) {
    dialog_.askToSave(title, stem + suffix, VideoWriter::extensions(), recordable,
                      [this, film](const std::string& file) {
                        if (!state_.document.history.empty()) recording_.emplace(state_, film, file);
                      });
  };
  if (request == Request::Quit) closing_ = true;
  if (request == Request::StartAgain) {
    try {
      handedOver_ = newAutosaveFile(state_.document.title(), Autosave::Run);
      state_.optimizer.save(handedOver_);
    } catch (const std::exception& error) {
      state_.log.error(error, "The run could not be saved, so this window stays.");
    }
  }
  if (request == Request::OpenLog) {
    dialog_.askForLog([this](const std::string& file) {
      state_.open(file);
      tab_ = kTaskTab;
    });
  }
  if (request == Request::OpenMotion) {
    dialog_.askForMotion(
        [this](const std::string& file) { state_.setGoal({.kind = GoalKind::Track, .motion = file}); });
  }
  if (request == Request::ExportPolicy) {
    dialog_.askToSave("Export the policy", stem, {".onnx"}, writable(),
                      [this](const std::string& file) { state_.optimizer.exportPolicy(file); });
  }
  if (request == Request::Open) dialog_.askToOpen([this](const std::string& file) { state_.open(file); });
  if (request == Request::SaveRun && state_.document.fit) request = Request::SaveFitted;
  if (request == Request::SaveFitted && state_.moment.iteration) {
    dialog_.askToSave(
        "Save the model with the watched iteration's values", stem + "-fitted", {".xml", ".mjcf"}, writable(),
        [this, number = documentNumber_, watched = state_.moment.iteration](const std::string& file) {
          if (number == state_.documentNumber()) state_.saveFittedModel(*watched, file);
        });
  }
  if (request == Request::SaveRun) {
    dialog_.askToSave("Save the run", stem, {".npz"}, writable(Source::Run), [this](const std::string& file) {
      state_.optimizer.save(file);
      state_.settings.remember(file);
    });
  }
  if (request == Request::SaveTask) {
    dialog_.askToSave("Save the task", stem, {".toml"}, writable(Source::Task),
                      [this](const std::string& file) { state_.saveTask(file); });
  }
  if (request == Request::SaveGraph) {
    dialog_.askToSave("Save the graph", stem, {".dot", ".gv"}, writable(),
                      [this](const std::string& file) { state_.saveGraph(file); });
  }
  if (request == Request::SavePicture) {
    dialog_.askToSave("Save a picture", stem, {".png"}, writable(),
                      [this](const std::string& file) { picture_ = file; });
  }
  if (request == Request::RecordMotion) record("Record the motion (.mp4, .webm or .gif)", "", Film::Motion);
  if (request == Request::RecordLearning)
    record("Record the learning (.mp4, .webm or .gif)", "-learning", Film::Learning);
}

/// A failure is logged, and costs no other output. A script fails for it at its end.
void Window::attemptOutput(const std::function<void()>& write) {
  try {
    write();
  } catch (const std::exception& error) {
    state_.log.error(error);
    outputFailed_ = true;
  }
}

void Window::capture() {
  if (const std::string file = std::exchange(picture_, {}); !file.empty()) {
    attemptOutput([&] {
      savePng(photograph({{}, ui::fromImGui(ImGui::GetIO().DisplaySize)}), file);
      state_.log.note("Saved " + file);
    });
  }
  if (recording_) attemptOutput([&] { captureVideo(); });
}

void Window::captureVideo() {
  try {
    const Box& filmed = recording_->film() == Film::Motion ? viewport_.box() : filmedWithTimeline_;
    if (!recording_->add(photograph(filmed)) || ImGui::IsKeyDown(ImGuiKey_Escape)) endRecording();
  } catch (const std::exception&) {
    if (recording_) recording_->restore(state_.playback);
    recording_.reset();
    closing_ = script_.closesByItself();
    throw;
  }
}

void Window::endRecording() {
  recording_->restore(state_.playback);
  const std::string outcome = recording_->finish();
  recording_.reset();
  state_.log.note(outcome);
  closing_ = script_.closesByItself();
  if (closing_) std::fprintf(stderr, "%s\n", outcome.c_str());
}

}  // namespace kinegraph
