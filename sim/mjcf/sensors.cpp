// Sensors. None changes the motion, so a faulty or unsupported one costs a warning, and not the model.
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <span>

#include "sim/mjcf/compilation.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

constexpr int kMostSensorNumbers = 1 << 20;  // of all sensors together

/// A word of the attribute `data`, and the numbers that it stands for.
struct DataField {
  std::string_view name;
  int size;
};
constexpr std::array<DataField, 6> kRangeFields{
    {{"dist", 1}, {"dir", 3}, {"origin", 3}, {"point", 3}, {"normal", 3}, {"depth", 1}}};
constexpr std::array<DataField, 9> kContactFields{{{"found", 1},
                                                   {"force", 3},
                                                   {"torque", 3},
                                                   {"dist", 1},
                                                   {"pos", 3},
                                                   {"normal", 3},
                                                   {"tangent", 3},
                                                   {"linvel", 3},
                                                   {"angvel", 3}}};

/// A word that is no number gives NaN.
std::vector<double> numbersIn(std::string_view text) {
  std::vector<double> numbers;
  for (std::string_view word : split(text)) {
    word.remove_prefix(word.starts_with('+'));
    double& value = numbers.emplace_back(NAN);
    if (std::from_chars(word.begin(), word.end(), value).ptr != word.end()) value = NAN;
  }
  return numbers;
}

/// A count that may be out of all bounds, as one that is at most just past the limit.
int boundedSize(double size) {
  return size > 0 ? static_cast<int>(std::min(size, kMostSensorNumbers + 1.0)) : 0;
}

/// Throws InputError for a sensor that cannot be simulated, once it has the size that can be known.
class SensorReader {
 public:
  SensorReader(const Node& node, const Compilation& compilation, Sensor& sensor)
      : node_(node), compilation_(compilation), model_(compilation.model), sensor_(sensor) {}

  void read() {
    const auto* info = std::ranges::find(kSensorKinds, node_.tag,
                                         [](const SensorKindInfo& it) { return std::string_view(it.name); });
    if (info == kSensorKinds.end()) {
      sensor_.size = node_.tag == "camprojection" ? 2 : node_.tag == "user" ? count("dim", 0) : pluginSize();
      node_.fail("this kind of sensor is not supported");
    }
    sensor_.kind = static_cast<SensorKind>(info - kSensorKinds.begin());
    sensor_.size = info->size;
    if (sensor_.kind == SensorKind::Rangefinder) readRangeLayout();
    if (sensor_.kind == SensorKind::Contact) readContactLayout();
    if (sensor_.kind == SensorKind::Tactile) readTaxels();
    sensor_.cutoff = number("cutoff", 0);
    readHistory();
    readObjects();
    if (sensor_.kind == SensorKind::InsideSite && node_.text("enclosed") == "true") readEnclosed();
  }

 private:
  double number(std::string_view attribute, double otherwise) const {
    const std::vector<double> given = numbersIn(node_.text(attribute));
    if (given.empty()) return otherwise;
    if (!isFinite(given.front()) || given.front() < 0 || given.front() >= 1e30)
      node_.failAt(attribute, fmt::format("{} must be a number, and not negative", attribute));
    return given.front();
  }
  int count(std::string_view attribute, int otherwise) const {
    return static_cast<int>(std::min<double>(number(attribute, otherwise), kMostSensorNumbers));
  }

  /// Gives their size.
  int readData(std::span<const DataField> fields) {
    std::vector<std::string_view> words = split(node_.text("data"));
    if (words.empty()) words = {fields.front().name};
    int size = 0;
    auto next = fields.begin();
    for (const std::string_view word : words) {
      next = std::ranges::find(next, fields.end(), word, &DataField::name);
      if (next == fields.end())
        node_.failAt("data", fmt::format("data {} is unknown, or out of order", inQuotes(word)));
      sensor_.data |= 1U << (next - fields.begin());
      size += next++->size;
    }
    return size;
  }

  /// Only MuJoCo's own plugin has a size that can be known.
  int pluginSize() const {
    std::string_view plugin = node_.text("plugin");
    const Node* settings = &node_;
    for (const Node* declared : sectionItems(compilation_.root, "extension")) {
      for (const Node& instance : declared->children) {
        if (!node_.has("instance") || instance.text("name") != node_.text("instance")) continue;
        plugin = declared->text("plugin");
        settings = &instance;
      }
    }
    if (plugin != "mujoco.sensor.touch_grid") return 0;
    double size = 1;
    for (const Node& config : settings->children) {
      if (config.text("key") != "size" && config.text("key") != "nchannel") continue;
      for (const double factor : numbersIn(config.text("value"))) size *= factor;
    }
    return boundedSize(size);
  }

  void readRangeLayout() {
    sensor_.size = readData(kRangeFields);
    if (!node_.has("camera")) return;
    const auto [width, height] = model_.cameras[compilation_.resolve(node_, "camera")].resolution;
    sensor_.size = boundedSize(static_cast<double>(width) * height * sensor_.size);
    node_.fail("a camera's rays are not supported");
  }

  void readTaxels() {
    if (!node_.has("mesh")) node_.fail("it needs a mesh, whose vertices are its taxels");
    sensor_.mesh = compilation_.resolve(node_, "mesh");
    sensor_.size = 3 * static_cast<int>(model_.meshes[sensor_.mesh].vertices.size());
  }

  void readHistory() {
    constexpr std::array<std::string_view, 3> kInterpolations{"zoh", "linear", "cubic"};
    SensorHistory& history = sensor_.history;
    history = {.delay = number("delay", 0), .period = number("interval", 0)};
    if (!history.lags()) return;
    history.samples = count("nsample", 0);
    if (history.samples == 0) node_.fail("a delay or an interval needs nsample");
    if (const std::vector<double> given = numbersIn(node_.text("interval")); given.size() > 1)
      history.phase = given[1];
    if (!isFinite(history.phase) || history.phase > 0 ||
        (history.phase < 0 && history.phase <= -history.period))
      node_.failAt("interval", "the phase of an interval must be in (-period, 0]");
    const auto* found = node_.has("interp") ? std::ranges::find(kInterpolations, node_.text("interp"))
                                            : kInterpolations.begin();
    if (found == kInterpolations.end()) node_.failAt("interp", "interp must be zoh, linear or cubic");
    history.interpolation = static_cast<Interpolation>(found - kInterpolations.begin());
  }

  void readContactLayout() {
    constexpr std::array<std::string_view, 4> kReductions{"none", "mindist", "maxforce", "netforce"};
    const auto* reduction =
        node_.has("reduce") ? std::ranges::find(kReductions, node_.text("reduce")) : kReductions.begin();
    if (reduction == kReductions.end())
      node_.failAt("reduce", "reduce must be none, mindist, maxforce or netforce");
    sensor_.reduction = static_cast<ContactReduction>(reduction - kReductions.begin());
    sensor_.slots = count("num", 1);
    sensor_.size = sensor_.slots * readData(kContactFields);
  }

  SensorObject named(const std::string& attribute, ObjectKind kind) const {
    constexpr std::array kKinds{"", "body", "body", "geom", "site", "camera", "joint", "tendon", "actuator"};
    Attribute reference = *node_.find(attribute);
    reference.refersTo = kKinds[static_cast<int>(kind)];
    const Node asking{.tag = node_.tag, .place = node_.place, .attributes = {reference}};
    const int id = compilation_.resolve(asking, attribute);
    if (kind == ObjectKind::Camera && model_.cameras[id].tracking != Tracking::Fixed)
      node_.failAt(attribute, "the frame of a camera that tracks is not supported");
    return {kind, id};
  }

  /// The first of these attributes that is there.
  SensorObject anyOf(std::initializer_list<std::pair<std::string, ObjectKind>> choices) const {
    for (const auto& [attribute, kind] : choices) {
      if (node_.has(attribute)) return named(attribute, kind);
    }
    return {};
  }

  SensorObject frame(const std::string& type, const std::string& name) const {
    constexpr std::array<std::string_view, 5> kTypes{"body", "xbody", "geom", "site", "camera"};
    if (!node_.has(name)) return {};
    const auto* found = std::ranges::find(kTypes, node_.text(type));
    if (found == kTypes.end()) node_.failAt(type, type + " must be body, xbody, geom, site or camera");
    return named(name, static_cast<ObjectKind>(found - kTypes.begin() + 1));
  }

  SensorObject shapes(const std::string& side) const {
    return anyOf({{"geom" + side, ObjectKind::Geom},
                  {"body" + side, ObjectKind::Body},
                  {"subtree" + side, ObjectKind::XBody},
                  {"site" + side, ObjectKind::Site}});
  }

  SensorObject required(SensorObject object, ObjectKind kind = ObjectKind::None) const {
    if (object.kind == ObjectKind::None || (kind != ObjectKind::None && object.kind != kind))
      node_.fail("it does not name what a sensor of its kind measures");
    return object;
  }

  void readObjects() {
    using enum SensorKind;
    const SensorKind kind = sensor_.kind;
    const SensorObject site = anyOf({{"site", ObjectKind::Site}});
    if (kind <= Rangefinder) {
      sensor_.object = required(site);
    } else if (kind <= TendonLimitFrc) {
      readPart();
    } else if (kind <= FrameAngAcc || kind == InsideSite) {
      sensor_.object = required(frame("objtype", "objname"));
      sensor_.reference = kind == InsideSite ? required(site) : frame("reftype", "refname");
    } else if (kind <= SubtreeAngMom) {
      sensor_.object = required(anyOf({{"body", ObjectKind::XBody}}));
    } else if (kind == Contact) {
      sensor_.object = site.kind == ObjectKind::None ? shapes("1") : site;
      sensor_.reference = shapes("2");
    } else if (kind == Tactile) {
      sensor_.object = required(anyOf({{"geom", ObjectKind::Geom}}));
    } else if (kind <= FromTo) {
      sensor_.object = required(shapes("1"));
      sensor_.reference = required(shapes("2"));
      checkHulls();
    }
  }

  void readEnclosed() {
    sensor_.kind = SensorKind::Protrusion;
    const auto [kind, id] = sensor_.object;
    bool any = kind == ObjectKind::Site;
    for (int i = 0; i < std::ssize(model_.geoms); ++i) {
      int body = model_.geoms[i].body;
      while (kind == ObjectKind::XBody && body > id) body = model_.bodies[body].parent;
      if (kind == ObjectKind::Geom ? i != id : kind > ObjectKind::XBody || body != id) continue;
      if (model_.geoms[i].type <= GeomType::HeightField)
        node_.failAt("enclosed", "no site can enclose a plane or a height field");
      any = true;
    }
    if (!any) node_.failAt("enclosed", "enclosed needs a geom, a site, or a body with geoms");
  }

  void checkHulls() const {
    for (const auto& [kind, id] : {sensor_.object, sensor_.reference}) {
      for (int i = 0; i < std::ssize(model_.geoms); ++i) {
        const Geom& geom = model_.geoms[i];
        const bool measured =
            kind == ObjectKind::Geom ? i == id : kind != ObjectKind::Site && geom.body == id;
        if (measured && geom.type == GeomType::Mesh && model_.meshes[geom.asset].hull.vertices.empty())
          node_.fail("one of its meshes has no hull; name that geom as geom1 or geom2");
      }
    }
  }

  void readPart() {
    const std::string& tag = node_.tag;
    const ObjectKind kind = tag.starts_with("tendon")     ? ObjectKind::Tendon
                            : tag.starts_with("actuator") ? ObjectKind::Actuator
                                                          : ObjectKind::Joint;
    sensor_.object = required(anyOf({{"joint", ObjectKind::Joint},
                                     {"tendon", ObjectKind::Tendon},
                                     {"actuator", ObjectKind::Actuator}}),
                              kind);
    if (kind != ObjectKind::Joint || tag.starts_with("jointlimit")) return;
    if (dofCount(model_.joints[sensor_.object.id].type) != (tag.starts_with("ball") ? 3 : 1))
      node_.failAt("joint",
                   tag.starts_with("ball") ? "it needs a ball joint" : "it needs a hinge or a slide");
  }

  const Node& node_;
  const Compilation& compilation_;
  const Model& model_;
  Sensor& sensor_;
};

}  // namespace

void compileSensors(Compilation& compilation) {
  Model& model = compilation.model;
  const Node option = mergedSection(compilation.root, "option");
  option.read("magnetic", model.options.magnetic);
  const bool disabled = mergedSection(option, "flag").text("sensor") == "disable";
  for (const Node* node : sectionItems(compilation.root, "sensor")) {
    Sensor sensor{.address = model.sensorDataSize()};
    identify(*node, sensor);
    try {
      SensorReader(*node, compilation, sensor).read();
      if (disabled) sensor.whyNotSimulated = "the flag 'sensor' is disabled";
    } catch (const InputError& fault) {
      sensor.whyNotSimulated = fault.what();
      compilation.reading.warnings.add({}, fault.what() + std::string("; the sensor reads nothing"));
    }
    if (sensor.address + sensor.size > kMostSensorNumbers && !sensor.whyNotSimulated.empty()) {
      sensor.size = 0;
      compilation.reading.warnings.add(node->place, "this sensor is too large to take a place in sensordata");
    }
    if (sensor.address + sensor.size > kMostSensorNumbers)
      node->fail(fmt::format("the sensors have more than {} numbers", kMostSensorNumbers));
    model.sensors.push_back(std::move(sensor));
  }
}

}  // namespace kinegraph::mjcf
