#include "sim/identify/actuator_text.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

class ActuatorWriter {
 public:
  using Numbers = std::span<const double>;

  ActuatorWriter(const ModelDocuments::Found& found, const Actuator& actuator, Numbers gain, Numbers bias)
      : found_(found), own_(actuator), gain_(gain), bias_(bias) {}

  void write(const Range& ctrlRange) const {
    const std::string& tag = found_.tag->name;
    if (tag == "pid") return writePid();
    if (tag == "dcmotor") return writeDcMotor();
    const bool servo = gain_[0] == -bias_[1] && bias_[0] == 0 && bias_[2] <= 0;
    if (servo && (tag == "position" || tag == "intvelocity")) return writeServo();
    makeGeneral(ctrlRange);
  }

 private:
  /// Both ends count.
  bool gainChanges(int first, int last) const {
    return !std::equal(&gain_[first], &gain_[last] + 1, &own_.gainParams[first]);
  }
  bool biasChanges(int first, int last) const {
    return !std::equal(&bias_[first], &bias_[last] + 1, &own_.biasParams[first]);
  }
  void set(const char* attribute, std::initializer_list<double> numbers) const {
    found_.set(attribute, spelt(numbers));
  }

  void writeServo() const {
    found_.erase("dampratio");
    if (biasChanges(1, 1)) set("kp", {-bias_[1]});
    set("kv", {std::abs(bias_[2])});
  }

  void writePid() const {
    writeServo();
    if (gainChanges(0, 0)) set("ki", {gain_[0]});
  }

  /// The fit holds the winding's time constant and the greatest torque, which the tag derives from R and K.
  void writeDcMotor() const {
    const auto& held = own_.dynamicsParams;
    if (gainChanges(kMotorResistance, kMotorConstant)) {
      found_.erase("nominal");
      set("resistance", {gain_[kMotorResistance]});
      set("motorconst", {gain_[kMotorConstant]});
    }
    if (gainChanges(kMotorResistance, kMotorResistance) && found_.has("inductance"))
      set("inductance", {0, held[kMotorLag]});
    if (gainChanges(kMotorConstant, kMotorConstant) && found_.has("saturation") && own_.forceRange.limited)
      set("saturation", {own_.forceRange.high, 0, held[kMotorMostCurrentRate]});
    if (gainChanges(kMotorWarmingCoefficient, kMotorRatedTemperature)) {
      set("thermal", {held[kMotorThermalResistance], held[kMotorHeatCapacity], 0,
                      gain_[kMotorWarmingCoefficient], gain_[kMotorRatedTemperature], held[kMotorAmbient]});
    }
    if (gainChanges(kMotorKp, kMotorMostVoltage)) {
      set("controller", {gain_[kMotorKp], gain_[kMotorKi], gain_[kMotorKd], held[kMotorMostSlew],
                         held[kMotorMostIntegral], gain_[kMotorMostVoltage]});
    }
    if (biasChanges(kMotorCogging, kMotorPhase))
      set("cogging", {bias_[kMotorCogging], bias_[kMotorPoles], bias_[kMotorPhase]});
    if (biasChanges(kMotorCoulombFriction, kMotorStribeckSpeed)) {
      set("lugre", {held[kMotorBristleStiffness], held[kMotorBristleDamping], bias_[kMotorCoulombFriction],
                    bias_[kMotorStaticFriction], bias_[kMotorStribeckSpeed]});
    }
  }

  void makeGeneral(const Range& ctrlRange) const {
    found_.text->rename(*found_.tag, "general");
    for (const char* name :
         {"kp", "kv", "dampratio", "timeconst", "area", "diameter", "bias", "tausmooth", "range", "force",
          "scale", "lmin", "lmax", "vmax", "fpmax", "fvmax", "gain", "inheritrange"}) {
      found_.erase(name);
    }
    constexpr std::array kDynamics{"none", "integrator", "filter", "filterexact", "muscle"};
    found_.set("dyntype", kDynamics.at(static_cast<size_t>(own_.dynamics)));
    found_.set("gaintype", std::array{"fixed", "affine", "muscle"}.at(static_cast<size_t>(own_.gain)));
    found_.set("biastype", std::array{"none", "affine", "muscle"}.at(static_cast<size_t>(own_.bias)));
    if (own_.dynamics != ActuatorDynamics::None)
      found_.set("dynprm", spelt(std::span(own_.dynamicsParams).first(3)));
    const size_t count = own_.gain == ActuatorGain::Muscle ? 9 : 3;
    found_.set("gainprm", spelt(gain_.first(count)));
    found_.set("biasprm", spelt(bias_.first(count)));
    if (ctrlRange.limited && !found_.has("ctrlrange")) set("ctrlrange", {ctrlRange.low, ctrlRange.high});
    if (own_.actRange.limited && !found_.has("actrange"))
      set("actrange", {own_.actRange.low, own_.actRange.high});
    if (found_.tag->name == "damper" || found_.tag->name == "adhesion") found_.set("ctrllimited", "true");
  }

  const ModelDocuments::Found& found_;
  const Actuator& own_;
  Numbers gain_, bias_;
};

}  // namespace

void writeShortcut(const ModelDocuments::Found& found, const Model& model, const Actuator& actuator,
                   std::span<const double> gain, std::span<const double> bias) {
  const Range ctrlRange = actuator.inputs.count() > 0 ? model.controls[actuator.ctrlAddress].range : Range{};
  ActuatorWriter(found, actuator, gain, bias).write(ctrlRange);
}

}  // namespace kinegraph
