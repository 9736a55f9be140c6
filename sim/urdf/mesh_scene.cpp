#include "sim/urdf/mesh_scene.hpp"

#include <assimp/MemoryIOWrapper.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <fmt/format.h>

#include <assimp/Importer.hpp>

#include "sim/base/error.hpp"
#include "sim/base/extension.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/mesh_formats.hpp"
#include "sim/urdf/collada_check.hpp"

namespace kinegraph::urdf {
namespace {

/// So that buffers and material files count among the model's files, and keep to their limit.
class AssimpFiles : public Assimp::IOSystem {
 public:
  explicit AssimpFiles(ModelFiles& files) : files_(files) {}

  bool Exists(const char* file) const override { return files_.exists(file); }
  char getOsSeparator() const override { return '/'; }
  void Close(Assimp::IOStream* stream) override { delete stream; }
  Assimp::IOStream* Open(const char* file, const char* /*mode*/) override {
    if (!Exists(file)) return nullptr;
    const std::string& bytes = files_.read(file);
    return new Assimp::MemoryIOStream(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }

 private:
  ModelFiles& files_;
};

/// None where the file gives none, or leaves the colour to a texture.
std::optional<Color> colorOfMaterial(const aiMaterial& material) {
  aiColor4D color;
  if (material.GetName() == aiString(AI_DEFAULT_MATERIAL_NAME) ||
      material.GetTextureCount(aiTextureType_DIFFUSE) > 0 ||
      material.Get(AI_MATKEY_COLOR_DIFFUSE, color) != aiReturn_SUCCESS) {
    return std::nullopt;
  }
  const auto unit = [](float value) { return value > 0 ? std::min(value, 1.0F) : 0.0F; };
  // Exporters disagree on what COLLADA's transparency means, so a part is always opaque.
  return Color{unit(color.r), unit(color.g), unit(color.b), 1};
}

class SceneFlattener {
 public:
  SceneFlattener(const aiScene& scene, const std::string& file) : scene_(scene), file_(file) {}

  void add(const aiNode& node, const aiMatrix4x4& above, int depth) {
    if (depth > mjcf::kMostNesting)
      throw InputError({file_},
                       fmt::format("nodes are nested deeper than the limit of {}", mjcf::kMostNesting));
    const aiMatrix4x4 frame = above * node.mTransformation;
    for (unsigned i = 0; i < node.mNumMeshes; ++i) add(*scene_.mMeshes[node.mMeshes[i]], frame);
    for (unsigned i = 0; i < node.mNumChildren; ++i) add(*node.mChildren[i], frame, depth + 1);
  }

  std::vector<MeshPart> parts;

 private:
  void add(const aiMesh& source, const aiMatrix4x4& frame) {
    if ((source.mPrimitiveTypes & aiPrimitiveType_TRIANGLE) == 0) return;
    size_ += std::max(source.mNumVertices, source.mNumFaces);
    if (size_ > mjcf::kMostMeshTriangles) {
      throw InputError({file_}, fmt::format("it has more vertices or triangles than the limit of {}",
                                            mjcf::kMostMeshTriangles));
    }
    const std::optional<Color> color = colorOfMaterial(*scene_.mMaterials[source.mMaterialIndex]);
    const auto [entry, isNew] = partOfColor_.emplace(color, parts.size());
    if (isNew) parts.push_back({.color = color});
    Mesh& mesh = parts[entry->second].mesh;
    const int first = static_cast<int>(mesh.vertices.size());
    for (unsigned i = 0; i < source.mNumVertices; ++i) {
      const aiVector3D point = frame * source.mVertices[i];
      mesh.vertices.push_back({point.x, point.y, point.z});
    }
    const bool mirrored = frame.Determinant() < 0;
    for (unsigned i = 0; i < source.mNumFaces; ++i) {
      const aiFace& face = source.mFaces[i];
      if (face.mNumIndices != 3) continue;
      Triangle& triangle = mesh.triangles.emplace_back();
      for (int k = 0; k < 3; ++k) triangle[mirrored ? 2 - k : k] = first + static_cast<int>(face.mIndices[k]);
    }
  }

  const aiScene& scene_;
  const std::string& file_;
  std::map<std::optional<Color>, size_t> partOfColor_;
  size_t size_ = 0;
};

std::vector<MeshPart> readScene(const std::string& file, ModelFiles& files) {
  Assimp::Importer importer;
  importer.SetIOHandler(new AssimpFiles(files));  // the importer owns it
  // Robots' COLLADA files are in the link's frame, whichever axis they call up.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  // What is not needed goes first, so that a flaw in it, such as two cameras of one name, does no harm.
  importer.SetPropertyInteger(AI_CONFIG_PP_RVC_FLAGS, aiComponent_CAMERAS | aiComponent_LIGHTS |
                                                          aiComponent_ANIMATIONS | aiComponent_BONEWEIGHTS);
  const aiScene* scene = importer.ReadFile(file, aiProcess_RemoveComponent);
  if (scene != nullptr)
    scene = importer.ApplyPostProcessing(aiProcess_ValidateDataStructure | aiProcess_Triangulate);
  if (scene == nullptr || scene->mRootNode == nullptr)
    throw InputError({file}, fmt::format("cannot be read: {}", importer.GetErrorString()));
  // glTF always has +y up.
  const aiMatrix4x4 yToZ(1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1);
  SceneFlattener flattener(*scene, file);
  flattener.add(*scene->mRootNode, hasExtension(file, {".gltf", ".glb"}) ? yToZ : aiMatrix4x4(), 0);
  if (flattener.parts.empty()) throw InputError({file}, "it holds no triangle");
  return std::move(flattener.parts);
}

}  // namespace

std::vector<MeshPart> readMeshParts(const std::filesystem::path& file, ModelFiles& files) {
  if (!hasExtension(file, {".stl", ".obj", ".dae", ".gltf", ".glb"}))
    throw InputError({file}, "a mesh must be an STL, OBJ, COLLADA (.dae) or glTF file");
  const std::string& bytes = files.read(file);
  if (bytes.starts_with("version https://git-lfs"))
    throw InputError({file}, "this is a Git LFS pointer; run 'git lfs pull'");
  if (hasExtension(file, {".stl"})) return {{.mesh = mjcf::parseStl(bytes, file)}};
  if (hasExtension(file, {".dae"})) checkCollada(bytes, file);
  return readScene(file, files);
}

}  // namespace kinegraph::urdf
