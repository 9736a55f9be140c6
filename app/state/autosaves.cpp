#include "app/state/autosaves.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>

#include "sim/base/user_folder.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

fs::path autosaveFolder() { return userFolder("XDG_STATE_HOME", ".local/state") / "autosaves"; }

const char* endingOf(Autosave kind) {
  return kind == Autosave::Task ? ".toml" : kind == Autosave::BriefRun ? "_brief.npz" : ".npz";
}

/// The latest first.
Paths autosaveFiles(Autosave kind) {
  const std::string pattern = fmt::format("+([0-9-])_+([0-9.])_+([a-z0-9-])_+([0-9]){}", endingOf(kind));
  Paths files;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(autosaveFolder(), missing)) {
    if (fnmatch(pattern.c_str(), entry.path().filename().c_str(), FNM_EXTMATCH) == 0)
      files.push_back(entry.path());
  }
  std::ranges::sort(files, std::greater{});  // their names begin with the time
  return files;
}

}  // namespace

fs::path newAutosaveFile(const std::string& title, Autosave kind) {
  fs::create_directories(autosaveFolder());
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y-%m-%d_%H.%M.%S", localtime_r(&now, &local));
  // Two windows on one task can save in the same second, and so can one window twice.
  for (int number = getpid();; ++number) {
    fs::path file =
        autosaveFolder() / fmt::format("{}_{}_{}{}", stamp.data(), fileStem(title), number, endingOf(kind));
    if (!fs::exists(file)) return file;
  }
}

void pruneAutosaves(Autosave kind, const fs::path& saved) {
  constexpr size_t kKept = 10;
  Paths others = autosaveFiles(kind);
  if (std::erase(others, saved) == 0) return;
  std::erase_if(others, isReadOnly);
  std::error_code ignored;
  for (size_t i = kKept - 1; i < others.size(); ++i) fs::remove(others[i], ignored);
}

Paths latestAutosaves() {
  Paths latest;
  for (const Autosave kind : {Autosave::Run, Autosave::BriefRun, Autosave::Task}) {
    if (const Paths files = autosaveFiles(kind); !files.empty()) latest.push_back(files.front());
  }
  std::ranges::sort(latest, std::greater{});
  return latest;
}

std::optional<std::string> autosaveRun(Optimization& optimization, double seconds, fs::path& file) {
  const Autosave kind = seconds > kBriefSeconds ? Autosave::Run : Autosave::BriefRun;
  const bool outgrown = kind == Autosave::Run && file.string().ends_with(endingOf(Autosave::BriefRun));
  const fs::path next = file.empty() || outgrown ? newAutosaveFile(optimization.task().title, kind) : file;
  std::optional<std::string> warning = optimization.save(next);
  if (std::error_code ignored; outgrown) fs::remove(file, ignored);
  file = next;
  pruneAutosaves(kind, file);
  return warning;
}

void autosaveTask(const Task& task, const fs::path& file) {
  std::string contents;
  for (const auto& [source, hash] : task.modelFiles->sources)
    contents += fmt::format("{} {} ", source.filename().string(), hash);
  saveTask(task, file, autosaveFolder() / fmt::format("model-{:x}", std::hash<std::string>{}(contents)));
}

std::string fileStem(const std::string& title) {
  constexpr size_t kLongest = 40;
  std::string stem;
  for (const unsigned char letter : title.substr(0, kLongest)) {
    if (std::isalnum(letter) != 0) {
      stem += static_cast<char>(std::tolower(letter));
    } else if (!stem.empty() && stem.back() != '-') {
      stem += '-';
    }
  }
  if (stem.ends_with('-')) stem.pop_back();
  return stem.empty() ? "run" : stem;
}

}  // namespace kinegraph
