#include <fmt/format.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <unistd.h>

#include "python/native/bindings.hpp"
#include "sim/arrays/episodes.hpp"
#include "sim/arrays/rollouts.hpp"
#include "sim/run/optimization.hpp"

namespace kinegraph {
namespace {

/// By DLPack, or Python's buffer protocol.
using Tensors = std::vector<std::optional<nb::ndarray<nb::ro, nb::c_contig>>>;

std::vector<Array> arraysOn(int device, const Tensors& tensors) {
  std::vector<Array> arrays(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    const auto& tensor = tensors[i];
    if (!tensor) continue;
    const bool there =
        device == kCpu ? tensor->device_type() == nb::device::cpu::value
                       : tensor->device_type() == nb::device::cuda::value && tensor->device_id() == device;
    if (!there) throw InputError(fmt::format("an array is not on {}", DeviceInfo{device}.flag()));
    arrays[i] = {const_cast<void*>(tensor->data()), tensor->nbytes()};
  }
  return arrays;
}

/// With no stream, the arrays are the host's.
void callEngine(Engine& engine, const CallNumbers& call, const Tensors& inputs, const Tensors& outputs,
                std::uint64_t seed, std::optional<std::uintptr_t> stream) {
  const int place = stream ? engine.device().number : kCpu;
  const std::vector<Array> given = arraysOn(place, inputs), results = arraysOn(place, outputs);
  SignalWatch watch;
  try {
    const nb::gil_scoped_release released;
    if (stream) {
      engine.enqueue(callOf(call), given, results, seed, std::bit_cast<Stream>(*stream), std::ref(watch));
    } else {
      engine.run(callOf(call), given, results, seed, std::ref(watch));
    }
  } catch (const Stopped&) {
    watch.throwIfRaised();
    throw;
  }
}

Precision widthOf(bool f64) { return f64 ? Precision::F64 : Precision::F32; }

/// A forked child has none of an engine's threads, and would wait for them for ever if it closed it.
std::shared_ptr<Engine> openEngine(int device, int threads, const Engine::SourceMaker& makeSource) {
  return {new Engine({device, threads}, makeSource), [owner = getpid()](const Engine* engine) {
            if (getpid() == owner) delete engine;
          }};
}

std::shared_ptr<Engine> rolloutEngine(const CompiledModel& model, int device, int threads, bool f64) {
  return openEngine(device, threads,
                    [&](Device& opened) { return rolloutPrograms(opened, model.bare.model, widthOf(f64)); });
}

std::shared_ptr<Engine> episodeEngine(const Problem& problem, int device, int threads, bool f64) {
  return openEngine(device, threads,
                    [&](Device& opened) { return episodePrograms(opened, problem.task, widthOf(f64)); });
}

}  // namespace

Call callOf(const CallNumbers& numbers) {
  const auto& [operation, worlds, steps, contactCapacity, fields, options] = numbers;
  return {static_cast<Operation>(operation), worlds, steps, contactCapacity, fields, options};
}

void bindEngines(nb::module_& module) {
  nb::class_<Engine>(module, "Engine")
      .def("call", callEngine, nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(), nb::arg(),
           nb::arg().none())
      .def("usual_contact_capacity", &Engine::usualContactCapacity, WithoutGil())
      .def(
          "tape_bytes",
          [](Engine& engine, const CallNumbers& call) { return engine.tapeBytes(callOf(call)); },
          WithoutGil());
  module.def("rollout_engine", rolloutEngine, WithoutGil());
  module.def("episode_engine", episodeEngine, WithoutGil());
  module.def("episode_shape", [](const Problem& problem) {
    const EpisodeShape shape = episodeShapeOf(problem.task);
    return std::tuple(shape.intervals, shape.row, shape.observations, shape.actions);
  });
}

}  // namespace kinegraph
