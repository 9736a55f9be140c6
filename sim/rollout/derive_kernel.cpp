#include "sim/device/define_kernel.hpp"
#include "sim/dynamics/derive.hpp"
#include "sim/packed/parameter_check.hpp"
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
  if (team.lane == 0) faults[world] = {};
  team.sync();
  const ParameterCheck<T> check{m, {m.layout, row}, {m.layout, own}};
  ParameterFault& fault = faults[world];
  bool faulty = false;
  for (const int field : each(kFieldCount)) {
    faulty = faulty || findFault(team, fields[field].width, fault,
                                 [&](int i) { return check.ofNumber(static_cast<Field>(field), i); });
  }
  team.sync();
  Arena arena(workspace);
  DerivePass<T>(arena, m, row).run(team);
  team.sync();
  const bool promised = !m.pyramidsMayGive && fields[static_cast<int>(Field::GeomFriction)].width > 0;
  faulty = faulty || findFault(team, m.linkCount, fault, [&](int link) { return check.ofLink(link); }) ||
           findFault(team, promised ? m.pairCount : 0, fault, [&](int pair) { return check.ofPair(pair); });
  // Its first step then fails, so that it cannot pass for a sound world.
  const ParameterRow<T> p{m.layout, row};
  for (const int i : team.share(faulty ? m.nv : 0)) p.coordinate(i).damping = kNotANumber<T>;
}

KG_DEFINE_BOTH(DeriveKernel);

}  // namespace kinegraph
