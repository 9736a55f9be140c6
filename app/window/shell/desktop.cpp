#include "app/window/shell/desktop.hpp"

#include <epoxy/gl.h>

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>
#include <imgui_internal.h>
#include <implot.h>

#include <algorithm>
#include <cstdlib>

#include "app/state/interrupt.hpp"
#include "app/window/widgets/theme.hpp"

namespace kinegraph {
namespace {

bool isSet(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

[[noreturn]] void giveUp(const std::string& what) {
  const char* description = nullptr;
  glfwGetError(&description);
  const std::string reason = description != nullptr ? description : "no reason is given";
  glfwTerminate();
  throw NoDisplay(what + " (" + reason + ").");
}

Desktop& desktopOf(GLFWwindow* window) { return *static_cast<Desktop*>(glfwGetWindowUserPointer(window)); }

}  // namespace

Desktop::Desktop() {
  if (!isSet("DISPLAY") && !isSet("WAYLAND_DISPLAY")) {
    throw NoDisplay("There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set.");
  }
  if (!isSet("WAYLAND_DISPLAY")) glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
  if (glfwInit() == GLFW_FALSE) giveUp("The display cannot be opened");
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
  for (const int unused : {GLFW_DEPTH_BITS, GLFW_STENCIL_BITS, GLFW_ALPHA_BITS}) glfwWindowHint(unused, 0);
  for (const int name : {GLFW_X11_CLASS_NAME, GLFW_X11_INSTANCE_NAME, GLFW_WAYLAND_APP_ID}) {
    glfwWindowHintString(name, "kinegraph");
  }
  window_ = glfwCreateWindow(1280, 720, "Kinegraph", nullptr, nullptr);
  if (window_ == nullptr) giveUp("The display has no OpenGL 3.3");
  glfwMakeContextCurrent(window_);
  // Wayland never tears, and would block a hidden window's swap for ever.
  glfwSwapInterval(glfwGetPlatform() == GLFW_PLATFORM_WAYLAND ? 0 : 1);
  listen();
  catchInterrupts();

  ImGui::CreateContext();
  ImPlot::CreateContext();
  ImGui::GetIO().IniFilename = nullptr;
  ImGui_ImplGlfw_InitForOpenGL(window_, true);  // its callbacks pass events on to ours
  ImGui_ImplOpenGL3_Init("#version 330 core");
  theme::loadFonts();
}

Desktop::~Desktop() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImPlot::DestroyContext();
  ImGui::DestroyContext();
  glfwTerminate();
}

void Desktop::listen() {
  glfwSetWindowUserPointer(window_, this);
  const auto notice = [](GLFWwindow* window, auto... /*details*/) { desktopOf(window).input_ = true; };
  glfwSetCursorPosCallback(window_, notice);
  glfwSetCursorEnterCallback(window_, notice);
  glfwSetMouseButtonCallback(window_, notice);
  glfwSetScrollCallback(window_, notice);
  glfwSetKeyCallback(window_, notice);
  glfwSetCharCallback(window_, notice);
  glfwSetWindowFocusCallback(window_, notice);
  glfwSetWindowRefreshCallback(window_, notice);
  glfwSetFramebufferSizeCallback(window_, notice);
  glfwSetWindowContentScaleCallback(window_, notice);
  glfwSetDropCallback(window_, [](GLFWwindow* window, int count, const char** paths) {
    desktopOf(window).dropped_.assign(paths, paths + count);
    desktopOf(window).input_ = true;
  });
}

void Desktop::show(glm::ivec2 size, bool fitScreen) {
  size = glm::vec2(size) * scale();
  glm::ivec2 corner{}, room{};
  if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
    glfwGetMonitorWorkarea(monitor, &corner.x, &corner.y, &room.x, &room.y);
  }
  if (fitScreen && room.x > 0 && room.y > 0) size = {std::min(size.x, room.x), std::min(size.y, room.y)};
  glfwSetWindowSize(window_, size.x, size.y);
  glfwSetWindowSizeLimits(window_, std::min(size.x, 800), std::min(size.y, 500), GLFW_DONT_CARE,
                          GLFW_DONT_CARE);
  glfwShowWindow(window_);
}

void Desktop::hide() {
  glfwHideWindow(window_);
  glfwPollEvents();
}

glm::ivec2 Desktop::size() const {
  glm::ivec2 size{};
  glfwGetWindowSize(window_, &size.x, &size.y);
  return glm::vec2(size) / scale();
}

void Desktop::setTitle(const std::string& title) {
  if (std::exchange(title_, title) != title) glfwSetWindowTitle(window_, title.c_str());
}

float Desktop::scale() const {
  // Wayland scales the framebuffer instead, which ImGui follows by itself.
  float scale = 1;
  if (glfwGetPlatform() != GLFW_PLATFORM_WAYLAND) glfwGetWindowContentScale(window_, &scale, nullptr);
  return scale > 0 ? scale : 1;
}

double Desktop::refreshSeconds() const {
  GLFWmonitor* monitor = glfwGetPrimaryMonitor();
  const GLFWvidmode* mode = monitor != nullptr ? glfwGetVideoMode(monitor) : nullptr;
  return 1.0 / (mode != nullptr && mode->refreshRate > 0 ? mode->refreshRate : 60);
}

bool Desktop::minimized() const { return glfwGetWindowAttrib(window_, GLFW_ICONIFIED) != 0; }
bool Desktop::closing() const { return interrupted() || glfwWindowShouldClose(window_) != 0; }

void Desktop::waitForEvents(double seconds) {
  seconds > 0 ? glfwWaitEventsTimeout(seconds) : glfwPollEvents();
}

bool Desktop::inputPending() const { return !GImGui->InputEventsQueue.empty(); }

void Desktop::wake() {
  if (!woken_.exchange(true)) glfwPostEmptyEvent();
}

std::array<double, 3> Desktop::sticks() const {
  constexpr double kDeadZone = 0.12;  // a worn stick does not come back to the middle
  GLFWgamepadstate pad;
  for (int id = GLFW_JOYSTICK_1; id <= GLFW_JOYSTICK_LAST; ++id) {
    if (glfwGetGamepadState(id, &pad) == GLFW_FALSE) continue;
    const auto axis = [&](int index) {
      const double value = -pad.axes[index];
      return (value - std::clamp(value, -kDeadZone, kDeadZone)) / (1 - kDeadZone);
    };
    return {axis(GLFW_GAMEPAD_AXIS_LEFT_Y), axis(GLFW_GAMEPAD_AXIS_LEFT_X), axis(GLFW_GAMEPAD_AXIS_RIGHT_X)};
  }
  return {};
}

void Desktop::beginFrame() {
  ImGui_ImplOpenGL3_NewFrame();
  ImGui_ImplGlfw_NewFrame();
  ImGui::NewFrame();
  if (ImGui::IsKeyPressed(ImGuiKey_Escape)) ImGui::ClosePopupsExceptModals();
}

void Desktop::endFrame() {
  ImGui::Render();
  const ImVec4 panel = ImGui::ColorConvertU32ToFloat4(theme::kPanel);
  glBindFramebuffer(GL_FRAMEBUFFER, 0);
  glClearColor(panel.x, panel.y, panel.z, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

void Desktop::present() { glfwSwapBuffers(window_); }

}  // namespace kinegraph
