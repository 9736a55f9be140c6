// Which column of a table holds each number of a term's target.
#pragma once

#include "sim/io/table.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

/// One number of a target.
struct Coordinate {
  std::string name;            // for messages
  std::optional<int> subject;  // its joint, foot or actuator; none for a frame's
  int index = 0, count = 1;    // among the subject's
  char axis = 0;
  unsigned kind = 0;  // kLinear, kAngular, kQuaternion, or 0 for an action
  bool speed = false;

  Dimension dimension() const;
};

struct ColumnMatch {
  Coordinate coordinate;
  const TableColumn* column = nullptr;
  std::optional<Unit> unit;  // if the table states one
  bool fromRun = false;      // headed as `optimize --csv` does
};

/// In the order of the target. Goes by names if any heading has one, and else by order. Throws InputError.
std::vector<ColumnMatch> matchColumns(const Table& table, const Task& task, const Term& term);

}  // namespace kinegraph
