#include "sim/mjcf/first_release.hpp"

#include <fmt/ranges.h>
#include <tinyxml2.h>

#include <optional>

#include "sim/mjcf/actuator_shortcuts.hpp"
#include "sim/mjcf/assembly.hpp"
#include "sim/mjcf/compilation.hpp"
#include "sim/mjcf/schema.hpp"

namespace kinegraph::mjcf {
namespace {

namespace fs = std::filesystem;
using Contents = ModelFiles::Contents;

/// A `general`'s attributes. In 3.12 a shortcut changed only some of them, and kept the rest of its class's.
struct ForceLaw {
  std::string dynamics = "none", gain = "fixed", bias = "none";
  std::array<double, 10> dynprm{1}, gainprm{1}, biasprm{};

  void apply(const Node& node) {
    const std::string& tag = node.tag;
    if (tag == "general") return general(node);
    if (tag == "muscle") return muscle(node);
    const double damping = gain == "affine" ? -gainprm[2] : 0;
    gain = tag == "damper" ? "affine" : "fixed";
    bias = tag == "motor" || tag == "damper" || tag == "adhesion" ? "none" : "affine";
    if (tag == "motor" || tag == "velocity" || tag == "damper") dynamics = "none";
    if (tag == "motor") gainprm[0] = 1;
    if (tag == "position" || tag == "intvelocity") servo(node);
    if (tag == "damper") gainprm = {0, 0, -node.get("kv", damping)};
    if (tag == "adhesion") node.read("gain", gainprm[0]);
    if (tag == "cylinder") cylinder(node);
    if (tag != "velocity") return;
    node.read("kv", gainprm[0]);
    biasprm = {0, 0, -gainprm[0]};
  }

  void general(const Node& node) {
    if (node.has("dyntype")) dynamics = node.text("dyntype");
    if (node.has("gaintype")) gain = node.text("gaintype");
    if (node.has("biastype")) bias = node.text("biastype");
    node.read("dynprm", dynprm);
    node.read("gainprm", gainprm);
    node.read("biasprm", biasprm);
  }

  void servo(const Node& node) {
    node.read("kp", gainprm[0]);
    biasprm[1] = -gainprm[0];
    biasprm[2] = node.get("dampratio", -node.get("kv", -biasprm[2]));
    node.read("timeconst", dynprm[0]);
    if (node.has("timeconst")) dynamics = dynprm[0] > 0 ? "filterexact" : "none";
    if (node.tag == "intvelocity") dynamics = "integrator";
  }

  void cylinder(const Node& node) {
    dynamics = "filter";
    node.read("timeconst", dynprm);
    node.read("bias", biasprm);
    node.read("area", gainprm);
    if (node.has("diameter")) gainprm[0] = kPi<double> / 4 * square(node.get("diameter", 0.0));
  }

  void muscle(const Node& node) {
    dynamics = gain = bias = "muscle";
    const ForceLaw plain,
        usual{.dynprm = {0.01, 0.04}, .gainprm = {0.75, 1.05, -1, 200, 0.5, 1.6, 1.5, 1.3, 1.2}};
    for (size_t i = 0; i < dynprm.size(); ++i) {
      if (dynprm[i] == plain.dynprm[i]) dynprm[i] = usual.dynprm[i];
      if (gainprm[i] == plain.gainprm[i]) gainprm[i] = usual.gainprm[i];
    }
    node.read("timeconst", dynprm);
    node.read("tausmooth", dynprm[2]);
    node.read("range", gainprm);
    size_t slot = 2;
    for (const char* name : {"force", "scale", "lmin", "lmax", "vmax", "fpmax", "fvmax"}) {
      if (node.get(name, -1.0) >= 0) node.read(name, gainprm[slot]);
      ++slot;
    }
    std::copy_n(gainprm.begin(), slot, biasprm.begin());
  }
};

/// Of the shortcuts, by file and line.
using ForceLaws = std::map<std::pair<fs::path, int>, ForceLaw>;

void findForceLaws(const Node& root, ForceLaws& laws) {
  std::map<std::string, ForceLaw> classes;
  const auto follow = [&](const Node& node, ForceLaw& law) {
    if (!isActuatorTag(node.tag)) return;
    law.apply(node);
    if (node.tag != "general") laws[{fs::path(*node.place.file).lexically_normal(), node.place.line}] = law;
  };
  const auto define = [&](const auto& self, const Node& section, ForceLaw& law) -> void {
    for (const Node& item : section.children) follow(item, law);
    for (const Node& inner : section.children) {
      if (inner.tag == "default") self(self, inner, classes[inner.text("class")] = law);
    }
  };
  for (const Node& section : root.children) {
    if (section.tag == "default") define(define, section, classes["main"]);
  }
  for (const Node* node : sectionItems(root, "actuator")) {
    ForceLaw law = classes[node->has("class") ? node->text("class") : "main"];
    follow(*node, law);
  }
}

/// A class can hold only one `general`; the later of two wins.
void mergeGenerals(tinyxml2::XMLElement& defaults) {
  while (tinyxml2::XMLElement* first = defaults.FirstChildElement("general")) {
    tinyxml2::XMLElement* second = first->NextSiblingElement("general");
    if (second == nullptr) return;
    for (const auto* given = first->FirstAttribute(); given != nullptr; given = given->Next()) {
      if (second->Attribute(given->Name()) == nullptr) second->SetAttribute(given->Name(), given->Value());
    }
    defaults.DeleteChild(first);
  }
}

void rewrite(tinyxml2::XMLElement& element, const fs::path& file, const ForceLaws& laws) {
  for (auto* child = element.FirstChildElement(); child != nullptr; child = child->NextSiblingElement())
    rewrite(*child, file, laws);
  const std::string tag = element.Name();
  if (tag == "default") mergeGenerals(element);
  if (tag == "key") {
    element.DeleteAttribute("mpos");
    element.DeleteAttribute("mquat");
  }
  const auto found = laws.find({file, element.GetLineNum()});
  if (found == laws.end() || !isActuatorTag(tag)) return;
  const ForceLaw& law = found->second;
  element.SetName("general");
  for (const char* name : {"kp", "kv", "dampratio", "timeconst", "area", "diameter", "bias", "tausmooth",
                           "range", "force", "scale", "lmin", "lmax", "vmax", "fpmax", "fvmax", "gain"})
    element.DeleteAttribute(name);
  if (tag == "damper" || tag == "adhesion") element.SetAttribute("ctrllimited", "true");
  element.SetAttribute("dyntype", law.dynamics.c_str());
  element.SetAttribute("gaintype", law.gain.c_str());
  element.SetAttribute("biastype", law.bias.c_str());
  for (const auto& [name, numbers] :
       {std::pair{"dynprm", law.dynprm}, {"gainprm", law.gainprm}, {"biasprm", law.biasprm}})
    element.SetAttribute(name, fmt::format("{}", fmt::join(numbers, " ")).c_str());
}

/// With each element on a line of its own.
std::string rewritten(const std::string& mjcf, const fs::path& file, const ForceLaws& laws) {
  tinyxml2::XMLDocument document;
  document.Parse(mjcf.data(), mjcf.size());
  rewrite(*document.RootElement(), file, laws);
  // The text is UTF-8 now, whatever it declared.
  if (document.FirstChild()->ToDeclaration() != nullptr) document.DeleteChild(document.FirstChild());
  tinyxml2::XMLPrinter printer;
  document.Print(&printer);
  return printer.CStr();
}

/// `read` is what the model's files have been read through.
Contents withGeneralActuators(const fs::path& mainFile, const ModelFiles& read) {
  Contents contents = read.contents();
  for (const auto& [file, mjcf] : read.documents()) contents[file] = rewritten(mjcf, file, {});
  std::vector<fs::path> models{mainFile};  // each has its own classes
  for (const ModelFiles::Link& link : read.links()) {
    if (link.tag == "model") models.push_back(link.file);
  }
  ForceLaws laws;
  for (const fs::path& model : models) {
    ModelFiles files(contents);
    Reading reading{files};
    Node root = readDocument(model, reading);
    checkSchema(root, reading.warnings);
    findForceLaws(root, laws);
  }
  for (const auto& [file, mjcf] : read.documents()) contents[file] = rewritten(contents[file], file, laws);
  return contents;
}

bool fitSameRuns(const Model& a, const Model& b) {
  const auto same = [](const Range& x, const Range& y) {
    return x.limited == y.limited && (!x.limited || (x.low == y.low && x.high == y.high));
  };
  return std::ranges::equal(a.actuators, b.actuators, {}, &Actuator::actAddress, &Actuator::actAddress) &&
         std::ranges::equal(a.controls, b.controls, same, &Control::range, &Control::range);
}

}  // namespace

Contents asFirstReleaseCompiled(const fs::path& mainFile, Contents contents) {
  ModelFiles files(contents);
  std::optional<Model> now;
  try {
    now = compileModel(mainFile, files).model;
  } catch (const InputError&) {
    now.reset();
  }
  try {
    ModelFiles upgraded(withGeneralActuators(mainFile, files));
    const Model then = compileModel(mainFile, upgraded).model;
    if (!now || !fitSameRuns(*now, then)) return upgraded.contents();
  } catch (const InputError&) {
    return contents;  // whose own fault the caller will meet, at its own line
  }
  return contents;
}

}  // namespace kinegraph::mjcf
