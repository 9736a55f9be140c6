// The few widgets that the panels are made of. Each takes a tip, which is shown even while it is disabled.
#pragma once

#include <imgui.h>

#include <glm/common.hpp>
#include <glm/vec2.hpp>
#include <map>
#include <span>
#include <string>

#include "app/window/widgets/theme.hpp"

namespace kinegraph::ui {

/// A length at the display's scale.
inline float px(float length) { return length * ImGui::GetStyle().FontScaleDpi; }

inline ImVec2 toImGui(const glm::vec2& v) { return {v.x, v.y}; }
inline glm::vec2 fromImGui(const ImVec2& v) { return {v.x, v.y}; }

struct Box {
  glm::vec2 low{}, high{};

  glm::vec2 size() const { return high - low; }
};

/// Where each named widget stands in this frame, for scripts that drive the window.
struct Landmark {
  Box box;
  bool enabled = true;
};
using Landmarks = std::map<std::string, Landmark>;
/// Names what shows of the last widget, or a box, in the Landmarks that ImGui's user data points to, if it
/// does.
void landmark(const std::string& name);
void landmark(const std::string& name, const Box& box);

/// Keeps ImGui from reading "##" in a name as markup.
std::string plain(std::string name);

/// While it lives, widgets are disabled if `disabled`.
class Disabled {
 public:
  explicit Disabled(bool disabled) { ImGui::BeginDisabled(disabled); }
  ~Disabled() { ImGui::EndDisabled(); }
  Disabled(const Disabled&) = delete;
  Disabled& operator=(const Disabled&) = delete;
};

void tip(const std::string& text);
void text(const std::string& text, ImU32 color = theme::kText);
void bold(const std::string& text, float size = theme::kBodySize);
/// Small and wrapped.
void remark(const std::string& text, ImU32 color = theme::kMuted);
/// Cut short with an ellipsis to fit `width`.
std::string fitted(std::string text, float width);
/// A section's title. What follows on the same line may use `alignRight`.
void heading(const std::string& title);
/// Goes on in the last line, `width` from its right end.
void alignRight(float width);
/// A label, after which one widget fills the rest of the line.
void field(const std::string& label);
void swatch(ImU32 color);

float buttonWidth(const std::string& label);
bool button(const std::string& label, const std::string& tipText, bool lit = false, float width = 0);
enum class Icon { Play, Pause, Previous, Next, Cross, Expand, Collapse };
bool iconButton(const std::string& name, Icon icon, const std::string& tipText, bool quiet = false);
bool toggle(const std::string& label, bool& on, const std::string& tipText);
/// Buttons side by side, of which `chosen` is lit; none if it is -1. A width of 0 fits the labels.
/// Those with a reason in `whyNot` are disabled, and have it as their tip.
bool segments(std::span<const char* const> labels, int& chosen, float width, const std::string& tipText = {},
              std::span<const std::string> whyNot = {});
/// Like `segments`, but drawn as underlined words.
bool tabs(std::span<const char* const> labels, int& chosen);
bool menuItem(const std::string& label, const char* keys = nullptr, bool selected = false);
/// If it returns true, add menu items and call ImGui::EndCombo.
bool beginDropdown(const std::string& name, const std::string& shown, const std::string& tipText = {});
/// A typed number, which changes when the user has finished. `format` is printf's and may hold the unit.
bool number(const std::string& name, double& value, const char* format, double low, double high,
            const std::string& tipText);
constexpr double kLargestNumber = 1e9;
/// Numbers side by side, which fill the rest of the line.
bool numbers(const std::string& name, std::span<double> values, const char* format, double low,
             const std::string& tipText);

/// A bar that fills up to the value, which Ctrl-click types in.
bool slider(const std::string& name, double& value, double low, double high, const char* format,
            const std::string& tipText);
/// A field of text, which shows `hint` while it is empty.
void search(const std::string& hint, std::string& text);

/// "3.21 ms", with three digits.
std::string milliseconds(double ms);

}  // namespace kinegraph::ui
