// A plot that is also a slider: a track runs along its foot, and a click or drag anywhere in it moves the
// cursor.
#pragma once

#include <optional>
#include <vector>

#include "app/window/widgets/widgets.hpp"

namespace kinegraph {

/// One line of a plot.
struct Curve {
  std::string name;
  ImU32 color;
  std::vector<double> x, y;
};

class Scrubber {
 public:
  struct Range {
    double low, high;
  };

  /// Begins a plot in the rest of the window; ImPlot's calls may follow if `visible`. No `y` hides that axis.
  Scrubber(const char* name, Range x, const char* xFormat, std::optional<Range> y, bool logarithmic = false);
  ~Scrubber();
  Scrubber(const Scrubber&) = delete;
  Scrubber& operator=(const Scrubber&) = delete;

  bool visible() const { return visible_; }
  /// The x that the user holds the cursor at.
  std::optional<double> dragged() const { return dragged_; }

  void lines(const std::vector<Curve>& curves, float width) const;
  /// Draws them, and lists their values in a tip when the mouse rests on the plot.
  void curves(const std::vector<Curve>& curves, float width) const;
  void band(Range x, ImU32 color) const;
  /// A thin bar in one of the lanes at the plot's foot, counted upwards.
  void bar(Range x, ImU32 color, int lane) const;
  /// Above the lane's bars.
  void nameLane(double x, const std::string& name, ImU32 color, int lane) const;
  void mark(double x, ImU32 color) const;
  /// A mark with a name at its top, as far as that fits before `until`.
  void flag(double x, double until, const std::string& name, ImU32 color, int line) const;
  void cursor(double x) const;

 private:
  float pixelOf(double x) const;
  float footOfLane(int lane) const;

  Range x_;
  bool visible_ = false, hovered_ = false;
  ui::Box plot_;
  float trackY_ = 0;
  std::optional<double> dragged_;
};

/// Of the finite values, with a margin; of the positive ones if `logarithmic`.
Scrubber::Range rangeOf(const std::vector<Curve>& curves, bool logarithmic);

}  // namespace kinegraph
