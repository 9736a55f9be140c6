// What cost terms measure. A residual is one function of a RobotView, written once: dual numbers
// differentiate it.
#pragma once

#include "sim/rollout/columns.hpp"
#include "sim/sense/measurements.hpp"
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
  int itemCount;  // of feet or dofs
  const FrameId* feet;
  const TermDof* dofs;
  int firstNumber;  // among those of the task's sensors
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

/// A task's sensors at one instant.
template <class T>
struct InstantSensors {
  const T* values;
  const T* jacobian;  // a gradient row a number; null where no derivative is asked for
  int width;
  const ActionControl<T>* controls;

  KG_HD T derivative(int number, const Columns& columns, int column) const {
    const T* row = jacobian + number * width;
    if (column < columns.tangent) return row[column];
    const bool previous = column < columns.states();
    const ActionControl<T>& control = controls[column - (previous ? columns.tangent : columns.states())];
    return row[columns.tangent + control.actuator] * (previous ? control.byPrevious : control.byOwn);
  }
};

/// Takes a residual's rows in order, scales them, and stores their values or their derivatives.
template <class S>
class RowWriter {
 public:
  using T = Real<S>;

  KG_HD RowWriter(const T* scales, T* first, int stride) : scales_(scales), next_(first), stride_(stride) {}

  KG_HD void operator()(const S& row) {
    if constexpr (std::is_same_v<S, T>) {
      *next_ = *scales_++ * row;
    } else {
      *next_ = *scales_++ * row.derivative[0];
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

  KG_HD void jointPosition() {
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

  KG_HD void sensor() {
    for (int i = 0; i < term.itemCount; ++i) {
      S error = sensors.values[term.firstNumber + i] - target[i];
      if constexpr (!std::is_same_v<S, T>)
        error.derivative[0] = sensors.derivative(term.firstNumber + i, actions.columns, robot.column());
      write(error);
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
      case Residual::JointPosition: return jointPosition();
      case Residual::JointSpeed: return jointSpeed();
      case Residual::Effort: return effort();
      case Residual::Smoothness: return smoothness();
      case Residual::Gait: return gait();
      case Residual::Sensor: return sensor();
    }
    // clang-format on
  }
};

/// The norm of a term's rows r. Leaves c in `curvatures`, where c r is the norm's gradient. As a Hessian, c
/// gives a parabola that lies above the norm, so steps do not overshoot its kink.
template <class T>
KG_HD T applyNorm(const TermView<T>& term, const T* rows, T* curvatures) {
  const T soft = term.softness;
  T sum = 0;
  for (int i = term.rows.begin; i < term.rows.end; ++i) {
    const T r = rows[i];
    if (term.norm == Norm::SmoothL1) {
      const T length = sqrt(r * r + soft * soft);
      sum += r * r / (length + soft);
      curvatures[i] = 1 / length;
    } else {
      const bool free = (term.norm == Norm::Above && r < 0) || (term.norm == Norm::Below && r > 0);
      sum += free ? 0 : r * r;
      curvatures[i] = free ? 0 : 2;
    }
  }
  if (term.norm != Norm::L2) return sum;
  const T length = sqrt(sum + soft * soft);
  for (int i = term.rows.begin; i < term.rows.end; ++i) curvatures[i] = 1 / length;
  return sum / (length + soft);
}

}  // namespace kinegraph
