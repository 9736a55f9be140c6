// The arithmetic of expressions, on plain or dual numbers: for the kernels, and for folding constants.
#pragma once

#include "sim/math/dual.hpp"
#include "sim/task/instruction.hpp"

namespace kinegraph {

/// Roots and logarithms are taken of no less than zero and a tiny number, so that rounding makes no NaN.
template <class S>
KG_HD S operate(Op op, const S& a, const S& b) {
  using T = Real<S>;
  // clang-format off
  switch (op) {
    case Op::Abs: return abs(a);
    case Op::Sign: return S(a < 0 ? -1 : 1);
    case Op::Sqrt: return sqrt(greater(a, T(0)));
    case Op::Sin: return sin(a);
    case Op::Cos: return cos(a);
    case Op::Exp: return exp(a);
    case Op::Log: return log(greater(a, kTiny<T>));
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return a / b;
    case Op::Power: return pow(a, valueOf(b));
    case Op::Least: return lesser(a, b);
    case Op::Greatest: return greater(a, b);
    case Op::Atan2: return atan2(a, b);
    default: return a;
  }
  // clang-format on
}

}  // namespace kinegraph
