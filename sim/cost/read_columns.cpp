#include "sim/cost/read_columns.hpp"

#include <algorithm>

#include "sim/task/names.hpp"
#include "sim/task/term_kinds.hpp"

namespace kinegraph {
namespace {

enum class Reads { Positions, Speeds, Both };

class ColumnMarks {
 public:
  /// Activations, delays and steering are few or are read by sensors, so they always count.
  ColumnMarks(const Model& model, const Columns& columns)
      : model_(model), columns_(columns), marks_(columns.count()) {
    mark(2 * model.nv, columns.tangent);
  }

  void term(const Term& term) {
    switch (infoOf(term.residual).subject) {
      case Subject::Expression:
        for (const Instruction<double>& step : term.expression->code) instruction(step);
        return;
      case Subject::Joints:
        for (const int index : term.joints) joint(model_.joints[index], Reads::Both);
        return;
      case Subject::Actions:
        return mark(columns_.tangent, columns_.count());
      case Subject::Sensor:
        return mark(0, columns_.count());
      default:
        return frames(term);
    }
  }

  const std::vector<unsigned char>& marks() const { return marks_; }

 private:
  void mark(int begin, int end) { std::fill(marks_.begin() + begin, marks_.begin() + end, 1); }
  void dofs(int begin, int end, Reads reads) {
    if (reads != Reads::Speeds) mark(begin, end);
    if (reads != Reads::Positions) mark(model_.nv + begin, model_.nv + end);
  }
  void joint(const Joint& it, Reads reads) { dofs(it.dofAddress, it.dofAddress + dofCount(it.type), reads); }

  /// The joints that carry it.
  void frame(FrameId frame, Reads reads) {
    for (int index = bodyOf(model_, frame); index > 0; index = model_.bodies[index].parent) {
      const Body& body = model_.bodies[index];
      for (int i = 0; i < body.jointCount; ++i) joint(model_.joints[body.firstJoint + i], reads);
    }
  }

  void frames(const Term& term) {
    using enum Residual;
    if (term.residual == CentreOfMass) return dofs(0, model_.nv, Reads::Positions);
    if (term.residual == CentreOfMassVelocity || term.residual == Balance)
      return dofs(0, model_.nv, Reads::Both);
    const Reads reads =
        term.residual == Velocity || term.residual == AngularVelocity ? Reads::Both : Reads::Positions;
    frame(term.frame, reads);
    if (term.relativeTo) frame(*term.relativeTo, reads);
    for (const FrameId foot : term.feet) frame(foot, reads);
  }

  void instruction(const Instruction<double>& step) {
    const int id = step.item.id;
    // clang-format off
    switch (step.op) {
      case Op::Pose: return frame(step.item, Reads::Positions);
      case Op::Velocity: return frame(step.item, Reads::Both);
      case Op::MassCentre: case Op::Gap: return dofs(0, model_.nv, Reads::Positions);
      case Op::MassVelocity: return dofs(0, model_.nv, Reads::Both);
      case Op::Turn: return dofs(id, id + 3, Reads::Positions);
      case Op::Position: return dofs(id, id + 1, Reads::Positions);
      case Op::Speed: return dofs(id, id + 1, Reads::Speeds);
      case Op::Action: return mark(columns_.states() + id, columns_.states() + id + 1);
      case Op::Sensor: return mark(0, columns_.count());
      default: return;
    }
    // clang-format on
  }

  const Model& model_;
  Columns columns_;
  std::vector<unsigned char> marks_;
};

}  // namespace

std::vector<unsigned char> columnsReadBy(const Model& model, const Columns& columns, const Term& term) {
  ColumnMarks marks(model, columns);
  marks.term(term);
  return marks.marks();
}

}  // namespace kinegraph
