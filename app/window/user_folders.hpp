// What the window keeps between runs, in the XDG folders.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/base/extension.hpp"

namespace kinegraph {

class Log;

struct Overlays {
  bool path = true;       // of one point of the robot
  bool pastPaths = true;  // of earlier iterations too
  bool plan = true;       // the receding window, as ghosts
  bool contacts = false, joints = false, centreOfMass = false, tendons = true;
};

struct Settings {
  int width = 1440, height = 860;  // of the window, before the display's scale
  float sidebarWidth = 356, timelineHeight = 212, logHeight = 92;
  float zoom = 1;
  int quality = -1;  // a Quality, or -1 to follow the frame rate
  bool modelBackdrop = true;
  int ghosts = 0;
  Overlays overlays;
  std::vector<std::string> recentFiles;  // the latest first

  void remember(const std::string& file);
};

/// The defaults, with a warning, if the file is damaged or of a newer version.
Settings loadSettings(Log& log);
/// Leaves the file of a newer version alone.
void saveSettings(const Settings& settings, Log& log);

/// A name for a new automatic save. It deletes the oldest with that extension, to keep a few.
std::filesystem::path newAutosaveFile(const std::string& title, const std::string& extension);
/// The latest first.
std::vector<std::filesystem::path> autosaveFiles(const Extensions& extensions);

/// A title made fit for a file's name: "Cart-pole swing up" becomes "cart-pole-swing-up".
std::string fileStem(const std::string& title);

}  // namespace kinegraph
