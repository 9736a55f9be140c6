// The geoms that a name stands for, and the pairs of them between which a distance means something.
#pragma once

#include <set>

#include "sim/model/model.hpp"

namespace kinegraph {

bool isBelow(const Model& model, int body, int ancestor);
/// With its own.
double massBelow(const Model& model, int top);

/// Whether it has a contact mask, or is in a `<pair>`.
bool canCollide(const Model& model, int geom);

/// A geom itself, or those of a body that can collide.
std::vector<int> geomsOf(const Model& model, FrameId part);

class GeomPairs {
 public:
  /// The model must outlive it.
  explicit GeomPairs(const Model& model);

  /// Two geoms that can both collide count only if the model lets them touch each other. One that cannot,
  /// such as a zone to keep out of, counts against all.
  std::vector<std::array<int, 2>> between(const std::vector<int>& first,
                                          const std::vector<int>& second) const;

 private:
  const Model& model_;
  std::set<std::pair<int, int>> touching_;
};

}  // namespace kinegraph
