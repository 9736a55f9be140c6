#include "sim/task/reference_columns.hpp"

#include <functional>
#include <numeric>
#include <set>

#include "sim/base/spelling.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/names.hpp"
#include "sim/task/reference_label.hpp"

namespace kinegraph {
namespace {

using Coordinates = std::vector<Coordinate>;

constexpr std::string_view kRemarks =
    " note notes comment comments remark remarks id index frame sample trial ";

void addAxes(std::string_view axes, unsigned kind, bool speed, Coordinates& to) {
  for (const char axis : axes) {
    const char* prefix = kind == kQuaternion ? "q" : !speed ? "" : kind == kLinear ? "v" : "w";
    to.push_back({.name = fmt::format("{}{}", prefix, axis), .axis = axis, .kind = kind, .speed = speed});
  }
}

Coordinates jointCoordinates(const Model& model, const std::vector<int>& joints, bool speed) {
  const std::vector<std::string> names = namesOf(model.joints);
  Coordinates all;
  for (const int joint : joints) {
    const JointType type = model.joints[joint].type;
    Coordinates own;
    if (type == JointType::Free) addAxes("xyz", kLinear, speed, own);
    if (dofCount(type) > 1) addAxes(speed ? "xyz" : "wxyz", speed ? kAngular : kQuaternion, speed, own);
    if (own.empty()) own.push_back({.kind = type == JointType::Slide ? kLinear : kAngular, .speed = speed});
    for (int i = 0; i < std::ssize(own); ++i) {
      own[i].name = own.size() == 1 ? names[joint] : names[joint] + "_" + own[i].name;
      own[i].subject = joint;
      own[i].index = i;
      own[i].count = static_cast<int>(own.size());
    }
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

Coordinates frameCoordinates(Residual residual) {
  if (residual == Residual::Heading) return {{.name = "heading", .axis = 'z', .kind = kAngular}};
  Coordinates all;
  if (residual == Residual::Position || residual == Residual::CentreOfMass)
    addAxes("xyz", kLinear, false, all);
  if (residual == Residual::Height) addAxes("z", kLinear, false, all);
  if (residual == Residual::Balance) addAxes("xy", kLinear, false, all);
  if (residual == Residual::Orientation) addAxes("wxyz", kQuaternion, false, all);
  if (residual == Residual::Velocity || residual == Residual::CentreOfMassVelocity)
    addAxes("xyz", kLinear, true, all);
  if (residual == Residual::AngularVelocity) addAxes("xyz", kAngular, true, all);
  return all;
}

bool hasSubjects(const Term& term) {
  return !term.joints.empty() || term.residual == Residual::Gait || term.residual == Residual::Effort;
}

/// What the headings of a term's reference may name.
std::vector<std::string> subjectNames(const Task& task, const Term& term) {
  if (!term.joints.empty()) return namesOf(task.model->joints);
  std::vector<std::string> names;
  if (term.residual == Residual::Effort) {
    const std::vector<std::string> actuators = controlNames(task);
    for (const Action& action : task.actionSpace.actions) names.push_back(actuators[action.actuator]);
    return names;
  }
  for (const FrameId frame : hasSubjects(term) ? term.feet : std::vector{term.frame})
    names.push_back(frameName(*task.model, frame));
  return names;
}

Coordinates coordinatesOf(const Task& task, const Term& term, const std::vector<std::string>& names) {
  if (!term.joints.empty())
    return jointCoordinates(*task.model, term.joints, term.residual == Residual::JointSpeed);
  if (!hasSubjects(term)) return frameCoordinates(term.residual);
  Coordinates all;
  const bool feet = term.residual == Residual::Gait;
  for (int i = 0; i < std::ssize(names); ++i)
    all.push_back({.name = names[i], .subject = i, .axis = feet ? 'z' : '\0', .kind = feet ? kLinear : 0});
  return all;
}

struct Candidate {
  const TableColumn* column;
  ColumnLabel label;
  std::optional<int> place;  // among a joint's coordinates, where no axis says it

  std::optional<Unit> unit() const { return label.unit ? label.unit : column->cellUnit; }
  bool isSpeed() const {
    return label.speed || (unit() && (unit()->dimension == Dimension::Speed ||
                                      unit()->dimension == Dimension::AngularSpeed));
  }
  bool isRotation() const { return (label.axisKinds & kLinear) == 0; }
  std::string owner() const {
    std::string words = label.subject ? "+" : "";
    for (const HeadingWord& word : label.unknown) words += word.text;
    return words;
  }
};

/// Why a column cannot hold this quantity, whoever's it is; or nothing.
std::string quantityFault(const Candidate& candidate, const Coordinate& wanted) {
  const ColumnLabel& label = candidate.label;
  if (!label.otherQuantity.empty()) return fmt::format("holds another quantity, '{}'", label.otherQuantity);
  if (candidate.unit() && candidate.unit()->dimension != wanted.dimension())
    return "has a unit of another quantity";
  if (candidate.isSpeed() && !wanted.speed) return "holds a speed";
  if (!candidate.isSpeed() && label.position && wanted.speed) return "holds a position, not a speed";
  const unsigned kinds = label.axis != 0 ? label.axisKinds : label.kinds;
  if (wanted.kind != 0 && (kinds & wanted.kind) == 0) return "holds another kind of coordinate";
  const auto bracketed = std::ranges::find_if(label.unknown, &HeadingWord::bracketed);
  return bracketed == label.unknown.end() ? "" : fmt::format("has the unknown unit '{}'", bracketed->text);
}

/// How plainly a heading says that it is a speed or a rotation: beside "knee_vel", "knee" is no speed.
int plainness(const Candidate& candidate, const Coordinate& wanted) {
  const bool turning = wanted.axis != 0 && wanted.kind != kLinear;
  const bool saysSo = candidate.isRotation() || candidate.place || candidate.unit();
  return (wanted.speed && candidate.isSpeed() ? 1 : 0) + (turning && saysSo ? 1 : 0);
}

/// As "handx" and "xd" have x.
bool hasLetter(const std::string& heading, char axis) {
  return std::ranges::any_of(wordsOf(heading), [&](const HeadingWord& word) {
    return word.text.front() == axis || word.text.back() == axis;
  });
}

class Matcher {
 public:
  Matcher(const Table& table, const Task& task, const Term& term)
      : table_(table),
        model_(*task.model),
        term_(term),
        labels_(subjectNames(task, term)),
        joints_(namesOf(model_.joints)),
        wanted_(coordinatesOf(task, term, labels_.names())) {
    for (const TableColumn& column : table.columns)
      candidates_.push_back({&column, labels_.read(column.heading)});
  }

  std::vector<ColumnMatch> match() {
    const Candidate time{&table_.time, labels_.read(table_.time.heading)};
    if (timeRank(table_.time.heading) == 0 && namesSomething(time))
      table_.failAtHeadings("no column is headed 'time', and " + table_.time.name() + " is not the time");
    const bool named =
        std::ranges::any_of(candidates_, [&](const Candidate& it) { return namesSomething(it); });
    return named ? byName() : byOrder();
  }

 private:
  bool namesSomething(const Candidate& candidate) const {
    const ColumnLabel& label = candidate.label;
    // Over joints, "x1, x2" are only variables.
    if (hasSubjects(term_)) return label.subject || (label.axis != 0 && !label.index);
    return label.axis != 0 || (!label.subject && joints_.read(candidate.column->heading).subject);
  }

  ColumnMatch matchOf(const Candidate& candidate, const Coordinate& wanted) const {
    return {wanted, candidate.column,
            table_.unitOf(*candidate.column, candidate.label.unit, wanted.dimension()),
            candidate.label.verbatim};
  }

  /// "root.0" to "root.6", "root_1" to "root_7" or "root" seven times, for the joint that `first` begins.
  void placeNumbered(const Coordinate& first) {
    std::vector<Candidate*> own;
    for (Candidate& it : candidates_) {
      const bool order = first.speed ? it.isSpeed() || !it.label.position : !it.isSpeed();
      if (it.label.subject == first.subject && it.label.axis == 0 && it.label.otherQuantity.empty() && order)
        own.push_back(&it);
    }
    if (std::ranges::any_of(own, &Candidate::isSpeed)) std::erase_if(own, std::not_fn(&Candidate::isSpeed));
    if (std::ssize(own) != first.count) return;
    std::ranges::stable_sort(own, {}, [](const Candidate* it) { return it->label.index; });
    const std::optional<int> lowest = own[0]->label.index;
    for (int i = 0; i < first.count; ++i) {
      if (own[i]->label.index == (lowest ? std::optional(*lowest + i) : std::nullopt)) own[i]->place = i;
    }
  }

  /// Whether the heading speaks of this coordinate, if perhaps of another quantity.
  bool concerns(const Candidate& candidate, const Coordinate& wanted) const {
    const ColumnLabel& label = candidate.label;
    if (!wanted.subject && wanted.kind == kAngular && !wanted.speed)
      return candidate.isRotation() && (label.axis == 'z' || label.axis == 0);
    if (!wanted.subject) return label.axis == wanted.axis;
    if (wanted.count == 1) return label.subject == wanted.subject;
    const bool implied = !label.subject && label.unknown.empty() && spatialJoints_ == 1;
    return (label.subject == wanted.subject || implied) &&
           (label.axis == wanted.axis || candidate.place == wanted.index);
  }

  static std::string faultOf(const Candidate& candidate, const Coordinate& wanted) {
    const ColumnLabel& label = candidate.label;
    if (std::string fault = quantityFault(candidate, wanted); !fault.empty() || !wanted.subject) return fault;
    if (!label.unknown.empty() && !label.scoped)
      return fmt::format("has the unknown word '{}'", label.unknown[0].text);
    return label.axis != 0 && label.axis != wanted.axis ? fmt::format("is along the axis {}", label.axis)
                                                        : "";
  }

  [[noreturn]] void failMissing(const Coordinate& wanted) const {
    std::string cause;
    for (const Candidate& it : candidates_) {
      if (!cause.empty() || !concerns(it, wanted)) continue;
      const std::string fault = faultOf(it, wanted);
      cause = fmt::format("; {} {}", it.column->name(),
                          fault.empty() ? "is another quantity than the rest" : fault);
    }
    if (cause.empty() && wanted.kind == kQuaternion)
      cause = "; a rotation needs a quaternion: qw, qx, qy and qz";
    table_.failAtHeadings(fmt::format("the headings name columns, but none for {}'{}'{}",
                                      wanted.speed && wanted.axis == 0 ? "the speed of " : "", wanted.name,
                                      cause));
  }

  /// The column that leaves least to guess; there must be just one.
  const Candidate& choose(const Coordinate& wanted, std::vector<const Candidate*> fitting) const {
    if (fitting.empty()) failMissing(wanted);
    const auto doubt = [](const Candidate* it) {
      return it->label.verbatim ? 0 : it->label.unknown.empty() ? 1 : it->label.subject ? 2 : 3;
    };
    std::ranges::stable_sort(fitting, {}, doubt);
    if (fitting.size() > 1 && doubt(fitting[0]) == doubt(fitting[1])) {
      table_.failAtHeadings(fmt::format("both {} and {} could be '{}'; remove or rename one",
                                        fitting[0]->column->name(), fitting[1]->column->name(), wanted.name));
    }
    return *fitting[0];
  }

  /// For each coordinate, the columns that could hold it and say so as plainly as any of its sort.
  std::vector<std::vector<const Candidate*>> fittingColumns() const {
    std::vector<std::vector<const Candidate*>> fitting(wanted_.size());
    std::map<bool, int> plainest;  // for rotations about axes, and for the rest
    const auto sort = [&](size_t i) { return wanted_[i].axis != 0 && wanted_[i].kind != kLinear; };
    for (size_t i = 0; i < wanted_.size(); ++i) {
      for (const Candidate& it : candidates_) {
        if (!concerns(it, wanted_[i]) || !faultOf(it, wanted_[i]).empty()) continue;
        fitting[i].push_back(&it);
        plainest[sort(i)] = std::max(plainest[sort(i)], plainness(it, wanted_[i]));
      }
    }
    for (size_t i = 0; i < wanted_.size(); ++i)
      std::erase_if(fitting[i],
                    [&](const Candidate* it) { return plainness(*it, wanted_[i]) < plainest[sort(i)]; });
    return fitting;
  }

  std::vector<ColumnMatch> byName() {
    for (const Candidate& it : candidates_) {
      if (it.label.unclear && it.label.otherQuantity.empty())
        table_.failAtHeadings(it.column->name() + " fits several names; spell it as the model does");
    }
    for (const Coordinate& wanted : wanted_) {
      if (wanted.count == 1 || wanted.index > 0) continue;
      placeNumbered(wanted);
      ++spatialJoints_;
    }
    const auto fitting = fittingColumns();
    std::vector<ColumnMatch> matches;
    std::set<const Candidate*> used;
    for (size_t i = 0; i < wanted_.size(); ++i) {
      const Candidate& chosen = choose(wanted_[i], fitting[i]);
      if (!hasSubjects(term_) && i > 0 && chosen.owner() != (*used.begin())->owner()) {
        table_.failAtHeadings(fmt::format("{} and {} are of different things", matches[0].column->name(),
                                          chosen.column->name()));
      }
      if (!used.insert(&chosen).second) failMissing(wanted_[i]);
      matches.push_back(matchOf(chosen, wanted_[i]));
    }
    return matches;
  }

  /// What each of so many columns stands for: the model's joints, a saved run's table, or the target.
  Coordinates orderOf(int columns) const {
    if (!term_.joints.empty()) {
      std::vector<int> all(model_.joints.size());
      std::iota(all.begin(), all.end(), 0);
      const bool speed = wanted_[0].speed;
      Coordinates order = jointCoordinates(model_, all, speed);
      if (columns == std::ssize(order)) return order;
      if (columns == model_.nq + model_.nv + model_.na + model_.nu()) {
        if (speed) order.insert(order.begin(), model_.nq, {});
        return order;
      }
    }
    if (columns == std::ssize(wanted_)) return wanted_;
    table_.failAtHeadings(
        fmt::format("this term needs {} columns of numbers besides time, and the table has {}; "
                    "headings such as '{}' would say which to take",
                    wanted_.size(), columns, wanted_[0].name));
  }

  /// Refuses a table whose headings or cells hint at another order than the one it would be read in.
  void checkOrder(const std::vector<const Candidate*>& columns, const Coordinates& order) const {
    const bool lettered = std::ranges::all_of(columns, [](const Candidate* it) {
      return std::ranges::any_of(std::string_view("wxyz"),
                                 [&](char axis) { return hasLetter(it->column->heading, axis); });
    });
    for (size_t i = 0; i < order.size(); ++i) {
      const std::string& heading = columns[i]->column->heading;
      const auto refuse = [&](const std::string& cause) {
        table_.failAtHeadings(
            fmt::format("by its place {} would be '{}', but it {}; head the columns by name",
                        columns[i]->column->name(), order[i].name, cause));
      };
      if (heading.empty() || order[i].name.empty()) continue;
      if (const std::string fault = quantityFault(*columns[i], order[i]); !fault.empty()) refuse(fault);
      if (i > 0 && columns[i]->label.index && columns[i]->label.index < columns[i - 1]->label.index &&
          columns[i]->owner() == columns[i - 1]->owner() && order[i].count == 1)
        refuse("is numbered before the last");
      if (order[i].axis != 0 && lettered && !hasLetter(heading, order[i].axis))
        refuse("looks like another axis");
      if (!order[i].subject || labels_.resembles(heading, *order[i].subject)) continue;
      for (int other = 0; other < std::ssize(labels_.names()); ++other)
        if (labels_.resembles(heading, other)) refuse(fmt::format("looks like '{}'", labels_.names()[other]));
    }
  }

  /// Names in a line that does not divide as the rows do, or in cells, cannot be followed.
  void checkStrayNames() const {
    for (const TableColumn& column : table_.columns) {
      if (hasSubjects(term_) && !column.hasNumbers &&
          std::ranges::count(labels_.names(), column.firstText) > 0)
        table_.failAtHeadings(column.name() + " holds names, which belong in the headings");
    }
    if (table_.titles.empty() || table_.headingLine > 0) return;
    const TableTitle& title = table_.titles.back();
    const auto spaced = [](const std::string& text) {
      std::string words = " ";
      for (const HeadingWord& word : wordsOf(text)) words += word.text + " ";
      return words;
    };
    const std::string words = spaced(title.text);
    std::vector<size_t> places;
    for (const Coordinate& wanted : wanted_) {
      if (const size_t place = words.find(spaced(wanted.name)); place != std::string::npos)
        places.push_back(place);
    }
    if (std::ranges::is_sorted(places)) return;
    throw InputError(
        {table_.file, title.line},
        "this line names columns, but does not have one heading for each; separate them as in the rows");
  }

  std::vector<ColumnMatch> byOrder() const {
    checkStrayNames();
    std::vector<const Candidate*> columns;
    for (const Candidate& it : candidates_) {
      const TableColumn& column = *it.column;
      if (isAmong(lowerCase(column.heading), kRemarks)) continue;
      // Under a heading, a column with nothing in it lacks its numbers.
      if (column.hasNumbers || (column.firstText.empty() && !column.heading.empty())) columns.push_back(&it);
    }
    const Coordinates order = orderOf(static_cast<int>(columns.size()));
    checkOrder(columns, order);
    std::vector<ColumnMatch> matches;
    for (const Coordinate& wanted : wanted_) {
      const auto place = std::ranges::find_if(order, [&](const Coordinate& it) {
        return it.name == wanted.name && it.subject == wanted.subject;
      });
      matches.push_back(matchOf(*columns[place - order.begin()], wanted));
    }
    return matches;
  }

  const Table& table_;
  const Model& model_;
  const Term& term_;
  LabelReader labels_, joints_;
  Coordinates wanted_;
  std::vector<Candidate> candidates_;
  int spatialJoints_ = 0;  // the term's free and ball joints
};

/// A sensor's numbers have no axes to go by: only "sensor.NAME.N" or "NAME.N", or else their order.
std::vector<ColumnMatch> matchSensor(const Table& table, const Model& model, int index) {
  const Sensor& sensor = model.sensors[index];
  const std::vector<std::string> names = namesOf(model.sensors);
  std::vector<const TableColumn*> numeric;
  for (const TableColumn& column : table.columns) {
    if (column.hasNumbers) numeric.push_back(&column);
  }
  const bool headed =
      std::ranges::any_of(numeric, [](const TableColumn* it) { return !it->heading.empty(); });
  const bool wholeRows = !headed && std::ssize(numeric) == model.sensorDataSize();
  if (!headed && !wholeRows && std::ssize(numeric) != sensor.size) {
    table.failAtHeadings(fmt::format(
        "this term needs {} columns of numbers besides time, or the {} of all sensors, and the table has {}",
        sensor.size, model.sensorDataSize(), numeric.size()));
  }
  // Case counts only where it tells two sensors apart.
  const bool caseCounts = std::ranges::count(names, lowerCase(names[index]), lowerCase) > 1;
  const auto folded = [&](const std::string& text) { return caseCounts ? text : lowerCase(text); };
  std::vector<ColumnMatch> matches;
  for (int i = 0; i < sensor.size; ++i) {
    const std::string name = sensor.size == 1 ? names[index] : fmt::format("{}.{}", names[index], i);
    const TableColumn* found = headed ? nullptr : numeric[(wholeRows ? sensor.address : 0) + i];
    for (const TableColumn& column : table.columns) {
      const std::string heading = folded(column.heading);
      if (heading != folded(name) && heading != "sensor." + folded(name)) continue;
      if (found != nullptr) {
        table.failAtHeadings(fmt::format("both {} and {} could be '{}'; remove or rename one", found->name(),
                                         column.name(), name));
      }
      found = &column;
    }
    if (found == nullptr) table.failAtHeadings(fmt::format("no column is headed 'sensor.{}'", name));
    matches.push_back({{.name = name}, found, table.unitOf(*found, std::nullopt, Dimension::Other)});
  }
  return matches;
}

}  // namespace

Dimension Coordinate::dimension() const {
  if (kind == kLinear) return speed ? Dimension::Speed : Dimension::Length;
  if (kind == kAngular) return speed ? Dimension::AngularSpeed : Dimension::Angle;
  return Dimension::Other;
}

std::vector<ColumnMatch> matchColumns(const Table& table, const Task& task, const Term& term) {
  if (term.residual == Residual::Sensor) return matchSensor(table, *task.model, term.sensor);
  return Matcher(table, task, term).match();
}

}  // namespace kinegraph
