// Finds what is not physical in a world's row of parameters. What the model's own file has is never a fault.
#pragma once

#include "sim/base/limits.hpp"
#include "sim/math/team.hpp"
#include "sim/packed/contact_law.hpp"
#include "sim/packed/parameter_fault.hpp"

namespace kinegraph {

template <class T>
struct ParameterCheck {
  const Structure<T>& m;
  Parameters<T> p, own;

  KG_HD ParameterFault ofNumber(Field field, int index) const {
    const T value = p[field][index];
    const auto fault = [&](ParameterFault::Cause cause) { return ParameterFault{cause, field, index}; };
    if (value == own[field][index] && field != Field::BodyInertia) return {};
    if (!(abs(value) <= T(kLargestInput))) return fault(ParameterFault::kNotFinite);
    const bool ofWorld = field == Field::BodyMass ? index == 0 : field == Field::BodyInertia && index < 3;
    if (isSigned(field) || ofWorld) return {};
    if (value < 0 && own[field][index] >= 0) return fault(ParameterFault::kNegative);
    const bool impossible = field == Field::BodyInertia && isLopsided(p, index) && !isLopsided(own, index);
    return impossible ? fault(ParameterFault::kNoSuchInertia) : ParameterFault{};
  }

  // These need the derived parameters.

  KG_HD ParameterFault ofLink(int link) const {
    if (m.links[link].joints.size() == 0) return {};
    const RigidMass<T>&now = p.link(link), &before = own.link(link);
    const int body = m.links[link].firstBody;
    if (now.mass < kTiny<T> && before.mass >= kTiny<T>)
      return {ParameterFault::kWeightless, Field::BodyMass, body};
    for (int k = 0; k < 3; ++k) {
      if (now.diagonal[k] < kTiny<T> && before.diagonal[k] >= kTiny<T>)
        return {ParameterFault::kWeightless, Field::BodyInertia, 3 * body};
    }
    return {};
  }

  KG_HD ParameterFault ofPair(int pair) const {
    const PairLaw<T>& law = m.pairLaws[pair];
    if (law.ownFriction || !ContactLaw<T>{m, law, p}.give().any) return {};
    const int place = law.frictions[int{p.numbers[law.frictions[1]] < p.numbers[law.frictions[0]]}];
    return {ParameterFault::kSlippery, Field::GeomFriction,
            place - m.layout.fields[static_cast<int>(Field::GeomFriction)]};
  }

 private:
  /// Whether a moment is more than the body's other two together, beyond f32's rounding.
  KG_HD static bool isLopsided(const Parameters<T>& row, int index) {
    const Vec3<T> moments = row.moments(index / 3);
    const int k = index % 3;
    return moments[k] > (abs(moments[(k + 1) % 3]) + abs(moments[(k + 2) % 3])) * T(1 + 1e-6);
  }
};

/// Writes the first fault that `faultOf` gives below `count`, and returns whether there is one.
template <class Team, class FaultOf>
KG_HD bool findFault(const Team& team, int count, ParameterFault& first, const FaultOf& faultOf) {
  for (int begin = 0; begin < count; begin += team.size) {
    const ParameterFault own = begin + team.lane < count ? faultOf(begin + team.lane) : ParameterFault{};
    const Scan found = team.scan(own.cause != ParameterFault::kSound);
    if (own.cause != ParameterFault::kSound && found.before == 0) first = own;
    if (found.total > 0) return true;
  }
  return false;
}

}  // namespace kinegraph
