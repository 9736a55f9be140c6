#include "sim/cost/gaps.hpp"

#include "sim/packed/packing.hpp"

namespace kinegraph {

template <class T>
GapSet<T>::GapSet(const Simulator<T>& simulator, const Model& model, const std::vector<Gap>& gaps)
    : simulator_(&simulator) {
  const PackedModel<T> packed = packModel<T>(model, Contacts::Off);
  std::vector<GapShape<T>> shapes;
  std::vector<GapPair> pairs;
  std::vector<GapView<T>> views;
  std::vector<int> places(model.geoms.size(), kNone);
  const auto shapeOf = [&](int index) {
    if (places[index] != kNone) return places[index];
    const Geom& geom = model.geoms[index];
    shapes.push_back(
        {packed.geoms[index], {geom.type, geom.asset, geom.size.as<T>()}, T(boundingRadius(model, geom))});
    return places[index] = static_cast<int>(shapes.size()) - 1;
  };
  for (const Gap& gap : gaps) {
    const int first = static_cast<int>(pairs.size());
    for (const auto& [a, b] : gap.pairs) pairs.push_back({shapeOf(a), shapeOf(b)});
    views.push_back({{first, static_cast<int>(pairs.size())}, T(gap.reach)});
  }
  shapes_ = {simulator.device(), shapes};
  pairs_ = {simulator.device(), pairs};
  gaps_ = {simulator.device(), views};
}

template <class T>
Series<MeasuredGap<T>> GapSet<T>::enqueue(LaunchList& list, const Series<T>& states, int instants,
                                          int worlds) const {
  const int shapes = static_cast<int>(shapes_.size()), gaps = static_cast<int>(gaps_.size());
  const Series<MeasuredGap<T>> measured =
      measured_.try_emplace({instants, worlds}, simulator_->device(), instants, worlds, gaps)
          .first->second.view();
  const Structure<T>& m = simulator_->model();
  list.add(MeasureGaps<T>{m, simulator_->shapeAssets(), shapes_.data(), pairs_.data(), gaps_.data(), shapes,
                          worlds, states, measured},
           {instants * worlds, simulator_->lanes(),
            workspaceBytes<typename MeasureGaps<T>::Workspace>(m, shapes)});
  return measured;
}

template class GapSet<float>;
template class GapSet<double>;

}  // namespace kinegraph
