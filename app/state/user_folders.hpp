// The settings that the window keeps between runs, in the XDG folders.
#pragma once

#include <string>
#include <vector>

namespace kinegraph {

class Log;

/// What gets a frame or a label in the scene.
enum class Marked { None, Bodies, Joints, Geoms, Sites };

struct Overlays {
  bool path = true;         // of one point of the robot
  bool pastPaths = true;    // of earlier iterations too
  bool plan = true;         // the receding window, as ghosts
  bool field = true;        // of a policy in training, as ghosts
  bool trials = false;      // of the finished motion, as ghosts
  bool constraints = true;  // where it binds or breaks them
  bool contacts = false, joints = false, centreOfMass = false, tendons = true;
  bool inertia = false, seeThrough = false;
  Marked frames = Marked::None, labels = Marked::None;
};

struct Settings {
  int width = 1440, height = 860;  // of the window, before the display's scale
  float sidebarWidth = 356, timelineHeight = 212, logHeight = 128;
  float zoom = 1;
  int quality = -1;  // a Quality, or -1 to follow the frame rate
  bool modelBackdrop = true, modelLights = true;
  int ghosts = 0;
  Overlays overlays;
  std::vector<std::string> recentFiles;  // the latest first

  void remember(const std::string& file);
};

/// The defaults, with a warning, if the file is damaged or of a newer version.
Settings loadSettings(Log& log);
/// Leaves the file of a newer version alone.
void saveSettings(const Settings& settings, Log& log);

}  // namespace kinegraph
