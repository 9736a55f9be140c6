#include "sim/task/expression_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "sim/task/expression.hpp"

namespace kinegraph {
namespace {

constexpr size_t kLongestText = size_t{1} << 16;
constexpr int kDeepest = 200;

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isAscii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || !isAscii(c); }
bool continuesName(char c) { return isLetter(c) || isDigit(c); }

struct Operator {
  std::string_view text;
  int precedence;
};
constexpr int kSignPrecedence = 6, kPowerPrecedence = 7;
/// Longer ones come before those that they begin with.
constexpr std::array<Operator, 12> kOperators{{{"or", 1},
                                               {"and", 2},
                                               {"<=", 3},
                                               {">=", 3},
                                               {"<", 3},
                                               {">", 3},
                                               {"+", 4},
                                               {"-", 4},
                                               {"**", kPowerPrecedence},
                                               {"*", 5},
                                               {"/", 5},
                                               {"^", kPowerPrecedence}}};

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Syntax whole() {
    if (text_.size() > kLongestText) fail(fmt::format("an expression may have {} characters", kLongestText));
    Syntax tree = operation(0);
    if (!atEnd())
      fail(text_[at_] == ',' ? "a list of numbers goes in [brackets]" : "expected an operator here");
    return tree;
  }

 private:
  /// A word processor's dash or times sign looks like the operator, and is taken for a name.
  [[noreturn]] void fail(const std::string& cause) const {
    const std::string_view rest = text_.substr(std::min(at_, text_.size()));
    const std::string_view foreign(rest.begin(), std::ranges::find_if(rest, isAscii));
    throw ExpressionError(
        at_, foreign.empty() ? cause : fmt::format("{}; '{}' is not an ASCII sign", cause, foreign));
  }

  bool atEnd() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ == text_.size();
  }

  bool sees(std::string_view token) {
    if (atEnd() || !text_.substr(at_).starts_with(token)) return false;
    const size_t end = at_ + token.size();
    return !isLetter(token[0]) || end == text_.size() || !continuesName(text_[end]);
  }

  bool takes(std::string_view token) {
    const bool seen = sees(token);
    if (seen) at_ += token.size();
    return seen;
  }

  void expect(std::string_view token) {
    if (!takes(token)) fail(fmt::format("expected '{}'", token));
  }

  void adopt(Syntax& parent, Syntax part) const {
    parent.depth = std::max(parent.depth, part.depth + 1);
    if (parent.depth > kDeepest) fail(fmt::format("more than {} operations build on each other", kDeepest));
    parent.parts.push_back(std::move(part));
  }

  Syntax around(Syntax parent, Syntax part) const {
    adopt(parent, std::move(part));
    return parent;
  }

  /// With the operators that bind at least as tightly as `least`.
  Syntax operation(int least) {
    if (++nesting_ > kDeepest) fail(fmt::format("more than {} operations build on each other", kDeepest));
    Syntax left = signedOperand();
    for (;;) {
      const auto* found = std::ranges::find_if(kOperators, [&](const Operator& it) { return sees(it.text); });
      if (found == kOperators.end() || found->precedence < least) break;
      const bool power = found->precedence == kPowerPrecedence;
      left = around({Syntax::Kind::Operator, at_, power ? "^" : std::string(found->text)}, std::move(left));
      at_ += found->text.size();
      adopt(left, operation(found->precedence + (power ? 0 : 1)));
    }
    --nesting_;
    return left;
  }

  Syntax signedOperand() {
    const bool minus = sees("-");
    if (!minus && !sees("+")) return selection();
    Syntax signedPart = around({Syntax::Kind::Operator, at_++, minus ? "-" : "+"}, {});
    adopt(signedPart, operation(kSignPrecedence));
    return signedPart;
  }

  Syntax selection() {
    Syntax tree = operand();
    while (sees(".") || sees("[")) {
      const size_t offset = at_++;
      if (text_[offset] == '.') {
        tree = around({Syntax::Kind::Member, offset, word()}, std::move(tree));
        continue;
      }
      tree = around({Syntax::Kind::Index, offset}, std::move(tree));
      adopt(tree, operation(0));
      expect("]");
    }
    return tree;
  }

  Syntax operand() {
    if (atEnd()) fail("expected a number, a name or a bracket, and the expression ends");
    const size_t offset = at_;
    const char first = text_[at_];
    if (takes("(")) {
      Syntax inner = operation(0);
      expect(")");
      return inner;
    }
    if (takes("[")) return withParts({Syntax::Kind::List, offset}, "]");
    if (first == '\'' || first == '"') return {Syntax::Kind::Name, offset, quoted()};
    if (isDigit(first) || first == '.') return number();
    if (!isLetter(first)) fail("expected a number, a name or a bracket");
    const std::string name = word();
    return takes("(") ? withParts({Syntax::Kind::Call, offset, name}, ")")
                      : Syntax{Syntax::Kind::Name, offset, name};
  }

  Syntax withParts(Syntax tree, std::string_view closing) {
    while (!takes(closing)) {
      adopt(tree, operation(0));
      if (!sees(closing) && !takes(",")) fail(fmt::format("expected ',' or '{}'", closing));
    }
    return tree;
  }

  Syntax number() {
    Syntax tree{Syntax::Kind::Number, at_};
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), tree.number);
    if (error != std::errc()) fail("this is no number that can be held");
    at_ = end - text_.data();
    if (at_ < text_.size() && isLetter(text_[at_]))
      fail("a product needs '*', and a name that begins with a digit needs quotes");
    return tree;
  }

  std::string word() {
    const size_t begin = at_;
    while (at_ < text_.size() && continuesName(text_[at_])) ++at_;
    return std::string(text_.substr(begin, at_ - begin));
  }

  std::string quoted() {
    const size_t opening = at_++;
    std::string name;
    for (; at_ < text_.size() && text_[at_] != text_[opening]; ++at_) {
      if (text_[at_] == '\\' && at_ + 1 < text_.size()) ++at_;
      name += text_[at_];
    }
    if (at_++ == text_.size()) throw ExpressionError(opening, "this quote is not closed");
    return name;
  }

  std::string_view text_;
  size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace

Syntax parseExpression(std::string_view text) { return Parser(text).whole(); }

std::string spelled(const std::string& name) {
  if (!name.empty() && isLetter(name[0]) && std::ranges::all_of(name, continuesName)) return name;
  std::string text = "'";
  for (const char c : name) text.append(c == '\'' || c == '\\' ? 1 : 0, '\\').push_back(c);
  return text + "'";
}

}  // namespace kinegraph
