#include "sim/identify/pieces.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sim/kinematics/tangent.hpp"
#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

constexpr int kLeastRows = 4;  // of a stretch between gaps
constexpr double kMostLoggedSteps = 2e6;

/// The samples of one number over a stretch of a log.
class Signal {
 public:
  Signal(const RobotLog& log, IndexRange rows, int column) {
    for (int row = rows.begin; row < rows.end; ++row) {
      if (std::isnan(log.measured[row][column])) continue;
      times_.push_back(log.times[row] - log.times[rows.begin]);
      values_.push_back(log.measured[row][column]);
    }
  }

  bool empty() const { return times_.empty(); }

  /// Straight from sample to sample, and constant beyond them.
  double at(double time) const {
    if (empty()) return kNotANumber<double>;
    const size_t after = std::ranges::upper_bound(times_, time) - times_.begin();
    if (after == 0 || after == times_.size()) return values_[after == 0 ? 0 : after - 1];
    const double share = (time - times_[after - 1]) / (times_[after] - times_[after - 1]);
    return std::lerp(values_[after - 1], values_[after], share);
  }

  /// The mean of the samples within half a step, moved to `time` along the slope there; or NaN.
  double near(double time, double timestep) const {
    const auto place = [&](double t) { return std::ranges::lower_bound(times_, t) - times_.begin(); };
    const auto first = place(time - timestep / 2), end = place(time + timestep / 2);
    if (first == end) return kNotANumber<double>;
    const double from = std::max(time - timestep, times_.front()),
                 to = std::min(time + timestep, times_.back());
    const double slope = to > from ? (at(to) - at(from)) / (to - from) : 0;
    double sum = 0;
    for (auto i = first; i < end; ++i) sum += values_[i] - slope * (times_[i] - time);
    return sum / static_cast<double>(end - first);
  }

 private:
  std::vector<double> times_, values_;  // from the start of the stretch
};

/// Rows of one log with no gap between them.
struct Stretch {
  int log;
  IndexRange rows;
  double seconds;
};

/// Over a gap, the controls are not known.
void addStretches(const RobotLog& log, int index, double timestep, std::vector<Stretch>& stretches) {
  const int count = static_cast<int>(log.times.size());
  std::vector<double> spacings;
  for (int row = 1; row < count; ++row) spacings.push_back(log.times[row] - log.times[row - 1]);
  std::ranges::sort(spacings);
  const double longest =
      3 * std::max(spacings.empty() ? 0 : spacings[(spacings.size() - 1) * 9 / 10], timestep);
  const size_t before = stretches.size();
  for (int begin = 0, end = 1; end <= count; ++end) {
    if (end < count && log.times[end] - log.times[end - 1] <= longest) continue;
    const double seconds = log.times[end - 1] - log.times[begin];
    if (end - begin >= kLeastRows && seconds > 2 * timestep)
      stretches.push_back({index, {begin, end}, seconds});
    begin = end;
  }
  if (stretches.size() == before) {
    throw InputError({log.file},
                     fmt::format("the log is too short: a fit needs {} rows or more with no gap, over "
                                 "more than two of the model's steps of {} s",
                                 kLeastRows, timestep));
  }
}

class StretchCutter {
 public:
  StretchCutter(const Model& model, const Structure<double>& m, const RobotLog& log, const Stretch& stretch)
      : model_(model), m_(m), log_(log), stretch_(stretch) {
    for (int column = 0; column < log.measured.width; ++column)
      signals_.emplace_back(log, stretch.rows, column);
  }

  void cut(double seconds, Pieces& pieces) const {
    const double h = m_.timestep;
    const int steps = static_cast<int>(std::lround(stretch_.seconds / h)) + 1;
    const int most = std::max(3, static_cast<int>(std::min<double>(std::round(seconds / h), steps)));
    const int64_t count = (steps + most - 1) / most;
    for (int64_t i = 0; i < count; ++i) {
      const auto begin = static_cast<int>(steps * i / count), end = static_cast<int>(steps * (i + 1) / count);
      Piece piece{.log = stretch_.log,
                  .begin = log_.times[stretch_.rows.begin] + begin * h,
                  .first = pieces.measured.count(),
                  .steps = end - begin,
                  .continues = i > 0};
      guessStart(begin * h, piece);
      pieces.mostSteps = std::max(pieces.mostSteps, piece.steps);
      pieces.list.push_back(std::move(piece));
      for (int step = begin; step < end; ++step) {
        for (const Signal& signal : signals_) pieces.measured.values.push_back(signal.near(step * h, h));
        for (int k = 0; k < m_.nq; ++k) pieces.qpos.values.push_back(signals_[k].at(step * h));
      }
    }
  }

 private:
  /// What the log lacks is as in the first keyframe.
  std::vector<double> qposAt(double time) const {
    std::vector<double> qpos = model_.keyframes.empty() ? model_.qpos0 : model_.keyframes.front().qpos;
    for (int k = 0; k < m_.nq; ++k) {
      if (!signals_[k].empty()) qpos[k] = signals_[k].at(time);
    }
    for (const Sensor& sensor : model_.sensors) {
      const Signal& signal = signals_[m_.nq + m_.nv + sensor.address];
      if (sensor.kind != SensorKind::JointPos || signal.empty()) continue;
      const int address = model_.joints[sensor.object.id].qposAddress;
      if (signals_[address].empty()) qpos[address] = signal.at(time);
    }
    return qpos;
  }

  bool showsPosition(int dof) const {
    const auto reads = [&](const Sensor& sensor) {
      return sensor.kind == SensorKind::JointPos && model_.joints[sensor.object.id].dofAddress == dof &&
             !signals_[m_.nq + m_.nv + sensor.address].empty();
    };
    return !signals_[m_.dofs[dof].qposAddress].empty() || std::ranges::any_of(model_.sensors, reads);
  }

  void guessStart(double time, Piece& piece) const {
    const double reach = std::max(m_.timestep, stretch_.seconds / (stretch_.rows.size() - 1));
    const double from = std::max(time - reach, 0.0), to = std::min(time + reach, stretch_.seconds);
    const std::vector<double> before = qposAt(from), after = qposAt(to);
    piece.guess = {qposAt(time), std::vector<double>(m_.nv), std::vector<double>(m_.na)};
    piece.known.resize(2 * m_.nv + m_.na);
    for (int i = 0; i < m_.nv; ++i) {
      const Signal& speed = signals_[m_.nq + i];
      piece.guess.qvel[i] = speed.empty()
                                ? positionDifference(m_, i, before.data(), after.data()) / (to - from)
                                : speed.at(time);
      piece.known[i] = showsPosition(i);
      piece.known[m_.nv + i] = piece.known[i] || !speed.empty();
    }
  }

  const Model& model_;
  const Structure<double>& m_;
  const RobotLog& log_;
  Stretch stretch_;
  std::vector<Signal> signals_;
};

}  // namespace

Pieces cutIntoPieces(const Model& model, const std::vector<RobotLog>& logs, double seconds,
                     double heldOutShare) {
  const double h = model.options.timestep;
  std::vector<Stretch> stretches;
  for (int i = 0; i < std::ssize(logs); ++i) addStretches(logs[i], i, h, stretches);
  double total = 0, rows = 0;
  for (const Stretch& stretch : stretches) {
    total += stretch.seconds;
    rows += stretch.rows.size();
  }
  if (total / h > kMostLoggedSteps) {
    throw InputError({logs.front().file},
                     fmt::format("the logs last {:.4g} s, which is more than the limit of {} "
                                 "of the model's steps",
                                 total, kMostLoggedSteps));
  }
  // Ten pieces at least, so that some can be held out, but each with samples to spare for its first state.
  if (seconds == 0) seconds = std::max(std::min(1.0, total / 10), 10 * total / rows);

  const PackedModel<double> packed = packModel<double>(model, Contacts::Off);
  Pieces pieces{.measured = {logs.front().measured.width},
                .qpos = {model.nq},
                .gaps = static_cast<int>(stretches.size() - logs.size())};
  for (const Stretch& stretch : stretches)
    StretchCutter(model, packed.view, logs[stretch.log], stretch).cut(seconds, pieces);
  // Spread evenly, so that the rest still has every kind of motion.
  const auto heldBefore = [&](size_t i) { return std::floor(static_cast<double>(i) * heldOutShare + 0.499); };
  for (size_t i = 0; i < pieces.list.size(); ++i) pieces.list[i].heldOut = heldBefore(i + 1) > heldBefore(i);

  std::vector<bool> seen(pieces.measured.width);
  for (size_t i = 0; i < pieces.measured.values.size(); ++i) {
    if (!std::isnan(pieces.measured.values[i])) seen[i % seen.size()] = true;
  }
  if (std::ranges::count(seen, true) == 0)
    throw InputError({logs.front().file}, "there is no measurement to fit");
  for (int s = 0; s < std::ssize(model.sensors); ++s) {
    const auto first = seen.begin() + model.nq + model.nv + model.sensors[s].address;
    if (std::count(first, first + model.sensors[s].size, true) > 0) pieces.sensors.push_back(s);
  }
  return pieces;
}

void meanControl(const RobotLog& log, double time, double timestep, double* ctrl, double* byDelay) {
  // A row that is on a step but for rounding counts as on it. There the derivative is that by a longer delay.
  const double slack = 1e-3 * timestep, end = time + timestep;
  const auto rowAt = [&](double t) {
    return std::max(static_cast<int>(std::ranges::upper_bound(log.times, t) - log.times.begin()) - 1, 0);
  };
  const int first = rowAt(time + slack), last = rowAt(end - slack);
  for (int u = 0; u < log.ctrl.width; ++u) {
    ctrl[u] = log.ctrl[first][u];
    for (int row = first + 1; row <= last; ++row)
      ctrl[u] += (log.ctrl[row][u] - log.ctrl[row - 1][u]) * (end - log.times[row]) / timestep;
    byDelay[u] = (log.ctrl[rowAt(time - slack)][u] - log.ctrl[last][u]) / timestep;
  }
}

}  // namespace kinegraph
