#include "sim/mjcf/actuator_shortcuts.hpp"

#include <map>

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
  Actuator servo{
      .bias = Bias::Affine, .gainParams = {stiffness}, .biasParams = {0, -stiffness, lent.biasParams[2]}};
  if (node.has("kv") && node.has("dampratio")) node.fail("both kv and dampratio give the damping");
  if (node.has("kv")) servo.biasParams[2] = -readNonNegative(node, "kv", 0);
  if (node.has("dampratio")) servo.biasParams[2] = readNonNegative(node, "dampratio", 0);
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

const std::map<std::string, Shortcut, std::less<>> kShortcuts = {{"motor", {motor}},
                                                                 {"position", {position}},
                                                                 {"intvelocity", {intVelocity}},
                                                                 {"velocity", {velocity}},
                                                                 {"damper", {damper, Gain::Affine}},
                                                                 {"cylinder", {cylinder}},
                                                                 {"muscle", {muscle, Gain::Muscle}},
                                                                 {"adhesion", {adhesion}}};

/// Of a servo's range and `inheritrange`, the one that it gives itself undoes the other of its class.
void chooseServoRange(Node& node, const Node* lender) {
  const char* range = node.tag == "position" ? "ctrlrange" : "actrange";
  if (!node.has("inheritrange")) {
    const bool lent = lender != nullptr && !node.has(range);
    node.setNumbers("inheritrange", {lent ? lender->get("inheritrange", 0.0) : 0});
  } else if (node.get("inheritrange", 0.0) > 0 && !node.has(range)) {
    node.setNumbers(range, {0, 0});
  }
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

void expandActuatorShortcut(Node& node, const Node* lender) {
  Actuator lent;
  if (lender != nullptr) readForceLaw(*lender, lent);
  const Actuator actuator = kShortcuts.at(node.tag).forceLaw(node, lent);
  if (node.tag == "position" || node.tag == "intvelocity") chooseServoRange(node, lender);
  if (node.tag == "damper" || node.tag == "adhesion") node.setNumbers("ctrllimited", {1});
  for (const std::string_view name :
       split("kp kv dampratio timeconst area diameter bias tausmooth range force "
             "scale lmin lmax vmax fpmax fvmax gain")) {
    node.erase(name);
  }
  node.setNumbers("actearly", {0});
  node.setNumbers("actdim", {-1});
  node.setNumbers("dyntype", {static_cast<double>(actuator.dynamics)});
  node.setNumbers("gaintype", {static_cast<double>(actuator.gain)});
  node.setNumbers("biastype", {static_cast<double>(actuator.bias)});
  node.setNumbers("dynprm", {actuator.dynamicsParams.begin(), actuator.dynamicsParams.end()});
  node.setNumbers("gainprm", {actuator.gainParams.begin(), actuator.gainParams.end()});
  node.setNumbers("biasprm", {actuator.biasParams.begin(), actuator.biasParams.end()});
}

}  // namespace kinegraph::mjcf
