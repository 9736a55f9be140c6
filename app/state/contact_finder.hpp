#pragma once

#include <memory>
#include <span>
#include <vector>

#include "render/camera.hpp"
#include "sim/run/optimization.hpp"

namespace kinegraph {

struct Touch {
  glm::vec3 point;
  glm::vec3 force;  // in newtons, on the second body unless that is fixed
  std::array<int, 2> bodies;
};

/// The simulator's own contacts and their forces, found on the calling thread.
class ContactFinder {
 public:
  explicit ContactFinder(const Model& model);
  ~ContactFinder();

  std::vector<Touch> find(const Iteration& iteration, int step);
  /// At rest, and with every control at zero.
  std::vector<Touch> find(std::span<const float> qpos);

 private:
  std::vector<Touch> simulate();

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kinegraph
