// From an expression's text to its tree.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kinegraph {

struct Syntax {
  enum class Kind { Number, Name, Call, List, Operator, Member, Index };

  Kind kind = Kind::Number;
  std::size_t offset = 0;  // in the text
  std::string text;        // of a name, a function, an operator or a member
  double number = 0;
  std::vector<Syntax> parts;  // arguments, entries or operands
  int depth = 1;              // of the tree from here
};

/// Throws ExpressionError.
Syntax parseExpression(std::string_view text);

}  // namespace kinegraph
