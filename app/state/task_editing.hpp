// Edits to a task that have to keep several of its parts in step. One that throws InputError leaves the task
// as it was.
#pragma once

#include "sim/task/goal.hpp"

namespace kinegraph {

/// `stem`, with a number if one of the parts has that name.
template <class Part>
std::string freeName(const std::vector<Part>& parts, const std::string& stem) {
  std::string name = stem;
  for (int copy = 2; std::ranges::count(parts, name, &Part::name) > 0; ++copy)
    name = stem + "_" + std::to_string(copy);
  return name;
}

/// If the number of rows changes, the target is zero again, and the first row's bounds hold for all.
void setExpression(const Task& task, const std::string& text, Term& term);
/// The same for a term whose subject has changed.
void fitToRows(const Task& task, Term& term);
/// A constraint that the last state is the one half of the motion earlier.
Term loopConstraint(const Task& task);
/// With its outcomes.
void removeTerm(Task& task, int term);

/// One number for all rows, or one for each; nothing for no bound.
std::string formatBounds(std::span<const double> rows);
void setBounds(const std::string& text, std::vector<double> Term::* side, Term& constraint);

/// At the end. A task with none gets two.
void addStage(Task& task);
std::optional<std::string> whyStageStays(const Task& task, int stage);
void removeStage(Task& task, int stage);

/// A motor that joins others with servos gets one too.
void toggleActuator(Task& task, int actuator);
void moveMocapBodies(Task& task, std::vector<MocapMotion> motions);
/// Before every driven motor that takes one, or before none.
void switchServos(Task& task, bool on);

/// The bodies on joints of their own, apart from the robot's.
std::vector<int> movableBodies(const Model& model);
/// A little way round the robot from where the body is at `qpos`, at the same height.
std::vector<double> placeBeside(const Model& model, std::span<const double> qpos, int body);

/// Whether the scene shows its target as a ring.
inline bool hasRing(const Term& term) { return hasPointTarget(term) && !term.isConstraint(); }

}  // namespace kinegraph
