// Numbers that stand for steps of an expression. Arithmetic on them writes its code down.
#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "sim/task/instruction.hpp"

namespace kinegraph {

class Formula;

/// A constant, or one of the numbers that a step of a Formula gives.
struct Symbol {
  Formula* formula = nullptr;
  int step = kNone, part = 0;
  double constant = 0;

  Symbol() = default;
  Symbol(double value) : constant(value) {}  // NOLINT(google-explicit-constructor): as for any number
  Symbol(Formula* owner, int ofStep, int ofPart) : formula(owner), step(ofStep), part(ofPart) {}

  bool isConstant() const { return step == kNone; }
  bool is(double value) const { return isConstant() && constant == value; }
};

Symbol apply(Op op, const Symbol& a, const Symbol& b = {});

inline Symbol operator+(const Symbol& a, const Symbol& b) { return apply(Op::Add, a, b); }
inline Symbol operator-(const Symbol& a, const Symbol& b) { return apply(Op::Subtract, a, b); }
inline Symbol operator-(const Symbol& a) { return apply(Op::Subtract, 0, a); }
inline Symbol operator*(const Symbol& a, const Symbol& b) { return apply(Op::Multiply, a, b); }
inline Symbol operator/(const Symbol& a, const Symbol& b) { return apply(Op::Divide, a, b); }

/// Steps, each of which is taken once however often it is asked for. Both functions throw InputError for a
/// formula that is too large.
class Formula {
 public:
  /// The first of its numbers.
  Symbol add(Op op, const Symbol& a, const Symbol& b, FrameId item = {});

  /// What it takes to give these rows.
  std::vector<Instruction<double>> code(std::span<const Symbol> rows) const;

 private:
  struct Step {
    Op op;
    std::array<Symbol, 2> operands;
    FrameId item;
  };
  using Operand = std::tuple<int, int, double>;

  void schedule(const Symbol& symbol, std::vector<bool>& done, std::vector<int>& order) const;

  std::vector<Step> steps_;
  std::map<std::tuple<Op, Operand, Operand, FrameKind, int>, int> known_;
};

}  // namespace kinegraph
