#include <fmt/format.h>

#include <set>

#include "sim/mjcf/actuator_shortcuts.hpp"
#include "sim/mjcf/compilation.hpp"
#include "sim/mjcf/controllers.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/values.hpp"
#include "sim/model/delay.hpp"

namespace kinegraph::mjcf {
namespace {

void readTransmission(const Node& node, const Compilation& compilation, Actuator& actuator) {
  constexpr std::array kTargets{"joint", "jointinparent", "cranksite", "tendon", "site", "body"};
  const auto given = [&](const char* name) { return node.has(name); };
  if (std::ranges::count_if(kTargets, given) != 1) {
    node.fail("an actuator needs exactly one of joint, jointinparent, tendon, site, cranksite and body");
  }
  const auto target = std::ranges::find_if(kTargets, given);
  actuator.transmission = static_cast<Transmission>(target - kTargets.begin());
  actuator.target = compilation.resolve(node, *target);
  node.read("gear", actuator.gear);
  node.read("cranklength", actuator.crankLength);

  const bool crank = actuator.transmission == Transmission::SliderCrank;
  if (node.has("refsite") && actuator.transmission != Transmission::Site) node.fail("refsite needs a site");
  if (node.has("slidersite") != crank) node.fail("cranksite and slidersite go together");
  if (crank) actuator.crankLength = readPositive(node, "cranklength", 0);
  actuator.reference = compilation.resolve(node, crank ? "slidersite" : "refsite");
}

/// The joint or tendon that the actuator drives, if it drives one.
Passive* drivenBy(const Actuator& actuator, Model& model) {
  switch (actuator.transmission) {
    case Transmission::Joint:
    case Transmission::JointInParent:
      return &model.joints[actuator.target];
    case Transmission::Tendon:
      return &model.tendons[actuator.target];
    default:
      return nullptr;
  }
}

/// Writes the target's range into the ctrlrange of a position servo, or the actrange of an integrating one.
void inheritRange(Node& node, const Actuator& actuator, const Passive* driven) {
  const double scale = node.get("inheritrange", 0.0);
  const bool servo = actuator.gain == ActuatorGain::Fixed && actuator.bias == ActuatorBias::Affine &&
                     actuator.gainParams[0] == -actuator.biasParams[1];
  if (scale <= 0 || (!servo && actuator.gain != ActuatorGain::Pid)) return;
  const std::string name = actuator.dynamics == ActuatorDynamics::Integrator ? "actrange" : "ctrlrange";
  const auto own = node.get(name, std::array<double, 2>{});
  if ((own[0] != 0 || own[1] != 0) &&
      (node.tag == "position" || node.tag == "intvelocity" || node.tag == "pid")) {
    node.fail("both inheritrange and " + name + " give the range");
  }
  if (driven == nullptr || driven->range.low == driven->range.high) {
    node.fail("inheritrange needs a joint or tendon that has a range");
  }
  const double middle = (driven->range.low + driven->range.high) / 2;
  const double half = (driven->range.high - driven->range.low) / 2 * scale;
  if (std::isfinite(half)) node.setNumbers(name, {middle - half, middle + half});
}

/// An actuator's own armature and damping act on what it drives, through the square of the gear.
void reflectRotor(const Node& node, const Actuator& actuator, Passive* driven) {
  const double armature = readNonNegative(node, "armature", 0);
  const auto [damping, quadratic, cubic] = node.get("damping", std::array<double, 3>{});
  if (armature == 0 && damping == 0 && quadratic == 0 && cubic == 0) return;
  if (driven == nullptr) node.fail("armature and damping need a joint or a tendon to act on");
  const double ratio = square(actuator.gear[0]);
  driven->armature += armature * ratio;
  driven->actuatorArmature += armature * ratio;
  driven->damping += damping * ratio;
  driven->actuatorDamping += damping * ratio;
  driven->actuatorHigherDamping[0] += quadratic * ratio;
  driven->actuatorHigherDamping[1] += cubic * ratio;
}

void checkMuscleCurve(const Node& node, const std::array<double, 10>& curve) {
  if (curve[0] >= curve[1]) node.fail("a muscle's range must go from low to high");
  if (curve[4] >= 1 || curve[5] <= 1) node.fail("a muscle needs lmin < 1 < lmax");
  if (std::min({curve[3], curve[6], curve[7], curve[8]}) <= 0) {
    node.fail("a muscle's scale, vmax, fpmax and fvmax must be positive");
  }
}

void checkMuscle(const Node& node, const Actuator& actuator) {
  if (actuator.gain == ActuatorGain::Muscle) checkMuscleCurve(node, actuator.gainParams);
  if (actuator.bias == ActuatorBias::Muscle) checkMuscleCurve(node, actuator.biasParams);
}

/// Leaves the range empty if it is to be found by simulation.
void chooseLengthRange(const Node& node, const CompilerSettings& compiler, const Passive* driven,
                       Actuator& muscle) {
  const bool given = muscle.lengthRange[0] < muscle.lengthRange[1];
  if (given && (compiler.keepsLengthRanges || !compiler.findsLengthRanges)) return;
  if (!compiler.findsLengthRanges)
    node.fail("with <lengthrange mode='none'/>, a muscle needs its lengthrange");
  muscle.lengthRange = {};
  if (compiler.lengthRangesFromLimits && driven != nullptr && driven->range.limited) {
    muscle.lengthRange = {driven->range.low, driven->range.high};
  }
}

void readActivation(const Node& node, Actuator& actuator, Model& model) {
  const bool stateful = actuator.states.count() > 0;
  const int states = node.get("actdim", -1);
  const bool given = states >= (actuator.gain == ActuatorGain::Pid ? 1 : 0);  // MuJoCo may save a pid's as 0
  if (given && states != actuator.states.count()) {
    node.failAt("actdim", fmt::format("actdim={} is not supported with this dyntype", states));
  }
  if (actuator.actRange.limited && actuator.dynamics == ActuatorDynamics::None) {
    if (node.tag == "general") node.failAt("actrange", "actrange needs a dyntype other than none");
    actuator.actRange = {};  // it is its class's, and meant for others
  }
  node.read("actearly", actuator.actEarly);
  if (stateful) actuator.actAddress = model.na;
  model.na += actuator.states.count();
}

Delay readDelay(const Node& node, const Actuator& actuator, Warnings& warnings) {
  Delay delay{readNonNegative(node, "delay", 0), node.get("nsample", 0)};
  const std::string& interp = node.text("interp");
  if (interp == "linear") {
    delay.interpolation = Interpolation::Linear;
  } else if (interp == "cubic") {
    delay.interpolation = Interpolation::Cubic;
  } else if (!interp.empty() && interp != "zoh") {
    const std::string fault = "interp=" + inQuotes(interp) + " must be zoh, linear or cubic";
    if (delay.seconds > 0) node.failAt("interp", fault);
    warnings.add(node.placeOf("interp"), fault);
  }
  if (delay.seconds > 0 && delay.samples <= 0)
    node.failAt("delay", "a delay needs nsample, the number of past controls to keep: delay / timestep");
  if (delay.samples > 0 && actuator.inputs.count() == 0)
    node.failAt("nsample", "nsample and delay need an input");
  return delay;
}

/// A pid has a range for each input. All of a DC motor's share ctrlrange.
Range readControlRange(const Node& node, const Actuator& actuator, int input, Warnings& warnings) {
  if (actuator.gain == ActuatorGain::Pid && input != kPositionInput)
    return readRange(node, std::string(kInputNames[input]), warnings);
  const Range range = readRange(node, "ctrl", warnings);
  if ((node.tag == "damper" || node.tag == "adhesion") && range.low < 0)
    node.failAt("ctrlrange", "ctrlrange cannot be negative");
  return range;
}

void addControls(const Node& node, Actuator& actuator, Model& model, Warnings& warnings) {
  actuator.ctrlAddress = model.nu();
  const int length = historyLength(actuator.delay, model.options.timestep);
  for (int input = 0; input < kActuatorInputs; ++input) {
    if (!actuator.inputs.has(input)) continue;
    if (length > kMostHistory - model.historySize) {
      node.failAt("delay",
                  fmt::format("the delays together need more than {} past controls, which is the limit",
                              kMostHistory));
    }
    Control control{{actuator.name, actuator.source},
                    static_cast<int>(model.actuators.size()),
                    input,
                    readControlRange(node, actuator, input, warnings),
                    model.historySize,
                    length};
    if (actuator.inputs.count() > 1 && !actuator.name.empty())
      control.name += fmt::format(".{}", kInputNames[input]);
    model.controls.push_back(std::move(control));
    model.historySize += length;
  }
}

/// Tasks and tables find a control by its name.
void checkControlNames(const Model& model) {
  std::set<std::string_view> names;
  for (const Control& control : model.controls) {
    if (!control.name.empty() && !names.insert(control.name).second) {
      throw InputError(control.source, inQuotes(control.name) +
                                           " names both an actuator and an input of another; rename one");
    }
  }
}

Actuator readActuator(Node node, Compilation& compilation) {
  Actuator actuator;
  identify(node, actuator);
  node.read("group", actuator.group);
  node.read("lengthrange", actuator.lengthRange);
  readForceLaw(node, actuator);
  readTransmission(node, compilation, actuator);
  Passive* driven = drivenBy(actuator, compilation.model);
  inheritRange(node, actuator, driven);
  reflectRotor(node, actuator, driven);
  Warnings& warnings = compilation.reading.warnings;
  actuator.forceRange = readRange(node, "force", warnings);
  actuator.actRange = readRange(node, "act", warnings);
  actuator.inputs = inputsOf(node, actuator);
  actuator.states = statesOf(actuator);
  actuator.delay = readDelay(node, actuator, warnings);
  readActivation(node, actuator, compilation.model);
  checkController(node, actuator);
  addControls(node, actuator, compilation.model, warnings);
  checkMuscle(node, actuator);
  if (isMuscle(actuator)) chooseLengthRange(node, *compilation.root.compiler, driven, actuator);
  return actuator;
}

}  // namespace

void compileActuators(Compilation& compilation) {
  for (const Node* node : sectionItems(compilation.root, "actuator")) {
    compilation.add("actuator", compilation.model.actuators, readActuator(*node, compilation));
  }
  checkControlNames(compilation.model);
}

}  // namespace kinegraph::mjcf
