#include "app/state/user_folders.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/state/log.hpp"
#include "sim/base/error.hpp"
#include "sim/base/user_folder.hpp"
#include "sim/io/text_file.hpp"
#include "sim/io/write_file.hpp"

namespace kinegraph {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Overlays, path, pastPaths, plan, field, trials, constraints,
                                                contacts, joints, centreOfMass, tendons, inertia, seeThrough,
                                                frames, labels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Settings, width, height, sidebarWidth, timelineHeight,
                                                logHeight, zoom, quality, modelBackdrop, modelLights, ghosts,
                                                overlays, recentFiles)

namespace {

namespace fs = std::filesystem;
constexpr int kSettingsVersion = 1;
constexpr size_t kLargestSettingsFile = 1 << 20, kRecentFiles = 8;

fs::path settingsFile() { return userFolder("XDG_CONFIG_HOME", ".config") / "window.json"; }

nlohmann::json readSettingsFile() {
  if (!fs::exists(settingsFile())) return nlohmann::json::object();
  return nlohmann::json::parse(readTextFile(settingsFile(), kLargestSettingsFile));
}

bool storedByNewerVersion() {
  try {
    return readSettingsFile().value("version", 0) > kSettingsVersion;
  } catch (const std::exception&) {
    return false;  // damaged, which loadSettings has reported
  }
}

Settings withinReason(Settings settings) {
  settings.width = std::clamp(settings.width, 320, 16384);
  settings.height = std::clamp(settings.height, 240, 16384);
  settings.zoom = std::clamp(settings.zoom, 0.5F, 3.0F);
  settings.quality = std::clamp(settings.quality, -1, 2);
  settings.ghosts = std::clamp(settings.ghosts, 0, 256);
  for (Marked* marked : {&settings.overlays.frames, &settings.overlays.labels})
    *marked = std::clamp(*marked, Marked::None, Marked::Sites);
  settings.recentFiles.resize(std::min(settings.recentFiles.size(), kRecentFiles));
  return settings;
}

}  // namespace

void Settings::remember(const std::string& file) {
  std::erase(recentFiles, file);
  recentFiles.insert(recentFiles.begin(), file);
  if (recentFiles.size() > kRecentFiles) recentFiles.pop_back();
}

Settings loadSettings(Log& log) {
  try {
    if (storedByNewerVersion()) throw std::runtime_error("a newer Kinegraph wrote these settings");
    return withinReason(readSettingsFile().get<Settings>());
  } catch (const std::exception& error) {
    log.add({Severity::Warning, located({settingsFile()}, error.what()), "The default settings are in use."});
    return {};
  }
}

void saveSettings(const Settings& settings, Log& log) {
  if (storedByNewerVersion()) return;
  try {
    nlohmann::json json = settings;
    json["version"] = kSettingsVersion;
    fs::create_directories(settingsFile().parent_path());
    writeFile(settingsFile(), json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
  } catch (const std::exception& error) {
    log.add({Severity::Warning, located({settingsFile()}, error.what()), "The settings were not saved."});
  }
}

}  // namespace kinegraph
