// Gauss-Newton's normal equations, one team a piece, with no Jacobian ever stored whole.
//
// A piece's *sensitivity* S holds the derivatives of its state's tangent by the unknowns, then by its first
// state. With a step's Jacobians A by the state, B by the controls and C by the row of parameters,
//     S' = A S + B dctrl/dunknowns + C drow/dunknowns.
// Each lane keeps to its own columns of S.
#pragma once

#include "sim/rollout/kernels.hpp"

namespace kinegraph {

struct Sensitivities {
  int unknowns, columns;
  int delayColumn;  // or kNone
  /// The places in a row of parameters that change with the unknowns: their count, then the places.
  const int* places;
  const double* placeSlopes;     // [places][unknowns]
  Series<double> controlSlopes;  // by the delay
  Series<double> matrices;       // [2][pieces][tangentSize][columns], in turns
  int step;

  KG_HD double* row(int ahead, int piece, int i) const {
    return matrices((step + ahead) & 1, piece) + i * columns;
  }

  /// The derivatives of one number by the columns, from those by this step's state, controls and parameters.
  /// It clears them, for the next step to add to.
  template <class Team>
  KG_HD void chain(const Team& team, const Structure<double>& m, int piece, double* gradient,
                   double* byParameters, double* out) const {
    const auto add = [&](int count, double scale, const double* from) {
      if (scale == 0) return;
      for (const int c : team.share(count)) out[c] += scale * from[c];
    };
    double byDelay = 0;
    for (const int u : each(delayColumn == kNone ? 0 : m.nu))
      byDelay += gradient[m.tangentSize() + u] * controlSlopes(step, piece)[u];
    for (const int c : team.share(columns)) out[c] = c == delayColumn ? byDelay : 0;
    for (const int j : each(m.tangentSize())) add(columns, gradient[j], row(0, piece, j));
    for (const int k : each(places[0]))
      add(unknowns, byParameters[places[1 + k]], placeSlopes + k * unknowns);
    team.sync();
    for (const int j : team.share(m.gradientSize())) gradient[j] = 0;
    for (const int k : team.share(places[0])) byParameters[places[1 + k]] = 0;
  }
};

/// Adds one step's residuals r, with their rows j of the Jacobian and their weights w, to the lower triangle
/// of the sum of  w [j r]' [j r].  At step 0 it starts that sum, and S.
struct ObserveKernel {
  static constexpr const char* kName = "observe";
  static constexpr Stage kStage = Stage::Cost;
  static constexpr bool kVectorized = true;

  Structure<double> m;
  Sensitivities s;
  Series<double> residuals;  // qpos's tangent | qvel | the sensors' numbers; NaN where there is none
  const double* weights;
  Series<double> sensorRows, sensorParameters;  // a row for each number
  Series<double> normals;                       // [1][pieces][columns + 1][columns + 1]

  template <class Team>
  KG_HD void operator()(const Team& team, int piece, std::byte* workspace) const;
};

/// Takes S through the step whose Jacobians the seeds hold.
struct PropagateKernel {
  static constexpr const char* kName = "propagate";
  static constexpr Stage kStage = Stage::Backward;
  static constexpr bool kVectorized = true;

  SlotAddress<double> slots;
  Seeds<double> seeds;
  Sensitivities s;

  template <class Team>
  KG_HD void operator()(const Team& team, int piece, std::byte* workspace) const;
};

}  // namespace kinegraph
