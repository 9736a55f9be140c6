#include "app/state/motions_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/limits.hpp"
#include "sim/base/spelling.hpp"
#include "sim/io/npz.hpp"
#include "sim/mjcf/load.hpp"

namespace kinegraph {
namespace {

Task bareTaskIn(const NpzFile& npz) {
  ModelFiles::Contents contents;
  for (int index = npz.count("model_files", 1 << 30) - 1; index >= 0; --index) {
    contents[npz.text(fmt::format("model_file_{}_path", index))] =
        npz.array(fmt::format("model_file_{}", index)).bytes;
  }
  const std::string path = npz.text("model_path");
  ModelFiles files(std::move(contents));
  const auto model = std::make_shared<const Model>(loadModel(path, files));
  return {.model = model, .modelFiles = std::make_shared<const PortableModel>(portableModel(path, files))};
}

/// Every control, for the plot of them.
ActionSpace everyControlOf(const Model& model) {
  ActionSpace space;
  for (int i = 0; i < model.nu(); ++i) {
    const Range& range = model.controls[i].range;
    space.actions.push_back(range.limited ? Action{i, range.low, range.high} : Action{i});
  }
  return space;
}

}  // namespace

bool isMotionsFile(const std::string& file) { return lowerCase(file).ends_with(".motions.npz"); }

StoredMotions readMotions(const std::string& file) {
  const NpzFile npz(file);
  StoredMotions motions{bareTaskIn(npz)};
  const Model& model = *motions.bare.model;
  std::vector<Iteration> worlds;
  for (const double steps : npz.numbers("steps")) {
    if (steps < 0 || steps > kMostSteps) npz.fail(fmt::format("'steps' must be from 0 to {}", kMostSteps));
    const int whole = static_cast<int>(steps);
    worlds.push_back({.index = static_cast<int>(worlds.size()), .steps = whole, .committedSteps = whole});
  }
  const auto deal = [&](const char* name, std::vector<float> Iteration::* rows, size_t width, int more) {
    const std::vector<double> numbers = npz.numbers(name);
    std::span<const double> rest = numbers;
    for (Iteration& world : worlds) {
      const size_t count = (world.steps + more) * width;
      if (count > rest.size()) npz.fail(fmt::format("'{}' is too short for 'steps'", name));
      (world.*rows).assign(rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(count));
      rest = rest.subspan(count);
    }
    if (!rest.empty()) npz.fail(fmt::format("'{}' is too long for 'steps'", name));
  };
  deal("qpos", &Iteration::qpos, model.nq, 1);
  deal("qvel", &Iteration::qvel, model.nv, 1);
  deal("act", &Iteration::act, model.na, 1);
  deal("ctrl", &Iteration::ctrl, model.nu(), 0);
  if (npz.has("mocap")) deal("mocap", &Iteration::mocap, kMocapNumbers * model.mocap0.size(), 1);
  for (Iteration& world : worlds) {
    world.actionSpace = everyControlOf(model);
    if (world.steps > 0) motions.worlds.push_back(std::make_shared<const Iteration>(std::move(world)));
  }
  return motions;
}

}  // namespace kinegraph
