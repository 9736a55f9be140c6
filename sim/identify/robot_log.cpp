#include "sim/identify/robot_log.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "sim/base/limits.hpp"
#include "sim/io/table.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

/// A number that a log may hold.
struct Channel {
  std::string heading;
  std::optional<Dimension> dimension;  // none where any unit will do
  const Joint* joint = nullptr;        // of a position
  const Sensor* sensor = nullptr;
};

std::string numbered(const char* array, const std::string& name, int index, int count) {
  return count == 1 ? fmt::format("{}.{}", array, name) : fmt::format("{}.{}.{}", array, name, index);
}

/// qpos | qvel | sensordata | ctrl.
std::vector<Channel> channelsOf(const Model& model) {
  std::vector<Channel> channels;
  const std::vector<std::string> joints = namesOf(model.joints), sensors = namesOf(model.sensors);
  for (const bool speed : {false, true}) {
    for (size_t j = 0; j < joints.size(); ++j) {
      const JointType type = model.joints[j].type;
      const int count = speed ? dofCount(type) : positionCount(type);
      for (int i = 0; i < count; ++i) {
        const bool linear = type == JointType::Slide || (type == JointType::Free && i < 3);
        const Dimension ofPosition = linear       ? Dimension::Length
                                     : count == 1 ? Dimension::Angle
                                                  : Dimension::Other;
        channels.push_back({numbered(speed ? "qvel" : "qpos", joints[j], i, count),
                            !speed   ? ofPosition
                            : linear ? Dimension::Speed
                                     : Dimension::AngularSpeed,
                            speed ? nullptr : &model.joints[j]});
      }
    }
  }
  for (size_t s = 0; s < sensors.size(); ++s) {
    for (int i = 0; i < model.sensors[s].size; ++i)
      channels.push_back(
          {numbered("sensor", sensors[s], i, model.sensors[s].size), {}, nullptr, &model.sensors[s]});
  }
  for (const std::string& name : namesOf(model.controls)) channels.push_back({"ctrl." + name});
  return channels;
}

/// Without case or punctuation. The gap between two numbers stays, so that "j1.2" is not "j12".
std::string foldedHeading(const Words& words) {
  const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
  std::string key;
  for (const HeadingWord& word : words) {
    if (!key.empty() && isDigit(key.back()) && isDigit(word.text.front())) key += '.';
    if (word.text != "/") key += word.text;
  }
  return key;
}

class LogReader {
 public:
  LogReader(const std::filesystem::path& file, const Model& model)
      : model_(model),
        table_(readTable(file, Gaps::Allowed)),
        channels_(channelsOf(model)),
        firstControl_(channels_.size() - model.nu()),
        sources_(channels_.size()),
        numbers_(channels_.size()) {
    for (size_t i = 0; i < channels_.size(); ++i) {
      byHeading_[channels_[i].heading] = i;
      byKey_.emplace(foldedHeading(wordsOf(channels_[i].heading)), i);
    }
  }

  RobotLog read() {
    RobotLog log{.file = table_.file, .times = table_.time.values};
    std::vector<std::string> unused;
    for (const TableColumn& column : table_.columns) {
      if (!take(column, log.notes) && column.hasNumbers) unused.push_back(column.name());
    }
    constexpr size_t kMostListed = 6;
    if (!unused.empty()) {
      log.notes.push_back(
          fmt::format("{}: not used: {}{}", log.file,
                      fmt::join(std::span(unused).first(std::min(unused.size(), kMostListed)), ", "),
                      unused.size() > kMostListed ? " and more" : ""));
    }
    for (size_t i = firstControl_; i < channels_.size(); ++i) holdControl(i);
    if (std::ranges::count(std::span(sources_).first(firstControl_), nullptr) ==
        std::ssize(channels_) - model_.nu())
      table_.failAtHeadings("no column holds a measurement; head them qpos.JOINT, qvel.JOINT or sensor.NAME");
    checkTimes();
    for (const Joint& joint : model_.joints) {
      if (dofCount(joint.type) == 1) checkScalarJoint(joint);
      if (dofCount(joint.type) > 1) alignQuaternions(joint.qposAddress + positionCount(joint.type) - 4);
    }
    for (const Sensor& sensor : model_.sensors) {
      if (sensor.kind == SensorKind::FrameQuat || sensor.kind == SensorKind::BallQuat)
        alignQuaternions(model_.nq + model_.nv + sensor.address);
    }
    log.measured = rowsOf(0, firstControl_);
    log.ctrl = rowsOf(firstControl_, channels_.size());
    return log;
  }

 private:
  /// Sets `unit` if the heading ends with one.
  std::optional<size_t> channelOf(const TableColumn& column, std::optional<Unit>& unit) const {
    if (const auto exact = byHeading_.find(column.heading); exact != byHeading_.end()) return exact->second;
    const Words words = wordsOf(column.heading);
    for (auto end = words.end(); end != words.begin(); --end) {
      const auto [first, last] = byKey_.equal_range(foldedHeading({words.begin(), end}));
      Words rest(end, words.end());
      if (first == last) continue;
      // Controls and sensors may be in these, which need no scaling.
      if (!channels_[first->second].dimension && isAmong(foldedHeading(rest), " n nm ms2 ms² v a "))
        rest.clear();
      unit = takeUnit(rest);
      if (!rest.empty() && rest.front().bracketed) {
        table_.failAtHeadings(
            fmt::format("{} has the unknown unit '{}'; leave it out if it is the model's own", column.name(),
                        rest.front().text));
      }
      if (!rest.empty()) continue;
      if (std::next(first) != last)
        table_.failAtHeadings(column.name() + " fits several names; spell it as the model does");
      return first->second;
    }
    if (words.size() > 1 && words[0].text == "mocap")
      table_.failAtHeadings(column.name() + " moves a mocap body, which a fit does not support; remove it");
    if (!words.empty() && isAmong(words[0].text, " qpos qvel ctrl sensor ")) {
      std::vector<std::string> known;
      known.reserve(channels_.size());
      for (const Channel& channel : channels_) known.push_back(channel.heading);
      table_.failAtHeadings(column.name() + " names nothing in the model" +
                            didYouMean(column.heading, known));
    }
    return std::nullopt;
  }

  /// Returns whether the column is one of the model's.
  bool take(const TableColumn& column, std::vector<std::string>& notes) {
    std::optional<Unit> unit;
    const std::optional<size_t> index = channelOf(column, unit);
    if (!index) return false;
    const Channel& channel = channels_[*index];
    if (sources_[*index] != nullptr) {
      table_.failAtHeadings(fmt::format("both {} and {} could be '{}'; remove or rename one",
                                        sources_[*index]->name(), column.name(), channel.heading));
    }
    if (!column.hasNumbers && !column.fault && *index < firstControl_) {
      notes.push_back(fmt::format("{}: {} has no numbers", table_.file, column.name()));
      return true;
    }
    if (const Sensor* sensor = channel.sensor) {
      if (sensor->kind == SensorKind::Clock) return false;
      if (!sensor->whyNotSimulated.empty() || sensor->history.lags()) {
        notes.push_back(
            fmt::format("{}: {} is not used, since a fit does not support {}", table_.file, column.name(),
                        sensor->history.lags() ? "a sensor's delay or interval" : "that kind of sensor"));
        return true;
      }
    }
    numbers_[*index] = table_.numbers(column, unitOf(column, channel, unit));
    sources_[*index] = &column;
    const auto& numbers = numbers_[*index];
    const auto huge = std::ranges::find_if(numbers, [](double x) { return std::abs(x) > kLargestInput; });
    if (huge != numbers.end())
      throw InputError(table_.where(huge - numbers.begin()), column.name() + " has a number beyond 1e10");
    return true;
  }

  std::optional<Unit> unitOf(const TableColumn& column, const Channel& channel,
                             std::optional<Unit> unit) const {
    if (channel.dimension) return table_.unitOf(column, unit, *channel.dimension);
    if (!unit) unit = column.cellUnit;
    if (unit) return table_.unitOf(column, unit, unit->dimension);
    const auto scales = [](const Unit& it) { return it.size != 1 && it.dimension != Dimension::Time; };
    if (std::ranges::any_of(table_.titleUnits, scales))
      table_.failAtHeadings("a title states a unit, which may or may not be that of " + column.name() +
                            "; put each unit in its heading");
    return std::nullopt;
  }

  /// An empty cell keeps the control before it.
  void holdControl(size_t index) {
    if (sources_[index] == nullptr)
      table_.failAtHeadings(
          fmt::format("no column is headed '{}'; every control needs one", channels_[index].heading));
    std::vector<double>& values = numbers_[index];
    const auto first = std::ranges::find_if_not(values, [](double x) { return std::isnan(x); });
    if (first == values.end()) table_.failAtHeadings(sources_[index]->name() + " has no numbers");
    double held = *first;
    for (double& value : values) held = value = std::isnan(value) ? held : value;
  }

  void checkTimes() const {
    const std::vector<double>& times = table_.time.values;
    if (table_.timeHasUnit || times.size() < 2) return;
    if ((times.back() - times.front()) / static_cast<double>(times.size() - 1) < 0.5) return;
    throw InputError(
        table_.where(0),
        fmt::format("time runs from {} to {} in {} rows, which does not look like seconds; state the "
                    "unit in its heading, as in 'time (s)' or 'time (ms)'",
                    times.front(), times.back(), times.size()));
  }

  /// Degrees and millimetres show as values far out of range, or as leaps. Whole turns are taken out of
  /// those.
  void checkScalarJoint(const Joint& joint) {
    std::vector<double>& values = numbers_[joint.qposAddress];
    const bool hinge = joint.type == JointType::Hinge,
               limited = joint.range.limited && model_.options.flags.limit;
    const double slack = hinge ? 1 : std::max((joint.range.high - joint.range.low) / 2, 0.05);
    const double turn = 2 * kPi<double>;
    const bool wraps =
        hinge && std::ranges::none_of(values, [&](double x) { return std::abs(x) > turn + 0.1; });
    constexpr double kFastest = 300;  // in radians or metres a second
    for (size_t row = 0, before = values.size(); row < values.size(); ++row) {
      if (std::isnan(values[row])) continue;
      const double given = values[row];
      bool plausible = !limited || (given >= joint.range.low - slack && given <= joint.range.high + slack);
      if (before < row && !limited) {
        const double seconds = table_.time.values[row] - table_.time.values[before];
        if (wraps) values[row] -= turn * std::round((given - values[before]) / turn);
        plausible = std::abs(values[row] - values[before]) <= 0.5 + kFastest * seconds;
      }
      before = row;
      if (plausible) continue;
      const std::string& heading = channels_[joint.qposAddress].heading;
      throw InputError(table_.where(row),
                       fmt::format("{} gives {:.4g} {}, {}; if its unit is another, say so, as in '{} ({})'",
                                   sources_[joint.qposAddress]->name(), given, hinge ? "rad" : "m",
                                   limited ? "far outside the joint's range" : "a leap from the row before",
                                   heading, hinge ? "deg" : "mm"));
    }
  }

  void alignQuaternions(int first) {
    const auto parts = std::span(sources_).subspan(first, 4);
    const auto missing = std::ranges::find(parts, nullptr);
    if (std::ranges::count(parts, nullptr) == 4) return;
    if (missing != parts.end()) {
      table_.failAtHeadings(fmt::format("no column is headed '{}', and a quaternion needs all four",
                                        channels_[first + (missing - parts.begin())].heading));
    }
    std::array<double, 4> before{};
    for (size_t row = 0; row < table_.lines.size(); ++row) {
      double squared = 0, along = 0;
      for (int k = 0; k < 4; ++k) {
        squared += square(numbers_[first + k][row]);
        along += numbers_[first + k][row] * before[k];
      }
      if (squared < 0.25 || squared > 4) {
        throw InputError(table_.where(row), fmt::format("the quaternion of {} has length {:.3g}, not 1",
                                                        parts[0]->name(), std::sqrt(squared)));
      }
      // One missing number makes all four NaN.
      for (int k = 0; k < 4; ++k) numbers_[first + k][row] /= std::sqrt(squared) * (along < 0 ? -1 : 1);
      for (int k = 0; k < 4 && !std::isnan(squared); ++k) before[k] = numbers_[first + k][row];
    }
  }

  Rows rowsOf(size_t begin, size_t end) const {
    Rows rows{static_cast<int>(end - begin)};
    for (size_t row = 0; row < table_.lines.size(); ++row) {
      for (size_t i = begin; i < end; ++i)
        rows.values.push_back(sources_[i] == nullptr ? kNotANumber<double> : numbers_[i][row]);
    }
    return rows;
  }

  const Model& model_;
  Table table_;
  std::vector<Channel> channels_;
  size_t firstControl_;
  std::map<std::string, size_t> byHeading_;
  std::multimap<std::string, size_t> byKey_;
  std::vector<const TableColumn*> sources_;   // by channel; null if the log lacks it
  std::vector<std::vector<double>> numbers_;  // likewise
};

}  // namespace

RobotLog readRobotLog(const std::filesystem::path& file, const Model& model) {
  return LogReader(file, model).read();
}

std::vector<std::string> measuredHeadings(const Model& model) {
  std::vector<std::string> headings;
  for (const Channel& channel : channelsOf(model)) headings.push_back(channel.heading);
  headings.resize(headings.size() - model.nu());
  return headings;
}

}  // namespace kinegraph
