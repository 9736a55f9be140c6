#include "sim/mjcf/compilation.hpp"

namespace kinegraph::mjcf {
namespace {

Material readMaterial(const Node& node) {
  Material material{.name = node.text("name")};
  node.read("rgba", material.rgba);
  node.read("texrepeat", material.textureRepeat);
  node.read("texuniform", material.textureUniform);
  node.read("emission", material.emission);
  node.read("specular", material.specular);
  node.read("shininess", material.shininess);
  node.read("reflectance", material.reflectance);
  return material;
}

}  // namespace

void compileAssets(Compilation& compilation) {
  Model& model = compilation.model;
  for (const Node* node : sectionItems(compilation.root, "asset")) {
    if (node->tag != "material") continue;
    compilation.declare("material", node->text("name"), node->place.location(),
                        static_cast<int>(model.materials.size()));
    model.materials.push_back(readMaterial(*node));
  }
}

}  // namespace kinegraph::mjcf
