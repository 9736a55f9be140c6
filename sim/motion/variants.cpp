#include "sim/motion/variants.hpp"

#include "sim/packed/packing.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

enum Quantity { kMass, kFriction, kGain, kDelay, kStart, kPayload, kCentre, kDamping };

/// The errors of one variant, each from -1 to 1.
struct Draw {
  RandomKey key;
  double sign;

  double operator()(Quantity quantity, size_t index = 0) const {
    return sign * (2 * key[quantity][index].uniform() - 1);
  }
  /// From 0 to 1, and 0 for the model itself.
  double share(Quantity quantity) const { return sign == 0 ? 0 : (1 + (*this)(quantity)) / 2; }
};

Draw drawOf(Draws draws, RandomKey key, int variant) {
  if (draws == Draws::Independent) return {key[variant], 1};
  return {key[(variant + 1) / 2], variant == 0 ? 0.0 : variant % 2 == 1 ? 1.0 : -1.0};
}

/// The values of the fields in one variant.
class FieldErrors {
 public:
  FieldErrors(const Model& model, int root, const Uncertainty& ranges)
      : model_(model), ranges_(ranges), root_(root), mass_(massBelow(model, root)) {}

  /// `column` 0 is sliding friction.
  double friction(const Draw& draw, double own, size_t column) const {
    if (ranges_.frictions.empty()) return own * (1 + ranges_.friction * draw(kFriction));
    return column > 0 || draw.sign == 0
               ? own
               : std::lerp(ranges_.frictions[0], ranges_.frictions[1], draw.share(kFriction));
  }

  /// Of the field's number `index`.
  double value(const Draw& draw, Field field, size_t index, double own) const {
    const size_t element = index / rowWidth(field), column = index % rowWidth(field);
    const bool ofRoot = static_cast<int>(element) == root_;
    if (field == Field::GeomFriction) return friction(draw, own, column);
    if (field == Field::DofDamping) return own * (1 + ranges_.damping * draw(kDamping));
    if (field == Field::BodyIpos) return ofRoot ? own + ranges_.centre * draw(kCentre, column) : own;
    if (field < Field::ActuatorGainprm) {
      const bool laden = ofRoot && field == Field::BodyMass;
      return own * (1 + ranges_.mass * draw(kMass, element)) +
             (laden ? mass_ * ranges_.payload * draw.share(kPayload) : 0);
    }
    // The numbers of a muscle or a DC motor are no gains.
    const Actuator& actuator = model_.actuators[element];
    const bool plain = actuator.gain != ActuatorGain::Muscle && actuator.gain != ActuatorGain::DcMotor &&
                       actuator.bias != ActuatorBias::Muscle;
    return plain ? own * (1 + ranges_.gains * draw(kGain, element)) : own;
  }

 private:
  const Model& model_;
  const Uncertainty& ranges_;
  int root_;
  double mass_;
};

/// Hinges turn, and what is not the robot shifts along the ground.
std::vector<double> startErrors(const Task& task, int root, const Draw& draw) {
  const Model& model = *task.model;
  std::vector<double> errors(model.nq);
  for (const Joint& joint : model.joints) {
    const bool loose = !isBelow(model, joint.body, root), hinge = joint.type == JointType::Hinge;
    const bool level = joint.type == JointType::Slide && std::abs(joint.axis.z) < 0.5;
    const int count = hinge || (loose && level) ? 1 : loose && joint.type == JointType::Free ? 2 : 0;
    for (int i = joint.qposAddress; i < joint.qposAddress + count; ++i)
      errors[i] = (hinge ? task.uncertainty.joints : task.uncertainty.objects) * draw(kStart, i);
  }
  return errors;
}

}  // namespace

Variation variationOf(const Task& task) {
  Variation varied{Field::BodyMass, Field::BodyInertia, Field::GeomFriction, Field::ActuatorGainprm,
                   Field::ActuatorBiasprm};
  const Uncertainty& ranges = task.uncertainty;
  if (ranges.centre > 0) varied.add(Field::BodyIpos);
  const bool damped =
      std::ranges::any_of(fieldOf(*task.model, Field::DofDamping), [](double it) { return it > 0; });
  if (ranges.damping > 0 && damped) varied.add(Field::DofDamping);
  Model slippery = *task.model;
  for (Geom& geom : slippery.geoms) {
    if (ranges.frictions.empty()) geom.friction = geom.friction * (1 - ranges.friction);
    if (!ranges.frictions.empty()) geom.friction.x = std::min(geom.friction.x, ranges.frictions[0]);
  }
  varied.gripping = !packModel<float>(slippery, Contacts::On).view.pyramidsMayGive;
  return varied;
}

template <class T>
Variants<T>::Variants(const Simulator<T>& simulator, const Task& task, int count, Draws draws, RandomKey key)
    : count_(count),
      parameters_(simulator, count),
      delays_(simulator.device(), count),
      firstStates_(simulator.device(), 1, count, simulator.model().stateSize()),
      offsets_{task.model->nq} {
  Device& device = simulator.device();
  const std::shared_ptr<const Model> model = simulatedModel(task);
  const Uncertainty& ranges = task.uncertainty;
  const int root = Anatomy(*task.model).root;
  const FieldErrors errors(*model, root, ranges);
  std::vector<Buffer<T>> buffers;
  std::vector<typename WorldParameters<T>::Values> given;
  for (int index = 0; index < kFieldCount; ++index) {
    const auto field = static_cast<Field>(index);
    if (!simulator.varied().has(field)) continue;
    const std::vector<double> own = fieldOf(*model, field);
    std::vector<T> values;
    for (int variant = 0; variant < count; ++variant) {
      for (size_t i = 0; i < own.size(); ++i)
        values.push_back(T(errors.value(drawOf(draws, key, variant), field, i, own[i])));
    }
    given.push_back({field, buffers.emplace_back(device, values).data(), static_cast<int>(own.size())});
  }
  LaunchList list;
  parameters_.enqueueDerive(list, given);
  device.prepare(list, {.mode = LaunchMode::Eager})->run();

  // A <pair> has friction of its own, which is no field, and from which nothing is derived.
  const ParameterRows<T> rows = parameters_.rows();
  const DeviceSpan<T> numbers(device, const_cast<T*>(rows.data), static_cast<size_t>(count) * rows.width);
  std::vector<T> onHost = numbers.download();
  std::vector<int> delays;
  for (int variant = 0; variant < count; ++variant) {
    const Draw draw = drawOf(draws, key, variant);
    T* frictions = onHost.data() + variant * rows.width + simulator.model().layout.pairFriction;
    for (size_t i = 0; i < 5 * model->pairs.size(); ++i)
      frictions[i] = T(errors.friction(draw, frictions[i], i % 5 / 2));
    const double delay = ranges.delay * draw.share(kDelay);
    traits_.insert(traits_.end(), {T(draw(kFriction)), T(draw(kPayload)), T(draw(kDelay))});
    delays.push_back(static_cast<int>(std::lround(delay / model->options.timestep)));
    offsets_.append(startErrors(task, root, draw));
  }
  numbers.upload(onHost);
  delays_.upload(delays);
}

template <class T>
std::vector<double> Variants<T>::displaced(std::span<const double> state, int variant) const {
  std::vector<double> moved(state.begin(), state.end());
  for (int i = 0; i < offsets_.width; ++i) moved[i] += offsets_[variant][i];
  return moved;
}

template <class T>
void Variants<T>::start(const Plan& plan) const {
  const bool known = count_ > 1 && plan.variants.width == (count_ - 1) * plan.states.width;
  Rows states;
  for (int variant = 0; variant < (known ? 1 : count_); ++variant)
    states.append(displaced(plan.states[0], variant));
  if (known) states.append(plan.variants[0]);
  firstStates_.upload(std::vector<T>(states.values.begin(), states.values.end()));
}

template class Variants<float>;
template class Variants<double>;

}  // namespace kinegraph
