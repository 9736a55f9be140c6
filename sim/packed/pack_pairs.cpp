#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

constexpr double kLeastFriction = 1e-5;
constexpr size_t kMostColliders = 30000;
constexpr size_t kMostPairs = 4000000;

/// How two geoms without a `<pair>` share out their contact parameters.
ContactPair mixGeoms(const Model& model, int first, int second) {
  const Geom &a = model.geoms[first], &b = model.geoms[second];
  const Geom& senior = a.priority > b.priority ? a : b;
  ContactPair pair;
  pair.geom1 = first, pair.geom2 = second;
  pair.margin = a.margin + b.margin;
  pair.gap = a.gap + b.gap;
  pair.condim = senior.condim;
  pair.softness = senior.softness;
  Vec3d friction = senior.friction;
  if (a.priority == b.priority) {
    pair.condim = std::max(a.condim, b.condim);
    for (int k = 0; k < 3; ++k) friction[k] = std::max(a.friction[k], b.friction[k]);
    const double share = a.solmix + b.solmix < kTiny<double> ? 0.5 : a.solmix / (a.solmix + b.solmix);
    const bool timeConstants = a.softness.solref[0] > 0 && b.softness.solref[0] > 0;
    for (int k = 0; k < 2; ++k) {
      const double ofA = a.softness.solref[k], ofB = b.softness.solref[k];
      pair.softness.solref[k] = timeConstants ? std::lerp(ofB, ofA, share) : std::min(ofA, ofB);
    }
    for (int k = 0; k < 5; ++k) {
      pair.softness.solimp[k] = std::lerp(b.softness.solimp[k], a.softness.solimp[k], share);
    }
  }
  pair.friction = {friction.x, friction.x, friction.y, friction.z, friction.z};
  return pair;
}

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

/// No direction of a pyramid is left more than 1 / kLeastCompliance times as stiff as the bodies' mass along
/// it.
template <class T>
PyramidGive<T> giveOf(const PairLaw<T>& law, bool pyramid) {
  constexpr double kLeastCompliance = sizeof(T) == sizeof(float) ? 2.5e-5 : 1e-10;
  const double impedance = std::max(law.compliance.low, law.compliance.high);
  const double compliance = std::max(law.compliance.invWeight * (1 - impedance) / impedance, kTiny<double>);
  const auto excess = [&](double invWeight) {
    return pyramid ? std::max(kLeastCompliance * invWeight / compliance, 1.0) : 1.0;
  };
  PyramidGive<T> give{.normal = T(excess(law.invWeights[0]) - 1)};
  give.any = give.normal > 0;
  for (int k = 0; k < 5; ++k) {
    give.shares[k] = T(1 / excess(square<double>(law.friction[k]) * law.invWeights[k < 2 ? 0 : 1]));
    give.any |= give.shares[k] < 1;
  }
  return give;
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
      add(pair);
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
          add(mixGeoms(model_, *first, *second));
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
      packed_.colliders.push_back(
          {packed_.geoms[index], {geom.type, geom.asset, geom.size.as<T>()}, index, geom.body});
      radii_.push_back(boundingRadius(model_, geom));
    }
    return static_cast<short>(colliderOfGeom_[index]);
  }

  void add(ContactPair pair) {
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
    packed_.pairs.push_back({first, second, T(reach * kRoundingAllowance)});
    packed_.pairLaws.push_back(lawOf(pair, a, b));
    packed_.view.generalShapes |= !isRound(a.type) || !isRound(b.type);
    packed_.view.generalDynamics |=
        pair.condim > 3 || (pair.condim > 1 && packed_.view.ellipticCone) || packed_.pairLaws.back().give.any;
  }

  PairLaw<T> lawOf(const ContactPair& pair, const Geom& a, const Geom& b) const {
    const Options& options = model_.options;
    PairLaw<T> law{.link1 = packed_.bodies[a.body].link,
                   .link2 = packed_.bodies[b.body].link,
                   .condim = pair.condim,
                   .margin = T(pair.margin),
                   .detectionMargin = T(pair.margin + pair.gap)};
    for (int k = 0; k + 1 < pair.condim; ++k) law.friction[k] = T(std::max(pair.friction[k], kLeastFriction));

    const std::array<double, 2>&ofA = model_.bodies[a.body].invWeight, &ofB = model_.bodies[b.body].invWeight;
    const double ofBodies = ofA[0] + ofB[0];
    law.invWeights[0] = T(std::max(ofBodies, kTiny<double>));
    // Bodies that cannot turn feel no torque, so any weight will do.
    law.invWeights[1] = ofA[1] + ofB[1] > kTiny<double> ? T(ofA[1] + ofB[1]) : law.invWeights[0];

    double invWeight = ofBodies;
    const bool elliptic = options.cone == FrictionCone::Elliptic;
    if (pair.condim == 1) {
      invWeight *= 2;  // it is solved as the two coinciding edges of a pyramid without friction
    } else if (!elliptic) {
      const double squared = square(std::max(pair.friction[0], kLeastFriction));
      invWeight *= (1 + squared) * 2 * squared / options.impratio;
    }
    law.compliance = packCompliance<T>(options, pair.softness, invWeight);
    law.give = giveOf(law, pair.condim > 1 && !elliptic);
    const bool ownDamping = elliptic && (pair.solrefFriction[0] != 0 || pair.solrefFriction[1] != 0);
    const Softness alongFriction{ownDamping ? pair.solrefFriction : pair.softness.solref,
                                 pair.softness.solimp};
    law.frictionDamping = packCompliance<T>(options, alongFriction, invWeight).damping;
    return law;
  }

  const Model& model_;
  PackedModel<T>& packed_;
  std::vector<int> colliderOfGeom_;
  std::vector<double> radii_;  // by collider
};

}  // namespace

template <class T>
void packPairs(const Model& model, PackedModel<T>& packed) {
  if (model.options.flags.constraint && model.options.flags.contact) PairPacker<T>(model, packed).pack();
}

template void packPairs(const Model&, PackedModel<float>&);
template void packPairs(const Model&, PackedModel<double>&);

}  // namespace kinegraph
