#include "app/state/model_edit.hpp"

#include <fmt/format.h>

#include "sim/identify/model_text.hpp"
#include "sim/identify/xml_text.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/model/mocap.hpp"
#include "sim/packed/packing.hpp"
#include "sim/task/bundled.hpp"

namespace kinegraph {
namespace {

/// As `<option>` spells them.
std::map<std::string, std::string> attributesOf(const Options& options) {
  const auto three = [](const Vec3d& v) { return fmt::format("{} {} {}", v.x, v.y, v.z); };
  return {{"timestep", fmt::format("{}", options.timestep)},
          {"gravity", three(options.gravity)},
          {"wind", three(options.wind)},
          {"density", fmt::format("{}", options.density)},
          {"viscosity", fmt::format("{}", options.viscosity)},
          {"impratio", fmt::format("{}", options.impratio)},
          {"cone", options.cone == FrictionCone::Elliptic ? "elliptic" : "pyramidal"},
          {"integrator",
           std::array{"Euler", "RK4", "implicit", "implicitfast"}[static_cast<int>(options.integrator)]}};
}

FittedNumbers numbersToWrite(const Model& model) {
  FittedNumbers numbers;
  for (int i = 0; i < kFieldCount; ++i)
    numbers.fields[static_cast<Field>(i)] = fieldOf(model, static_cast<Field>(i));
  return numbers;
}

/// A last `<option>` has the last word.
std::string withOptions(const std::string& mjcf, const Options& before, const Options& after) {
  std::map<std::string, std::string> changed = attributesOf(after);
  std::erase_if(changed,
                [old = attributesOf(before)](const auto& it) { return old.at(it.first) == it.second; });
  if (changed.empty()) return mjcf;
  XmlText text(mjcf);
  if (const XmlText::Tag& last = text.tags().back(); last.name == "option" && last.parent == 0) {
    for (const auto& [name, value] : changed) text.set(last, name, value);
    return text.text();
  }
  std::string option = "<option";
  for (const auto& [name, value] : changed) option += fmt::format(R"( {}="{}")", name, value);
  text.setLastChild(text.tags().front(), option + "/>");
  return text.text();
}

}  // namespace

Task withEditedModel(Task bare, const std::vector<ModelEdit>& edits) {
  PortableModel portable = *bare.modelFiles;
  const std::filesystem::path folder = portable.origin.parent_path(), mainFile = folder / portable.mainFile;
  Model wanted = *bare.model;
  for (const ModelEdit& edit : edits) edit(wanted);
  const FittedNumbers numbers = numbersToWrite(wanted);

  std::string& text = portable.files[portable.mainFile];
  if (numbers.fields != numbersToWrite(*bare.model).fields)
    text = ModelText(portable).with(numbers, mainFile);
  text = withOptions(text, bare.model->options, wanted.options);
  // This tells `saveTask` that the model on disk is another.
  portable.sources[portable.origin] = std::hash<std::string>{}(text);

  ModelFiles files(ModelFiles::Contents{});
  for (const auto& [name, bytes] : portable.files) files.add(folder / name, bytes);
  Model model = loadModel(mainFile, files);
  model.path = bare.model->path;
  bare.model = std::make_shared<const Model>(std::move(model));
  bare.modelFiles = std::make_shared<const PortableModel>(std::move(portable));
  return bare;
}

Task onEditedModel(Task task, const Task& bare) {
  const std::shared_ptr<const Model> former = task.model;
  task.model = withMocapAt(bare.model, mocapPoses(*former));
  task.modelFiles = bare.modelFiles;
  setIntegrator(task, former->options.integrator);
  if (task.optimizer.timestep <= task.model->options.timestep) task.optimizer.timestep.reset();
  checkTask(task);
  return task;
}

}  // namespace kinegraph
