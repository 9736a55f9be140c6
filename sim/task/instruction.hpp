// An expression as the cost kernels run it: straight code over a few scalar registers.
#pragma once

#include "sim/model/types.hpp"

namespace kinegraph {

enum class Op : unsigned char {
  // These read the robot, and write as many registers in a row as `widthOf` says.
  Pose,          // of `item`: position, quaternion
  Velocity,      // of `item`: angular, linear
  MassCentre,    // of `item` and all below it
  MassVelocity,  // of that centre
  Turn,          // of the ball or free joint with the dof `item.id`
  Position,      // of that dof
  Speed,
  Action,   // `item.id` counts the task's actions,
  Sensor,   // the numbers of the expression's sensors,
  Gap,      // its gaps,
  Clock,    // the clocks,
  Command,  // or the three commands
  Phase,
  // Of one operand.
  Abs,
  Sign,
  Sqrt,
  Sin,
  Cos,
  Exp,
  Log,
  Output,  // as the next row
  // Of two.
  Add,
  Subtract,
  Multiply,
  Divide,
  Power,  // by a constant
  Least,
  Greatest,
  Atan2
};

/// What an expression reads of the time alone.
enum Clock { kTaskClock, kStageClock, kPhaseClock, kFirstCommand, kClockCount = kFirstCommand + 3 };

constexpr int kRegisterCount = 64;
/// As an operand, the instruction's own constant.
constexpr int kImmediate = -1;

KG_HD constexpr int widthOf(Op op) {
  return op == Op::Pose ? 7 : op == Op::Velocity ? 6 : op == Op::Turn ? 4 : op < Op::Turn ? 3 : 1;
}

KG_HD constexpr int operandCount(Op op) { return op < Op::Abs ? 0 : op < Op::Add ? 1 : 2; }

template <class T>
struct Instruction {
  Op op;
  int to, a, b;  // registers
  FrameId item;
  T constant;
};

}  // namespace kinegraph
