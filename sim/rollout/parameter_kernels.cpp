#include "sim/rollout/parameter_kernels.hpp"

#include "sim/device/define_kernel.hpp"
#include "sim/dynamics/derive_adjoints.hpp"
#include "sim/dynamics/parameter_adjoints.hpp"

namespace kinegraph {

template <class T, Variant V>
template <class Team>
KG_HD void ParameterKernel<T, V>::operator()(const Team& team, int item, std::byte* workspace) const {
  const Slot<T> slot = slots[0];
  const Structure<T>& m = slot.m;
  const int world = item / seeds.teams;
  Arena arena(workspace);
  const ParameterPass<T, V> pass(arena, m, slot.capacity(), slot.inputs(world), wanted);
  const StepRows<T> rows(m, slot.states, slot.index, world);
  pass.prepare(team, rows, slot.softQacc(world));
  for (int seed = seeds.range.begin + item % seeds.teams; seed < seeds.range.end; seed += seeds.teams) {
    pass.run(team, rows, seeds.gradients(m, world, seed, seed), seeds.probesOf(m, world, seed),
             {m.layout, seeds.byParameters(0, world) + static_cast<std::size_t>(seed) * m.layout.size});
  }
}

template <class T>
template <class Team>
KG_HD void DeriveBackKernel<T>::operator()(const Team& team, int world, std::byte* workspace) const {
  Arena arena(workspace);
  T* row = adjoints(0, world);
  DeriveAdjoint<T>(arena, m, parameters(world), row).run(team, wanted);
  for (const int field : each(kFieldCount)) {
    for (const int i : team.share(fields[field].width))
      fields[field](world)[i] = row[m.layout.fields[field] + i];
  }
}

KG_DEFINE_VARIANTS(ParameterKernel);
KG_DEFINE_BOTH(DeriveBackKernel);
KG_DEFINE_BOTH(SumStepsKernel);

}  // namespace kinegraph
