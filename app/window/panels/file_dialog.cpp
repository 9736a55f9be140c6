#include "app/window/panels/file_dialog.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include <algorithm>

#include "app/state/autosaves.hpp"
#include "app/window/widgets/widgets.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;
using ui::px;

constexpr const char* kPopup = "##files";

fs::path withHome(const std::string& typed) {
  const char* home = std::getenv("HOME");
  return home != nullptr && (typed == "~" || typed.starts_with("~/")) ? home + typed.substr(1) : typed;
}

/// A line of a list, with a quiet note at its right end.
bool row(const std::string& name, const std::string& note, ImU32 color = theme::kText) {
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x, noteWidth = ImGui::CalcTextSize(note.c_str()).x;
  const bool clicked = ImGui::Selectable("##row", false, ImGuiSelectableFlags_NoAutoClosePopups);
  ui::landmark("file " + name);
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddText(corner, color, ui::fitted(name, width - noteWidth - px(10)).c_str());
  list.AddText({corner.x + width - noteWidth, corner.y}, theme::kMuted, note.c_str());
  return clicked;
}

/// Empty for a file that Kinegraph does not open.
std::string kindOf(const fs::path& file) {
  if (hasExtension(file, {".xml", ".mjcf", ".urdf"})) return "model";
  if (isLogFile(file)) return "log";
  return hasExtension(file, {".toml"}) ? "task" : isRunFile(file) ? "run" : "";
}

}  // namespace

void FileDialog::askToOpen(Chosen chosen) {
  autosaves_ = latestAutosaves();
  begin(Purpose::Open, "Open", "", {}, std::move(chosen));
}

void FileDialog::askForLog(Chosen chosen) {
  begin(Purpose::OpenLog, "Fit the model to a log", "", {}, std::move(chosen));
}

void FileDialog::askForMotion(Chosen chosen) {
  begin(Purpose::OpenMotion, "Track a saved run, a clip or a table", "", {}, std::move(chosen));
}

bool FileDialog::offers(const fs::path& file) const {
  if (saving()) return hasExtension(file, extensions_);
  if (hasGallery()) return !kindOf(file).empty();
  return isLogFile(file) || (purpose_ == Purpose::OpenMotion && isRunFile(file));
}

void FileDialog::askToSave(std::string title, const std::string& stem, const Extensions& extensions,
                           Check check, Chosen chosen) {
  check_ = std::move(check);
  begin(Purpose::Save, std::move(title), stem + extensions.front(), extensions, std::move(chosen));
}

void FileDialog::begin(Purpose purpose, std::string title, std::string typed, Extensions extensions,
                       Chosen chosen) {
  purpose_ = purpose;
  title_ = std::move(title);
  typed_ = std::move(typed);
  extensions_ = std::move(extensions);
  chosen_ = std::move(chosen);
  appearing_ = refocus_ = true;
  std::error_code gone;
  enter(folder_.empty() ? fs::current_path(gone) : folder_);
}

void FileDialog::enter(const fs::path& folder) {
  std::error_code error, unreadable;
  std::vector<Entry> entries;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
       next.increment(error)) {
    const std::string name = next->path().filename();
    const bool isFile = !next->is_directory(unreadable);
    if (!name.starts_with('.') && (!isFile || offers(name))) entries.push_back({isFile, name});
  }
  trouble_ = error ? folder.string() + ": " + error.message() : "";
  toReplace_.clear();
  if (error) return;
  std::ranges::sort(entries);
  entries_ = std::move(entries);
  folder_ = fs::weakly_canonical(folder, error);
}

void FileDialog::draw(const Settings& settings) {
  if (std::exchange(appearing_, false)) ImGui::OpenPopup(kPopup);
  const ImVec2 room = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({room.x / 2, room.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSize({std::min(px(hasGallery() ? 1020 : 560), room.x - px(32)),
                            std::min(px(hasGallery() ? 596 : 440), room.y - px(32))});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {px(20), px(16)});
  const bool shown =
      ImGui::BeginPopupModal(kPopup, nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove);
  ImGui::PopStyleVar();
  if (!shown) return;

  ImGui::AlignTextToFramePadding();
  ui::bold(title_);
  if (hasGallery()) {
    ImGui::SameLine(0, px(5));
    ui::text(
        "a bundled task, or your own MJCF or URDF model, task or run. You can also drop a file on the "
        "window.",
        theme::kMuted);
  }
  ui::alignRight(ImGui::GetFrameHeight());
  if (ui::iconButton("Close", ui::Icon::Cross, "Esc", true) || ImGui::IsKeyPressed(ImGuiKey_Escape))
    chosen_ = nullptr;
  if (purpose_ == Purpose::OpenLog)
    ui::remark("A .csv or .tsv table with the columns time, ctrl.ACTUATOR and qpos.JOINT, in SI units.");
  ImGui::Dummy({});
  if (hasGallery()) {
    ImGui::BeginChild("gallery", {ImGui::GetContentRegionAvail().x * 0.62F, 0});
    if (const auto name = gallery_.draw()) choose(*name);
    ImGui::EndChild();
    ImGui::SameLine(0, px(20));
  }
  ImGui::BeginChild("browser");
  if (hasGallery()) drawShortcuts(settings);
  drawFolder();
  drawFooter();
  ImGui::EndChild();
  if (!chosen_) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
}

void FileDialog::drawShortcuts(const Settings& settings) {
  constexpr size_t kMostRecent = 4;
  if (settings.recentFiles.empty() && autosaves_.empty()) return;
  const auto offer = [&](const fs::path& file, const std::string& note) {
    ImGui::PushID((note + file.string()).c_str());
    if (row(file.filename(), note)) choose(file);
    ui::tip(file);
    ImGui::PopID();
  };
  ui::bold("Recent");
  for (size_t i = 0; i < std::min(settings.recentFiles.size(), kMostRecent); ++i) {
    const fs::path file = settings.recentFiles[i];
    offer(file, ui::fitted(file.parent_path().filename(), ui::px(130)) + " · " + kindOf(file));
  }
  for (const fs::path& file : autosaves_) offer(file, "autosaved " + kindOf(file));
  ImGui::Separator();
}

void FileDialog::drawFolder() {
  if (ui::iconButton("Up", ui::Icon::Previous, "The folder above")) enter(folder_.parent_path());
  ImGui::SameLine();
  ImGui::AlignTextToFramePadding();
  ui::bold(ui::fitted(folder_.has_filename() ? folder_.filename() : folder_,
                      ImGui::GetContentRegionAvail().x - px(20)));
  ui::tip(folder_);

  std::optional<Entry> clicked;
  ImGui::BeginChild("entries", {0, -(ImGui::GetFrameHeightWithSpacing() + (trouble_.empty() ? 0 : px(40)))});
  ImGuiListClipper visible;
  visible.Begin(static_cast<int>(entries_.size()));
  while (visible.Step()) {
    for (int i = visible.DisplayStart; i < visible.DisplayEnd; ++i) {
      const Entry& entry = entries_[i];
      ImGui::PushID(i);
      if (entry.isFile ? row(entry.name, kindOf(entry.name)) : row(entry.name + "/", "", theme::kAccent))
        clicked = entry;
      ImGui::PopID();
    }
  }
  if (entries_.empty())
    ui::remark(hasGallery() ? "No models, tasks or runs are here." : "Nothing of this kind is here yet.");
  ImGui::EndChild();
  if (!clicked) return;
  if (saving() && clicked->isFile) {
    typed_ = clicked->name;
  } else {
    submit(clicked->name);
  }
}

void FileDialog::drawFooter() {
  const char* verb = !saving() ? "Open##file" : toReplace_.empty() ? "Save##file" : "Replace";
  if (std::exchange(refocus_, false)) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(-(ui::buttonWidth(verb) + px(8)));
  bool entered =
      ImGui::InputTextWithHint("##name", "Type a name or a path", &typed_,
                               ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
  ui::landmark("File name");
  if (ImGui::IsItemEdited()) {
    toReplace_.clear();
    trouble_.clear();
  }
  ImGui::SameLine(0, px(8));
  entered |= ui::button(verb, "", true);
  if (!trouble_.empty()) {
    ui::remark(trouble_, theme::kWarning);
    ui::landmark("trouble");
  }
  if (entered && !typed_.empty()) submit(std::string(typed_));
  refocus_ |= entered;
}

void FileDialog::submit(const std::string& name) {
  std::error_code error;
  fs::path file = folder_ / withHome(name);
  if (fs::is_directory(file, error)) {
    if (name == typed_) typed_.clear();
    return enter(file);
  }
  if (saving() && !hasExtension(file, extensions_)) file += extensions_.front();
  if (!saving() && !fs::exists(file, error)) {
    trouble_ = "There is no " + file.string();
  } else if (purpose_ == Purpose::OpenLog && !isLogFile(file)) {
    trouble_ = "A log is a .csv or .tsv file.";
  } else if (!fs::is_directory(file.parent_path(), error)) {
    trouble_ = "There is no folder " + file.parent_path().string();
  } else {
    // Not by the letter, since ".." after a linked folder would then lead to another file.
    file = fs::canonical(file.parent_path(), error) / file.filename();
    saving() ? submitToSave(file) : choose(file);
  }
}

void FileDialog::submitToSave(const fs::path& file) {
  try {
    check_(file);
  } catch (const std::runtime_error& error) {
    // Without the folder, for which there is no room.
    trouble_ = error.what();
    if (const std::string folder = file.parent_path() / ""; trouble_.starts_with(folder))
      trouble_.erase(0, folder.size());
    return;
  }
  if (std::error_code ignored; !fs::exists(file, ignored) || file == toReplace_) return choose(file);
  toReplace_ = file;
  trouble_ = file.filename().string() + " is there already.";
}

void FileDialog::choose(const std::string& file) {
  if (const Chosen chosen = std::exchange(chosen_, nullptr)) chosen(file);
}

}  // namespace kinegraph
