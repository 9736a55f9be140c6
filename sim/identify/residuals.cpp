#include "sim/identify/residuals.hpp"

#include <cmath>
#include <numeric>

#include "sim/kinematics/tangent.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

/// Of one column of the logs, as in Quantity.
std::pair<double, double> samplesAndScatter(const Pieces& pieces, int column) {
  double samples = 0, scatter = 0;
  for (const Piece& piece : pieces.list) {
    double count = 0, mean = 0;
    for (int row = piece.first; row < piece.first + piece.steps; ++row) {
      const double value = pieces.measured[row][column], offset = value - mean;
      if (std::isnan(value)) continue;
      mean += offset / ++count;
      scatter += offset * (value - mean);
    }
    samples += count;
  }
  return {samples, scatter};
}

}  // namespace

LogResiduals::LogResiduals(const Model& model, const Pieces& pieces)
    : pieces_(pieces), packed_(packModel<double>(model, Contacts::Off)) {
  const Structure<double>& m = packed_.view;
  const auto slides = [&](int i) {
    return m.dofs[i].kind == DofKind::Slide || m.dofs[i].kind == DofKind::FreeSlide;
  };
  for (int i = 0; i < m.nv; ++i) {
    add(slides(i) ? "positions" : "angles", slides(i) ? "m" : "rad", m.dofs[i].qposAddress,
        m.dofs[i].kind == DofKind::Turn ? 4 : 1);
  }
  for (int i = 0; i < m.nv; ++i)
    add(slides(i) ? "speeds" : "angular speeds", slides(i) ? "m/s" : "rad/s", m.nq + i, 1);
  const std::vector<std::string> names = namesOf(model.sensors);
  for (const int index : pieces.sensors) {
    const Sensor& sensor = model.sensors[index];
    const bool turn = sensor.kind == SensorKind::FrameQuat || sensor.kind == SensorKind::BallQuat;
    for (int k = 0; k < sensor.size; ++k)
      add("sensor." + names[index], infoOf(sensor.kind).unit, m.nq + m.nv + sensor.address + k, 1,
          turn ? k : kNone);
  }
  counts_ = {static_cast<int>(quantities_.size()),
             std::vector<double>(pieces.list.size() * quantities_.size())};
  for (size_t i = 0; i < pieces.list.size(); ++i) {
    for (int step = 0; step < pieces.list[i].steps; ++step) {
      for (const Column& column : columns_) {
        if (!std::isnan(pieces.measured[pieces.list[i].first + step][column.measured]))
          ++counts_.values[i * counts_.width + column.quantity];
      }
    }
  }
}

void LogResiduals::add(const std::string& name, const std::string& unit, int measured, int width,
                       int quaternion) {
  columns_.push_back({kNone, measured, quaternion});
  const double samples = samplesAndScatter(pieces_, measured).first;
  if (samples == 0) return;
  const auto place = std::ranges::find(quantities_, name, &Quantity::name) - quantities_.begin();
  if (place == std::ssize(quantities_)) quantities_.push_back({name, unit});
  columns_.back().quantity = static_cast<int>(place);
  std::vector<int>& own = quantities_[place].columns;
  quantities_[place].samples += samples;
  for (int k = measured; k < measured + width; ++k) {
    // A quaternion changes by half of its turn, and three dofs share it.
    quantities_[place].scatter += (width == 4 ? 4.0 / 3 : 1) * samplesAndScatter(pieces_, k).second;
    if (own.empty() || own.back() < k) own.push_back(k);
  }
}

Rows LogResiduals::compare(const PieceBatch& batch) const {
  const Structure<double>& m = packed_.view;
  const Series<double> states = batch.states(), sensed = batch.sensed(), residuals = batch.residuals();
  Rows squares{counts_.width, std::vector<double>(counts_.values.size())};
  for (int i = 0; i < std::ssize(pieces_.list); ++i) {
    const Piece& piece = pieces_.list[i];
    double* sums = &squares.values[static_cast<size_t>(i) * squares.width];
    for (int step = 0; step < pieces_.mostSteps; ++step) {
      double* out = residuals(step, i);
      std::fill_n(out, residuals.width, kNotANumber<double>);
      for (int c = 0; c < residuals.width && step < piece.steps; ++c) {
        const Column& column = columns_[c];
        const double* row = pieces_.measured[piece.first + step].data();
        double measured = row[column.measured];
        if (std::isnan(measured)) continue;
        const double* simulated =
            c < 2 * m.nv ? states(step, i) + column.measured : sensed(step, i) + c - 2 * m.nv;
        if (column.quaternion != kNone) {
          const double* own = simulated - column.quaternion;
          if (std::inner_product(own, own + 4, row + column.measured - column.quaternion, 0.0) < 0)
            measured = -measured;
        }
        out[c] = c < m.nv ? positionDifference(m, c, row, states(step, i)) : *simulated - measured;
        sums[column.quantity] += square(out[c]);
      }
    }
    if (batch.diverged(i) || !std::all_of(sums, sums + squares.width, isFinite<double>))
      std::fill_n(sums, squares.width, kInfinity<double>);
  }
  return squares;
}

std::vector<double> LogResiduals::spread(const std::vector<double>& byQuantity) const {
  std::vector<double> byColumn;
  byColumn.reserve(columns_.size());
  for (const Column& column : columns_)
    byColumn.push_back(column.quantity == kNone ? 0 : byQuantity[column.quantity]);
  return byColumn;
}

}  // namespace kinegraph
