#include "tests/collide/shape_pair.hpp"

#include <fmt/format.h>

#include <map>
#include <stdexcept>

#include "sim/collide/narrow_phase.hpp"
#include "sim/math/dual.hpp"
#include "sim/model/model.hpp"

namespace kinegraph::test {
namespace {

MujocoModel compile(const std::string& a, const std::string& b, double margin, bool multiCcd) {
  const std::string xml = fmt::format(
      R"(<mujoco><option ccd_tolerance="1e-8" ccd_iterations="200"><flag multiccd="{}"/></option>{}<worldbody>
           <geom {} margin="{}"/><body><freejoint/><geom {}/></body>
         </worldbody></mujoco>)",
      multiCcd ? "enable" : "disable", assetsFor(a + b), a, margin, b);
  return compileInMujoco(xml);
}

Vec3d meshVertex(const mjModel& model, int mesh, int vertex) {
  return Vec3<float>::load(model.mesh_vert + 3 * (model.mesh_vertadr[mesh] + vertex)).as<double>();
}

/// MuJoCo's own hulls and heights, so that the geoms' frames are the same on both sides.
Model assetsOf(const mjModel& reference) {
  Model model;
  for (int mesh = 0; mesh < reference.nmesh; ++mesh) {
    ConvexHull& hull = model.meshes.emplace_back().hull;
    if (reference.mesh_graphadr[mesh] < 0) continue;
    for (int v = 0; v < reference.mesh_vertnum[mesh]; ++v)
      hull.vertices.push_back(meshVertex(reference, mesh, v));
    const int* graph = reference.mesh_graph + reference.mesh_graphadr[mesh];
    const int* face = graph + 2 + 3 * graph[0] + 3 * graph[1];
    for (int f = 0; f < graph[1]; ++f, face += 3) hull.triangles.push_back({face[0], face[1], face[2]});
  }
  for (int field = 0; field < reference.nhfield; ++field) {
    const double* size = reference.hfield_size + 4 * field;
    const float* heights = reference.hfield_data + reference.hfield_adr[field];
    const int rows = reference.hfield_nrow[field], columns = reference.hfield_ncol[field];
    model.heightFields.push_back(
        {"", rows, columns, {size[0], size[1], size[2], size[3]}, {heights, heights + rows * columns}});
  }
  return model;
}

Vec3d gaussian(std::mt19937& random) {
  std::normal_distribution<double> normal;
  return {normal(random), normal(random), normal(random)};
}

double uniform(std::mt19937& random, double low, double high) {
  return std::uniform_real_distribution<double>(low, high)(random);
}

Quatd randomTurn(std::mt19937& random, Alignment alignment) {
  if (alignment == Alignment::Any) return normalized(Quatd{gaussian(random).x, gaussian(random)});
  Quatd turn = Quatd::identity();
  for (int axis = 0; axis < 3; ++axis) {
    turn = turn * Quatd::aboutAxis(Vec3d::unit(axis), kPi<double> / 2 * double(random() % 4));
  }
  if (random() % 2 == 0) turn = Quatd::aboutAxis(Vec3d::unit(2), uniform(random, -3, 3)) * turn;
  if (alignment == Alignment::Exact) return turn;
  return quatFromRotationVector(gaussian(random) * pow(10, uniform(random, -4, -1))) * turn;
}

template <class S, class Part>
ContactPoint<double> partOf(const ContactPoint<S>& point, const Part& part) {
  const auto each = [&](const Vec3<S>& v) { return Vec3d{part(v.x), part(v.y), part(v.z)}; };
  return {each(point.pos), each(point.normal), part(point.dist)};
}

}  // namespace

MujocoModel compileInMujoco(const std::string& xml) {
  std::array<char, 500> error{};
  const std::unique_ptr<mjSpec, void (*)(mjSpec*)> spec(
      mj_parseXMLString(xml.c_str(), nullptr, error.data(), error.size()), mj_deleteSpec);
  if (!spec) throw std::runtime_error(error.data());
  MujocoModel model(mj_compile(spec.get(), nullptr), mj_deleteModel);
  if (!model) throw std::runtime_error(mjs_getError(spec.get()));
  return model;
}

std::string geomNamed(const std::string& name) {
  static const std::map<std::string, std::string> kGeoms{
      {"plane", R"(type="plane" size="1 1 1")"},
      {"hfield", R"(type="hfield" hfield="hills")"},
      {"plain", R"(type="hfield" hfield="plain")"},
      {"sphere", R"(type="sphere" size="0.07")"},
      {"capsule", R"(type="capsule" size="0.04 0.11")"},
      {"ellipsoid", R"(type="ellipsoid" size="0.05 0.08 0.12")"},
      {"cylinder", R"(type="cylinder" size="0.07 0.09")"},
      {"box", R"(type="box" size="0.06 0.08 0.1")"},
      {"floor", R"(type="box" size="5 5 0.1")"}};
  const auto found = kGeoms.find(name);
  return found != kGeoms.end() ? found->second : fmt::format(R"(type="mesh" mesh="{}")", name);
}

std::string assetsFor(const std::string& geoms) {
  std::string cube, slab, drum, pebble, sole, hills;
  const auto add = [](std::string& list, const Vec3d& v) { list += fmt::format("{} {} {} ", v.x, v.y, v.z); };
  for (int corner = 0; corner < 8; ++corner) add(cube, boxCorner(Vec3d{0.09, 0.07, 0.05}, corner));
  for (int corner = 0; corner < 8; ++corner) add(slab, boxCorner(Vec3d{1, 0.8, 0.1}, corner));
  for (int i = 0; i < 40; ++i) {
    const double angle = i * kPi<double> / 20;
    for (const double z : {-0.04, 0.04}) add(drum, {0.1 * cos(angle), 0.08 * sin(angle), z});
  }
  for (int i = 0; i < 600; ++i) {
    const double z = (i + 0.5) / 300 - 1, ring = sqrt(1 - z * z), angle = 2.4 * i;
    add(pebble, {0.1 * ring * cos(angle), 0.08 * ring * sin(angle), 0.06 * z});
  }
  for (int i = 0; i < 17; ++i) {
    const double angle = (i + 0.2 * sin(3 * i)) * kPi<double> / 8.5, x = 0.11 * cos(angle),
                 y = 0.06 * sin(angle);
    add(sole, {x, y, -0.02 + 2e-6 * sin(5 * i)});
    add(sole, {0.7 * x + 0.01, 0.7 * y, 0.02});
  }
  add(sole, {0.02, 0.01, -0.020005});
  for (int row = 0; row < 9; ++row) {
    for (int column = 0; column < 11; ++column)
      hills += fmt::format("{} ", sin(0.9 * row) + cos(0.7 * column));
  }
  const std::map<std::string, std::string> assets{
      {"cube", fmt::format(R"(mesh vertex="{}")", cube)},
      {"slab", fmt::format(R"(mesh vertex="{}")", slab)},
      {"drum", fmt::format(R"(mesh vertex="{}")", drum)},
      {"pebble", fmt::format(R"(mesh vertex="{}")", pebble)},
      {"sole", fmt::format(R"(mesh vertex="{}")", sole)},
      {"wedge", R"(mesh vertex="-.1 -.05 0  .1 -.05 0  -.1 .05 0  .1 .05 0  -.04 0 .12  .04 0 .12")"},
      {"hills", fmt::format(R"(hfield nrow="9" ncol="11" size="0.7 0.6 0.15 0.1" elevation="{}")", hills)},
      {"plain", R"(hfield nrow="21" ncol="21" size="0.5 0.5 0.1 0.1")"}};
  std::string section = "<asset>";
  for (const auto& [name, element] : assets) {
    if (geoms.find(name) != std::string::npos) section += fmt::format(R"(<{} name="{}"/>)", element, name);
  }
  return section + "</asset>";
}

ShapePair::ShapePair(const std::string& a, const std::string& b, double margin, bool multiCcd)
    : model_(compile(a, b, margin, multiCcd)),
      data_(mj_makeData(model_.get()), mj_deleteData),
      device_(openDevice(kCpu, 1)),
      floatAssets_(*device_, assetsOf(*model_)),
      doubleAssets_(*device_, assetsOf(*model_)),
      margin_(margin),
      multiCcd_(multiCcd) {}

Contacts ShapePair::mujoco(const Poses& poses) const {
  for (int geom = 0; geom < 2; ++geom) {
    const Posed& pose = geom == 0 ? poses.a : poses.b;
    const Mat3d rows = pose.quat.matrix().transposed();
    pose.pos.store(data_->geom_xpos + 3 * geom);
    pose.quat.store(data_->geom_xquat + 4 * geom);
    for (int row = 0; row < 3; ++row) rows.column(row).store(data_->geom_xmat + 9 * geom + 3 * row);
  }
  std::array<mjPreContact, mjMAXCONPAIR> found{};
  const mjfCollision collider = mjCOLLISIONFUNC[model_->geom_type[0]][model_->geom_type[1]];
  Contacts contacts(collider(model_.get(), data_.get(), found.data(), 0, 1, margin_));
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    contacts[i] = {Vec3d::load(found[i].pos), Vec3d::load(found[i].normal), found[i].dist};
  }
  return contacts;
}

template <class T>
Shape<T> ShapePair::shape(int geom) const {
  return {GeomType(model_->geom_type[geom]), model_->geom_dataid[geom],
          Vec3d::load(model_->geom_size + 3 * geom).as<T>()};
}

template <class T>
ShapeAssets<T> ShapePair::assets() const {
  if constexpr (std::is_same_v<T, float>) {
    return floatAssets_.view();
  } else {
    return doubleAssets_.view();
  }
}

template <class S>
std::vector<ContactPoint<S>> ShapePair::collide(const Pose<S>& a, const Pose<S>& b) const {
  using T = Real<S>;
  Manifold<S, kMaxPairContacts> found;
  collideShapes(assets<T>(), shape<T>(0), a, shape<T>(1), b, T(margin_), multiCcd_, found);
  return {found.points, found.points + found.count};
}

template <class T>
Contacts ShapePair::ours(const Poses& poses) const {
  Contacts contacts;
  for (const ContactPoint<T>& point : collide(poses.a.as<T>(), poses.b.as<T>())) {
    contacts.push_back(partOf(point, [](T x) { return x; }));
  }
  return contacts;
}

template <class T>
std::vector<std::array<ContactPoint<double>, 6>> ShapePair::contactJacobians(const Poses& poses) const {
  using S = Dual<T>;
  std::vector<std::array<ContactPoint<double>, 6>> result;
  for (int direction = 0; direction < 6; ++direction) {
    const auto points = collide(poses.a.as<S>(), moved(poses.b.as<S>(), direction, S::moving(0, 1)));
    result.resize(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      result[i][direction] = partOf(points[i], [](const S& x) { return x.derivative[0]; });
    }
  }
  return result;
}

template Contacts ShapePair::ours<float>(const Poses&) const;
template Contacts ShapePair::ours<double>(const Poses&) const;
template std::vector<std::array<ContactPoint<double>, 6>> ShapePair::contactJacobians<float>(
    const Poses&) const;
template std::vector<std::array<ContactPoint<double>, 6>> ShapePair::contactJacobians<double>(
    const Poses&) const;

bool ShapePair::mayTouch(const Poses& poses) const {
  return kinegraph::mayTouch(assets<double>(), shape<double>(0), poses.a, shape<double>(1), poses.b, margin_);
}

int ShapePair::mostContacts() const {
  return kinegraph::mostContacts(shape<double>(0).type, shape<double>(1).type);
}

Poses ShapePair::touching(std::mt19937& random, Alignment alignment, double depth) const {
  const Posed frame{gaussian(random) * 0.3, randomTurn(random, Alignment::Any)};
  const Quatd turn = frame.quat * randomTurn(random, alignment);
  const bool ground = shape<double>(0).type <= GeomType::HeightField || shape<double>(0).size.x > 1;
  Vec3d start = gaussian(random) * 0.03, way = normalized(gaussian(random));
  if (alignment != Alignment::Any) way = Vec3d::unit(static_cast<int>(random() % 3));
  if (alignment == Alignment::Exact && random() % 2 == 0) start = {};
  if (ground) {
    start = {uniform(random, -0.4, 0.4), uniform(random, -0.4, 0.4), 0};
    way = Vec3d::unit(2);
  }
  if (shape<double>(1).size.x > 1) way = frame.quat.inverse() * turn.zAxis();
  const auto at = [&](double distance) { return Poses{frame, {frame * (start + way * distance), turn}}; };
  double near = 0, far = 0.6;
  for (int halving = 0; halving < 12; ++halving) {
    const double middle = (near + far) / 2;
    (mujoco(at(middle)).empty() ? far : near) = middle;
  }
  return at(near - depth * uniform(random, 0.02, 1));
}

double ShapePair::reach(int geom, const Poses& poses, const Vec3d& direction) const {
  const Posed& pose = geom == 0 ? poses.a : poses.b;
  const Vec3d own = pose.quat.inverse() * direction;
  const auto [type, mesh, size] = shape<double>(geom);
  double farthest = 0;
  if (type == GeomType::Sphere) farthest = size.x;
  if (type == GeomType::Capsule) farthest = size.x + size.y * abs(own.z);
  if (type == GeomType::Ellipsoid) farthest = norm(scaled(size, own));
  if (type == GeomType::Cylinder) farthest = size.x * std::hypot(own.x, own.y) + size.y * abs(own.z);
  if (type == GeomType::Box) farthest = dot(size, absolute(own));
  for (int v = 0; type == GeomType::Mesh && v < model_->mesh_vertnum[mesh]; ++v) {
    farthest = greater(farthest, dot(meshVertex(*model_, mesh, v), own));
  }
  return dot(pose.pos, direction) + farthest;
}

}  // namespace kinegraph::test
