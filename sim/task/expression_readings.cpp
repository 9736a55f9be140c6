#include "sim/task/expression_readings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

/// Metres: as far as `distance` looks unless it is told.
constexpr double kFarthest = 100;
constexpr size_t kMostGapPairs = 100'000;

const std::string& nameIn(const Syntax& part, const char* kind) {
  if (part.kind != Syntax::Kind::Name) {
    throw ExpressionError(part.offset,
                          fmt::format("expected the name of {}; one with more than letters, digits "
                                      "and '_' goes in quotes",
                                      kind));
  }
  return part.text;
}

int indexOf(const Syntax& part, const std::vector<std::string>& names, const std::string& kind) {
  const std::string article = kind.starts_with('a') ? "an " : "a ";
  return at(part, [&] { return findName(names, nameIn(part, (article + kind).c_str()), kind, {}); });
}

Symbols symbolsOf(const Vec3<Symbol>& v) { return {v.x, v.y, v.z}; }
Symbols slice(const Symbols& all, int first, int count) {
  return {all.begin() + first, all.begin() + first + count};
}

Sensor madeUp(SensorKind kind, SensorObject object, int size) {
  Sensor sensor;
  sensor.kind = kind;
  sensor.object = object;
  sensor.size = size;
  return sensor;
}

SensorObject objectAt(FrameId frame) {
  constexpr std::array kKinds{ObjectKind::XBody, ObjectKind::Site, ObjectKind::Geom};
  return {kKinds[static_cast<int>(frame.kind)], frame.id};
}

}  // namespace

Readings::Readings(const Task& task, Formula& formula, Expression& expression)
    : task_(task), model_(*task.model), formula_(formula), expression_(expression) {}

const std::vector<std::pair<std::string, Readings::Reader>>& Readings::ofOnePart() {
  using R = Readings;
  using Name = const Syntax&;
  static const std::vector<std::pair<std::string, Reader>> kReaders{
      {"pos", [](R& r, Name name) { return symbolsOf(r.pose(name).pos); }},
      {"quat", [](R& r, Name name) { return slice(r.load(Op::Pose, r.frameOf(name)), 3, 4); }},
      {"xaxis", [](R& r, Name name) { return symbolsOf(r.pose(name).quat.xAxis()); }},
      {"yaxis", [](R& r, Name name) { return symbolsOf(r.pose(name).quat.yAxis()); }},
      {"zaxis", [](R& r, Name name) { return symbolsOf(r.pose(name).quat.zAxis()); }},
      {"vel", [](R& r, Name name) { return slice(r.load(Op::Velocity, r.unsteeredFrameOf(name)), 3, 3); }},
      {"angvel", [](R& r, Name name) { return slice(r.load(Op::Velocity, r.unsteeredFrameOf(name)), 0, 3); }},
      {"com", [](R& r, Name name) { return r.load(Op::MassCentre, r.frameOf(name)); }},
      {"comvel", [](R& r, Name name) { return r.load(Op::MassVelocity, r.unsteeredFrameOf(name)); }},
      {"angmom",
       [](R& r, Name name) {
         const int body = bodyOf(r.model_, r.unsteeredFrameOf(name));
         return r.sense(madeUp(SensorKind::SubtreeAngMom, {ObjectKind::Body, body}, 3));
       }},
      {"ground",
       [](R& r, Name name) {
         Sensor plumb = madeUp(SensorKind::Rangefinder, objectAt(r.frameOf(name)), 3);
         plumb.data = kRangePoint | kRangePlumb;
         return slice(r.sense(plumb), 2, 1);
       }},
      {"qpos",
       [](R& r, Name name) { return r.joint(indexOf(name, namesOf(r.model_.joints), "joint"), false); }},
      {"qvel",
       [](R& r, Name name) { return r.joint(indexOf(name, namesOf(r.model_.joints), "joint"), true); }},
      {"force",
       [](R& r, Name name) { return r.force(indexOf(name, namesOf(r.model_.actuators), "actuator")); }},
      {"action",
       [](R& r, Name name) {
         const std::vector<Action>& actions = r.task_.actionSpace.actions;
         const auto found =
             std::ranges::find(actions, indexOf(name, controlNames(r.task_), "actuator"), &Action::actuator);
         if (found == actions.end()) throw InputError(fmt::format("the task does not drive '{}'", name.text));
         return r.load(Op::Action, {.id = static_cast<int>(found - actions.begin())});
       }},
      {"sensor", [](R& r, Name name) {
         const Sensor& sensor = r.model_.sensors[indexOf(name, namesOf(r.model_.sensors), "sensor")];
         if (const auto reason = whyUnreadable(sensor)) throw InputError("this sensor " + *reason);
         return r.sense(sensor);
       }}};
  return kReaders;
}

std::vector<std::string> Readings::names() {
  std::vector<std::string> all{"distance", "contact_force", "contact_normal"};
  for (const auto& [name, reader] : ofOnePart()) all.push_back(name);
  return all;
}

Symbols Readings::read(const Syntax& call) {
  if (call.text == "distance") return distance(call);
  if (call.text == "contact_force") return contact(call, kContactForce);
  if (call.text == "contact_normal") return contact(call, kContactNormal);
  if (call.parts.empty()) {
    if (std::optional<Symbols> all = readAll(call.text)) return *all;
    throw InputError(fmt::format("{}() needs a name", call.text));
  }
  const Reader reader =
      std::ranges::find(ofOnePart(), call.text, &std::pair<std::string, Reader>::first)->second;
  Symbols all;
  for (const Syntax& name : call.parts)
    std::ranges::copy(at(name, [&] { return reader(*this, name); }), std::back_inserter(all));
  return all;
}

std::optional<Symbols> Readings::readAll(const std::string& function) {
  Symbols all;
  if (function == "qpos" || function == "qvel") {
    for (const int index : Anatomy(model_).postureJoints)
      std::ranges::copy(joint(index, function == "qvel"), std::back_inserter(all));
  } else if (function == "force") {
    for (int i = 0; i < std::ssize(model_.actuators); ++i) all.push_back(force(i)[0]);
  } else if (function == "action") {
    for (int i = 0; i < task_.actionSpace.size(); ++i) all.push_back(load(Op::Action, {.id = i})[0]);
  } else {
    return std::nullopt;
  }
  return all;
}

Symbols Readings::command() {
  if (!task_.commands) throw InputError("the task has no [command]");
  Symbols all(3);
  for (int i = 0; i < 3; ++i) all[i] = load(Op::Command, {.id = i})[0];
  return all;
}

Symbols Readings::load(Op op, FrameId item) {
  const Symbol first = formula_.add(op, {}, {}, item);
  Symbols all(widthOf(op), first);
  for (int part = 0; part < widthOf(op); ++part) all[part].part = part;
  return all;
}

Pose<Symbol> Readings::poseOf(FrameId frame) {
  const Symbols numbers = load(Op::Pose, frame);
  return {Vec3<Symbol>::load(numbers.data()), Quat<Symbol>::load(numbers.data() + 3)};
}

FrameId Readings::frameOf(const Syntax& name) const {
  return at(name, [&] { return findFrame(model_, nameIn(name, "a site, body or geom"), {}); });
}

FrameId Readings::unsteeredFrameOf(const Syntax& name) const {
  const FrameId frame = frameOf(name);
  if (const auto reason = whyNoVelocity(task_, frame)) throw InputError(*reason);
  return frame;
}

Symbols Readings::joint(int index, bool speed) {
  const Joint& own = model_.joints[index];
  const int count = dofCount(own.type), turning = speed || count == 1 ? 0 : 3;
  Symbols all;
  for (int i = 0; i < count - turning; ++i)
    all.push_back(load(speed ? Op::Speed : Op::Position, {.id = own.dofAddress + i})[0]);
  if (turning > 0)
    std::ranges::copy(load(Op::Turn, {.id = own.dofAddress + count - 3}), std::back_inserter(all));
  return all;
}

Symbols Readings::sense(const Sensor& sensor) {
  int first = 0;
  for (const Sensor& before : expression_.sensors) first += before.size;
  expression_.sensors.push_back(sensor);
  Symbols all(sensor.size);
  for (int i = 0; i < sensor.size; ++i) all[i] = load(Op::Sensor, {.id = first + i})[0];
  return all;
}

Symbols Readings::force(int actuator) {
  return sense(madeUp(SensorKind::ActuatorFrc, {ObjectKind::Actuator, actuator}, 1));
}

std::vector<FrameId> Readings::partsOf(const Syntax& set) const {
  std::vector<FrameId> parts;
  if (set.kind == Syntax::Kind::List) {
    for (const Syntax& entry : set.parts) std::ranges::copy(partsOf(entry), std::back_inserter(parts));
  } else if (set.kind == Syntax::Kind::Call && set.text == "tree" && set.parts.size() == 1) {
    const int top = indexOf(set.parts[0], namesOf(model_.bodies), "body");
    for (int body = top; body < std::ssize(model_.bodies) && isBelow(model_, body, top); ++body) {
      if (!geomsOf(model_, {FrameKind::Body, body}).empty()) parts.push_back({FrameKind::Body, body});
    }
  } else {
    parts.push_back(at(set, [&] { return findSolid(model_, nameIn(set, "a body or a geom"), {}); }));
  }
  if (parts.empty()) throw ExpressionError(set.offset, "this holds no geom that can collide");
  if (parts.size() > model_.geoms.size() + model_.bodies.size())
    throw ExpressionError(set.offset, "this list is longer than the model's of bodies and geoms");
  return parts;
}

std::vector<int> Readings::measurableGeoms(const Syntax& set, FrameId part) const {
  std::vector<int> geoms = geomsOf(model_, part);
  const std::string name = frameName(model_, part);
  if (geoms.empty())
    throw ExpressionError(set.offset, fmt::format("'{}' has no geom that can collide", name));
  for (const int index : geoms) {
    const Geom& geom = model_.geoms[index];
    if (geom.type == GeomType::Mesh && model_.meshes[geom.asset].hull.vertices.empty())
      throw ExpressionError(set.offset,
                            fmt::format("'{}' is a mesh that cannot collide, so it has no hull", name));
  }
  return geoms;
}

Symbols Readings::distance(const Syntax& call) {
  const bool told = call.parts.size() == 3 && call.parts[2].kind == Syntax::Kind::Number;
  if (call.parts.size() != 2 && !told)
    throw InputError(
        "distance() takes two sets of bodies or geoms, and may take a number of metres to look no further "
        "than");
  if (!pairs_) pairs_.emplace(model_);
  std::vector<int> others;
  for (const FrameId part : partsOf(call.parts[1]))
    std::ranges::copy(measurableGeoms(call.parts[1], part), std::back_inserter(others));
  Symbols rows;
  size_t count = 0;
  for (const Gap& gap : expression_.gaps) count += gap.pairs.size();
  for (const FrameId part : partsOf(call.parts[0])) {
    const Gap gap{pairs_->between(measurableGeoms(call.parts[0], part), others),
                  told ? call.parts[2].number : kFarthest};
    if (gap.pairs.empty()) {
      rows.emplace_back(gap.reach);
      continue;
    }
    count += gap.pairs.size();
    if (count > kMostGapPairs)
      throw InputError(fmt::format("an expression may measure {} pairs of geoms", kMostGapPairs));
    const auto index = std::ranges::find(expression_.gaps, gap) - expression_.gaps.begin();
    if (index == std::ssize(expression_.gaps)) expression_.gaps.push_back(gap);
    rows.push_back(load(Op::Gap, {.id = static_cast<int>(index)})[0]);
  }
  if (std::ranges::all_of(rows, &Symbol::isConstant))
    throw InputError("the model lets none of these geoms touch");
  return rows;
}

Symbols Readings::contact(const Syntax& call, ContactData data) {
  if (call.parts.empty() || call.parts.size() > 2)
    throw InputError(call.text +
                     "() takes a body, a geom or a tree(), and may take a second that touches it");
  const auto objectOf = [&](const Syntax& set) {
    const std::vector<FrameId> parts = partsOf(set);
    if (set.kind == Syntax::Kind::List) throw ExpressionError(set.offset, "a list is not supported here");
    if (set.kind == Syntax::Kind::Call)
      return SensorObject{ObjectKind::XBody, indexOf(set.parts[0], namesOf(model_.bodies), "body")};
    return SensorObject{parts[0].kind == FrameKind::Body ? ObjectKind::Body : ObjectKind::Geom, parts[0].id};
  };
  Sensor sensor = madeUp(SensorKind::Contact, objectOf(call.parts[0]), 3);
  if (call.parts.size() == 2) sensor.reference = objectOf(call.parts[1]);
  sensor.data = data;
  sensor.reduction = data == kContactForce ? ContactReduction::NetForce : ContactReduction::MaxForce;
  // The sensor has what the first does to the second.
  return symbolsOf(-Vec3<Symbol>::load(sense(sensor).data()));
}

}  // namespace kinegraph
