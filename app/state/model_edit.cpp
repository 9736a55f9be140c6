#include "app/state/model_edit.hpp"

#include <fmt/format.h>

#include "sim/identify/model_text.hpp"
#include "sim/identify/xml_text.hpp"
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
  const PortableModel& portable = *bare.modelFiles;
  Model wanted = *bare.model;
  for (const ModelEdit& edit : edits) edit(wanted);
  const FittedNumbers numbers = numbersToWrite(wanted);

  const bool renumbered = numbers.fields != numbersToWrite(*bare.model).fields;
  const std::string text =
      renumbered ? ModelText(portable).with(numbers, portable.origin.parent_path() / portable.mainFile)
                 : portable.files.at(portable.mainFile);
  setModelText(bare, withOptions(text, bare.model->options, wanted.options));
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
