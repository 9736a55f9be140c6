#include "app/commands/rollout_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/base/limits.hpp"
#include "sim/base/spelling.hpp"
#include "sim/io/text_file.hpp"
#include "sim/model/mocap.hpp"

namespace kinegraph {
namespace {

using Json = nlohmann::json;
using Numbers = std::vector<double>;

/// Parses with the library, and keeps for each key the line on which it stands.
class LocatedJson {
 public:
  explicit LocatedJson(const std::filesystem::path& file) : file_(file), text_(readTextFile(file)) {
    constexpr int kDeepest = 16;
    for (size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1))
      lineEnds_.push_back(at);
    std::istringstream stream(text_);
    const auto offset = [&] {
      return static_cast<size_t>(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    };
    std::string path;              // of the key being read, such as "worlds[2].weights.qpos"
    std::vector<size_t> pathEnds;  // of the objects that are open
    int worlds = 0;
    const auto note = [&](int depth, Json::parse_event_t event, const Json& parsed) {
      if (depth > kDeepest)
        throw InputError({file_, lineAt(offset())}, "the nesting is too deep for a rollout's input");
      if (event == Json::parse_event_t::object_start) {
        if (pathEnds.size() == 1) path = fmt::format("worlds[{}]", worlds++);
        pathEnds.push_back(path.size());
        offsets_.emplace(path, offset());
      } else if (event == Json::parse_event_t::object_end) {
        pathEnds.pop_back();
      } else if (event == Json::parse_event_t::key) {
        path.resize(pathEnds.back());
        path += (path.empty() ? "" : ".") + parsed.get<std::string>();
        if (!offsets_.emplace(path, offset()).second)
          throw InputError({file_, lineAt(offset())}, path + " is given twice");
      }
      return true;
    };
    try {
      root_ = Json::parse(stream, note);
    } catch (const Json::exception& error) {
      const std::string what = error.what();
      const size_t colon = what.find(": "), start = colon != std::string::npos ? colon : what.find("] ");
      throw InputError({file_, lineAt(offset())}, "not valid JSON: " + what.substr(start + 2));
    }
  }

  const Json& root() const { return root_; }

  int lineOf(const std::string& path) const {
    const auto found = offsets_.find(path);
    return found == offsets_.end() ? 1 : lineAt(found->second);
  }

  [[noreturn]] void fail(const std::string& path, const std::string& message) const {
    throw InputError({file_, lineOf(path)}, path.empty() ? message : path + ": " + message);
  }

 private:
  int lineAt(size_t offset) const {
    const size_t last = std::min(offset, text_.size());
    return 1 +
           static_cast<int>(std::ranges::lower_bound(lineEnds_, last > 0 ? last - 1 : 0) - lineEnds_.begin());
  }

  std::string file_, text_;
  std::vector<size_t> lineEnds_;
  Json root_;
  std::map<std::string, size_t> offsets_;
};

class RolloutReader {
 public:
  RolloutReader(const std::filesystem::path& file, const Model& model) : json_(file), model_(model) {}

  RolloutFile read() const {
    const Json& root = json_.root();
    expectObject(root, "", {"worlds"});
    if (!root.contains("worlds") || !root["worlds"].is_array())
      json_.fail("worlds", "expected a list of worlds");
    if (std::ssize(root["worlds"]) > kMostWorlds)
      json_.fail("worlds", fmt::format("has more than {} worlds", kMostWorlds));
    RolloutFile file;
    for (const Json& world : root["worlds"]) {
      const std::string path = fmt::format("worlds[{}]", file.inputs.size());
      expectObject(world, path,
                   {"qpos", "qvel", "act", "ctrl", "mocap_pos", "mocap_quat", "params", "weights"});
      if (!world.contains("ctrl") || !world["ctrl"].is_array())
        json_.fail(path, "needs ctrl, a list with a row for each step");
      const int steps = static_cast<int>(world["ctrl"].size());
      if (steps > kMostSteps) json_.fail(path + ".ctrl", fmt::format("has more than {} steps", kMostSteps));
      if (!file.inputs.empty() && steps != file.steps) {
        json_.fail(path + ".ctrl",
                   fmt::format("has {} steps, but the first world has {}", steps, file.steps));
      }
      file.steps = steps;
      file.inputs.push_back(readWorld(world, path));
      file.fieldLines.push_back(readFields(world, path + ".params", file.inputs.back()));
      file.weighted.push_back(world.contains("weights"));
    }
    return file;
  }

 private:
  void expectObject(const Json& value, const std::string& path, const std::vector<std::string>& keys) const {
    if (!value.is_object())
      json_.fail(path, fmt::format("expected an object with the keys {}", fmt::join(keys, ", ")));
    for (const auto& item : value.items()) {
      if (std::ranges::find(keys, item.key()) != keys.end()) continue;
      json_.fail(path + (path.empty() ? "" : ".") + item.key(), "unknown key" + didYouMean(item.key(), keys));
    }
  }

  void append(const Json& list, size_t count, const std::string& path, const std::string& subject,
              Numbers& to) const {
    if (!list.is_array() || list.size() != count) {
      json_.fail(path,
                 fmt::format("{}expected a list of {} numbers, not {}", subject, count,
                             list.is_array() ? fmt::format("one of {}", list.size()) : list.type_name()));
    }
    for (const Json& item : list) {
      if (!item.is_number() || std::abs(item.get<double>()) > kLargestInput) {
        json_.fail(path,
                   fmt::format("{}expected numbers within 1e10, not {}", subject, item.dump().substr(0, 40)));
      }
      to.push_back(item.get<double>());
    }
  }

  Numbers numbers(const Json& object, const std::string& path, const char* key,
                  const Numbers& otherwise) const {
    if (!object.contains(key)) return otherwise;
    Numbers values;
    append(object[key], otherwise.size(), path + "." + key, "", values);
    return values;
  }

  void expectRows(const Json& rows, size_t count, const std::string& path, const std::string& what) const {
    if (!rows.is_array() || rows.size() != count)
      json_.fail(path, fmt::format("expected a list of {} rows, one a {}", count, what));
  }

  Numbers readSensorWeights(const Json& weights, const std::string& path, int steps) const {
    Numbers values;
    if (!weights.contains("sensordata")) return values;
    expectRows(weights["sensordata"], steps, path, "step");
    for (int step = 0; step < steps; ++step) {
      append(weights["sensordata"][step], model_.sensorDataSize(), path, fmt::format("row {}: ", step),
             values);
      for (const Sensor& sensor : model_.sensors) {
        const auto own = std::span(values).last(model_.sensorDataSize()).subspan(sensor.address, sensor.size);
        if (!sensor.whyNotSimulated.empty() && std::ranges::count(own, 0.0) != sensor.size)
          json_.fail(path, "weighs a sensor that is not simulated: " + sensor.whyNotSimulated);
      }
    }
    return values;
  }

  Numbers readMocap(const Json& world, const std::string& path, int steps) const {
    Numbers values;
    if (!world.contains("mocap_pos") && !world.contains("mocap_quat")) return values;
    const std::vector<Posed> own = mocapPoses(model_);
    const auto part = [&](const std::string& key, int step, size_t body, const Numbers& otherwise) {
      if (!world.contains(key)) return void(values.insert(values.end(), otherwise.begin(), otherwise.end()));
      expectRows(world[key], steps, path + "." + key, "step");
      expectRows(world[key][step], own.size(), path + "." + key, "mocap body");
      append(world[key][step][body], otherwise.size(), path + "." + key, fmt::format("row {}: ", step),
             values);
    };
    for (int step = 0; step < steps; ++step) {
      if (own.empty()) json_.fail(path, "moves mocap bodies, and the model has none");
      for (size_t body = 0; body < own.size(); ++body) {
        part("mocap_pos", step, body, positionsOf(std::vector{own[body]}));
        part("mocap_quat", step, body, quatsOf(std::vector{own[body]}));
        if (std::ranges::count(std::span(values).last(4), 0.0) == 4)
          json_.fail(path + ".mocap_quat", fmt::format("row {}: a quaternion has length zero", step));
      }
    }
    return values;
  }

  /// Gives their lines.
  PerField<int> readFields(const Json& world, const std::string& path, WorldInput& input) const {
    PerField<int> lines{};
    if (!world.contains("params")) return lines;
    expectObject(world["params"], path, {kFieldNames.begin(), kFieldNames.end()});
    for (int i = 0; i < kFieldCount; ++i) {
      if (!world["params"].contains(kFieldNames[i])) continue;
      const auto field = static_cast<Field>(i);
      const Json& values = world["params"][kFieldNames[i]];
      const std::string where = path + "." + kFieldNames[i];
      const size_t count = fieldOf(model_, field).size(), width = rowWidth(field);
      lines[field] = json_.lineOf(where);
      if (width == 1 || !values.is_array() || values.empty() || !values[0].is_array()) {
        append(values, count, where, "", input.fields[field]);
        continue;
      }
      expectRows(values, count / width, where,
                 field == Field::GeomFriction ? "geom"
                 : width == 3                 ? "body"
                                              : "actuator");
      for (size_t row = 0; row < values.size(); ++row)
        append(values[row], width, where, fmt::format("row {}: ", row), input.fields[field]);
    }
    return lines;
  }

  WorldInput readWorld(const Json& world, const std::string& path) const {
    WorldInput input{numbers(world, path, "qpos", model_.qpos0),
                     numbers(world, path, "qvel", Numbers(model_.nv)),
                     numbers(world, path, "act", Numbers(model_.na))};
    int step = 0;
    for (const Json& row : world["ctrl"])
      append(row, model_.nu(), path + ".ctrl", fmt::format("row {}: ", step++), input.ctrl);
    input.mocap = readMocap(world, path, step);
    if (world.contains("weights")) {
      expectObject(world["weights"], path + ".weights", {"qpos", "qvel", "sensordata"});
      input.qposWeights = numbers(world["weights"], path + ".weights", "qpos", Numbers(model_.nq));
      input.qvelWeights = numbers(world["weights"], path + ".weights", "qvel", Numbers(model_.nv));
      input.sensorWeights = readSensorWeights(world["weights"], path + ".weights.sensordata", step);
    }
    return input;
  }

  LocatedJson json_;
  const Model& model_;
};

Json rowsOf(const Numbers& flat, int rows, int width) {
  Json list = Json::array();
  for (int row = 0; row < rows; ++row)
    list.push_back(Numbers(flat.begin() + row * width, flat.begin() + (row + 1) * width));
  return list;
}

}  // namespace

RolloutFile readRolloutFile(const std::filesystem::path& file, const Model& model) {
  return RolloutReader(file, model).read();
}

std::string resultJson(const Model& model, const RolloutFile& file, size_t world, const WorldResult& result) {
  const int steps = file.steps;
  Json json{{"qpos", rowsOf(result.qpos, steps + 1, model.nq)},
            {"qvel", rowsOf(result.qvel, steps + 1, model.nv)},
            {"act", rowsOf(result.act, steps + 1, model.na)},
            {"sensordata", rowsOf(result.sensordata, steps, model.sensorDataSize())},
            {"contacts", Json::array()}};
  for (const GeomContact& contact : result.contacts)
    json["contacts"].push_back({{"geoms", contact.geoms}, {"dist", contact.dist}});
  if (result.status.divergedAt != kNone) json["diverged_at"] = result.status.divergedAt;
  if (file.weighted[world]) {
    json["gradient"] = {{"qpos", result.byQpos},
                        {"qvel", result.byQvel},
                        {"act", result.byAct},
                        {"ctrl", rowsOf(result.byCtrl, steps, model.nu())}};
    for (int i = 0; i < kFieldCount; ++i) {
      const auto field = static_cast<Field>(i);
      if (file.fieldLines[world][field] == 0) continue;
      const Numbers& flat = result.byFields[field];
      const int width = rowWidth(field);
      json["gradient"]["params"][kFieldNames[i]] =
          width == 1 ? Json(flat) : rowsOf(flat, static_cast<int>(flat.size()) / width, width);
    }
  }
  return json.dump();
}

}  // namespace kinegraph
