// The functions of an expression that read the robot. Their arguments are the names of its parts.
#pragma once

#include <optional>

#include "sim/task/expression.hpp"
#include "sim/task/expression_syntax.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/symbols.hpp"

namespace kinegraph {

using Symbols = std::vector<Symbol>;

/// Runs `work`, and gives an InputError that has no place yet that of a part of the expression.
template <class Work>
auto at(const Syntax& part, const Work& work) {
  try {
    return work();
  } catch (const ExpressionError&) {
    throw;
  } catch (const InputError& error) {
    throw ExpressionError(part.offset, error.what());
  }
}

class Readings {
 public:
  /// It adds the sensors and gaps that it needs to the expression.
  Readings(const Task& task, Formula& formula, Expression& expression);

  /// Of the functions that `read` takes.
  static std::vector<std::string> names();
  Symbols read(const Syntax& call);

  Symbol clock(Clock which) { return load(Op::Clock, {.id = which})[0]; }
  Symbol phase() { return load(Op::Phase, {.id = kPhaseClock})[0]; }
  Symbols command();
  Pose<Symbol> pose(const Syntax& frame) { return poseOf(frameOf(frame)); }

 private:
  using Reader = Symbols (*)(Readings&, const Syntax&);
  static const std::vector<std::pair<std::string, Reader>>& ofOnePart();

  Symbols load(Op op, FrameId item);
  Pose<Symbol> poseOf(FrameId frame);
  FrameId frameOf(const Syntax& name) const;
  /// For a velocity, which MuJoCo does not give a mocap body.
  FrameId unsteeredFrameOf(const Syntax& name) const;
  Symbols joint(int index, bool speed);
  Symbols sense(const Sensor& sensor);
  Symbols force(int actuator);

  /// Bodies and geoms: a name, tree(BODY), or a list of those.
  std::vector<FrameId> partsOf(const Syntax& set) const;
  std::vector<int> measurableGeoms(const Syntax& set, FrameId part) const;
  Symbols distance(const Syntax& call);
  Symbols contact(const Syntax& call, ContactData data);
  /// A function with no argument takes all that there are.
  std::optional<Symbols> readAll(const std::string& function);

  const Task& task_;
  const Model& model_;
  Formula& formula_;
  Expression& expression_;
  std::optional<GeomPairs> pairs_;
};

}  // namespace kinegraph
