// The module kinegraph._core, which only the package itself calls. _core.pyi has its types.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <thread>

#include "sim/arrays/engine.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/base/utf8.hpp"
#include "sim/task/names.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// A task that has only its model and that one's files.
struct CompiledModel {
  Task bare;

  const Model& operator*() const { return *bare.model; }
  const Model* operator->() const { return bare.model.get(); }
};

/// Runs Python's signal handlers now and then, during work without the GIL.
class SignalWatch {
 public:
  /// Whether one has raised. Any thread may ask.
  bool operator()();
  /// With the GIL, on the thread that made this.
  void throwIfRaised() const;

 private:
  std::thread::id owner_ = std::this_thread::get_id();
  Stopwatch clock_;
  double nextSeconds_ = 0.05;
  std::atomic<bool> raised_ = false;
};

inline std::string bytesOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes asBytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

/// Python takes only UTF-8, and a path in a message may be in any encoding.
inline std::vector<std::string> validTexts(std::vector<std::string> texts) {
  for (std::string& text : texts) text = validUtf8(text);
  return texts;
}

template <class Choice, class Names>
Choice choiceOf(const Names& names, const std::string& name, const std::string& kind) {
  return static_cast<Choice>(findName({names.begin(), names.end()}, name, kind, {}));
}

/// The fields of a Call, in their order.
using CallNumbers = std::array<int, 6>;
Call callOf(const CallNumbers& numbers);

void bindModels(nb::module_& module);
void bindTasks(nb::module_& module);
void bindFits(nb::module_& module);
void bindEngines(nb::module_& module);
void bindXla(nb::module_& module);

}  // namespace kinegraph
