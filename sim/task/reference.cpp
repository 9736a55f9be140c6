#include "sim/task/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/base/extension.hpp"
#include "sim/io/npz.hpp"
#include "sim/task/reference_columns.hpp"

namespace kinegraph {
namespace {

Table tableOf(const NpzFile& npz, const std::string& file, const std::string& name) {
  Table table{.file = fmt::format("{}[{}]", file, name),
              .time = {.values = npz.numbers(npz.has("times") && !npz.has("time") ? "times" : "time")}};
  const std::vector<double> values = npz.anyNumbers(name);
  const std::vector<size_t> shape = npz.array(name).shape;
  // A run has no sensordata or ctrl for its last state.
  if ((name == "sensordata" || name == "ctrl") && !shape.empty() && shape[0] + 1 == table.time.values.size())
    table.time.values.pop_back();
  const size_t rows = table.time.values.size();
  if (rows == 0 || shape.empty() || shape[0] != rows)
    npz.fail(fmt::format("'{}' must have a row for each of the {} entries of 'time'", name, rows));
  if (std::ranges::adjacent_find(table.time.values, std::greater_equal()) != table.time.values.end())
    npz.fail("'time' must rise");
  const size_t width = values.size() / rows;
  if (width > kMostTableColumns)
    npz.fail(fmt::format("'{}' has more than {} columns", name, kMostTableColumns));
  for (size_t i = 0; i < width; ++i) {
    TableColumn column{.number = static_cast<int>(i) + 1, .hasNumbers = true};
    for (size_t row = 0; row < rows; ++row) column.values.push_back(values[row * width + i]);
    if (!std::ranges::all_of(column.values, [](double value) { return std::isfinite(value); }))
      column.fault = InputError({table.file}, column.name() + " holds a number that is not finite");
    table.columns.push_back(std::move(column));
  }
  return table;
}

/// Where some headings are those of `optimize --csv`, only its controls, by their actuators' names.
Table controlsIn(Table table) {
  constexpr std::string_view kPrefix = "ctrl.";
  const auto isOther = [&](const TableColumn& column) { return !column.heading.starts_with(kPrefix); };
  if (std::ranges::all_of(table.columns, isOther)) return table;
  std::erase_if(table.columns, isOther);
  for (TableColumn& column : table.columns) column.heading.erase(0, kPrefix.size());
  return table;
}

/// Refuses numbers that are surely in another unit, or of another robot.
class PlausibilityCheck {
 public:
  PlausibilityCheck(const Table& table, const Task& task, const Term& term, bool savedRun)
      : table_(table), times_(table.time.values), task_(task), term_(term), savedRun_(savedRun) {}

  void checkTimes() const {
    if (times_.size() == 1) return;
    const double first = times_.front(), last = times_.back();
    const auto refuse = [&](const std::string& advice) {
      throw InputError(table_.where(0), fmt::format("time runs from {} to {}, and the task lasts {} s; {}",
                                                    first, last, task_.seconds, advice));
    };
    if (first >= task_.seconds || last <= 0) refuse("count it in seconds from the start of the motion");
    if (table_.timeHasUnit || savedRun_) return;
    const double step = (last - first) / static_cast<double>(times_.size() - 1);
    if (step >= 1 && last > 2 * task_.seconds)
      refuse("these look like frame numbers or milliseconds, so " + remedy("'time (s)' or 'time (ms)'"));
    if (times_.size() > 2 && last - first < task_.model->options.timestep)
      refuse("that is less than a step of physics, so " + remedy("'time (s)' or 'time (h)'"));
  }

  void checkValues(const ColumnMatch& match, const std::vector<double>& values, double atStart) const {
    // The target of a one-sided norm is a bound, which may lie anywhere.
    if (match.coordinate.speed || term_.norm >= Norm::Above) return;
    const Model& model = *task_.model;
    const bool single = !term_.joints.empty() && match.coordinate.count == 1;
    const Joint* joint = single ? &model.joints[*match.coordinate.subject] : nullptr;
    if (joint != nullptr && joint->range.limited && model.options.flags.limit &&
        model.options.flags.constraint) {
      checkRange(match, values, *joint, atStart);
    } else if (!match.unit && !match.fromRun && !savedRun_) {
      checkReach(match, values, atStart);
    }
  }

  void checkQuaternion(const Track& track, int first, const TableColumn& column) const {
    for (size_t row = 0; row < track.times.size(); ++row) {
      const Quatd turn = Quatd::load(&track.values[row * track.width() + first]);
      const double length = std::hypot(turn.w, norm(turn.v));
      if (length >= 0.5 && length <= 2) continue;
      throw InputError(table_.where(row), fmt::format("the quaternion of {} has length {:.3g} at {} s, not 1",
                                                      column.name(), length, track.times[row]));
    }
  }

 private:
  std::string remedy(const std::string& headings) const {
    return table_.lines.empty() ? "save seconds, metres and radians"
                                : "state the unit in a heading, as in " + headings;
  }

  [[noreturn]] void refuse(const ColumnMatch& match, size_t row, double value,
                           const std::string& cause) const {
    const bool angle = match.coordinate.dimension() == Dimension::Angle;
    const std::string headings = fmt::format("'{0} ({1})' or '{0} ({2})'", match.coordinate.name,
                                             angle ? "deg" : "mm", angle ? "rad" : "m");
    throw InputError(table_.where(row), fmt::format("{} gives {:.4g} {} at {} s, {}{}", match.column->name(),
                                                    value, angle ? "rad" : "m", times_[row], cause,
                                                    match.unit ? "" : "; " + remedy(headings)));
  }

  void checkRange(const ColumnMatch& match, const std::vector<double>& values, const Joint& joint,
                  double atStart) const {
    const Range& range = joint.range;
    // Limits are soft, and many robots start outside them.
    const double half = (range.high - range.low) / 2, rest = task_.model->qpos0[joint.qposAddress];
    const double slack = joint.type == JointType::Hinge || std::isinf(half) ? 1 : std::max(half, 0.05);
    const double low = std::min({range.low, atStart, rest}) - slack,
                 high = std::max({range.high, atStart, rest}) + slack;
    for (size_t row = 0; row < values.size(); ++row) {
      if (values[row] >= low && values[row] <= high) continue;
      refuse(match, row, values[row],
             fmt::format("far outside the range of '{}', {:.4g} to {:.4g}", match.coordinate.name, range.low,
                         range.high));
    }
  }

  /// Without a range, degrees and millimetres show as a motion that is too fast for a robot.
  void checkReach(const ColumnMatch& match, const std::vector<double>& values, double atStart) const {
    constexpr double kNear = 10, kFastest = 30;  // metres or radians, and those in a second
    if (match.coordinate.dimension() == Dimension::Other) return;
    for (size_t row = 0; row < values.size(); ++row) {
      const double time = values.size() == 1 ? task_.seconds : std::abs(times_[row]);
      if (std::abs(values[row] - atStart) <= kNear + kFastest * time) continue;
      refuse(match, row, values[row], fmt::format("out of reach from {:.4g} at the start", atStart));
    }
  }

  const Table& table_;
  const std::vector<double>& times_;
  const Task& task_;
  const Term& term_;
  bool savedRun_;  // so its units are ours
};

Track trackOf(const Table& table, bool savedRun, const Task& task, const Term& term,
              std::span<const double> atStart) {
  const std::vector<ColumnMatch> matches = matchColumns(table, task, term);
  const PlausibilityCheck check(table, task, term, savedRun);
  check.checkTimes();
  Track track{table.time.values, std::vector<double>(table.time.values.size() * matches.size())};
  for (size_t i = 0; i < matches.size(); ++i) {
    const std::vector<double> values = table.numbers(*matches[i].column, matches[i].unit);
    check.checkValues(matches[i], values, atStart[i]);
    for (size_t row = 0; row < values.size(); ++row) track.values[row * matches.size() + i] = values[row];
  }
  for (const int first : quaternionColumns(task, term))
    check.checkQuaternion(track, first, *matches[first].column);
  return track;
}

}  // namespace

double referenceSeconds(const std::filesystem::path& file) {
  const Table table = hasExtension(file, {".npz"}) ? tableOf(NpzFile(file), file, "qpos") : readTable(file);
  if (table.time.values.empty() || table.time.values.back() <= 0)
    throw InputError({file}, "a motion to follow needs times that go on past 0");
  return table.time.values.back();
}

bool hasReferenceArray(const std::filesystem::path& file, const std::string& array) {
  return hasExtension(file, {".npz"}) && NpzFile(file).has(array);
}

Track readReference(const std::filesystem::path& file, const std::string& array, const Task& task,
                    const Term& term, std::span<const double> atStart) {
  if (atStart.empty())
    throw InputError({file}, fmt::format("the term '{}' has no target to read", term.name));
  if (!hasExtension(file, {".npz"}))
    return trackOf(array == "ctrl" ? controlsIn(readTable(file)) : readTable(file), false, task, term,
                   atStart);
  const NpzFile npz(file);
  const char* usual = term.residual == Residual::Sensor && npz.has("sensordata") ? "sensordata"
                      : term.joints.empty()                                      ? "target"
                      : term.residual == Residual::JointSpeed                    ? "qvel"
                                                                                 : "qpos";
  return trackOf(tableOf(npz, file, array.empty() ? usual : array), npz.has("task"), task, term, atStart);
}

}  // namespace kinegraph
