#include "sim/sense/device_sensors.hpp"

#include <algorithm>

#include "sim/packed/packing.hpp"
#include "sim/sense/ray_targets.hpp"

namespace kinegraph {
namespace {

IndexRange geomsOf(const Model& model, IndexRange bodies) {
  const auto firstOf = [&](int body) {
    return static_cast<int>(std::ranges::lower_bound(model.geoms, body, {}, &Geom::body) -
                            model.geoms.begin());
  };
  return {firstOf(bodies.begin), firstOf(bodies.end)};
}

/// The coordinate that a joint's limit acts on.
template <class T>
int limitCoordinate(const PackedModel<T>& packed, int dof) {
  const auto row = std::ranges::find_if(
      packed.rows, [&](const Row<T>& it) { return it.kind == RowKind::BallAngle && it.first == dof; });
  return row == packed.rows.end() ? dof : packed.view.nv + static_cast<int>(row - packed.rows.begin());
}

template <class T>
SensedObject<T> packObject(const Model& model, const PackedModel<T>& packed, SensorKind sensor,
                           SensorObject object) {
  const auto [kind, id] = object;
  SensedObject<T> out{.kind = kind, .frame = packed.bodies[0], .shapes = {0, packed.view.geomCount}};
  if (kind == ObjectKind::Body || kind == ObjectKind::XBody) out.frame = packed.bodies[id];
  if (kind == ObjectKind::Geom) out.frame = packed.geoms[id];
  if (kind == ObjectKind::Site) out.frame = packed.sites[id];
  if (kind == ObjectKind::Camera) out.frame = packed.attach(model.cameras[id].body, model.cameras[id].pose);
  out.bodies = {out.frame.body, packed.linkBodies[out.frame.body].subtreeEnd};

  if (kind == ObjectKind::Body) out.shapes = geomsOf(model, {id, id + 1});
  if (kind == ObjectKind::XBody) out.shapes = geomsOf(model, out.bodies);
  if (kind == ObjectKind::Geom) out.shapes = {id, id + 1};
  if (kind == ObjectKind::Site) out.shapes = {packed.view.geomCount + id, packed.view.geomCount + id + 1};

  if (kind == ObjectKind::Joint) out.index = model.joints[id].dofAddress;
  if (sensor >= SensorKind::JointLimitPos && sensor <= SensorKind::JointLimitFrc)
    out.index = limitCoordinate(packed, out.index);
  if (kind == ObjectKind::Tendon) out.index = packed.tendonCoordinates[id];
  if (kind == ObjectKind::Actuator)
    out.index = static_cast<int>(std::ranges::find(packed.actuators, id, &PackedActuator<T>::id) -
                                 packed.actuators.begin());
  return out;
}

bool isTransparent(const Model& model, const Geom& geom) {
  return (geom.material == kNone ? geom.rgba : model.materials[geom.material].rgba)[3] == 0;
}

/// Gives the place of the first.
template <class T>
int addTaxels(const Mesh& mesh, std::vector<Vec3<T>>& vectors) {
  const int first = static_cast<int>(vectors.size());
  for (size_t i = 0; i < mesh.vertices.size(); ++i) {
    vectors.push_back(mesh.vertices[i].as<T>());
    for (size_t k = 0; k < 2; ++k)
      vectors.push_back(mesh.tangents.empty() ? Vec3<T>{} : mesh.tangents[2 * i + k].as<T>());
  }
  return first;
}

/// Without a hull, every vertex may be a corner.
template <class T>
void addOutline(const Model& model, SensedShape<T>& target, std::vector<Vec3<T>>& vectors) {
  if (target.shape.type != GeomType::Mesh || target.corners.size() > 0) return;
  const Mesh& mesh = model.meshes[target.shape.asset];
  const std::vector<Vec3d>& corners = mesh.hull.vertices;
  const auto size = [&] { return static_cast<int>(vectors.size()); };
  target.corners.begin = size();
  for (const Vec3d& corner : corners) vectors.push_back(corner.as<T>());
  for (size_t i = 0; corners.empty() && i < mesh.vertices.size(); ++i)
    vectors.push_back(mesh.vertices[i].as<T>());
  target.corners.end = size();
  for (const auto& [a, b, c] : mesh.hull.triangles)
    vectors.push_back(normalized(cross(corners[b] - corners[a], corners[c] - corners[a])).template as<T>());
  target.normals = {target.corners.end, size()};
}

template <class T>
SensedShape<T> packSite(const PackedModel<T>& packed, const Site& site) {
  return {packed.attach(site.body, site.pose * site.meshPose),
          {site.mesh == kNone ? site.type : GeomType::Mesh, site.mesh, site.size.as<T>()}};
}

}  // namespace

template <class T>
DeviceSensors<T>::DeviceSensors(Device& device, const Model& model, const std::vector<int>& chosen,
                                const ShapeAssets<T>& assets) {
  const PackedModel<T> packed = packModel<T>(model, Contacts::Off);
  std::vector<PackedSensor<T>> sensors;
  std::vector<Vec3<T>> vectors;
  for (const int index : chosen) {
    const Sensor& sensor = model.sensors[index];
    sensors.push_back({.kind = sensor.kind,
                       .need = needOf(model, sensor),
                       .columns = {view_.width, view_.width + sensor.size},
                       .object = packObject(model, packed, sensor.kind, sensor.object),
                       .reference = packObject(model, packed, sensor.kind, sensor.reference),
                       .cutoff = T(sensor.cutoff),
                       .data = sensor.data,
                       .slots = sensor.slots,
                       .reduction = sensor.reduction});
    if (sensor.mesh != kNone) sensors.back().firstTaxel = addTaxels(model.meshes[sensor.mesh], vectors);
    view_.width += sensor.size;
    view_.need = std::max(view_.need, sensors.back().need);
  }

  const bool castsRays = std::ranges::count(sensors, SensorKind::Rangefinder, &PackedSensor<T>::kind) > 0;
  RayTargets<T> targets;
  std::vector<SensedShape<T>> shapes;
  for (const Geom& geom : model.geoms) {
    const bool stopsRays = castsRays && !isTransparent(model, geom);
    const Shape<T> shape{geom.type, geom.asset, geom.size.as<T>()};
    shapes.push_back({packed.attach(geom.body, geom.pose), shape, stopsRays,
                      stopsRays ? targets.treeOf(model, shape) : IndexRange{}});
  }
  for (const Site& site : model.sites) shapes.push_back(packSite(packed, site));
  for (const PackedSensor<T>& sensor : sensors) {
    const IndexRange own = sensor.object.shapes;
    if (sensor.kind == SensorKind::Touch)
      shapes[own.begin].nodes = targets.treeOf(model, shapes[own.begin].shape);
    if (sensor.kind != SensorKind::Protrusion) continue;
    addOutline(model, shapes[sensor.reference.shapes.begin], vectors);
    for (int i = own.begin; i < own.end; ++i) addOutline(model, shapes[i], vectors);
  }

  vectors_ = {device, vectors};
  sensors_ = {device, sensors};
  shapes_ = {device, shapes};
  nodes_ = {device, targets.nodes};
  triangles_ = {device, targets.triangles};
  view_ = {static_cast<int>(sensors.size()),
           view_.width,
           view_.need,
           model.options.magnetic.as<T>(),
           sensors_.data(),
           shapes_.data(),
           nodes_.data(),
           triangles_.data(),
           vectors_.data(),
           assets};
}

SensorNeed needOf(const Model& model, const Sensor& sensor) {
  // Adhesion acts along the normals of contacts.
  const auto adheres = [](const Actuator& actuator) { return actuator.transmission == Transmission::Body; };
  const bool onContacts =
      sensor.object.kind == ObjectKind::Actuator
          ? adheres(model.actuators[sensor.object.id])
          : sensor.kind == SensorKind::JointActuatorFrc && std::ranges::any_of(model.actuators, adheres);
  return onContacts ? SensorNeed::Solution : infoOf(sensor.kind).need;
}

std::vector<int> simulatedSensors(const Model& model) {
  std::vector<int> sensors;
  for (int i = 0; i < std::ssize(model.sensors); ++i) {
    if (model.sensors[i].whyNotSimulated.empty()) sensors.push_back(i);
  }
  return sensors;
}

template class DeviceSensors<float>;
template class DeviceSensors<double>;

}  // namespace kinegraph
