#include "sim/identify/unknowns.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <charconv>
#include <set>

#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

constexpr size_t kMostUnknowns = 2000;
constexpr double kLeastShare = 1e-3;  // of a mass or a moment that must stay

/// An unknown that a part may name.
struct Offer : Unknown {
  std::vector<std::string> owners;  // one for each copy
  int component = 0;
  bool usual = true;  // a whole field includes it
  bool alike = true;  // the copies have one value, which a damping ratio may keep them from
};

class OfferList {
 public:
  OfferList(const Model& model, const Originals& originals)
      : model_(model), originals_(originals), packed_(packModel<double>(model, Contacts::On)) {}

  std::vector<Offer> of(Field field) const {
    const std::vector<double> own = fieldOf(model_, field);
    std::vector<Offer> offers;
    std::map<std::pair<const Element*, int>, size_t> places;  // among the offers, by element and component
    for (int index = 0; index < std::ssize(own);) {
      const FieldOwner owner = ownerOf(model_, field, index);
      Offer offer = offerOf(field, owner, index, own[index]);
      index = offer.numbers.back() + 1;
      const auto original = originals_.find(owner.element);
      const auto [place, isNew] = places.try_emplace(
          {original == originals_.end() ? owner.element : original->second, offer.component}, offers.size());
      if (isNew) {
        offers.push_back(std::move(offer));
        continue;
      }
      Offer& first = offers[place->second];
      first.numbers.insert(first.numbers.end(), offer.numbers.begin(), offer.numbers.end());
      first.owners.push_back(offer.owners.front());
      first.usual |= offer.usual;
      first.alike &= std::abs(offer.own - first.own) <= 1e-7 * std::abs(first.own) + 1e-14;
      ++first.copies;
    }
    return offers;
  }

  /// Under the rule that the greater friction counts, a geom's has no effect below that of all that it meets.
  double leastThatCounts(const Offer& offer, const std::set<int>& fitted) const {
    const int first = packed_.view.layout.fields[static_cast<int>(Field::GeomFriction)];
    double least = offer.own;
    for (const PairLaw<double>& law : packed_.pairLaws) {
      for (const int side : {0, 1}) {
        if (std::ranges::count(offer.numbers, law.frictions[side] + offer.component - first) == 0) continue;
        const int rival = law.frictions[1 - side] + offer.component;
        const bool yields = law.frictionMix != FrictionMix::Greater || fitted.contains(rival - first);
        least = std::min(least, yields ? 0 : packed_.parameters().numbers[rival]);
      }
    }
    return least;
  }

 private:
  Offer offerOf(Field field, const FieldOwner& owner, int index, double own) const {
    const bool single = rowWidth(field) == 1;
    Offer offer{
        {.field = field, .own = own, .low = isSigned(field) ? -kInfinity<double> : std::min(own, 0.0)},
        {owner.element->name.empty() ? fmt::format("#{}", owner.id) : owner.element->name},
        index - owner.numbers.begin};
    for (int i = index; i < (single ? owner.numbers.end : index + 1); ++i) offer.numbers.push_back(i);
    offer.name = fmt::format("{}:{}{}", kFieldNames[static_cast<int>(field)], offer.owners.front(),
                             single ? "" : fmt::format("[{}]", offer.component));
    if (field <= Field::BodyInertia) describeBody(owner.id, offer);
    if (field >= Field::DofArmature && field <= Field::JntStiffness) describeJoint(owner.id, offer);
    if (field == Field::GeomFriction) describeGeom(owner.id, offer);
    if (field >= Field::ActuatorGainprm) describeActuator(model_.actuators[owner.id], offer);
    return offer;
  }

  void describeBody(int id, Offer& offer) const {
    const Body& body = model_.bodies[id];
    const double moment = (body.inertia.x + body.inertia.y + body.inertia.z) / 3;
    const double radius = body.mass > 0 && moment > 0 ? std::sqrt(moment / body.mass) : 0.05;
    const double mass = body.mass > 0 ? body.mass : 1;
    offer.usual = packed_.moves(id) && body.mass > 0;
    offer.spread = offer.field == Field::BodyMass   ? mass
                   : offer.field == Field::BodyIpos ? radius
                                                    : mass * square(radius);
    if (offer.field != Field::BodyIpos) offer.low = kLeastShare * offer.own;
  }

  /// The force that the joint's own actuators can give, as far as their ranges tell. A servo with no limit
  /// counts with an error of a tenth.
  double strengthOf(int joint) const {
    const auto reach = [](const Range& range) { return std::max(std::abs(range.low), std::abs(range.high)); };
    double sum = 0;
    for (const Actuator& actuator : model_.actuators) {
      if (actuator.transmission != Transmission::Joint || actuator.target != joint) continue;
      const Range& ctrl = model_.controls[actuator.ctrlAddress].range;
      const double input = actuator.bias != ActuatorBias::None ? 0.1 : ctrl.limited ? reach(ctrl) : 1;
      const double force =
          actuator.forceRange.limited ? reach(actuator.forceRange) : actuator.gainParams[0] * input;
      sum += isFinite(force) ? std::abs(force * actuator.gear[0]) : 0;
    }
    return sum;
  }

  /// Passive forces may be a tenth of that, or what gives the joint's inertia a brisk motion.
  void describeJoint(int id, Offer& offer) const {
    const Joint& joint = model_.joints[id];
    const double inertia = 1 / std::max(model_.dofInvWeight[joint.dofAddress], kTiny<double>);
    const double usual =
        offer.field == Field::DofArmature ? inertia : std::max(10 * inertia, strengthOf(id) / 10);
    offer.usual = joint.type != JointType::Free;
    offer.spread = std::max(std::abs(offer.own), usual);
  }

  void describeGeom(int id, Offer& offer) const {
    constexpr std::array kUsual{0.3, 0.005, 0.0005};
    constexpr std::array kLeastCondim{3, 4, 6};
    const int place = packed_.view.layout.fields[static_cast<int>(Field::GeomFriction)] + 3 * id;
    offer.usual = std::ranges::any_of(packed_.pairLaws, [&](const PairLaw<double>& law) {
      return law.condim >= kLeastCondim[offer.component] &&
             (law.frictions[0] == place || law.frictions[1] == place);
    });
    offer.spread = std::max(offer.own, kUsual[offer.component]);
    offer.low = std::min(offer.own, kUsual[offer.component] / 10);
  }

  /// Signs stay. A servo's positive biasprm[2] would be read as a damping ratio.
  static void describeActuator(const Actuator& actuator, Offer& offer) {
    const bool gain = offer.field == Field::ActuatorGainprm;
    const int read = gain ? numbersReadBy(actuator.gain) : numbersReadBy(actuator.gain, actuator.bias);
    const bool affine = read <= 3;
    offer.usual = offer.component < read && (affine || offer.own != 0);
    double largest = 0;
    for (const double number : gain ? actuator.gainParams : actuator.biasParams)
      largest = std::max(largest, std::abs(number));
    offer.spread = offer.own != 0 ? std::abs(offer.own) : largest > 0 ? 0.05 * largest : 1;
    const bool motor = actuator.gain == ActuatorGain::DcMotor, pid = actuator.gain == ActuatorGain::Pid;
    // A pid's integral is a state only if ki is positive, and its tag has no constant force.
    if (pid && offer.component == 0 && offer.own == 0) offer.usual = false;
    if (motor && offer.component == (gain ? int{kMotorRatedTemperature} : int{kMotorPoles}))
      offer.usual = false;
    if (!gain && offer.component == (motor ? int{kMotorPhase} : affine ? 0 : kNone)) return;
    if (offer.own > 0) offer.low = motor || pid ? kLeastShare * offer.own : 0;
    if (offer.own < 0 || (offer.own == 0 && affine && !gain)) offer.high = 0;
  }

  const Model& model_;
  const Originals& originals_;
  PackedModel<double> packed_;
};

Offer delayOffer(const Model& model) {
  Offer offer{{.name = "delay", .spread = 0.05, .low = 0, .high = 0.5}, {""}};
  for (const Actuator& actuator : model.actuators) offer.own = std::max(offer.own, actuator.delay.seconds);
  offer.high = std::max(offer.high, 2 * offer.own);
  offer.usual = model.nu() > 0;
  return offer;
}

std::vector<Offer> offersFor(const Model& model, const OfferList& list, std::string part,
                             const std::string& flag) {
  const auto fail = [&, whole = part](const std::string& cause) {
    throw InputError(fmt::format("{} {}: {}", flag, whole, cause));
  };
  std::optional<int> component;
  if (part.size() > 3 && part.back() == ']' && part[part.size() - 3] == '[') {
    component = part[part.size() - 2] - '0';
    part.resize(part.size() - 3);
  }
  const size_t colon = part.find(':');
  std::vector<std::string> fields(kFieldNames.begin(), kFieldNames.end());
  fields.emplace_back("delay");
  const auto field = std::ranges::find(fields, part.substr(0, colon));
  if (field == fields.end()) {
    const std::string hint = didYouMean(part.substr(0, colon), fields);
    fail("there is no such field" +
         (hint.empty() ? fmt::format("; they are {}", fmt::join(fields, ", ")) : hint));
  }
  std::vector<Offer> offers = *field == "delay" ? std::vector{delayOffer(model)}
                                                : list.of(static_cast<Field>(field - fields.begin()));

  const std::string pattern = colon == std::string::npos ? "*" : part.substr(colon + 1);
  std::vector<std::string> owners;
  for (const Offer& offer : offers) owners.insert(owners.end(), offer.owners.begin(), offer.owners.end());
  const bool named = colon != std::string::npos && std::ranges::count(owners, pattern) > 0;
  const auto matches = [&](const std::string& owner) {
    return named ? owner == pattern : fnmatch(pattern.c_str(), owner.c_str(), 0) == 0;
  };
  std::erase_if(offers, [&](const Offer& offer) { return std::ranges::none_of(offer.owners, matches); });
  if (offers.empty() && colon != std::string::npos)
    fail("the field has nothing of that name" + didYouMean(pattern, owners));
  std::erase_if(offers, [&](const Offer& offer) { return component && offer.component != *component; });
  if (offers.empty() && component) fail("the field has no number with that index");
  // What is spelt out to the last number is taken as asked.
  if (!named || (offers.size() > 1 && *offers[0].field > Field::BodyInertia))
    std::erase_if(offers, [](const Offer& offer) { return !offer.usual; });
  if (offers.empty()) fail("nothing there acts on the motion of this model");
  if (const auto odd = std::ranges::find(offers, false, &Offer::alike); odd != offers.end())
    fail("fitting " + odd->name +
         " is not supported, since its copies share one tag and have different values");
  return offers;
}

/// An empty text gives `otherwise`.
double numberIn(const std::string& text, double otherwise, const std::string& complaint) {
  if (text.empty()) return otherwise;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !(std::abs(value) <= 1e10))
    throw InputError(complaint);
  return value;
}

}  // namespace

std::vector<Unknown> chooseUnknowns(const Model& model, const std::vector<std::string>& parts,
                                    const std::vector<std::string>& bounds,
                                    const std::vector<std::string>& priors, const Originals& originals) {
  const OfferList list(model, originals);
  std::vector<Offer> chosen;
  std::set<int> frictions;
  for (const std::string& part : parts) {
    for (const Offer& offer : offersFor(model, list, part, "--fit")) {
      if (std::ranges::count(chosen, offer.name, &Offer::name) == 0) chosen.push_back(offer);
      if (offer.field == Field::GeomFriction) frictions.insert(offer.numbers.begin(), offer.numbers.end());
      if (chosen.size() > kMostUnknowns)
        throw InputError(fmt::format("--fit names more numbers than the limit of {}", kMostUnknowns));
    }
  }
  if (chosen.empty()) throw InputError("--fit names nothing to fit");
  for (Offer& offer : chosen) {
    if (offer.field == Field::GeomFriction)
      offer.low = std::max(offer.low, list.leastThatCounts(offer, frictions));
  }

  // Calls `change` with each unknown of "PART=VALUE", the value, and what to say if that is no good.
  const auto adjust = [&](const std::string& flag, const std::string& text, const char* form,
                          const auto& change) {
    const std::string complaint = fmt::format("{} {}: expected {}", flag, text, form);
    const size_t equals = text.rfind('=');
    if (equals == std::string::npos) throw InputError(complaint);
    int count = 0;
    for (const Offer& offer : offersFor(model, list, text.substr(0, equals), flag)) {
      const auto found = std::ranges::find(chosen, offer.name, &Offer::name);
      if (found != chosen.end()) change(*found, text.substr(equals + 1), complaint);
      count += found != chosen.end() ? 1 : 0;
    }
    if (count == 0) throw InputError(fmt::format("{} {}: --fit names none of that", flag, text));
  };
  for (const std::string& text : bounds) {
    adjust("--bounds", text, "PART=LOW:HIGH",
           [&](Unknown& it, const std::string& range, const std::string& complaint) {
             const size_t colon = range.find(':');
             if (colon == std::string::npos) throw InputError(complaint);
             it.low = numberIn(range.substr(0, colon), it.low, complaint);
             it.high = numberIn(range.substr(colon + 1), it.high, complaint);
             if (it.low > it.high) throw InputError(complaint + ", with LOW no more than HIGH");
             if (it.low < std::min(it.own, 0.0) && !(it.field && isSigned(*it.field)))
               throw InputError(fmt::format("--bounds {}: {} cannot be negative", text, it.name));
             if (it.field == Field::BodyMass || it.field == Field::BodyInertia)
               it.low = std::max(it.low, kLeastShare * std::min(it.own, it.high));
           });
  }
  for (const std::string& text : priors) {
    adjust("--prior", text, "PART=SPREAD, with a positive spread",
           [](Unknown& it, const std::string& spread, const std::string& complaint) {
             it.spread = numberIn(spread, 0, complaint);
             if (it.spread < 1e-12) throw InputError(complaint);
           });
  }
  return {chosen.begin(), chosen.end()};
}

PerField<std::vector<double>> fieldsWith(const Model& model, const std::vector<Unknown>& unknowns,
                                         const std::vector<double>& values) {
  PerField<std::vector<double>> fields;
  for (int i = 0; i < kFieldCount; ++i) fields[static_cast<Field>(i)] = fieldOf(model, static_cast<Field>(i));
  for (size_t i = 0; i < unknowns.size(); ++i) {
    for (const int number : unknowns[i].numbers) fields[*unknowns[i].field][number] = values[i];
  }
  return fields;
}

int delayAmong(const std::vector<Unknown>& unknowns) {
  const auto found = std::ranges::find(unknowns, std::optional<Field>(), &Unknown::field);
  return found == unknowns.end() ? kNone : static_cast<int>(found - unknowns.begin());
}

}  // namespace kinegraph
