// What cost terms measure. A residual is one function of a RobotView, written once: dual numbers
// differentiate it.
#pragma once

#include "sim/cost/gap_kernel.hpp"
#include "sim/rollout/columns.hpp"
#include "sim/sense/measurements.hpp"
#include "sim/task/operate.hpp"
#include "sim/task/term_kinds.hpp"

namespace kinegraph {

struct TermDof {
  int dof;
  bool wraps;
};

/// A Term as kernels read it.
template <class T>
struct TermView {
  Residual residual;
  Norm norm;
  T softness, limit;
  IndexRange rows;
  int target;           // where its target starts in a row of the schedule
  FrameId frame, base;  // `base` is the world unless the term is relative
  Vec3<T> axis;
  T lookahead;
  int itemCount;  // of feet, dofs or instructions
  const FrameId* feet;
  const TermDof* dofs;
  const Instruction<T>* code;
  int firstNumber, firstGap;  // among those of the task's sensors, and of its gaps
  bool readsAction;
};

template <class T>
struct InstantActions {
  Columns columns;
  const T *previous, *own;
};

/// The control that an action moves at the first step of its interval.
template <class T>
struct ActionControl {
  int actuator;
  T byPrevious, byOwn;
};

/// A task's sensors, gaps and clocks at one instant.
template <class T>
struct InstantSensors {
  const T* values;
  const T* jacobian;  // a gradient row a number; null where no derivative is asked for
  int width;
  const ActionControl<T>* controls;
  const MeasuredGap<T>* gaps;
  const T *clocks, *command;

  KG_HD T derivative(int number, const Columns& columns, int column) const {
    const T* row = jacobian + number * width;
    if (column < columns.tangent) return row[column];
    const bool previous = column < columns.states();
    const ActionControl<T>& control = controls[column - (previous ? columns.tangent : columns.states())];
    return row[columns.tangent + control.actuator] * (previous ? control.byPrevious : control.byOwn);
  }
};

/// Takes a residual's rows in order, scales them, and stores their values or adds their derivatives.
template <class S>
class RowWriter {
 public:
  using T = Real<S>;

  KG_HD RowWriter(const T* scales, T* first, int stride) : scales_(scales), next_(first), stride_(stride) {}

  KG_HD void operator()(const S& row) {
    if constexpr (std::is_same_v<S, T>) {
      *next_ = *scales_++ * row;
    } else {
      *next_ += *scales_++ * row.derivative[0];
    }
    next_ += stride_;
  }
  KG_HD void operator()(const Vec3<S>& rows) { (*this)(rows.x), (*this)(rows.y), (*this)(rows.z); }

 private:
  const T* scales_;
  T* next_;
  int stride_;
};

template <class S>
struct Residuals {
  using T = Real<S>;

  const RobotView<S>& robot;
  const InstantActions<T>& actions;
  const InstantSensors<T>& sensors;
  const TermView<T>& term;
  const T* target;
  RowWriter<S> write;

  KG_HD Pose<S> pose(FrameId frame) const { return framePose(robot, attachmentOf(robot.m, frame)); }
  KG_HD Spatial<S> relativeVelocity() const {
    return frameVelocity(robot, attachmentOf(robot.m, term.frame)) -
           frameVelocity(robot, attachmentOf(robot.m, term.base));
  }
  KG_HD Vec3<S> massBelow(T place, T rate) const {
    return massCentre(robot, linksBelow(robot.m, term.frame), place, rate);
  }
  KG_HD S action(int i) const { return robot.variable(actions.own[i], actions.columns.states() + i); }
  /// Only for a task that remembers it.
  KG_HD S previousAction(int i) const {
    return robot.variable(actions.previous[i], actions.columns.tangent + i);
  }
  KG_HD Vec3<S> point() const { return Vec3<T>::load(target).template as<S>(); }
  KG_HD Vec3<S> axis() const { return pose(term.frame).quat * term.axis.template as<S>(); }

  KG_HD static S wrapped(const S& angle) {
    return angle - S(2 * kPi<T> * std::rint(valueOf(angle) / (2 * kPi<T>)));
  }
  KG_HD_CALL static Vec3<S> turnFrom(const T* goal, const Quat<S>& rotation) {
    return rotationVector(normalized(Quat<T>::load(goal)).inverse().template as<S>() * rotation);
  }

  KG_HD void position() { write(pose(term.frame).pos - pose(term.base).pos - point()); }
  KG_HD void height() { write(pose(term.frame).pos.z - pose(term.base).pos.z - *target); }
  KG_HD void orientation() {
    write(turnFrom(target, pose(term.base).quat.inverse() * pose(term.frame).quat));
  }
  KG_HD void velocity() { write(relativeVelocity().linear - point()); }
  KG_HD void angularVelocity() { write(relativeVelocity().angular - point()); }
  KG_HD void centreOfMass() { write(massBelow(1, 0) - point()); }
  KG_HD void centreOfMassVelocity() { write(massBelow(0, 1) - point()); }

  /// The angle of tilt, along the direction of the lean. It keeps growing until the frame is upside down.
  KG_HD void upright() {
    const Vec3<S> up = axis();
    const S sine = sqrt(up.x * up.x + up.y * up.y + T(1e-10));
    const S stretch = atan2(sine, up.z) / sine;
    write(up.x * stretch);
    write(up.y * stretch);
  }

  KG_HD void heading() {
    const Vec3<S> ahead = axis();
    write(wrapped(atan2(ahead.y, ahead.x) - *target));
  }

  KG_HD void balance() {
    Vec3<S> lean = massBelow(1, term.lookahead);
    for (int i = 0; i < term.itemCount; ++i) lean -= pose(term.feet[i]).pos * S(T(1) / term.itemCount);
    write(lean.x - target[0]);
    write(lean.y - target[1]);
  }

  KG_HD void gait() {
    for (int i = 0; i < term.itemCount; ++i) write(pose(term.feet[i]).pos.z - target[i]);
  }

  /// Returns the end of its target.
  KG_HD const T* jointPosition() {
    const T* goal = target;
    for (int i = 0; i < term.itemCount; ++i) {
      const auto [dof, wraps] = term.dofs[i];
      if (robot.m.dofs[dof].kind != DofKind::Turn) {
        const S error = robot.position(dof) - *goal++;
        write(wraps ? wrapped(error) : error);
      } else if (robot.m.dofs[dof].component == 0) {
        write(turnFrom(goal, robot.turn(dof)));
        goal += 4;
      }
    }
    return goal;
  }

  KG_HD void jointSpeed() {
    for (int i = 0; i < term.itemCount; ++i) write(robot.speed(term.dofs[i].dof) - target[i]);
  }

  KG_HD void effort() {
    for (int i = 0; i < actions.columns.actions; ++i) write(action(i) - target[i]);
  }

  KG_HD void smoothness() {
    for (int i = 0; i < actions.columns.actions; ++i) write(action(i) - previousAction(i));
  }

  /// The state of a period before is the target.
  KG_HD void loop() {
    target = jointPosition();
    jointSpeed();
  }

  KG_HD S sensed(int number) const {
    S value = sensors.values[term.firstNumber + number];
    if constexpr (!std::is_same_v<S, T>)
      value.derivative[0] = sensors.derivative(term.firstNumber + number, actions.columns, robot.column());
    return value;
  }
  KG_HD void sensor() {
    for (int i = 0; i < term.itemCount; ++i) write(sensed(i) - target[i]);
  }

  KG_HD S gap(int index) const {
    const MeasuredGap<T>& found = sensors.gaps[term.firstGap + index];
    S distance = found.distance;
    if constexpr (!std::is_same_v<S, T>) {
      for (const int side : each(2)) {
        if (!robot.moves(found.links[side])) continue;
        const Vec3<S> point =
            framePose(robot, {found.links[side], {found.points[side], Quat<T>::identity()}}).pos;
        distance.derivative[0] += T(2 * side - 1) * dot(found.normal.template as<S>(), point).derivative[0];
      }
    }
    return distance;
  }

  KG_HD void load(const Instruction<T>& step, S* to) const {
    const int id = step.item.id;
    if (step.op == Op::Pose) {
      const Pose<S> at = pose(step.item);
      at.pos.store(to);
      at.quat.store(to + 3);
    } else if (step.op == Op::Velocity) {
      const Spatial<S> motion = frameVelocity(robot, attachmentOf(robot.m, step.item));
      motion.angular.store(to);
      motion.linear.store(to + 3);
    } else if (step.op == Op::MassCentre || step.op == Op::MassVelocity) {
      const T rate = step.op == Op::MassVelocity ? 1 : 0;
      massCentre(robot, linksBelow(robot.m, step.item), 1 - rate, rate).store(to);
    } else if (step.op == Op::Turn) {
      robot.turn(id).store(to);
    } else {
      *to = step.op == Op::Position  ? robot.position(id)
            : step.op == Op::Speed   ? robot.speed(id)
            : step.op == Op::Action  ? action(id)
            : step.op == Op::Sensor  ? sensed(id)
            : step.op == Op::Gap     ? gap(id)
            : step.op == Op::Command ? S(sensors.command[id])
                                     : S(sensors.clocks[id]);
    }
  }

  KG_HD_CALL void expression() {
    S registers[kRegisterCount];
    for (const int i : each(term.itemCount)) {
      const Instruction<T> step = term.code[i];
      if (operandCount(step.op) == 0) {
        load(step, registers + step.to);
        continue;
      }
      const S a = step.a == kImmediate ? S(step.constant) : registers[step.a];
      if (step.op == Op::Output) {
        write(a - *target++);
      } else {
        registers[step.to] = operate(step.op, a, step.b == kImmediate ? S(step.constant) : registers[step.b]);
      }
    }
  }

  KG_HD_CALL void run() {
    // clang-format off
    switch (term.residual) {
      case Residual::Position: return position();
      case Residual::Height: return height();
      case Residual::Orientation: return orientation();
      case Residual::Upright: return upright();
      case Residual::Heading: return heading();
      case Residual::Velocity: return velocity();
      case Residual::AngularVelocity: return angularVelocity();
      case Residual::CentreOfMass: return centreOfMass();
      case Residual::CentreOfMassVelocity: return centreOfMassVelocity();
      case Residual::Balance: return balance();
      case Residual::JointPosition: jointPosition(); return;
      case Residual::JointSpeed: return jointSpeed();
      case Residual::Effort: return effort();
      case Residual::Smoothness: return smoothness();
      case Residual::Gait: return gait();
      case Residual::Sensor: return sensor();
      case Residual::Expression: return expression();
      case Residual::Loop: return loop();
    }
    // clang-format on
  }
};

}  // namespace kinegraph
