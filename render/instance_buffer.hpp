#pragma once

#include "render/gl.hpp"
#include "render/interop.hpp"
#include "render/scene.hpp"

namespace kinegraph {

/// How instance transforms reach OpenGL.
struct TransformPath {
  bool interop = false;   // a CUDA kernel writes them in place; else the host computes and copies them
  bool possible = false;  // nothing is known to stand in interop's way
  bool failed = false;    // `reason` is a CUDA error
  int failures = 0;       // so far
  std::string reason;     // a sentence
};

/// The pose of each frame of a scene in each of several states, as [frames][states] of Pose<float>.
class InstanceBuffer {
 public:
  static constexpr int kMostStates = 320;

  explicit InstanceBuffer(const Scene& scene);

  /// `qpos` is [states][nq]. If interop fails, the host takes over for this call, and `path` says why.
  void fill(std::span<const float> qpos, int states, bool wantInterop);
  /// After the last draw, until the next `fill`. OpenGL and CUDA take turns of milliseconds on a busy GPU, so
  /// handing the buffer back now saves the next frame a turn.
  void finishDrawing();

  /// Has CUDA register a buffer that has no storage, which fails as any other registration would.
  void spoilInterop();

  /// Makes a frame's poses, from `firstState` on, the instance attributes of the bound vertex array.
  void attach(int frame, int firstState) const;

  const TransformPath& path() const { return path_; }

 private:
  void allocate();
  void abandonInterop(const std::exception& error);

  const Scene& scene_;
  GlBuffer buffer_;
  std::unique_ptr<Interop> interop_;
  TransformPath path_;
  int states_ = 0;
};

}  // namespace kinegraph
