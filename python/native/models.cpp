#include "app/commands/model_json.hpp"
#include "python/native/bindings.hpp"
#include "sim/model/mocap.hpp"
#include "sim/packed/parameter_fault.hpp"
#include "sim/rollout/choose_precision.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/task_file.hpp"
#include "sim/urdf/import.hpp"

namespace kinegraph {
namespace {

using NamedFiles = std::vector<std::pair<nb::bytes, nb::bytes>>;

/// `given` stand in for files of the disk.
CompiledModel compile(const nb::bytes& path, const NamedFiles& given, bool usesDisk, bool floating) {
  const std::string file = bytesOf(path);
  ModelFiles files = usesDisk ? ModelFiles() : ModelFiles(ModelFiles::Contents{});
  for (const auto& [name, bytes] : given) files.add(bytesOf(name), bytesOf(bytes));
  const bool fromFile = given.empty();
  const nb::gil_scoped_release released;
  CompiledModel compiled;
  if (fromFile) {
    loadTaskModel(file, compiled.bare, floating);
    return compiled;
  }
  ImportedModel imported = importModel(file, files, {.floating = floating});
  compiled.bare.model = std::make_shared<const Model>(std::move(imported.model));
  compiled.bare.modelFiles = std::make_shared<const PortableModel>(std::move(imported.files));
  return compiled;
}

/// As a saved run holds them, after the name of the main one.
std::pair<nb::bytes, NamedFiles> filesOf(const CompiledModel& model) {
  const std::filesystem::path main = storedModelPath(model.bare);
  NamedFiles files;
  files.reserve(model.bare.modelFiles->files.size());
  for (const auto& [path, bytes] : model.bare.modelFiles->files)
    files.emplace_back(asBytes(main.parent_path() / path), asBytes(bytes));
  return {asBytes(main), files};
}

CompiledModel withIntegrator(CompiledModel model, const std::string& name) {
  setIntegrator(model.bare, choiceOf<Integrator>(kIntegratorNames, name, "integrator"));
  return model;
}

/// Each one's name, address and size, and whether it depends on the time.
auto sensorTable(const CompiledModel& model) {
  std::vector<std::tuple<std::string, int, int, bool>> sensors;
  sensors.reserve(model->sensors.size());
  for (const Sensor& sensor : model->sensors) {
    sensors.emplace_back(sensor.name, sensor.address, sensor.size,
                         sensor.history.lags() || sensor.kind == SensorKind::Clock);
  }
  return sensors;
}

std::pair<bool, std::optional<std::string>> precisionOf(const CompiledModel& model, std::optional<bool> f64,
                                                        const std::vector<double>& qpos) {
  std::optional<Precision> asked;
  if (f64) asked = *f64 ? Precision::F64 : Precision::F32;
  if (std::ssize(qpos) != model->nq) throw std::invalid_argument("qpos must have nq numbers");
  PrecisionChoice choice = choosePrecision(asked, *model, {qpos});
  if (choice.warning) choice.warning = validUtf8(*choice.warning);
  return {choice.precision == Precision::F64, choice.warning};
}

}  // namespace

void bindModels(nb::module_& module) {
  module.attr("field_names") = std::vector<std::string>(kFieldNames.begin(), kFieldNames.end());
  module.def("bundled_tasks", bundledTaskNames);
  module.def("compile", compile);
  nb::class_<CompiledModel>(module, "CompiledModel")
      .def("files", filesOf)
      .def("with_integrator", withIntegrator)
      .def("sensors", sensorTable)
      .def("choose_precision", precisionOf, nb::arg().none(), nb::arg(), WithoutGil())
      .def("json", [](const CompiledModel& model) { return validUtf8(modelJson(*model)); })
      .def("name", [](const CompiledModel& model) { return validUtf8(model->name); })
      .def("integrator",
           [](const CompiledModel& model) {
             return kIntegratorNames[static_cast<int>(model->options.integrator)];
           })
      .def("history_size", [](const CompiledModel& model) { return model->historySize; })
      .def("mocap_poses", [](const CompiledModel& model) { return numbersOf(mocapPoses(*model)); })
      .def("warnings", [](const CompiledModel& model) { return validTexts(model->warnings); })
      .def("describe_fault", [](const CompiledModel& model, int cause, int field, int index) {
        return describe(*model,
                        {static_cast<ParameterFault::Cause>(cause), static_cast<Field>(field), index});
      });
}

}  // namespace kinegraph
