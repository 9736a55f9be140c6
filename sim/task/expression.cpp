// The mathematics of an expression: its operators and functions, over lists of numbers.
#include "sim/task/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "sim/task/expression_readings.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

constexpr size_t kMostNumbers = 1024;
/// Under the root of a length that is divided by; its own square root is lost in f32's rounding of 1.
constexpr double kLeastSquare = 1e-18;

using Arguments = std::vector<Symbols>;
using Vector = Vec3<Symbol>;
using Rotation = Quat<Symbol>;

std::string countOf(size_t count) { return fmt::format("{} number{}", count, count == 1 ? "" : "s"); }

Symbols each(Op op, Symbols a) {
  for (Symbol& entry : a) entry = apply(op, entry);
  return a;
}

/// One number goes with each of a list's.
Symbols each(Op op, const Symbols& a, const Symbols& b) {
  if (a.size() != b.size() && a.size() != 1 && b.size() != 1)
    throw InputError(fmt::format("this has {} on one side and {} on the other", countOf(a.size()), b.size()));
  Symbols result(std::max(a.size(), b.size()));
  for (size_t i = 0; i < result.size(); ++i) result[i] = apply(op, a[i % a.size()], b[i % b.size()]);
  return result;
}

Symbol fold(Op op, const Symbols& all) {
  return std::accumulate(all.begin() + 1, all.end(), all[0],
                         [op](const Symbol& a, const Symbol& b) { return apply(op, a, b); });
}

/// Over the numbers of one argument, or else across the arguments.
Symbols reduce(Op op, const Arguments& all) {
  if (all.size() == 1) return {fold(op, all[0])};
  return std::accumulate(all.begin() + 1, all.end(), all[0],
                         [op](const Symbols& a, const Symbols& b) { return each(op, a, b); });
}

Symbol squaredLength(const Symbols& a) { return fold(Op::Add, each(Op::Multiply, a, a)); }
Symbols listOf(const Vector& v) { return {v.x, v.y, v.z}; }

const Symbol* expect(const Symbols& a, size_t count) {
  if (a.size() != count)
    throw InputError(fmt::format("this needs {} where it has {}", countOf(count), a.size()));
  return a.data();
}
Vector vectorOf(const Symbols& a) { return Vector::load(expect(a, 3)); }

/// One that is typed out may be rounded, or of any length.
Rotation rotationOf(const Symbols& a) {
  expect(a, 4);
  if (!std::ranges::all_of(a, &Symbol::isConstant)) return Rotation::load(a.data());
  return Rotation::load(each(Op::Divide, a, {apply(Op::Sqrt, squaredLength(a))}).data());
}

/// The rotation vector from one orientation to another, by the shorter way and in the world's axes.
Symbols turnBetween(const Rotation& from, const Rotation& to) {
  const Rotation turn = to * from.inverse();
  const Symbol sine = apply(Op::Sqrt, dot(turn.v, turn.v) + kLeastSquare);
  return listOf(turn.v *
                (2 * apply(Op::Sign, turn.w) * apply(Op::Atan2, sine, apply(Op::Abs, turn.w)) / sine));
}

/// Of x, x0, y0, x1, y1 and so on: straight from each y to the next, and level beyond the ends.
Symbols interpolate(const Arguments& all) {
  if (all.size() < 5 || all.size() % 2 == 0)
    throw InputError("interp() takes a number, and then two or more pairs of a place and its value");
  const Symbol x = *expect(all[0], 1);
  Symbols value = all[2];
  for (size_t i = 3; i < all.size(); i += 2) {
    const Symbol from = *expect(all[i - 2], 1), to = *expect(all[i], 1);
    if (!from.isConstant() || !to.isConstant() || !(from.constant < to.constant))
      throw InputError("the places of interp() must be constant, and rise");
    const Symbol share = apply(Op::Least, apply(Op::Greatest, (x - from) / (to - from), 0), 1);
    value = each(Op::Add, value, each(Op::Multiply, each(Op::Subtract, all[i + 1], all[i - 1]), {share}));
  }
  return value;
}

struct Function {
  std::string name;
  size_t arguments;  // 0 for one or more
  std::function<Symbols(const Arguments&)> body;
};

const std::vector<Function>& functions() {
  using A = const Arguments&;
  const auto of = [](Op op) {
    return [op](A a) { return a.size() == 1 ? each(op, a[0]) : each(op, a[0], a[1]); };
  };
  const auto over = [](Op op) { return [op](A a) { return reduce(op, a); }; };
  static const std::vector<Function> kFunctions{
      {"abs", 1, of(Op::Abs)},
      {"sqrt", 1, of(Op::Sqrt)},
      {"sin", 1, of(Op::Sin)},
      {"cos", 1, of(Op::Cos)},
      {"exp", 1, of(Op::Exp)},
      {"log", 1, of(Op::Log)},
      {"atan2", 2, of(Op::Atan2)},
      {"min", 0, over(Op::Least)},
      {"max", 0, over(Op::Greatest)},
      {"sum", 0, over(Op::Add)},
      {"mean", 0,
       [](A a) {
         return each(Op::Divide, reduce(Op::Add, a),
                     {static_cast<double>(a.size() == 1 ? a[0].size() : a.size())});
       }},
      {"clamp", 3, [](A a) { return each(Op::Least, each(Op::Greatest, a[0], a[1]), a[2]); }},
      {"interp", 0, interpolate},
      {"norm", 1, [](A a) { return Symbols{apply(Op::Sqrt, squaredLength(a[0]))}; }},
      {"unit", 1,
       [](A a) { return each(Op::Divide, a[0], {apply(Op::Sqrt, squaredLength(a[0]) + kLeastSquare)}); }},
      {"dot", 2,
       [](A a) {
         expect(a[1], a[0].size());
         return Symbols{fold(Op::Add, each(Op::Multiply, a[0], a[1]))};
       }},
      {"cross", 2, [](A a) { return listOf(cross(vectorOf(a[0]), vectorOf(a[1]))); }},
      {"rotate", 2, [](A a) { return listOf(rotationOf(a[0]) * vectorOf(a[1])); }},
      {"turn", 2, [](A a) { return turnBetween(rotationOf(a[0]), rotationOf(a[1])); }}};
  return kFunctions;
}

bool isComparison(const Syntax& tree) {
  return tree.kind == Syntax::Kind::Operator && (tree.text[0] == '<' || tree.text[0] == '>');
}
bool isLogical(const Syntax& tree) {
  return tree.kind == Syntax::Kind::Operator && (tree.text == "and" || tree.text == "or");
}

class Compiler {
 public:
  Compiler(const Task& task, Formula& formula, Expression& expression)
      : readings_(task, formula, expression) {}

  Symbols numbers(const Syntax& tree) {
    return at(tree, [&] {
      Symbols all = evaluate(tree);
      if (all.empty() || all.size() > kMostNumbers)
        throw InputError(
            fmt::format("this has {}, and may have from 1 to {}", countOf(all.size()), kMostNumbers));
      return all;
    });
  }

  /// A comparison of lists holds if it does for every number.
  Symbol condition(const Syntax& tree) {
    return at(tree, [&] {
      if (isLogical(tree))
        return apply(tree.text == "and" ? Op::Least : Op::Greatest, condition(tree.parts[0]),
                     condition(tree.parts[1]));
      if (!isComparison(tree)) throw InputError("expected a comparison by '<' or '>'");
      const Symbols left = numbers(tree.parts[0]), right = numbers(tree.parts[1]);
      const Symbol margin = fold(
          Op::Least, tree.text[0] == '<' ? each(Op::Subtract, right, left) : each(Op::Subtract, left, right));
      return tree.text.ends_with('=') ? margin + kLeastSquare : margin;
    });
  }

 private:
  Symbols evaluate(const Syntax& tree) {
    switch (tree.kind) {
      case Syntax::Kind::Number:
        return {apply(Op::Add, tree.number, 0)};
      case Syntax::Kind::Name:
        return tree.text == "command" ? readings_.command() : Symbols{variable(tree.text)};
      case Syntax::Kind::Call:
        return call(tree);
      case Syntax::Kind::Operator:
        return operation(tree);
      case Syntax::Kind::Member:
        return members(numbers(tree.parts[0]), tree.text);
      case Syntax::Kind::Index:
        return {entry(numbers(tree.parts[0]), numbers(tree.parts[1]))};
      default:
        Symbols all;
        for (const Syntax& part : tree.parts) {
          if (all.size() <= kMostNumbers) std::ranges::copy(numbers(part), std::back_inserter(all));
        }
        return all;
    }
  }

  Symbol variable(const std::string& name) {
    if (name == "pi") return kPi<double>;
    if (name == "time") return readings_.clock(kTaskClock);
    if (name == "stage_time") return readings_.clock(kStageClock);
    if (name == "phase") return readings_.phase();
    throw InputError(
        fmt::format("'{}' is no number; those with names are time, stage_time, phase, command and pi, and a "
                    "part of the robot is read by a function, as in pos({})",
                    name, spelled(name)));
  }

  Symbols operation(const Syntax& tree) {
    if (isComparison(tree) || isLogical(tree))
      throw InputError("a comparison belongs in a stage's condition; a constraint has 'low' and 'high'");
    constexpr std::array kOps{Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Power};
    const Op op = kOps[std::string_view("+-*/^").find(tree.text)];
    const Symbols left = numbers(tree.parts[0]), right = numbers(tree.parts[1]);
    if (op == Op::Power && !std::ranges::all_of(right, &Symbol::isConstant))
      throw InputError("a power must be constant; write exp(b * log(a))");
    // At zero a fractional power's slope is infinite, and below it there is no value.
    const auto whole = [](const Symbol& power) { return power.constant == std::floor(power.constant); };
    if (op == Op::Power && !std::ranges::all_of(right, whole))
      return each(op, each(Op::Greatest, left, {kLeastSquare}), right);
    return each(op, left, right);
  }

  static Symbols members(const Symbols& all, const std::string& letters) {
    const std::string_view known = all.size() == 4 ? "wxyz" : std::string_view("xyz").substr(0, all.size());
    Symbols chosen;
    for (const char letter : letters) {
      if (all.size() > 4 || known.find(letter) == std::string_view::npos)
        throw InputError(
            fmt::format("a list of {} has no '.{}'; [0] is its first", countOf(all.size()), letters));
      chosen.push_back(all[known.find(letter)]);
    }
    return chosen;
  }

  static Symbol entry(const Symbols& all, const Symbols& index) {
    const double place = expect(index, 1)->constant;
    if (!index[0].isConstant() || place != std::floor(place) || place < 0 ||
        place >= static_cast<double>(all.size()))
      throw InputError(fmt::format("an index here is a whole number from 0 to {}", all.size() - 1));
    return all[static_cast<size_t>(place)];
  }

  Symbols call(const Syntax& tree) {
    std::vector<std::string> names{"point", "local"};
    for (const Function& function : functions()) names.push_back(function.name);
    const int own = static_cast<int>(names.size());
    std::ranges::copy(Readings::names(), std::back_inserter(names));
    const int index = findName(names, tree.text, "function", {});
    if (index >= own) return readings_.read(tree);
    const size_t wanted = index < 2 ? 2 : functions()[index - 2].arguments;
    if (wanted == 0 ? tree.parts.empty() : tree.parts.size() != wanted) {
      throw InputError(fmt::format("{}() takes {} argument{}", tree.text,
                                   wanted == 0 ? "at least 1" : std::to_string(wanted),
                                   wanted > 1 ? "s" : ""));
    }
    if (index < 2) {
      const Pose<Symbol> frame = readings_.pose(tree.parts[0]);
      const Vector given = vectorOf(numbers(tree.parts[1]));
      return listOf(index == 0 ? frame * given : frame.quat.inverse() * given);
    }
    Arguments arguments;
    for (const Syntax& part : tree.parts) arguments.push_back(numbers(part));
    return functions()[index - 2].body(arguments);
  }

  Readings readings_;
};

}  // namespace

bool Expression::uses(Op op) const { return std::ranges::count(code, op, &Instruction<double>::op) > 0; }

SharedExpression compileExpression(const std::string& text, const Task& task, ExpressionKind kind) {
  const Syntax tree = parseExpression(text);
  Expression expression{.text = text};
  Formula formula;
  Compiler compiler(task, formula, expression);
  const Symbols rows =
      kind == ExpressionKind::Condition ? Symbols{compiler.condition(tree)} : compiler.numbers(tree);
  expression.rows = static_cast<int>(rows.size());
  expression.code = at({}, [&] { return formula.code(rows); });
  return std::make_shared<const Expression>(std::move(expression));
}

}  // namespace kinegraph
