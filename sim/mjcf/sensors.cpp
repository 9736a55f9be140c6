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

/// Throws InputError for a sensor that cannot be simulated, once it has the size that can be known.
class SensorReader {
 public:
  SensorReader(const Node& node, const Compilation& compilation, Sensor& sensor)
      : node_(node), compilation_(compilation), model_(compilation.model), sensor_(sensor) {}

  void read() {
    const auto* info = std::ranges::find(kSensorKinds, node_.tag,
                                         [](const SensorKindInfo& it) { return std::string_view(it.name); });
    if (info == kSensorKinds.end()) {
      sensor_.size = node_.tag == "camprojection" ? 2 : node_.tag == "user" ? count("dim", 0) : 0;
      node_.fail("this kind of sensor is not supported");
    }
    sensor_.kind = static_cast<SensorKind>(info - kSensorKinds.begin());
    sensor_.size = info->size;
    if (node_.has("camera")) node_.fail("a camera's rays are not supported");
    if (sensor_.kind == SensorKind::Rangefinder) sensor_.size = readData(kRangeFields);
    if (sensor_.kind == SensorKind::Contact) readContactLayout();
    sensor_.cutoff = number("cutoff", 0);
    if (number("delay", 0) > 0 || number("interval", 0) > 0)
      node_.fail("a delay or an interval is not supported");
    if (node_.text("enclosed") == "true") node_.failAt("enclosed", "enclosed is not supported");
    readObjects();
  }

 private:
  double number(std::string_view attribute, double otherwise) const {
    const std::vector<std::string_view> words = split(node_.text(attribute));
    if (words.empty()) return otherwise;
    double value = -1;
    const std::string_view word = words.front().substr(words.front().starts_with('+'));
    if (std::from_chars(word.begin(), word.end(), value).ptr != word.end() || std::isnan(value) ||
        value < 0 || value >= 1e30)
      node_.failAt(attribute, fmt::format("{} must be a number, and not negative", attribute));
    return value;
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
    } else if (kind <= FromTo) {
      sensor_.object = required(shapes("1"));
      sensor_.reference = required(shapes("2"));
      checkHulls();
    }
    const bool takesVolumes = kind == Touch || (kind >= InsideSite && kind <= Contact);
    for (const SensorObject& object :
         {kind == InsideSite ? SensorObject{} : sensor_.object, sensor_.reference}) {
      if (takesVolumes && object.kind == ObjectKind::Site && model_.sites[object.id].type == GeomType::Mesh)
        node_.fail("the volume of a mesh site is not supported");
    }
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
    if (sensor.address + sensor.size > kMostSensorNumbers)
      node->fail(fmt::format("the sensors have more than {} numbers", kMostSensorNumbers));
    model.sensors.push_back(std::move(sensor));
  }
}

}  // namespace kinegraph::mjcf
