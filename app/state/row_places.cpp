#include "app/state/row_places.hpp"

namespace kinegraph {
namespace {

BodyPoint anchorOf(const Joint& joint) { return {joint.body, joint.pos.as<float>()}; }

RowPlace placeOfActuator(const Model& model, const Actuator& actuator) {
  if (actuator.transmission == Transmission::Joint) return anchorOf(model.joints[actuator.target]);
  if (actuator.transmission == Transmission::Site) return originOf(model, {FrameKind::Site, actuator.target});
  return {};
}

RowPlace placeOfAction(const Task& task, int action) {
  const Model& model = *task.model;
  const int control = task.actionSpace.actions[action].actuator;
  return control < model.nu() ? placeOfActuator(model, model.actuators[model.controls[control].actuator])
                              : RowPlace();
}

RowPlace placeOfSensor(const Model& model, const Sensor& sensor) {
  const auto [kind, id] = sensor.object;
  if (kind == ObjectKind::Body || kind == ObjectKind::XBody) return BodyPoint{id};
  if (kind == ObjectKind::Geom) return originOf(model, {FrameKind::Geom, id});
  if (kind == ObjectKind::Site) return originOf(model, {FrameKind::Site, id});
  if (kind == ObjectKind::Joint) return anchorOf(model.joints[id]);
  return kind == ObjectKind::Actuator ? placeOfActuator(model, model.actuators[id]) : RowPlace();
}

RowPlace placeOfReading(const Task& task, const Expression& expression, Op op, FrameId item) {
  const Model& model = *task.model;
  if (op < Op::Turn) {
    const BodyPoint point = originOf(model, item);
    return point.body == 0 ? RowPlace() : point;
  }
  if (op < Op::Action) {
    return anchorOf(*std::ranges::find_if(
        model.joints, [&](const Joint& joint) { return item.id < joint.dofAddress + dofCount(joint.type); }));
  }
  if (op == Op::Action) return placeOfAction(task, item.id);
  if (op == Op::Gap) return &expression.gaps[item.id];
  if (op != Op::Sensor) return {};
  auto sensor = expression.sensors.begin();
  for (int number = item.id; number >= sensor->size; ++sensor) number -= sensor->size;
  return placeOfSensor(model, *sensor);
}

/// Runs the code on places, as the kernels run it on numbers.
std::vector<RowPlace> placesOfExpression(const Task& task, const Expression& expression) {
  std::array<RowPlace, kRegisterCount> registers;
  std::vector<RowPlace> rows;
  for (const Instruction<double>& step : expression.code) {
    const int operands = operandCount(step.op);
    RowPlace place = operands == 0 ? placeOfReading(task, expression, step.op, step.item) : RowPlace();
    if (operands > 0 && step.a != kImmediate) place = registers[step.a];
    if (operands > 1 && step.b != kImmediate && std::holds_alternative<std::monostate>(place))
      place = registers[step.b];
    if (step.op == Op::Output) {
      rows.push_back(place);
    } else {
      std::fill_n(&registers[step.to], widthOf(step.op), place);
    }
  }
  return rows;
}

}  // namespace

std::vector<RowPlace> placesOfRows(const Task& task, const Term& term) {
  const Model& model = *task.model;
  const Subject subject = infoOf(term.residual).subject;
  if (subject == Subject::Expression) return placesOfExpression(task, *term.expression);
  std::vector<RowPlace> rows;
  if (subject == Subject::Joints) {
    // A loop has the joints' speeds after their positions.
    for (int pass = 0; pass < (term.residual == Residual::Loop ? 2 : 1); ++pass) {
      for (const int joint : term.joints)
        rows.insert(rows.end(), dofCount(model.joints[joint].type), anchorOf(model.joints[joint]));
    }
    return rows;
  }
  for (int row = 0; row < rowCount(task, term); ++row) {
    rows.push_back(subject == Subject::Actions ? placeOfAction(task, row)
                   : subject == Subject::Sensor
                       ? placeOfSensor(model, model.sensors[term.sensor])
                       : originOf(model, term.residual == Residual::Gait ? term.feet[row] : term.frame));
  }
  return rows;
}

}  // namespace kinegraph
