#include "sim/task/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/error.hpp"
#include "sim/task/operate.hpp"

namespace kinegraph {
namespace {

constexpr size_t kMostSteps = 4096;

/// The first of `width` free registers in a row, which are then taken.
int takeRegisters(std::vector<int>& owners, int width, int owner) {
  const auto free = std::ranges::search_n(owners, width, kNone);
  if (free.empty())
    throw InputError(
        fmt::format("it needs more than {} numbers at once; split it into terms", kRegisterCount));
  std::ranges::fill(free, owner);
  return static_cast<int>(free.begin() - owners.begin());
}

}  // namespace

Symbol apply(Op op, const Symbol& a, const Symbol& b) {
  if (op == Op::Divide && b.is(0)) throw InputError("this divides by zero");
  if (a.isConstant() && b.isConstant()) {
    const double value = operate(op, a.constant, b.constant);
    if (!(std::abs(value) < 1e30)) throw InputError("this is no finite number");
    return value;
  }
  if (op == Op::Multiply && (a.is(0) || b.is(0))) return 0;
  if ((op == Op::Add && a.is(0)) || (op == Op::Multiply && a.is(1))) return b;
  if ((op == Op::Add || op == Op::Subtract) && b.is(0)) return a;
  if ((op == Op::Multiply || op == Op::Divide || op == Op::Power) && b.is(1)) return a;
  if (op == Op::Power && b.is(0)) return 1;
  if (op == Op::Power && b.is(2)) return a * a;
  return (a.isConstant() ? b : a).formula->add(op, a, b);
}

Symbol Formula::add(Op op, const Symbol& a, const Symbol& b, FrameId item) {
  const auto key = [](const Symbol& it) { return Operand{it.step, it.part, it.constant}; };
  const auto [entry, fresh] = known_.try_emplace({op, key(a), key(b), item.kind, item.id}, steps_.size());
  if (fresh) steps_.push_back({op, {a, b}, item});
  if (steps_.size() > kMostSteps)
    throw InputError(fmt::format("it takes more than {} operations; split it into terms", kMostSteps));
  return {this, entry->second, 0};
}

void Formula::schedule(const Symbol& symbol, std::vector<bool>& done, std::vector<int>& order) const {
  if (symbol.isConstant() || done[symbol.step]) return;
  done[symbol.step] = true;
  for (const Symbol& operand : steps_[symbol.step].operands) schedule(operand, done, order);
  order.push_back(symbol.step);
}

std::vector<Instruction<double>> Formula::code(std::span<const Symbol> rows) const {
  // Depth first and row by row, so that few numbers wait in registers.
  std::vector<Step> steps = steps_;
  std::vector<bool> done(steps.size());
  std::vector<int> order;
  for (const Symbol& row : rows) {
    schedule(row, done, order);
    order.push_back(static_cast<int>(steps.size()));
    steps.push_back({Op::Output, {row}});
  }
  std::vector<int> lastUser(steps.size(), kNone), place(steps.size()), owners(kRegisterCount, kNone);
  for (const int index : order) {
    for (const Symbol& operand : steps[index].operands) {
      if (!operand.isConstant()) lastUser[operand.step] = index;
    }
  }
  std::vector<Instruction<double>> code;
  for (const int index : order) {
    const auto& [op, operands, item] = steps[index];
    const auto where = [&](const Symbol& it) {
      return it.isConstant() ? kImmediate : place[it.step] + it.part;
    };
    for (const Symbol& operand : operands) {
      if (!operand.isConstant() && lastUser[operand.step] == index)
        std::ranges::replace(owners, operand.step, kNone);
    }
    if (op != Op::Output) place[index] = takeRegisters(owners, widthOf(op), index);
    code.push_back({op, place[index], where(operands[0]), where(operands[1]), item,
                    operands[operands[0].isConstant() ? 0 : 1].constant});
  }
  return code;
}

}  // namespace kinegraph
