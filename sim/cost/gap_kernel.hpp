// The gaps that expressions measure. Only plain numbers search for them: a least distance changes as that
// between its two nearest points does, each carried by its link.
#pragma once

#include "sim/device/launch.hpp"
#include "sim/kinematics/kinematics.hpp"
#include "sim/math/series.hpp"
#include "sim/packed/parameters.hpp"
#include "sim/packed/shape_assets.hpp"

namespace kinegraph {

template <class T>
struct GapShape {
  Attachment<T> frame;
  Shape<T> shape;
  T radius;  // of a ball around it
};

/// A Gap as kernels read it.
template <class T>
struct GapView {
  IndexRange pairs;
  T reach;
};

struct GapPair {
  int first, second;  // among the shapes
};

template <class T>
struct MeasuredGap {
  T distance;
  Vec3<T> normal;     // from the first link to the second; zero beyond the reach
  Vec3<T> points[2];  // in those links
  int links[2];
};

template <class T>
struct MeasureGaps {
  static constexpr const char* kName = "measure gaps";
  static constexpr Stage kStage = Stage::Cost;
  static constexpr int kMaxBlockSize = 256;

  Structure<T> model;
  ShapeAssets<T> assets;
  const GapShape<T>* shapes;
  const GapPair* pairs;
  const GapView<T>* gaps;
  int shapeCount, worlds;
  Series<T> states;
  Series<MeasuredGap<T>> measured;

  struct Workspace {
    Kinematics<T> k;
    Pose<T>* poses;

    KG_HD Workspace(Arena& arena, const Structure<T>& m, int count)
        : k(arena, m), poses(arena.take<Pose<T>>(count)) {}
  };

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* memory) const;
};

}  // namespace kinegraph
