// Islands: the sets of trees that contacts and constraints join at one instant. No force passes between two
// of them, so each is solved by itself, and a scene costs the sum of its islands rather than the cube of all.
//
// A breadth-first search finds them, and its order (Cuthill and McKee's) gives each dof a *slot* in its
// island's Hessian. Trees that touch get near slots, so a pile's Hessian has a narrow band.
#pragma once

#include "sim/kinematics/robot_view.hpp"
#include "sim/math/packed_matrix.hpp"

namespace kinegraph {

/// The `count` items that `list` names, or with no list the first `count`.
template <Variant V>
struct Subset {
  const int* list;
  int count;

  struct Walk {
    Share places;
    Subset subset;

    struct Iterator {
      Share::Iterator place;
      Subset subset;
      KG_HD int operator*() const { return subset[*place]; }
      KG_HD void operator++() { ++place; }
      KG_HD bool operator!=(int end) const { return place != end; }
    };
    KG_HD Iterator begin() const { return {places.begin(), subset}; }
    KG_HD int end() const { return places.end(); }
  };

  KG_HD bool isListed() const { return V == Variant::General && list != nullptr; }
  KG_HD int operator[](int place) const { return isListed() ? list[place] : place; }
  KG_HD Walk all() const { return {each(count), *this}; }
  template <class Team>
  KG_HD Walk sharedBy(const Team& team) const {
    return {team.share(count), *this};
  }
};

/// The rows that can act on a dof, or all for a steering coordinate.
template <Variant V, class T>
KG_HD Subset<V> rowsOn(const Structure<T>& m, int dof) {
  if (V == Variant::Lean || !m.hasIslands() || dof >= m.nv) return {nullptr, m.rowCount};
  const IndexRange rows = m.trees[m.dofs[dof].tree].rows;
  return {m.treeRows + rows.begin, rows.size()};
}

template <Variant V>
struct Island {
  Subset<V> dofs;  // by slot
  Subset<V> coordinates, constraints, contacts;
  const Panel* band;  // of its Hessian
  int firstQuad;      // of that, in the room for all

  KG_HD bool isWhole() const { return !dofs.isListed(); }
  KG_HD int paddedSlots() const { return (dofs.count + 3) & ~3; }
};

struct TreeState {
  int firstSlot;        // in its island
  IndexRange contacts;  // into Islands::treeContacts
};

/// A band's growth is paid for out of the room for contacts, so that there is one thing to run out of.
constexpr int kHessianQuadsPerContact = 32;

/// The room for the Hessians of all islands, in quads.
template <class T>
KG_HD int hessianRoom(const Structure<T>& m, int contactCapacity) {
  const int dense = denseQuadCount(m.paddedDofs());
  if (!m.hasIslands()) return dense;
  // Each further island can add a panel of padding.
  return lesser(dense + denseQuadCount(4) * m.treeCount,
                m.apartQuads + kHessianQuadsPerContact * contactCapacity);
}

/// The arrays that the search fills. They are empty for a model that is solved whole.
struct Islands {
  struct Summary {
    int count;
    int capacityNeeded;  // of contacts, if the Hessians did not fit, and all contacts were dropped; else 0
  };

  Summary* summary;
  Island<Variant::General>* list;
  TreeState* trees;
  int* treeContacts;
  int *queue, *dofs, *coordinates, *constraints, *contacts;  // one island after another
  Panel* panels;

  template <class T>
  KG_HD Islands(Arena& arena, const Structure<T>& m, int contactCapacity, bool wanted)
      : summary(arena.take<Summary>(wanted)),
        list(arena.take<Island<Variant::General>>(wanted * m.treeCount)),
        trees(arena.take<TreeState>(wanted * m.treeCount)),
        treeContacts(arena.take<int>(wanted * 2 * contactCapacity)),
        queue(arena.take<int>(wanted * m.treeCount)),
        dofs(arena.take<int>(wanted * m.nv)),
        coordinates(arena.take<int>(wanted * m.coordinateCount())),
        constraints(arena.take<int>(wanted * m.constraintCount)),
        contacts(arena.take<int>(wanted * contactCapacity)),
        panels(arena.take<Panel>(wanted * (m.nv / 4 + m.treeCount))) {}
};

/// One lane's work. Islands are put together while a team of `lanes` has a lane for each of their dofs.
template <class T>
class IslandSearch {
 public:
  KG_HD IslandSearch(const Structure<T>& m, const Contact<T>* contacts, const Islands& out, int lanes)
      : m_(m), contacts_(contacts), out_(out), lanes_(lanes) {}

  /// Gives the quads that the Hessians take.
  KG_HD int run(int contactCount) {
    listContacts(contactCount);
    out_.summary->count = 0;
    open_ = {{out_.dofs, 0},     {out_.coordinates, 0}, {out_.constraints, 0},
             {out_.contacts, 0}, out_.panels,           0};
    for (int seed = 0, visited = 0; seed < m_.treeCount; ++seed) {
      if (out_.trees[seed].firstSlot != kNone) continue;
      if (open_.dofs.count > 0 && open_.dofs.count + m_.trees[seed].dofs.size() > lanes_) close();
      for (place(seed); visited < placed_; ++visited) visit(out_.queue[visited]);
    }
    close();
    return open_.firstQuad;
  }

 private:
  using List = Subset<Variant::General>;

  struct Touching {
    int first, second;  // trees; the first is kNone if only one moves
  };
  KG_HD Touching treesAt(int contact) const {
    const PairLaw<T>& law = m_.pairLaws[contacts_[contact].pair];
    const int a = m_.links[law.link1].tree, b = m_.links[law.link2].tree;
    return {a == b ? kNone : lesser(a, b), greater(a, b)};
  }

  /// A counting sort.
  KG_HD void listContacts(int count) const {
    for (const int tree : each(m_.treeCount)) out_.trees[tree] = {kNone, {0, 0}};
    for (const int contact : each(count)) {
      const auto [first, second] = treesAt(contact);
      if (first != kNone) ++out_.trees[first].contacts.end;
      ++out_.trees[second].contacts.end;
    }
    int begin = 0;
    for (const int tree : each(m_.treeCount)) {
      const int size = out_.trees[tree].contacts.end;
      out_.trees[tree].contacts = {begin, begin};
      begin += size;
    }
    for (const int contact : each(count)) {
      const auto [first, second] = treesAt(contact);
      if (first != kNone) out_.treeContacts[out_.trees[first].contacts.end++] = contact;
      out_.treeContacts[out_.trees[second].contacts.end++] = contact;
    }
  }

  /// `array` is the one that `list` lies in.
  KG_HD static void append(int* array, List& list, int item) {
    array[list.list - array + list.count++] = item;
  }
  KG_HD static List after(const List& list) { return {list.list + list.count, 0}; }
  KG_HD Panel* band() const { return out_.panels + (open_.band - out_.panels); }

  KG_HD void addCoordinate(int coordinate) {
    append(out_.coordinates, open_.coordinates, coordinate);
    const IndexRange own = m_.coordinates[coordinate].constraints;
    for (const int i : each(own.begin, own.end)) append(out_.constraints, open_.constraints, i);
  }

  /// Gives a tree its slots, unless it has them.
  KG_HD void place(int tree) {
    if (out_.trees[tree].firstSlot != kNone) return;
    out_.trees[tree].firstSlot = open_.dofs.count;
    out_.queue[placed_++] = tree;
    for (const int i : each(m_.trees[tree].dofs.begin, m_.trees[tree].dofs.end)) {
      append(out_.dofs, open_.dofs, i);
      addCoordinate(i);
    }
  }

  /// Places all that touch a tree. Its columns of the Hessian, and of the factor, end with the last of them.
  KG_HD void visit(int tree) {
    const TreeState own = out_.trees[tree];
    for (const int k : each(own.contacts.begin, own.contacts.end)) {
      const auto [first, second] = treesAt(out_.treeContacts[k]);
      if (first != kNone) place(first == tree ? second : first);
      if (second == tree) append(out_.contacts, open_.contacts, out_.treeContacts[k]);
    }
    for (const int k : each(m_.trees[tree].rows.begin, m_.trees[tree].rows.end)) {
      const int row = m_.treeRows[k];
      if (m_.coordinates[m_.nv + row].constraints.size() == 0) continue;
      const IndexRange joined = m_.rowReaches[row].trees;
      for (const int j : each(joined.begin, joined.end)) place(m_.rowTrees[j]);
      if (m_.rowTrees[joined.begin] == tree) addCoordinate(m_.nv + row);
    }
    const int slotsEnd = own.firstSlot + m_.trees[tree].dofs.size();
    for (const int p : each(own.firstSlot / 4, (slotsEnd + 3) / 4)) band()[p].rowsEnd = open_.paddedSlots();
  }

  KG_HD void close() {
    const int panels = open_.paddedSlots() / 4, dense = denseQuadCount(open_.paddedSlots());
    const int banded = layOutBand(band(), panels), quads = banded + panels == dense ? dense : banded;
    Island<Variant::General>& island = out_.list[out_.summary->count++] = open_;
    if (quads == dense) island.band = nullptr;
    open_ = {after(open_.dofs),     after(open_.coordinates), after(open_.constraints),
             after(open_.contacts), open_.band + panels,      open_.firstQuad + quads};
  }

  const Structure<T>& m_;
  const Contact<T>* contacts_;
  Islands out_;
  int lanes_, placed_ = 0;
  Island<Variant::General> open_{};
};

template <class T>
KG_HD_CALL void findIslands(const Structure<T>& m, const Contact<T>* contacts, int count, int capacity,
                            Islands out, int lanes) {
  out.summary->capacityNeeded = 0;
  for (;;) {
    const int quads = IslandSearch<T>(m, contacts, out, lanes).run(count);
    if (quads <= hessianRoom(m, capacity) || count == 0) return;
    out.summary->capacityNeeded = (quads - m.apartQuads - 1) / kHessianQuadsPerContact + 1;
    count = 0;
  }
}

}  // namespace kinegraph
