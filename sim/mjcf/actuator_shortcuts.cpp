#include "sim/mjcf/actuator_shortcuts.hpp"

#include <map>

#include "sim/mjcf/controllers.hpp"
#include "sim/mjcf/schema.hpp"
#include "sim/mjcf/settings.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

using Dynamics = ActuatorDynamics;
using Gain = ActuatorGain;
using Bias = ActuatorBias;

// Each takes from `lent` what `node` does not say.

Actuator motor(const Node& /*node*/, const Actuator& /*lent*/) { return {}; }

Actuator position(const Node& node, const Actuator& lent) {
  const double stiffness = node.get("kp", lent.gainParams[0]);
  Actuator servo{.bias = Bias::Affine,
                 .gainParams = {stiffness},
                 .biasParams = {0, -stiffness, readServoDamping(node, lent.biasParams[2])}};
  if (node.has("timeconst") || lent.dynamics == Dynamics::FilterExact) {
    servo.dynamicsParams = {readNonNegative(node, "timeconst", lent.dynamicsParams[0])};
    if (servo.dynamicsParams[0] > 0) servo.dynamics = Dynamics::FilterExact;
  }
  return servo;
}

Actuator intVelocity(const Node& node, const Actuator& lent) {
  Actuator servo = position(node, lent);
  servo.dynamics = Dynamics::Integrator;
  return servo;
}

Actuator velocity(const Node& node, const Actuator& lent) {
  const double gain = node.get("kv", lent.gainParams[0]);
  return {.bias = Bias::Affine, .gainParams = {gain}, .biasParams = {0, 0, -gain}};
}

Actuator damper(const Node& node, const Actuator& lent) {
  return {.gain = Gain::Affine, .gainParams = {0, 0, -readNonNegative(node, "kv", -lent.gainParams[2])}};
}

Actuator cylinder(const Node& node, const Actuator& lent) {
  const double area = node.has("diameter") ? kPi<double> / 4 * square(node.get("diameter", 0.0))
                                           : node.get("area", lent.gainParams[0]);
  const Vec3d bias = node.get("bias", Vec3d::load(lent.biasParams.data()));
  return {.dynamics = Dynamics::Filter,
          .bias = Bias::Affine,
          .dynamicsParams = {node.get("timeconst", lent.dynamicsParams[0])},
          .gainParams = {area},
          .biasParams = {bias.x, bias.y, bias.z}};
}

Actuator muscle(const Node& node, const Actuator& lent) {
  const Actuator usual{.dynamics = Dynamics::Muscle,
                       .gain = Gain::Muscle,
                       .bias = Bias::Muscle,
                       .dynamicsParams = {0.01, 0.04},
                       .gainParams = {0.75, 1.05, -1, 200, 0.5, 1.6, 1.5, 1.3, 1.2}};
  constexpr int kCurveNumbers = 9;
  Actuator actuator = usual;
  if (lent.gain == Gain::Muscle && lent.gainParams[kCurveNumbers - 1] != 0) {
    std::copy_n(lent.dynamicsParams.begin(), 3, actuator.dynamicsParams.begin());
    std::copy_n(lent.gainParams.begin(), kCurveNumbers, actuator.gainParams.begin());
  }
  node.read("timeconst", actuator.dynamicsParams);
  actuator.dynamicsParams[2] = readNonNegative(node, "tausmooth", actuator.dynamicsParams[2]);
  node.read("range", actuator.gainParams);
  size_t slot = 2;
  for (const char* name : {"force", "scale", "lmin", "lmax", "vmax", "fpmax", "fvmax"})
    node.read(name, actuator.gainParams[slot++]);
  for (int i = 0; i < kCurveNumbers; ++i) {  // a negative number stands for the usual one
    if (actuator.dynamicsParams[i] < 0) actuator.dynamicsParams[i] = usual.dynamicsParams[i];
    if (actuator.gainParams[i] < 0) actuator.gainParams[i] = usual.gainParams[i];
  }
  actuator.biasParams = actuator.gainParams;
  return actuator;
}

Actuator adhesion(const Node& node, const Actuator& lent) {
  return {.gainParams = {readNonNegative(node, "gain", lent.gainParams[0])}};
}

struct Shortcut {
  Actuator (*forceLaw)(const Node&, const Actuator&);
  Gain gain = Gain::Fixed;
};

const std::map<std::string, Shortcut, std::less<>> kShortcuts = {
    {"motor", {motor}},
    {"position", {position}},
    {"intvelocity", {intVelocity}},
    {"velocity", {velocity}},
    {"damper", {damper, Gain::Affine}},
    {"cylinder", {cylinder}},
    {"muscle", {muscle, Gain::Muscle}},
    {"adhesion", {adhesion}},
    {"pid", {pidShortcut, Gain::Pid}},
    {"dcmotor", {dcMotorShortcut, Gain::DcMotor}}};

/// Of a servo's range and `inheritrange`, the one that it gives itself undoes the other of its class.
void chooseServoRange(Node& node, const Node* lender) {
  const char* range = node.tag == "intvelocity" ? "actrange" : "ctrlrange";
  if (!node.has("inheritrange")) {
    const bool lent = lender != nullptr && !node.has(range);
    node.setNumbers("inheritrange", {lent ? lender->get("inheritrange", 0.0) : 0});
  } else if (node.get("inheritrange", 0.0) > 0 && !node.has(range)) {
    node.setNumbers(range, {0, 0});
  }
}

void setInput(Node& node, const std::string& text) {
  node.set({.name = "input", .text = text, .place = node.place});
}

/// What a shortcut is where it says nothing.
Actuator lentBy(const Node* lender, const std::string& shortcut) {
  Actuator lent;
  if (shortcut == "pid" || shortcut == "dcmotor") lent = {.dynamicsParams = {}, .gainParams = {}};
  if (shortcut == "pid") lent.biasParams[1] = -1;
  if (lender == nullptr) return lent;
  lent = {};
  readForceLaw(*lender, lent);
  const auto [low, high] = lender->get("forcerange", std::array<double, 2>{});
  lent.forceRange = {lender->get("forcelimited", Choice::Auto) == Choice::Yes, low, high};
  return lent;
}

/// A motor's `saturation` replaces the forcerange of its class, even if it sets no limit.
void setMotorLimits(Node& node, const Range& forceRange) {
  node.setNumbers("actlimited", {static_cast<double>(Choice::No)});
  if (!forceRange.limited && !node.has("saturation")) return;
  node.setNumbers("forcerange", {forceRange.low, forceRange.high});
  node.setNumbers("forcelimited", {static_cast<double>(forceRange.limited ? Choice::Yes : Choice::Auto)});
}

}  // namespace

bool isActuatorTag(std::string_view tag) { return tag == "general" || kShortcuts.contains(tag); }

std::vector<std::string> actuatorShortcuts() { return keysOf(kShortcuts); }

bool lendsTo(const Node& base, const std::string& shortcut) {
  return base.tag == shortcut ||
         (base.tag == "general" && base.get("gaintype", Gain::Fixed) == kShortcuts.at(shortcut).gain);
}

void readForceLaw(const Node& node, Actuator& actuator) {
  node.read("dyntype", actuator.dynamics);
  node.read("gaintype", actuator.gain);
  node.read("biastype", actuator.bias);
  node.read("dynprm", actuator.dynamicsParams);
  node.read("gainprm", actuator.gainParams);
  node.read("biasprm", actuator.biasParams);
}

void keepInputWithGainType(Node& general, const Node& base) {
  const Gain inherited = base.get("gaintype", Gain::Fixed);
  if (!general.has("input") && general.get("gaintype", inherited) != inherited) setInput(general, "");
}

void expandActuatorShortcut(Node& node, const Node* lender, const Node* base) {
  const bool controller = node.tag == "pid" || node.tag == "dcmotor";
  if (!node.has("input")) setInput(node, controller && lender != nullptr ? lender->text("input") : "");
  if (base != nullptr && base->has("damping") && !node.has("damping")) node.set(*base->find("damping"));
  if (node.has("posrange")) {
    Attribute range = *node.find("posrange");
    range.name = "ctrlrange";
    node.set(std::move(range));
  }
  const Actuator actuator = kShortcuts.at(node.tag).forceLaw(node, lentBy(lender, node.tag));
  if (node.tag == "position" || node.tag == "intvelocity" || node.tag == "pid")
    chooseServoRange(node, lender);
  // A class's actlimited is not for shortcuts, unless nothing else could say whether they are limited.
  if (!node.has("actlimited") && node.compiler->autoLimits)
    node.setNumbers("actlimited", {static_cast<double>(Choice::Auto)});
  if (node.tag == "dcmotor") setMotorLimits(node, actuator.forceRange);
  if (node.tag == "damper" || node.tag == "adhesion") node.setNumbers("ctrllimited", {1});
  for (const std::string_view name :
       split("kp kv dampratio timeconst area diameter bias tausmooth range force "
             "scale lmin lmax vmax fpmax fvmax gain ki imax slewmax posrange resistance motorconst nominal "
             "inductance saturation controller thermal cogging lugre")) {
    node.erase(name);
  }
  node.setNumbers("actearly", {actuator.actEarly ? 1.0 : 0.0});
  node.setNumbers("actdim", {-1});
  node.setNumbers("dyntype", {static_cast<double>(actuator.dynamics)});
  node.setNumbers("gaintype", {static_cast<double>(actuator.gain)});
  node.setNumbers("biastype", {static_cast<double>(actuator.bias)});
  node.setNumbers("dynprm", {actuator.dynamicsParams.begin(), actuator.dynamicsParams.end()});
  node.setNumbers("gainprm", {actuator.gainParams.begin(), actuator.gainParams.end()});
  node.setNumbers("biasprm", {actuator.biasParams.begin(), actuator.biasParams.end()});
}

}  // namespace kinegraph::mjcf
