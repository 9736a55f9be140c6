// The simulator's kernels, one team a world. Their bodies are in the files named after them.
#pragma once

#include "sim/dynamics/integrator_adjoints.hpp"
#include "sim/packed/shape_assets.hpp"
#include "sim/rollout/actions.hpp"
#include "sim/rollout/simulator.hpp"

namespace kinegraph {

/// A rollout's tape at one slot.
template <class T>
struct Slot {
  const Structure<T>& m;
  const ParameterRows<T>& parameters;
  const Series<T>&states, &controls, &mocap;
  const ContactTape<T>& tape;
  int index;

  KG_HD int evaluation() const { return index & (m.evaluations() - 1); }
  KG_HD int step() const { return m.evaluations() == 1 ? index : index / 4; }
  KG_HD int capacity() const { return tape.contacts.width; }
  KG_HD int contactsFound(int world) const { return m.pairCount > 0 ? *tape.counts(index, world) : 0; }
  KG_HD T* softQacc(int world) const { return tape.softQacc(index, world); }

  KG_HD Inputs<T> inputs(int world) const {
    const T* qpos = states(index, world);
    return {parameters(world),
            qpos,
            qpos + m.nq,
            qpos + m.nq + m.nv,
            controls(step(), world),
            tape.contacts(index, world),
            lesser(contactsFound(world), capacity()),
            mocap(step(), world),
            evaluation()};
  }
};

/// A slot as a kernel's argument.
template <class T>
struct SlotAddress {
  Structure<T> m;
  ParameterRows<T> parameters;
  Series<T> states, controls, mocap;
  ContactTape<T> tape;
  int index;

  KG_HD Slot<T> operator[](int ahead) const {
    return {m, parameters, states, controls, mocap, tape, index + ahead};
  }
};

template <class T, Variant V>
struct CollideKernel {
  static constexpr const char* kName = "collide";
  static constexpr Stage kStage = Stage::Collide;
  static constexpr bool kSharedOnly = V == Variant::Lean, kTuned = kSharedOnly && sizeof(T) == 4;
  static constexpr int kMaxBlockSize = kTuned ? 1024 : 512;

  SlotAddress<T> slots;
  ShapeAssets<T> assets;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* workspace) const;
};

template <class T, Variant V>
struct IntegrateKernel {
  static constexpr const char* kName = "integrate";
  static constexpr Stage kStage = Stage::Integrate;
  static constexpr bool kSharedOnly = V == Variant::Lean, kTuned = kSharedOnly && sizeof(T) == 4;
  static constexpr bool kVectorized = sizeof(T) == 4;
  /// These cap the registers at 96 and 168; the compiler would take more, and leave room for fewer warps.
  static constexpr int kMaxBlockSize = kTuned ? 640 : sizeof(T) == 4 ? 384 : 256;

  SlotAddress<T> slots;
  WorldStatus* status;
  Vec3<T>* forces;  // [worlds][capacity], or null; only the General build writes them

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* workspace) const;
};

struct FusedSteps {
  SlotAddress<float> slots;
  int count;
  ShapeAssets<float> assets;
  WorldStatus* status;
  bool collides, leanShapes;  // for the General dynamics, which have one build for all shapes
  ApplyActions<float> act;    // for the first interval; its `hold` is 0 where the controls are given
};

/// Act, collide and integrate in turns, over many slots. For GPUs only. It has the same builds as the
/// launches that it stands for, and so gives the same bits. A compiler contracts products and sums a little
/// differently in each copy of the long General dynamics, so the staged schedule launches those by this too.
template <Variant Shapes, Variant Dynamics>
struct FusedKernel : FusedSteps {
  static constexpr const char* kName = "fused steps";
  static constexpr Stage kStage = Stage::Integrate;
  static constexpr bool kSharedOnly = Dynamics == Variant::Lean, kTuned = kSharedOnly;
  static constexpr int kMaxBlockSize = Shapes == Variant::Lean ? 640 : 384;

  template <class Team>
  KG_DEVICE void operator()(const Team& team, int world, std::byte* workspace) const;
};

template <class T, Variant V>
struct ContactJacobianKernel {
  static constexpr const char* kName = "contact Jacobians";
  static constexpr Stage kStage = Stage::Backward;
  static constexpr bool kSharedOnly = V == Variant::Lean, kTuned = kSharedOnly && sizeof(T) == 4;

  SlotAddress<T> slots;
  ShapeAssets<T> assets;
  ContactJacobian<T>* contactJacobians;  // [worlds][capacity]

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* workspace) const;
};

/// Gradient rows to take back through a step. A world has one row a seed in each series, one after another.
template <class T>
struct Seeds {
  Series<T> own, next;  // at their step 0
  Series<T> inner;      // for RK4: [3]
  IndexRange range;
  int teams;         // that share one world's seeds
  Series<T> byQacc;  // [solves][nv] a seed; may be null
  /// Seed j is the row that is 1 at reduced column j. `next` points at a 1 among zeros, and `range` counts
  /// whole columns.
  bool unit = false;
  DrivenTable driven;
  Series<T>
      byParameters;  // a row of adjoints a seed, which the pass adds to; null with driven dofs, or for none

  KG_HD StepGradients<T> gradients(const Structure<T>& m, int world, int seed, int column) const {
    const int offset = seed * m.gradientSize();
    return {own(0, world) + offset, inner(0, world) + offset, inner.stepStride,
            next(0, world) + (unit ? -column : offset)};
  }
};

template <class T>
SlotAddress<T> slotOf(const Rollout<T>& rollout, int index) {
  return {rollout.simulator().model(),
          rollout.parameters(),
          rollout.slotStates(),
          rollout.controls(),
          rollout.mocap(),
          rollout.contacts(),
          index};
}

/// Takes seeds back through one step of a tape.
template <class T>
void enqueueStepBackward(LaunchList& list, const Rollout<T>& rollout, int step,
                         ContactJacobian<T>* contactJacobians, const Seeds<T>& seeds, bool chained);

// The two parts of that, for one slot.
template <class T>
void enqueueContactJacobians(LaunchList& list, const Rollout<T>& rollout, int index,
                             ContactJacobian<T>* contactJacobians, bool chained);
template <class T>
void enqueueSlotBackward(LaunchList& list, const Rollout<T>& rollout, int index,
                         const ContactJacobian<T>* contactJacobians, const Seeds<T>& seeds, bool chained);

template <class T, Variant V>
struct BackwardKernel {
  static constexpr const char* kName = "backward";
  static constexpr Stage kStage = Stage::Backward;
  static constexpr bool kSharedOnly = V == Variant::Lean, kTuned = kSharedOnly && sizeof(T) == 4;
  static constexpr int kMaxBlockSize = kTuned ? 512 : 256;

  SlotAddress<T> slots;
  const ContactJacobian<T>* contactJacobians;
  Seeds<T> seeds;
  Variation wanted;  // the fields for `seeds.byParameters`

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* workspace) const;
};

template <class T>
struct ClearRowsKernel {
  static constexpr const char* kName = "clear Jacobians";
  static constexpr Stage kStage = Stage::Backward;

  Series<T> rows;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    for (const int i : team.share(rows.width)) rows(0, world)[i] = 0;
  }
};

/// But for RK4, the next position follows from the next velocity, and so do its rows of the Jacobian.
template <class T>
struct PositionRowsKernel {
  static constexpr const char* kName = "position rows";
  static constexpr Stage kStage = Stage::Backward;

  SlotAddress<T> slots;
  Seeds<T> seeds;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* workspace) const;
};

/// Seeds a gradient with the cost that the benchmark differentiates: half the squares of qvel and ctrl.
template <class T>
struct EffortKernel {
  static constexpr const char* kName = "effort";
  static constexpr Stage kStage = Stage::Cost;

  Structure<T> m;
  Series<T> states, controls, rows;
  int steps;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    for (int step = 0; step <= steps; ++step) {
      for (const int i : team.share(rows.width)) {
        const bool isQvel = i >= m.nv && i < 2 * m.nv, isCtrl = i >= m.tangentSize() && step < steps;
        rows(step, world)[i] = isQvel   ? states(step, world)[m.nq + i - m.nv]
                               : isCtrl ? controls(step, world)[i - m.tangentSize()]
                                        : 0;
      }
    }
  }
};

}  // namespace kinegraph

/// KG_DEFINE_KERNEL for both precisions and both variants.
#define KG_DEFINE_VARIANTS(Kernel)                   \
  KG_DEFINE_KERNEL(Kernel<float, Variant::Lean>);    \
  KG_DEFINE_KERNEL(Kernel<float, Variant::General>); \
  KG_DEFINE_KERNEL(Kernel<double, Variant::Lean>);   \
  KG_DEFINE_KERNEL(Kernel<double, Variant::General>)
