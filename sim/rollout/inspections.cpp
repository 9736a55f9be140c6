#include "sim/rollout/inspections.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kinegraph {
namespace {

/// Reads `values`, [rows][items][width], and reports the first that is bad. Rows are `stride` steps apart.
template <class T, class IsBad>
Watch watchValues(const Inspected& where, const T* values, int rows, int stride, int width, IsBad isBad,
                  const std::string& cause, const std::string& remedy) {
  const auto inspect = [=]() -> std::optional<Flaw> {
    std::vector<T> copy(static_cast<size_t>(rows) * where.items * width);
    where.device->copy(copy.data(), values, copy.size() * sizeof(T));
    const auto bad = std::ranges::find_if(copy, isBad);
    if (bad == copy.end()) return std::nullopt;
    const int place = static_cast<int>((bad - copy.begin()) / width);
    const int worlds = where.worldsPerStep > 0 ? where.worldsPerStep : where.items;
    return Flaw{std::max(where.step, 0) + place / worlds * stride, place % worlds, cause, remedy};
  };
  return {where.worldsPerStep > 0 ? kNone : where.step, inspect};
}

constexpr auto kIsNotFinite = [](auto value) { return !isFinite(value); };

}  // namespace

Watch Inspected::contacts(const int* counts, int capacity) const {
  return watchValues(
      *this, counts, 1, 1, 1, [=](int count) { return count > capacity; },
      fmt::format("it found more contacts than its buffer's {}", capacity),
      "Nothing is needed: the buffer grows, and the work is repeated.");
}

Watch Inspected::states(const WorldStatus* status) const {
  return watchValues(
      *this, status, 1, 1, 1, [](const WorldStatus& world) { return world.divergedAt != kNone; },
      "the next state is not a number, or is beyond 1e10",
      "That world is dropped. If many are, lower the model's timestep or its gains, or use --integrator "
      "implicitfast.");
}

template <class T>
Watch Inspected::gradients(const T* rows, int width) const {
  return watchValues(
      *this, rows, 1, 1, width, kIsNotFinite, "the gradient overflowed, or is not a number",
      "Gradients grow with each contact that they pass: shorten the window, or use --precision f64.");
}

template <class T>
Watch Inspected::costs(const Series<T>& termCosts, int instants, int hold) const {
  return watchValues<T>(*this, termCosts.data, instants, hold, termCosts.width, kIsNotFinite,
                        "a cost term overflowed, or is not a number",
                        "Lower the term's weight, bring its target nearer, or use --precision f64.");
}

template Watch Inspected::gradients(const float*, int) const;
template Watch Inspected::gradients(const double*, int) const;
template Watch Inspected::costs(const Series<float>&, int, int) const;
template Watch Inspected::costs(const Series<double>&, int, int) const;

}  // namespace kinegraph
