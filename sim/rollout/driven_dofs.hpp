// The *driven* dofs of a motion: those of actuated trees, and of trees that a contact or a row joins to a
// driven one at any step. To first order no control moves the rest, so step Jacobians and iLQG leave them
// out.
#pragma once

#include "sim/device/launch.hpp"
#include "sim/packed/contact.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

/// Its *reduced* columns are those of a gradient row, less the positions and rates of the other dofs.
struct DrivenDofs {
  const int* list = nullptr;  // whole trees, in rising order; null for every dof
  int count = 0, idle = 0;    // driven and not; both 0 without a list

  KG_HD int columnsDropped() const { return 2 * idle; }
  /// The whole row's column for a reduced one.
  KG_HD int column(int j) const {
    if (j >= 2 * count) return j + columnsDropped();
    return j < count ? list[j] : count + idle + list[j - count];
  }
};

/// The driven dofs of several motions; by default, every dof of each.
struct DrivenTable {
  static constexpr int kCount = 0, kMost = 1, kList = 2;  // places in a row; kMost is over all runs

  Series<int> rows;  // [1][motions]
  int motions = 1, nv = 0;

  KG_HD int capacity() const { return rows.width - kList; }
  /// Also takes a point of a Linearization.
  KG_HD DrivenDofs operator[](int motion) const {
    if (rows.data == nullptr) return {};
    const int* row = rows(0, motion % motions);
    return {row + kList, row[kCount], nv - row[kCount]};
  }
  /// By any motion; it sizes arrays.
  KG_HD int leastColumnsDropped() const { return rows.data == nullptr ? 0 : 2 * (nv - capacity()); }
};

/// One team a motion. One whose dofs pass the capacity gets none.
template <class T>
struct FindDrivenKernel {
  static constexpr const char* kName = "find driven dofs";
  static constexpr Stage kStage = Stage::Backward;

  Structure<T> m;
  ContactTape<T> tape;  // of the points
  int points;
  DrivenTable table;

  template <class Team>
  KG_HD void operator()(const Team& team, int motion, std::byte* workspace) const {
    bool* driven = Arena(workspace).take<bool>(m.treeCount);
    for (const int tree : team.share(m.treeCount)) driven[tree] = m.trees[tree].actuated;
    for (;;) {
      team.sync();
      int tree = joinedByRow(team, driven);
      if (tree == kNone) tree = joinedByContact(team, driven, motion);
      const Scan found = team.scan(tree != kNone);
      if (found.total == 0) break;
      team.sync();
      if (tree != kNone && found.before == 0) driven[tree] = true;
    }
    if (team.lane == 0) list(driven, table.rows(0, motion));
  }

  // Each gives a tree that is driven and not yet marked, if this lane meets one.
  template <class Team>
  KG_HD int joinedByRow(const Team& team, const bool* driven) const {
    for (const int row : team.share(m.rowCount)) {
      if (row == m.liftRow) continue;
      int idle = kNone;
      bool reached = false;
      for (const int k : each(m.rowReaches[row].trees.begin, m.rowReaches[row].trees.end)) {
        reached |= driven[m.rowTrees[k]];
        if (!driven[m.rowTrees[k]]) idle = m.rowTrees[k];
      }
      if (reached && idle != kNone) return idle;
    }
    return kNone;
  }

  template <class Team>
  KG_HD int joinedByContact(const Team& team, const bool* driven, int motion) const {
    const int steps = m.pairCount > 0 ? points / table.motions : 0;
    for (const int item : team.share(steps * m.evaluations())) {
      const int slot = item / steps, point = item % steps * table.motions + motion;
      for (const int i : each(lesser(*tape.counts(slot, point), tape.contacts.width))) {
        const PairLaw<T>& law = m.pairLaws[tape.contacts(slot, point)[i].pair];
        const int a = m.links[law.link1].tree, b = m.links[law.link2].tree;
        if (a != kNone && b != kNone && driven[a] != driven[b]) return driven[a] ? b : a;
        // Besides the world, only mocap bodies are in no tree.
        const bool onMocap = lesser(a, b) == kNone && law.link1 != 0 && law.link2 != 0;
        if (m.steeringCount > 0 && onMocap && !driven[greater(a, b)]) return greater(a, b);
      }
    }
    return kNone;
  }

  KG_HD void list(const bool* driven, int* row) const {
    int count = 0;
    for (const int i : each(m.nv)) {
      if (!driven[m.dofs[i].tree]) continue;
      if (count < table.capacity()) row[DrivenTable::kList + count] = i;
      ++count;
    }
    row[DrivenTable::kCount] = count <= table.capacity() ? count : 0;
    row[DrivenTable::kMost] = greater(row[DrivenTable::kMost], count);
  }
};

}  // namespace kinegraph
