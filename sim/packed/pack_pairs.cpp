#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/packed/contact_law.hpp"
#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

constexpr size_t kMostColliders = 30000;
constexpr size_t kMostPairs = 4000000;

using Solref = std::array<double, 2>;

Softness averaged(const Softness& a, const Softness& b) {
  Softness mixed;
  const bool timeConstants = a.solref[0] > 0 && b.solref[0] > 0;
  for (int k = 0; k < 2; ++k) {
    mixed.solref[k] =
        timeConstants ? std::midpoint(a.solref[k], b.solref[k]) : std::min(a.solref[k], b.solref[k]);
  }
  for (int k = 0; k < 5; ++k) mixed.solimp[k] = std::midpoint(a.solimp[k], b.solimp[k]);
  return mixed;
}

double harmonicMean(double a, double b) { return a > 0 && b > 0 ? 2 * a * b / (a + b) : 0; }

/// The stiffness and damping of a unit mass.
std::pair<double, double> springOf(const Solref& solref) {
  const auto [first, second] = solref;
  if (first <= 0) return {-first, -second};
  return {1 / square(first * second), 2 / first};
}

Solref inSeries(const Solref& a, const Solref& b) {
  const auto [stiffnessA, dampingA] = springOf(a);
  const auto [stiffnessB, dampingB] = springOf(b);
  if (stiffnessA == 0 && stiffnessB == 0) return {0, -harmonicMean(dampingA, dampingB)};
  if (stiffnessA == 0 || stiffnessB == 0) return {0, -(stiffnessA == 0 ? dampingA : dampingB)};
  const double stiffness = harmonicMean(stiffnessA, stiffnessB);
  // Each damping ratio counts by its surface's share of the strain energy.
  const double ratio = std::lerp(dampingA / (2 * sqrt(stiffnessA)), dampingB / (2 * sqrt(stiffnessB)),
                                 stiffnessA / (stiffnessA + stiffnessB));
  const double damping = 2 * sqrt(stiffness) * ratio;
  return a[0] > 0 && b[0] > 0 ? Solref{2 / damping, ratio} : Solref{-stiffness, -damping};
}

/// Two surfaces that give one behind the other, so that the softer counts for more.
Softness inSeries(const Softness& a, const Softness& b) {
  Softness mixed = averaged(a, b);
  const auto isSpring = [](const Solref& solref) { return (solref[0] > 0) == (solref[1] > 0); };
  if (isSpring(a.solref) && isSpring(b.solref)) mixed.solref = inSeries(a.solref, b.solref);
  for (int k = 0; k < 2; ++k) mixed.solimp[k] = harmonicMean(a.solimp[k], b.solimp[k]);
  return mixed;
}

/// How two geoms without a `<pair>` share out their contact parameters, but for friction.
ContactPair mixGeoms(const Model& model, int first, int second) {
  const Geom &a = model.geoms[first], &b = model.geoms[second];
  const Geom& senior = a.priority > b.priority ? a : b;
  ContactPair pair;
  pair.geom1 = first;
  pair.geom2 = second;
  pair.margin = a.margin + b.margin;
  pair.gap = a.gap + b.gap;
  pair.condim = senior.condim;
  pair.softness = senior.softness;
  pair.adhesion = a.priority == b.priority ? a.adhesion + b.adhesion : senior.adhesion;
  if (a.priority == b.priority) {
    pair.condim = std::max(a.condim, b.condim);
    const bool series = model.options.softnessMix == SoftnessMix::Series;
    pair.softness = series ? inSeries(a.softness, b.softness) : averaged(a.softness, b.softness);
  }
  return pair;
}

template <class T>
class PairPacker {
 public:
  PairPacker(const Model& model, PackedModel<T>& packed)
      : model_(model), packed_(packed), colliderOfGeom_(model.geoms.size(), kNone) {}

  void pack() {
    std::set<std::pair<int, int>> explicitPairs, excludedBodies;
    for (const ContactExclude& exclude : model_.excludes)
      excludedBodies.insert(std::minmax(exclude.body1, exclude.body2));
    for (const ContactPair& pair : model_.pairs) {
      explicitPairs.insert(std::minmax(pair.geom1, pair.geom2));
      add(pair, static_cast<int>(&pair - model_.pairs.data()));
    }
    std::vector<int> solid;
    for (int i = 0; i < packed_.view.geomCount; ++i) {
      if (model_.geoms[i].contype != 0 || model_.geoms[i].conaffinity != 0) solid.push_back(i);
    }
    for (auto first = solid.begin(); first != solid.end(); ++first) {
      for (auto second = first + 1; second != solid.end(); ++second) {
        const Geom &a = model_.geoms[*first], &b = model_.geoms[*second];
        if (passesFilters(a, b) && !excludedBodies.contains(std::minmax(a.body, b.body)) &&
            !explicitPairs.contains({*first, *second})) {
          add(mixGeoms(model_, *first, *second), kNone);
        }
      }
    }
  }

 private:
  bool passesFilters(const Geom& a, const Geom& b) const {
    if ((a.contype & b.conaffinity) == 0 && (b.contype & a.conaffinity) == 0) return false;
    const int linkA = packed_.bodies[a.body].link, linkB = packed_.bodies[b.body].link;
    if (linkA == linkB) return false;
    const bool adjacent = packed_.links[linkA].parent == linkB || packed_.links[linkB].parent == linkA;
    return !model_.options.flags.filterParent || !adjacent || linkA == 0 || linkB == 0;
  }

  short colliderOf(int index) {
    if (colliderOfGeom_[index] == kNone) {
      const Geom& geom = model_.geoms[index];
      colliderOfGeom_[index] = static_cast<int>(packed_.colliders.size());
      packed_.colliders.push_back({packed_.geoms[index], {geom.type, geom.asset, geom.size.as<T>()}, index});
      radii_.push_back(boundingRadius(model_, geom));
    }
    return static_cast<short>(colliderOfGeom_[index]);
  }

  /// `index` is among the model's own pairs, or kNone.
  void add(ContactPair pair, int index) {
    if (model_.geoms[pair.geom1].type > model_.geoms[pair.geom2].type) std::swap(pair.geom1, pair.geom2);
    const Geom &a = model_.geoms[pair.geom1], &b = model_.geoms[pair.geom2];
    const bool bothGround = b.type <= GeomType::HeightField;
    if (bothGround || (!packed_.moves(a.body) && !packed_.moves(b.body))) return;
    if (!canCollide(a.type, b.type)) {
      throw InputError(b.source, fmt::format("contacts between this geom and the one at {} are not supported",
                                             located(a.source, a.name)));
    }
    if (packed_.colliders.size() >= kMostColliders || packed_.pairs.size() >= kMostPairs) {
      throw InputError(b.source,
                       fmt::format("more than {} geoms or {} pairs of geoms may touch; narrow them down "
                                   "with contype and conaffinity",
                                   kMostColliders, kMostPairs));
    }
    const short first = colliderOf(pair.geom1), second = colliderOf(pair.geom2);
    constexpr double kRoundingAllowance = 1.0001;
    const double reach = radii_[first] + radii_[second] + pair.margin + pair.gap;
    packed_.pairs.push_back({first, static_cast<unsigned short>(second), a.type == GeomType::Plane,
                             T(reach * kRoundingAllowance)});
    packed_.pairLaws.push_back(lawOf(pair, index, a, b));
    packed_.view.adhesive |= pair.adhesion != 0;
    packed_.view.searchedPairs |= !hasFormula(a.type, b.type);
    packed_.view.generalShapes |= !isRound(a.type) || !isRound(b.type);
    packed_.view.generalDynamics |= pair.condim > 3 || (pair.condim > 1 && packed_.view.ellipticCone);
  }

  PairLaw<T> lawOf(const ContactPair& pair, int index, const Geom& a, const Geom& b) const {
    const Options& options = model_.options;
    PairLaw<T> law{.link1 = packed_.bodies[a.body].link,
                   .link2 = packed_.bodies[b.body].link,
                   .condim = pair.condim,
                   .margin = T(pair.margin),
                   .detectionMargin = T(pair.margin + pair.gap),
                   .bodies = {a.body, b.body},
                   .ownFriction = index != kNone};
    const ParameterLayout& layout = packed_.view.layout;
    const int geoms[2] = {a.priority >= b.priority ? pair.geom1 : pair.geom2,
                          b.priority >= a.priority ? pair.geom2 : pair.geom1};
    for (int i = 0; i < 2; ++i) {
      law.frictions[i] = law.ownFriction
                             ? layout.pairFriction + 5 * index
                             : layout.fields[static_cast<int>(Field::GeomFriction)] + 3 * geoms[i];
    }
    law.adhesion = T(pair.adhesion);
    law.frictionMix = options.frictionMix;
    const bool elliptic = options.cone == FrictionCone::Elliptic;
    law.compliance = packCompliance<T>(options, pair.softness);
    const bool ownDamping = elliptic && (pair.solrefFriction[0] != 0 || pair.solrefFriction[1] != 0);
    const Softness alongFriction{ownDamping ? pair.solrefFriction : pair.softness.solref,
                                 pair.softness.solimp};
    law.frictionDamping = packCompliance<T>(options, alongFriction).damping;
    if (law.link1 == law.link2) {
      // Nothing can part these geoms, and their contact bears no force. Adhesion still closes its gap.
      if (law.adhesion != 0) law.margin = law.detectionMargin;
      law.adhesion = law.compliance.stiffness = 0;
    }
    return law;
  }

  const Model& model_;
  PackedModel<T>& packed_;
  std::vector<int> colliderOfGeom_;
  std::vector<double> radii_;  // by collider
};

}  // namespace

double boundingRadius(const Model& model, const Geom& geom) {
  switch (geom.type) {
    case GeomType::Plane:
      return 0;
    case GeomType::Sphere:
      return geom.size.x;
    case GeomType::Capsule:
      return geom.size.x + geom.size.y;
    case GeomType::Cylinder:
      return std::hypot(geom.size.x, geom.size.y);
    case GeomType::HeightField: {
      const std::array<double, 4>& size = model.heightFields[geom.asset].size;
      return std::hypot(size[0], size[1], std::max(size[2], size[3]));
    }
    case GeomType::Mesh: {
      double radius = 0;
      for (const Vec3d& vertex : model.meshes[geom.asset].hull.vertices)
        radius = std::max(radius, norm(vertex));
      return radius;
    }
    default:
      return norm(geom.size);
  }
}

template <class T>
void packPairs(const Model& model, PackedModel<T>& packed) {
  if (model.options.flags.constraint && model.options.flags.contact) PairPacker<T>(model, packed).pack();
}

template void packPairs(const Model&, PackedModel<float>&);
template void packPairs(const Model&, PackedModel<double>&);

}  // namespace kinegraph
