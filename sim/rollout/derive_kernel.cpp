#include "sim/device/define_kernel.hpp"
#include "sim/dynamics/derive.hpp"
#include "sim/rollout/world_parameters.hpp"

namespace kinegraph {

template <class T>
template <class Team>
KG_HD void DeriveKernel<T>::operator()(const Team& team, int world, std::byte* workspace) const {
  T* row = rows + static_cast<std::size_t>(world) * m.layout.size;
  for (const int i : team.share(m.layout.size)) row[i] = own[i];
  team.sync();
  for (const int field : each(kFieldCount)) {
    for (const int i : team.share(fields[field].width))
      row[m.layout.fields[field] + i] = fields[field](world)[i];
  }
  team.sync();
  Arena arena(workspace);
  DerivePass<T>(arena, m, row).run(team);
}

KG_DEFINE_BOTH(DeriveKernel);

}  // namespace kinegraph
