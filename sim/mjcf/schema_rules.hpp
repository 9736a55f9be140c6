#pragma once

#include <string>
#include <vector>

namespace kinegraph::mjcf {

/// What one element of MuJoCo 4.2's MJCF may hold.
///
/// An attribute is `NAME` for text, or `NAME:TYPE`:
///     3  1-3  *     so many real numbers      i  i2  i*   so many integers
///     <2            two bounds, which may be infinite
///     b             false or true             ?           false, true or auto
///     x|y|z         one of these keywords     @kind       the name of an object of that kind
/// Before its name, `!` means that it is required, and `-` that it switches on physics that Kinegraph lacks:
/// it is refused unless it is zero, or the first keyword. A keyword after `-` is refused likewise, and a
/// factor after `~` unless it is one.
///
/// A child is the key of its rule, which is its tag after the last dot; after `-` it is refused.
struct RuleText {
  std::string keys;
  std::string attributes;
  std::string children;
  bool cosmetic = false;  // a fault in it cannot change the physics, so it only warns
};

std::vector<RuleText> mjcfRules();

}  // namespace kinegraph::mjcf
