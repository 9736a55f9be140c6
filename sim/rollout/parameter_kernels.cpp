#include "sim/rollout/parameter_kernels.hpp"

#include "sim/device/define_kernel.hpp"
#include "sim/dynamics/derive_adjoints.hpp"

namespace kinegraph {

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

KG_DEFINE_BOTH(DeriveBackKernel);
KG_DEFINE_BOTH(SumStepsKernel);

}  // namespace kinegraph
