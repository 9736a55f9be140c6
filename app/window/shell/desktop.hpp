// The window itself: GLFW, its OpenGL context, and Dear ImGui on top. There is one at a time, on the main
// thread.
#pragma once

#include <array>
#include <atomic>
#include <glm/vec2.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

struct GLFWwindow;

namespace kinegraph {

/// There is no display, or it has no OpenGL 3.3. `what()` is a sentence.
class NoDisplay : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Desktop {
 public:
  /// The window stays hidden until `show`. Throws NoDisplay.
  Desktop();
  ~Desktop();
  Desktop(const Desktop&) = delete;
  Desktop& operator=(const Desktop&) = delete;

  /// Sizes are before the display's scale. With `fitScreen` the window may come out smaller.
  void show(glm::ivec2 size, bool fitScreen);
  void hide();
  glm::ivec2 size() const;
  void setTitle(const std::string& title);
  /// ImGui's units in one of ours.
  float scale() const;
  double refreshSeconds() const;
  bool minimized() const;
  /// By the user, or by SIGINT or SIGTERM.
  bool closing() const;

  /// Handles events, waiting up to `seconds` for the first.
  void waitForEvents(double seconds);
  /// Each is true once, after input from the user or a call of `wake`.
  bool takeInput() { return std::exchange(input_, false); }
  bool takeWake() { return woken_.exchange(false); }
  /// ImGui takes quick clicks and keys a frame at a time; this says that some are still to come.
  bool inputPending() const;
  /// Ends a wait, from any thread.
  void wake();
  std::vector<std::string> takeDroppedFiles() { return std::exchange(dropped_, {}); }

  /// Of the first gamepad, each from -1 to 1: the left stick up and left, and the right stick left.
  std::array<double, 3> sticks() const;

  void beginFrame();
  /// Draws what ImGui has gathered. The pixels can then be read, until `present`.
  void endFrame();
  void present();

 private:
  void listen();

  GLFWwindow* window_ = nullptr;
  std::string title_;
  bool input_ = true;
  std::atomic<bool> woken_ = false;
  std::vector<std::string> dropped_;
};

}  // namespace kinegraph
