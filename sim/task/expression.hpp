// Formulas over frames, joints, sensors and time, as docs/expressions.md describes them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/model/model.hpp"
#include "sim/task/instruction.hpp"

namespace kinegraph {

struct Task;

/// The least distance among some pairs of geoms, or `reach` if that is less.
struct Gap {
  std::vector<std::array<int, 2>> pairs;
  double reach = 0;

  bool operator==(const Gap&) const = default;
};

struct Expression {
  std::string text;
  int rows = 0;
  std::vector<Instruction<double>> code;
  std::vector<Sensor> sensors;  // the model's, or made up for it
  std::vector<Gap> gaps;

  bool uses(Op op) const;
};
using SharedExpression = std::shared_ptr<const Expression>;

/// A mistake at a byte of the text.
class ExpressionError : public InputError {
 public:
  ExpressionError(std::size_t offset, const std::string& cause) : InputError(cause), offset_(offset) {}
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

/// A condition compiles to one number, which is positive where it holds.
enum class ExpressionKind { Numbers, Condition };

/// For the task's model and actions. Throws ExpressionError.
SharedExpression compileExpression(const std::string& text, const Task& task,
                                   ExpressionKind kind = ExpressionKind::Numbers);

/// A name as an expression has to spell it.
std::string spelled(const std::string& name);

}  // namespace kinegraph
