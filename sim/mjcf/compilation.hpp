// The stages that turn an expanded document into a Model, and the state that they share.
#pragma once

#include <map>

#include "sim/mjcf/document.hpp"
#include "sim/mjcf/meshes.hpp"
#include "sim/mjcf/settings.hpp"
#include "sim/model/model.hpp"

namespace kinegraph::mjcf {

class Compilation {
 public:
  Compilation(const Node& document, Reading& shared) : root(document), reading(shared) {}

  const Node& root;
  Reading& reading;
  Model model;
  std::vector<MeshShape> meshShapes;    // beside model.meshes
  std::vector<const Node*> jointNodes;  // beside model.joints

  /// Makes `name` mean the object `id` of that kind. Throws InputError if the name is taken.
  void declare(const std::string& kind, const std::string& name, const SourceLocation& source, int id);
  /// Makes `name` known for an asset that is left out, so that it resolves to kNone without a word.
  void declareAbsent(const std::string& kind, const std::string& name);
  /// Appends `object` to `list`, and declares its name.
  template <class Object>
  void add(const std::string& kind, std::vector<Object>& list, Object object) {
    declare(kind, object.name, object.source, static_cast<int>(list.size()));
    list.push_back(std::move(object));
  }

  /// The object that the attribute names; kNone if there is no such attribute. An unknown name throws
  /// InputError.
  int resolve(const Node& node, std::string_view attribute) const;
  /// The same where the physics does not depend on it: an unknown name warns and gives kNone.
  int resolveOrWarn(const Node& node, std::string_view attribute);

  void readAppearance(const Node& node, Appearance& appearance);

 private:
  struct Declaration {
    int id;
    SourceLocation source;
  };
  const Declaration* lookUp(const Attribute& reference) const;
  std::string describeUnknown(const Attribute& reference) const;

  std::map<std::string, std::map<std::string, Declaration>, std::less<>> names_;  // by kind
  int unknownNames_ = 0;
};

/// All that a model's files say, without what follows from its dynamics.
struct CompiledModel {
  Model model;
  LengthRangeSearch lengthRangeSearch;
};

CompiledModel compileModel(const std::filesystem::path& file, ModelFiles& files);

// In the order in which they run.
void compileAssets(Compilation& compilation);
void compileBodies(Compilation& compilation);
void compileContacts(Compilation& compilation);
void compileTendons(Compilation& compilation);
void compileEqualities(Compilation& compilation);
void compileActuators(Compilation& compilation);
void compileSensors(Compilation& compilation);
void compileKeyframes(Compilation& compilation);

}  // namespace kinegraph::mjcf
