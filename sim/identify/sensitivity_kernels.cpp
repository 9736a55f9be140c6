#include "sim/identify/sensitivity_kernels.hpp"

#include "sim/device/define_kernel.hpp"

namespace kinegraph {

template <class Team>
KG_HD void ObserveKernel::operator()(const Team& team, int piece, std::byte* workspace) const {
  const int width = s.columns + 1;
  double *line = Arena(workspace).take<double>(width), *sum = normals(0, piece);
  if (s.step == 0) {
    for (const int i : team.share(normals.width)) sum[i] = 0;
    for (const int j : each(m.tangentSize())) {
      for (const int c : team.share(s.columns)) s.row(0, piece, j)[c] = c == s.unknowns + j ? 1 : 0;
    }
  }
  const double* residual = residuals(s.step, piece);
  for (const int i : each(residuals.width)) {
    const int number = i - 2 * m.nv;
    team.sync();
    if (number >= 0) {
      s.chain(team, m, piece, sensorRows(0, piece) + number * m.gradientSize(),
              sensorParameters(0, piece) + static_cast<std::size_t>(number) * m.layout.size, line);
    }
    if (!isFinite(residual[i])) continue;
    if (i < m.nv && m.dofs[i].kind == DofKind::Turn) {
      const int component = m.dofs[i].component, first = i - component;
      for (const int c : team.share(s.columns)) {
        const Vec3d turn{s.row(0, piece, first)[c], s.row(0, piece, first + 1)[c],
                         s.row(0, piece, first + 2)[c]};
        line[c] = rotationVectorRate(Vec3d::load(residual + first), turn)[component];
      }
    } else if (number < 0) {
      for (const int c : team.share(s.columns)) line[c] = s.row(0, piece, i)[c];
    }
    if (team.lane == 0) line[s.columns] = residual[i];
    team.sync();
    for (const int r : each(width)) {
      const double scale = weights[i] * line[r];
      if (scale == 0) continue;
      for (const int c : team.share(r + 1)) sum[r * width + c] += scale * line[c];
    }
  }
}

template <class Team>
KG_HD void PropagateKernel::operator()(const Team& team, int piece, std::byte* /*workspace*/) const {
  const Structure<double>& m = slots.m;
  for (const int i : each(seeds.range.begin, seeds.range.end)) {
    s.chain(team, m, piece, seeds.own(0, piece) + i * m.gradientSize(),
            seeds.byParameters(0, piece) + static_cast<std::size_t>(i) * m.layout.size, s.row(1, piece, i));
  }
  // But for RK4, the next position follows from the next velocity.
  const StepRows<double> rows(m, slots.states, slots.index, piece);
  for (const int i : each(seeds.range.begin)) {
    const Dof<double>& dof = m.dofs[i];
    double* out = s.row(1, piece, i);
    for (const int c : team.share(s.columns)) out[c] = 0;
    for (const int j : each(dof.kind == DofKind::Turn ? i - dof.component : i, dof.jointEnd + 1)) {
      const PositionAdjoint<double> by = pullBackPosition(rows, 0, 0, j, seeds.next(0, piece) - i);
      for (const int c : team.share(s.columns))
        out[c] += by.start * s.row(0, piece, j)[c] + by.rate * s.row(1, piece, m.nv + j)[c];
    }
  }
}

KG_DEFINE_KERNEL(ObserveKernel);
KG_DEFINE_KERNEL(PropagateKernel);

}  // namespace kinegraph
