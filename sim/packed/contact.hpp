// What the collide stage hands to the dynamics.
#pragma once

#include "sim/math/series.hpp"
#include "sim/math/vector.hpp"

namespace kinegraph {

template <class T>
struct Contact {
  int pair;  // into Structure::pairs
  T dist;
  Vec3<T> pos, normal, tangent;  // in the world
};

/// Where a contact's normal comes from.
enum class NormalOf { Features, FaceOfA, FaceOfB };

/// The features that make a contact which a search found (collide/witness.hpp):
/// a vertex, edge or face of each polytope, in that solid's own frame, with at most two spans between them.
template <class T>
struct Witness {
  Vec3<T> onA, onB;
  Vec3<T> spans[2];  // along the features, those of a first
  Vec3<T> normal;    // in the frame of b for FaceOfB; for Features, where Newton's method starts
  NormalOf normalOf;
  unsigned char spansOfA, spansOfB;
  bool sweptA, sweptB;  // whether the solid's ellipsoid sweeps its feature

  KG_HD int spanCount() const { return spansOfA + spansOfB; }
};

/// How a contact changes when its second geom turns about `pivot` (directions 0 to 2) or slides (3 to 5).
template <class T>
struct ContactJacobian {
  struct Slope {
    Vec3<T> pos, turn;  // `turn` is the rotation of the contact's frame
    T dist;
  };
  Slope along[6];
  Vec3<T> pivot;
  /// A frame whose tangent follows a world axis lags when both geoms turn together by w: it turns by
  /// w + normal (twistLag . w).
  Vec3<T> twistLag;
};

/// The contacts of each world at each slot; without a tape, all slots are one.
template <class T>
struct ContactTape {
  Series<Contact<T>> contacts;   // the width is the capacity
  Series<Witness<T>> witnesses;  // beside the contacts, if the model has searched pairs
  Series<int> counts;
  Series<T> softQacc;  // under noslip, the first solve's [nv]
};

}  // namespace kinegraph
