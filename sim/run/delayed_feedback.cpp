#include "sim/run/delayed_feedback.hpp"

#include <algorithm>

#include "sim/model/delay.hpp"

namespace kinegraph {
namespace {

/// The mean age, in whole steps, of what arrives of a control.
int lagOf(const Model& model, const Control& control) {
  if (control.historyLength == 0) return 0;
  const auto [first, weights] =
      delayWeights(model.actuators[control.actuator].delay, model.options.timestep, 0);
  double age = first + 1;
  for (int k = 0; k < std::ssize(weights); ++k) age += k * weights[k];
  return static_cast<int>(std::lround(age));
}

/// Gauss-Jordan elimination of the rows [X S], with S square, to [S^-1 X 1]. False if S is singular.
bool divideOut(std::vector<std::vector<double>>& rows) {
  const size_t first = rows.front().size() - rows.size();
  for (size_t k = 0; k < rows.size(); ++k) {
    const auto size = [&](const std::vector<double>& row) { return std::abs(row[first + k]); };
    std::swap(rows[k], *std::ranges::max_element(std::span(rows).subspan(k), {}, size));
    const double pivot = rows[k][first + k];
    if (!(std::abs(pivot) > kTiny<double>)) return false;
    for (double& entry : rows[k]) entry /= pivot;
    for (size_t i = 0; i < rows.size(); ++i) {
      const double ratio = i == k ? 0 : rows[i][first + k];
      for (size_t j = 0; j < rows[i].size(); ++j) rows[i][j] -= ratio * rows[k][j];
    }
  }
  return true;
}

/// Row u of [K P, 1 - K G], for a control that is sent at `step`.
std::vector<double> predict(const Rows& gains, const Linearization<double>& steps, int tangent, int u,
                            int step, int lag) {
  const int width = tangent + gains.width / tangent;
  const Structure<double>& m = steps.model();
  const DrivenDofs driven = steps.driven()[0];
  std::vector<double> row(width), before(width);
  row[tangent + u] = 1;
  if (step + lag >= gains.count()) return row;  // it arrives after the end
  std::ranges::copy(gains[step + lag].subspan(static_cast<size_t>(u) * tangent, tangent), row.begin());
  for (int s = step + lag - 1; s >= step; --s) {
    std::ranges::fill(before, 0);
    for (int i = 0; i < tangent - driven.columnsDropped(); ++i) {
      const double* jacobian = steps.jacobians()(0, s) + static_cast<ptrdiff_t>(i) * m.gradientSize();
      for (int j = 0; j < width; ++j)
        before[j] += row[driven.column(i)] * jacobian[j < tangent ? j : j + m.steeringCount];
    }
    for (int j = 0; j < width; ++j) row[j] = j < tangent ? before[j] : row[j] - before[j];
  }
  return row;
}

}  // namespace

Model withoutDelays(Model model) {
  for (Actuator& actuator : model.actuators) actuator.delay = {};
  for (Control& control : model.controls) control.historyAddress = control.historyLength = 0;
  model.historySize = 0;
  return model;
}

Plan withoutDelays(const Model& model, Plan motion) {
  const int history = model.nq + model.nv + model.na;
  for (int u = 0; u < model.nu(); ++u) {
    const Control& control = model.controls[u];
    if (control.historyLength == 0) continue;
    const auto [first, weights] =
        delayWeights(model.actuators[control.actuator].delay, model.options.timestep, 0);
    for (int step = 0; step < motion.steps(); ++step) {
      double arrived = 0;
      for (int k = 0; k < std::ssize(weights); ++k)
        arrived += weights[k] * motion.states[step][history + control.historyAddress + first + k];
      motion.controls.values[static_cast<size_t>(step) * model.nu() + u] = arrived;
    }
  }
  Rows states{motion.states.width - model.historySize};
  for (int step = 0; step <= motion.steps(); ++step) {
    states.append(motion.states[step].first(history));
    states.append(motion.states[step].subspan(history + model.historySize));
  }
  motion.states = std::move(states);
  return motion;
}

Rows allowForDelays(const Model& model, const Rows& gains, const Linearization<double>& steps) {
  if (model.historySize == 0) return gains;
  const int tangent = 2 * model.nv + model.na;
  Rows softened{gains.width};
  for (int step = 0; step < gains.count(); ++step) {
    std::vector<std::vector<double>> rows(model.nu());
    for (int u = 0; u < model.nu(); ++u)
      rows[u] = predict(gains, steps, tangent, u, step, lagOf(model, model.controls[u]));
    const bool solved = divideOut(rows);
    for (std::vector<double>& row : rows) {
      if (!solved) std::ranges::fill(row, 0);
      softened.append(std::span(row).first(tangent));
    }
  }
  return softened;
}

}  // namespace kinegraph
