#include "sim/mjcf/actuator_shortcuts.hpp"

#include <map>

#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

using Dynamics = ActuatorDynamics;
using Gain = ActuatorGain;
using Bias = ActuatorBias;

void setTypes(Actuator& actuator, Dynamics dynamics, Gain gain, Bias bias) {
  actuator.dynamics = dynamics;
  actuator.gain = gain;
  actuator.bias = bias;
}

void requireNonNegativeControl(Node& node) {
  const auto range = node.get("ctrlrange", std::array<double, 2>{});
  if (range[0] < 0 || range[1] < 0) node.failAt("ctrlrange", "ctrlrange cannot be negative");
  node.setNumbers("ctrllimited", {1});
}

void motor(Node& /*node*/, Actuator& actuator) {
  actuator.gainParams[0] = 1;
  setTypes(actuator, Dynamics::None, Gain::Fixed, Bias::None);
}

void position(Node& node, Actuator& actuator) {
  node.read("kp", actuator.gainParams[0]);
  actuator.biasParams[1] = -actuator.gainParams[0];
  if (node.has("kv") && node.has("dampratio")) node.fail("both kv and dampratio give the damping");
  if (node.has("kv")) actuator.biasParams[2] = -readNonNegative(node, "kv", 0);
  if (node.has("dampratio")) actuator.biasParams[2] = readNonNegative(node, "dampratio", 0);
  if (node.has("timeconst")) {
    actuator.dynamicsParams[0] = readNonNegative(node, "timeconst", 0);
    actuator.dynamics = actuator.dynamicsParams[0] > 0 ? Dynamics::FilterExact : Dynamics::None;
  }
  setTypes(actuator, actuator.dynamics, Gain::Fixed, Bias::Affine);
}

void intVelocity(Node& node, Actuator& actuator) {
  position(node, actuator);
  actuator.dynamics = Dynamics::Integrator;
}

void velocity(Node& node, Actuator& actuator) {
  node.read("kv", actuator.gainParams[0]);
  actuator.biasParams = {0, 0, -actuator.gainParams[0]};
  setTypes(actuator, Dynamics::None, Gain::Fixed, Bias::Affine);
}

void damper(Node& node, Actuator& actuator) {
  const double inherited = actuator.gain == Gain::Affine ? -actuator.gainParams[2] : 0;
  actuator.gainParams = {0, 0, -readNonNegative(node, "kv", inherited)};
  requireNonNegativeControl(node);
  setTypes(actuator, Dynamics::None, Gain::Affine, Bias::None);
}

void cylinder(Node& node, Actuator& actuator) {
  node.read("timeconst", actuator.dynamicsParams);
  node.read("bias", actuator.biasParams);
  node.read("area", actuator.gainParams);
  if (node.has("diameter")) actuator.gainParams[0] = kPi<double> / 4 * square(node.get("diameter", 0.0));
  setTypes(actuator, Dynamics::Filter, Gain::Fixed, Bias::Affine);
}

void muscle(Node& node, Actuator& actuator) {
  // A parameter that still has the general actuator's default takes the muscle's.
  const Actuator general;
  const std::array times{0.01, 0.04};
  const std::array curve{0.75, 1.05, -1.0, 200.0, 0.5, 1.6, 1.5, 1.3, 1.2};
  for (size_t i = 0; i < times.size(); ++i) {
    if (actuator.dynamicsParams[i] == general.dynamicsParams[i]) actuator.dynamicsParams[i] = times[i];
  }
  for (size_t i = 0; i < curve.size(); ++i) {
    if (actuator.gainParams[i] == general.gainParams[i]) actuator.gainParams[i] = curve[i];
  }
  node.read("timeconst", actuator.dynamicsParams);
  actuator.dynamicsParams[2] = readNonNegative(node, "tausmooth", actuator.dynamicsParams[2]);
  node.read("range", actuator.gainParams);
  size_t slot = 2;
  for (const char* name : {"force", "scale", "lmin", "lmax", "vmax", "fpmax", "fvmax"}) {
    if (node.get(name, -1.0) >= 0) node.read(name, actuator.gainParams[slot]);
    ++slot;
  }
  std::copy_n(actuator.gainParams.begin(), curve.size(), actuator.biasParams.begin());
  setTypes(actuator, Dynamics::Muscle, Gain::Muscle, Bias::Muscle);
}

void adhesion(Node& node, Actuator& actuator) {
  actuator.gainParams[0] = readNonNegative(node, "gain", actuator.gainParams[0]);
  requireNonNegativeControl(node);
  setTypes(actuator, actuator.dynamics, Gain::Fixed, Bias::None);
}

const std::map<std::string_view, void (*)(Node&, Actuator&)> kShortcuts = {
    {"motor", motor},   {"position", position}, {"intvelocity", intVelocity}, {"velocity", velocity},
    {"damper", damper}, {"cylinder", cylinder}, {"muscle", muscle},           {"adhesion", adhesion}};

}  // namespace

bool isActuatorTag(std::string_view tag) { return tag == "general" || kShortcuts.contains(tag); }

void readForceLaw(const Node& node, Actuator& actuator) {
  node.read("dyntype", actuator.dynamics);
  node.read("gaintype", actuator.gain);
  node.read("biastype", actuator.bias);
  node.read("dynprm", actuator.dynamicsParams);
  node.read("gainprm", actuator.gainParams);
  node.read("biasprm", actuator.biasParams);
}

void expandActuatorShortcut(Node& node) {
  if (node.tag == "general") return;
  Actuator actuator;
  readForceLaw(node, actuator);
  kShortcuts.at(node.tag)(node, actuator);
  for (const std::string_view name :
       split("kp kv dampratio timeconst area diameter bias tausmooth range force "
             "scale lmin lmax vmax fpmax fvmax gain")) {
    node.erase(name);
  }
  node.setNumbers("dyntype", {static_cast<double>(actuator.dynamics)});
  node.setNumbers("gaintype", {static_cast<double>(actuator.gain)});
  node.setNumbers("biastype", {static_cast<double>(actuator.bias)});
  node.setNumbers("dynprm", {actuator.dynamicsParams.begin(), actuator.dynamicsParams.end()});
  node.setNumbers("gainprm", {actuator.gainParams.begin(), actuator.gainParams.end()});
  node.setNumbers("biasprm", {actuator.biasParams.begin(), actuator.biasParams.end()});
}

}  // namespace kinegraph::mjcf
