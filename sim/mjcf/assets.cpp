#include <fmt/format.h>

#include <set>

#include "sim/device/thread_pool.hpp"
#include "sim/mjcf/compilation.hpp"
#include "sim/mjcf/images.hpp"
#include "sim/mjcf/limits.hpp"

namespace kinegraph::mjcf {
namespace {

std::vector<const Node*> assetsOf(const Node& root, std::string_view tag) {
  std::vector<const Node*> assets = sectionItems(root, "asset");
  std::erase_if(assets, [&](const Node* node) { return node->tag != tag; });
  return assets;
}

template <class Asset>
void addAsset(Compilation& compilation, const Node& node, std::vector<Asset>& list, Asset asset) {
  compilation.declare(node.tag, asset.name, node.place.location(), static_cast<int>(list.size()));
  list.push_back(std::move(asset));
}

/// Holds all assets of a model together to one limit, as a few lines can name large ones many times.
class AssetBudget {
 public:
  void spend(const Node& node, size_t bytes) {
    spent_ += bytes;
    if (spent_ > kMostAssetBytes) {
      node.fail(fmt::format("the model's assets are larger than the limit of {} MiB", kMostAssetBytes >> 20));
    }
  }

 private:
  size_t spent_ = 0;
};

void compileTextures(Compilation& compilation, AssetBudget& budget) {
  for (const Node* node : assetsOf(compilation.root, "texture")) {
    Texture texture;
    try {
      texture = readTexture(*node, compilation.reading.files);
    } catch (const InputError& error) {
      compilation.reading.warnings.add({}, fmt::format("{} (the texture is left out)", error.what()));
      compilation.declareAbsent("texture", node->text("name"));
      continue;
    }
    budget.spend(*node, texture.rgb.size());
    addAsset(compilation, *node, compilation.model.textures, std::move(texture));
  }
}

Material readMaterial(const Node& node, Compilation& compilation) {
  Material material{.name = node.text("name")};
  material.texture = compilation.resolveOrWarn(node, "texture");
  for (const Node& layer : node.children) {
    const std::string& role = layer.text("role");
    if (role == "rgb" || role == "rgba") material.texture = compilation.resolveOrWarn(layer, "texture");
  }
  node.read("rgba", material.rgba);
  node.read("texrepeat", material.textureRepeat);
  node.read("texuniform", material.textureUniform);
  node.read("emission", material.emission);
  node.read("specular", material.specular);
  node.read("shininess", material.shininess);
  node.read("reflectance", material.reflectance);
  return material;
}

/// The names of the meshes whose geoms can collide, or whose distance or volume a sensor takes.
std::set<std::string> collidingMeshes(const Node& root) {
  std::set<std::string> paired, colliding;
  for (const Node* pair : sectionItems(root, "contact"))
    paired.insert({pair->text("geom1"), pair->text("geom2")});
  std::set<std::string> measured, sites;  // the first are bodies
  for (const Node* sensor : sectionItems(root, "sensor")) {
    if (sensor->tag == "insidesite" || sensor->tag == "contact") sites.insert(sensor->text("site"));
    sites.insert({sensor->text("site1"), sensor->text("site2")});
    if (sensor->tag != "distance" && sensor->tag != "normal" && sensor->tag != "fromto") continue;
    paired.insert({sensor->text("geom1"), sensor->text("geom2")});
    measured.insert({sensor->text("body1"), sensor->text("body2")});
  }
  paired.erase("");
  measured.erase("");
  sites.erase("");
  for (const Node* item : sectionItems(root, "worldbody")) {
    forEachNode(*item, [&](const Node& node) {
      for (const Node& child : node.children) {
        if (node.tag == "body" && measured.contains(node.text("name")) && child.text("type") == "mesh" &&
            child.tag == "geom")
          colliding.insert(child.text("mesh"));
      }
      if (node.tag == "site" && node.text("type") == "mesh" && sites.contains(node.text("name")))
        colliding.insert(node.text("mesh"));
      if (node.tag != "geom" || node.text("type") != "mesh") return;
      const bool collides = node.get("contype", 1) != 0 || node.get("conaffinity", 1) != 0;
      if (collides || paired.contains(node.text("name"))) colliding.insert(node.text("mesh"));
    });
  }
  return colliding;
}

struct MeshJob {
  const Node* node;
  AssetFile file;
  CompiledMesh result;
  std::exception_ptr error;
};

void compileMeshes(Compilation& compilation, AssetBudget& budget) {
  const std::set<std::string> colliding = collidingMeshes(compilation.root);
  std::vector<MeshJob> jobs;
  for (const Node* node : assetsOf(compilation.root, "mesh")) {
    MeshJob& job = jobs.emplace_back(node);
    if (node->has("file"))
      job.file = readAssetFile(*node, "file", node->compiler->meshFolder, compilation.reading.files);
    budget.spend(*node, job.file.bytes.size());
  }

  const int count = static_cast<int>(jobs.size());
  const int threads =
      std::max(1, std::min({count, 8, static_cast<int>(std::thread::hardware_concurrency())}));
  ThreadPool(threads).forEach(count, [&](int item, int /*thread*/) {
    MeshJob& job = jobs[item];
    try {
      job.result = compileMesh(*job.node, job.file, colliding.contains(job.node->text("name")));
    } catch (...) {
      job.error = std::current_exception();
    }
  });

  for (auto& [node, file, result, error] : jobs) {
    if (error) std::rethrow_exception(error);
    if (result.objectCount > 1) {
      compilation.reading.warnings.add(
          node->place, "an OBJ file holds several objects; as in MuJoCo, only the first has faces and mass");
    }
    result.shape.material = compilation.resolveOrWarn(*node, "material");
    compilation.meshShapes.push_back(result.shape);
    addAsset(compilation, *node, compilation.model.meshes, std::move(result.mesh));
  }
}

}  // namespace

void compileAssets(Compilation& compilation) {
  Model& model = compilation.model;
  AssetBudget budget;
  compileTextures(compilation, budget);
  for (const Node* node : assetsOf(compilation.root, "material")) {
    addAsset(compilation, *node, model.materials, readMaterial(*node, compilation));
  }
  for (const Node* node : assetsOf(compilation.root, "hfield")) {
    addAsset(compilation, *node, model.heightFields, readHeightField(*node, compilation.reading.files));
    budget.spend(*node, sizeof(float) * model.heightFields.back().heights.size());
  }
  compileMeshes(compilation, budget);
}

}  // namespace kinegraph::mjcf
