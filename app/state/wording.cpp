#include "app/state/wording.hpp"

#include <array>
#include <cctype>
#include <string_view>
#include <utility>

namespace kinegraph {
namespace {

constexpr auto kControlsForFlags = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"--start-keyframe or --start-qpos gives another start",
     "In the Robot tab, pose it or choose a keyframe, and use that as the start"},
    {"--floating frees the base of a URDF robot", "Base frees that of a URDF robot"},
    {"--integrator implicitfast", "the integrator implicitfast (Robot tab)"},
    {"--precision f64", "f64 (Compute tab)"},
    {"--goal forward", "Forward"},
    {"--goal stand", "Stand"},
    {"--goal reach", "Reach"},
    {"--goal pose", "Pose"},
    {"--goal move", "Move"},
    {"--goal joystick", "Joystick"},
    {"--goal track", "Track"},
    {"--object BODY, and --target X Y Z or --turn W X Y Z", "an object and a target"},
    {"--object", "The object"},
    {"--turn", "The object's turn"},
    {"--heading", "A heading"},
    {"--speed", "A speed"},
    {"--guess", "The first guess"},
    {"--frame NAME and --target X Y Z", "a body and a target"},
    {"--qpos V... or --keyframe NAME", "a pose from the Robot tab"},
    {"--start-qpos", "The start"},
    {"--qpos", "The pose"},
    {"--fit", "the fit"},
});

bool beginsFlag(const std::string& text, size_t at) {
  return (at == 0 || text[at - 1] == ' ' || text[at - 1] == '(') &&
         std::islower(static_cast<unsigned char>(text[at + 2])) != 0;
}

}  // namespace

std::string inWindowsWords(std::string message) {
  constexpr std::string_view kServosOff = "set actions.servo=false";
  if (const size_t at = message.find(kServosOff); at != std::string::npos)
    message.replace(at, kServosOff.size(), "switch Servos off (Task tab)");
  for (size_t at = message.find("--"); at != std::string::npos; at = message.find("--", at + 1)) {
    if (!beginsFlag(message, at)) continue;
    std::pair<std::string_view, std::string_view> change{"--", ""};  // any other flag is a plain word
    for (const auto& known : kControlsForFlags) {
      if (!std::string_view(message).substr(at).starts_with(known.first)) continue;
      change = known;
      break;
    }
    message.replace(at, change.first.size(), change.second);
  }
  return message;
}

}  // namespace kinegraph
