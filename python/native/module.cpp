#include "python/native/bindings.hpp"
#include "sim/io/write_file.hpp"

namespace kinegraph {

bool SignalWatch::operator()() {
  if (raised_ || std::this_thread::get_id() != owner_ || clock_.seconds() < nextSeconds_) return raised_;
  const nb::gil_scoped_acquire gil;
  nextSeconds_ = clock_.seconds() + 0.05;
  return raised_ = PyErr_CheckSignals() != 0;
}

void SignalWatch::throwIfRaised() const {
  if (raised_) throw nb::python_error();
}

namespace {

/// A message may hold a path in any encoding.
void translate(const std::exception_ptr& thrown, void* inputError) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetString(static_cast<PyObject*>(inputError), validUtf8(error.what()).c_str());
  } catch (const nb::builtin_exception&) {
    throw;
  } catch (const std::runtime_error& error) {
    PyErr_SetString(PyExc_RuntimeError, validUtf8(error.what()).c_str());
  }
}

void bindErrors(nb::module_& module) {
  PyObject* inputError = PyErr_NewExceptionWithDoc(
      "kinegraph.InputError", "A file or a setting is at fault. The message has the file and line, if any.",
      PyExc_ValueError, nullptr);
  module.attr("InputError") = nb::handle(inputError);
  nb::register_exception_translator(translate, inputError);
}

void bindDevices(nb::module_& module) {
  module.def(
      "find_device",
      [](const std::string& name) {
        const KeptGpu kept(name != "cpu");
        return findDevice(name);
      },
      WithoutGil());
  module.def(
      "devices",
      [] {
        const KeptGpu kept(true);
        const DeviceList& list = availableDevices();
        std::vector<std::pair<std::string, std::string>> devices;
        devices.reserve(list.devices.size());
        for (const DeviceInfo& device : list.devices) devices.emplace_back(device.flag(), device.name);
        return std::pair(devices, list.driver.empty() ? "" : list.whyNoGpu);
      },
      WithoutGil());
}

}  // namespace
}  // namespace kinegraph

NB_MODULE(_core, module) {
  using namespace kinegraph;
  // Engines that JAX's compiled functions name stay until the process ends.
  nb::set_leak_warnings(false);
  module.attr("version") = KINEGRAPH_VERSION;
  module.def("write_file",
             [](const nb::bytes& file, const nb::bytes& bytes) { writeFile(bytesOf(file), bytesOf(bytes)); });
  bindErrors(module);
  bindDevices(module);
  bindModels(module);
  bindTasks(module);
  bindFits(module);
  bindEngines(module);
  bindXla(module);
}
