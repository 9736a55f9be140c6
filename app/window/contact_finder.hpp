#pragma once

#include <memory>
#include <span>
#include <vector>

#include "render/camera.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

struct Touch {
  glm::vec3 point, normal;
  std::array<int, 2> bodies;
};

/// The simulator's own contacts at any joint positions, found on the calling thread.
class ContactFinder {
 public:
  explicit ContactFinder(const Model& model);
  ~ContactFinder();

  std::vector<Touch> find(std::span<const float> qpos);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kinegraph
