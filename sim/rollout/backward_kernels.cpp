#include "sim/device/define_kernel.hpp"
#include "sim/dynamics/backward.hpp"
#include "sim/rollout/kernels.hpp"

namespace kinegraph {

template <class T, Variant V, class Team>
KG_HD void pullBackSeeds(const BackwardKernel<T, V>& kernel, const Variation& wanted, const Team& team,
                         int item, std::byte* workspace) {
  const Slot<T> slot = kernel.slots[0];
  const Seeds<T>& seeds = kernel.seeds;
  const int world = item / seeds.teams;
  Arena arena(workspace);
  BackwardPass<T, V> pass(arena, slot.m, slot.capacity(), wanted, slot.inputs(world));
  pass.a.contactJacobians = kernel.contactJacobians + static_cast<size_t>(world) * slot.capacity();
  const StepRows<T> rows(slot.m, slot.states, slot.index, world);
  pass.prepare(team, rows, slot.evaluation(), slot.softQacc(world));
  const DrivenDofs driven = V == Variant::General ? seeds.driven[world] : DrivenDofs{};
  const int begin = seeds.range.begin - (seeds.range.begin > 0 ? driven.idle : 0);
  const int end = seeds.range.end - driven.columnsDropped();
  for (int seed = begin + item % seeds.teams; seed < end; seed += seeds.teams) {
    const StepGradients<T> gradients =
        seeds.gradients(slot.m, world, seed, V == Variant::General ? driven.column(seed) : seed);
    const T* byQacc = seeds.byQacc(0, world);
    pass.run(team, rows, gradients, slot.evaluation(),
             byQacc == nullptr ? nullptr : byQacc + seed * pass.e.solves() * slot.m.nv,
             wanted.any() ? seeds.byParameters(0, world) + static_cast<size_t>(seed) * slot.m.layout.size
                          : nullptr);
  }
}

template <class T, Variant V>
template <class Team>
KG_HD void BackwardKernel<T, V>::operator()(const Team& team, int item, std::byte* workspace) const {
  // The commonest case gets a copy with no trace of the parameters.
  if constexpr (V == Variant::Lean && std::is_same_v<T, float>) {
    if (!wanted.any()) return pullBackSeeds(*this, Variation{}, team, item, workspace);
  }
  pullBackSeeds(*this, wanted, team, item, workspace);
}

template <class T>
template <class Team>
KG_HD void PositionRowsKernel<T>::operator()(const Team& team, int world, std::byte* /*workspace*/) const {
  const Structure<T>& m = slots.m;
  const StepRows<T> rows(m, slots.states, slots.index, world);
  const int width = m.gradientSize();
  T* jacobian = seeds.own(0, world);
  const DrivenDofs driven = seeds.driven[world];
  const int count = m.nv - driven.idle;
  for (int row = 0; row < count; ++row) {
    const int i = driven.column(row);
    const Dof<T>& dof = m.dofs[i];
    for (int j = dof.kind == DofKind::Turn ? i - dof.component : i; j <= dof.jointEnd; ++j) {
      const PositionAdjoint<T> by = pullBackPosition(rows, 0, 0, j, seeds.next(0, world) - i);
      for (const int column : team.share(width)) {
        jacobian[row * width + column] +=
            by.rate * jacobian[(count + row + j - i) * width + column] + (column == j ? by.start : 0);
      }
    }
  }
}

KG_DEFINE_VARIANTS(BackwardKernel);
KG_DEFINE_BOTH(ClearRowsKernel);
KG_DEFINE_BOTH(EffortKernel);
KG_DEFINE_BOTH(FindDrivenKernel);
KG_DEFINE_BOTH(PositionRowsKernel);

}  // namespace kinegraph
