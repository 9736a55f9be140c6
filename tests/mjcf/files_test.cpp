// Encodings, paths, and the assets that `inspect` does not print, which are held against libmujoco here.
#include <mujoco/mujoco.h>
#include <png.h>

#include <numeric>

#include "tests/mjcf/scratch_folder.hpp"

namespace kinegraph::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

using Reference = std::unique_ptr<mjModel, decltype(&mj_deleteModel)>;

Reference loadReference(const std::filesystem::path& file) {
  std::array<char, 500> error{};
  Reference model(mj_loadXML(file.c_str(), nullptr, error.data(), error.size()), mj_deleteModel);
  if (!model) throw std::runtime_error(error.data());
  return model;
}

/// A tetrahedron of unit volume.
const std::string kObj = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

std::string textStl() {
  const std::array corners{"0 0 0", "1.0e+00 0 0", "0 +2 0", "-0 0 3"};
  std::string text = "solid part\r\n";
  for (const Triangle& triangle : {Triangle{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}) {
    text += "  facet normal 0 0 0\r\n  outer loop\r\n";
    for (const int corner : triangle) text += std::string("\tvertex ") + corners[corner] + "\r\n";
    text += "  endloop\r\n  endfacet\r\n";
  }
  return text + "endsolid part";
}

std::string modelOfMesh(const std::string& attributes) {
  return "<asset><mesh name='m' " + attributes +
         "/></asset><worldbody><body><geom type='mesh' mesh='m'/></body></worldbody>";
}

/// Every byte differs from its neighbours.
void writePng(const std::filesystem::path& file, unsigned width, unsigned height, unsigned format) {
  png_image image{.version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = format};
  std::vector<std::uint8_t> pixels(PNG_IMAGE_SIZE(image));
  std::iota(pixels.begin(), pixels.end(), 7);
  ASSERT_TRUE(png_image_write_to_file(&image, file.c_str(), 0, pixels.data(), 0, nullptr));
}

TEST(Files, EveryEncodingGivesTheSameModel) {
  const std::u16string text =
      u"<mujoco>\r\n<worldbody><body name='épaule' pos='0.5\r\n0 0'/></worldbody></mujoco>";
  std::string latin1, little, big;
  for (const char16_t letter : text) {
    latin1 += static_cast<char>(letter);
    little += {static_cast<char>(letter), '\0'};
    big += {'\0', static_cast<char>(letter)};
  }
  const std::string utf8 = std::string(latin1).replace(latin1.find('\xE9'), 1, "é");
  const ScratchFolder folder;
  for (const auto& bytes :
       {utf8, "\xEF\xBB\xBF" + utf8, latin1, little, "\xFF\xFE" + little, "\xFE\xFF" + big}) {
    const Body body = loadModel(folder.write("model.xml", bytes)).bodies.at(1);
    EXPECT_EQ(body.name, "épaule");
    EXPECT_EQ(body.pose.pos.x, 0.5);
    EXPECT_EQ(body.source.line, 2);
  }
}

TEST(Files, TheDeclaredEncodingIsFollowed) {
  const ScratchFolder folder;
  const auto modelIn = [&](const std::string& encoding, const std::string& name) {
    return folder.write("model.xml", "<?xml version='1.0' encoding='" + encoding +
                                         "'?>\n<mujoco><worldbody><body name='" + name +
                                         "'/></worldbody></mujoco>");
  };
  for (const auto& [encoding, bytes, name] :
       std::vector<std::array<std::string, 3>>{{"windows-1251", "\xEF\xEB\xE5\xF7\xEE", "плечо"},
                                               {"Shift_JIS", "\x8C\xA8\x95\x5C\\", "肩表\\"},
                                               {"ISO-8859-1", "\xE9", "é"},
                                               {"latin-1", "\xE9", "é"},
                                               {"utf-8", "\xE9", "é"},
                                               {"utf-16", "é", "é"}}) {
    EXPECT_EQ(loadModel(modelIn(encoding, bytes)).bodies.at(1).name, name) << encoding;
  }
  EXPECT_THAT(refusalOf(modelIn("klingon", "a")),
              HasSubstr("model.xml:1: the encoding 'klingon' is unknown"));
  EXPECT_THAT(refusalOf(modelIn("EUC-JP", "\xFF")), HasSubstr("model.xml:2: this is not valid euc-jp text"));
}

TEST(Files, AModelLoadsAgainFromWhatWasRead) {
  ModelFiles files;
  std::filesystem::path file;
  {
    const ScratchFolder folder;
    folder.write("shapes/the part.OBJ", kObj);
    folder.write("parts/inner/body.xml", "<mujoco>" + modelOfMesh("file='the part.OBJ'") + "</mujoco>");
    folder.write("parts/outer.xml", "<mujoco><include file='inner/body.xml'/></mujoco>");
    file = folder.writeModel(R"(<compiler meshdir="parts\..\shapes"/><include file="parts\outer.xml"/>)");
    EXPECT_NEAR(loadModel(file, files).bodies.at(1).mass, 1000, 1e-9);
  }
  ASSERT_FALSE(std::filesystem::exists(file));
  EXPECT_EQ(files.contents().size(), 4);
  ModelFiles saved(files.contents());
  EXPECT_NEAR(loadModel(file, saved).bodies.at(1).mass, 1000, 1e-9);
}

TEST(Files, TextStlGivesAClosedMesh) {
  const ScratchFolder folder;
  folder.write("part.stl", textStl());
  const Model model = loadModel(folder.writeModel(modelOfMesh("file='part.stl' inertia='exact'")));
  EXPECT_EQ(model.meshes.at(0).vertices.size(), 4);
  EXPECT_NEAR(model.bodies[1].mass, 1000, 1e-9);
  EXPECT_NEAR(model.bodies[1].inertialPose.pos.z, 0.75, 1e-12);
}

TEST(Files, BrokenMeshesAreRefusedWithTheCause) {
  const std::string header = std::string(80, ' ') + std::string("\x02\0\0\0", 4);
  const std::vector<std::array<std::string, 3>> cases = {
      {"a.stl", header + std::string(70, '\0'),
       "a binary STL of 2 triangles has 184 bytes, and this file has 154"},
      {"a.stl", textStl().substr(0, 200), "cut short"},
      {"a.stl", "solid\nfacet\nvertex 0,5 0 0", "a.stl:3: '0,5' is not a number"},
      {"a.stl", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {"a.obj", kObj + "v 0,5 1,5 2,5\n", "a.obj:9: '0,5' is not a number"},
      {"a.obj", kObj + "v nan 0 0\n", "a.obj:9: 'nan' is not a finite number"},
      {"a.obj", kObj + "f 1 2 9\n", "vertex that is not there"},
      {"a.msh", std::string(16, '\x7F'), "does not fit"},
      {"a.dae", "<COLLADA/>", "'dae' is not supported"},
  };
  const ScratchFolder folder;
  for (const auto& [name, bytes, words] : cases) {
    folder.write(name, bytes);
    EXPECT_THAT(refusalOf(folder.writeModel(modelOfMesh("file='" + name + "'"))), HasSubstr(words));
  }
}

TEST(Assets, HullsHaveMujocosVerticesAndFaceOutwards) {
  std::string cloud = "vertex='";
  for (int i = 1; i <= 3 * 60; ++i) cloud += std::to_string(std::sin(1.0 * i * i) * (1 + i % 3)) + " ";
  const ScratchFolder folder;
  for (const char* settings :
       {"'", "' maxhullvert='12'", "' scale='1 -2 1' refpos='1 0 0' refquat='1 2 3 4'"}) {
    const auto file = folder.writeModel(modelOfMesh(cloud + settings));
    const ConvexHull hull = loadModel(file).meshes.at(0).hull;
    const Reference reference = loadReference(file);
    const int* graph = reference->mesh_graph;  // two counts, then two lists by vertex, the second of ids
    ASSERT_EQ(hull.vertices.size(), graph[0]);
    for (int i = 0; i < graph[0]; ++i) {
      const Vec3d theirs = Vec3<float>::load(reference->mesh_vert + 3 * graph[2 + graph[0] + i]).as<double>();
      EXPECT_TRUE(
          std::ranges::any_of(hull.vertices, [&](const Vec3d& ours) { return norm(ours - theirs) < 1e-5; }));
    }
    for (const auto& [a, b, c] : hull.triangles) {
      const Vec3d& corner = hull.vertices[a];
      EXPECT_GT(dot(corner, cross(hull.vertices[b] - corner, hull.vertices[c] - corner)), 0);
    }
  }
}

TEST(Assets, ObjNormalsAndTextureCoordinatesMatchMujoco) {
  const ScratchFolder folder;
  folder.write("a.obj",
               "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nvt 0.25 0.125\nvt 1 0\nvn 0 0 -1\nvn 0 -1 0\n"
               "f 1/1/1 3/2/1 2/2/1\nf 1/1/2 2/2/2 4/1/2\nf 1/1/1 4/1/1 3/1/1\nf 2/1/1 3/1/1 4/1/1\n");
  const auto file = folder.writeModel(modelOfMesh("file='a.obj' scale='-1 1 1'"));
  const Mesh mesh = loadModel(file).meshes.at(0);
  const Reference reference = loadReference(file);
  for (int corner = 0; corner < 6; ++corner) {
    const float* texcoord = reference->mesh_texcoord + 2 * reference->mesh_facetexcoord[corner];
    const auto normal = Vec3<float>::load(reference->mesh_normal + 3 * reference->mesh_facenormal[corner]);
    EXPECT_EQ(mesh.triangles[corner / 3][corner % 3], reference->mesh_face[corner]);
    EXPECT_THAT(mesh.texcoords[mesh.texcoordTriangles[corner / 3][corner % 3]],
                ElementsAre(texcoord[0], texcoord[1]));
    EXPECT_LT(norm(mesh.normals[mesh.normalTriangles[corner / 3][corner % 3]] - normal), 1e-6);
  }
}

TEST(Assets, InlineMeshesTakeTextureCoordinatesByCorner) {
  const ScratchFolder folder;
  const Model model = loadModel(folder.writeModel(
      modelOfMesh("vertex='0 0 0 1 0 0 0 2 0 0 0 3' face='0 2 1 0 1 3 0 3 2 1 2 3' texcoord='0 0 1 1'"
                  " facetexcoord='0 1 1 0 0 1 1 1 0 0 0 0'")));
  EXPECT_THAT(model.meshes.at(0).texcoordTriangles.at(2), ElementsAre(1, 1, 0));
}

TEST(Assets, HeightFieldsMatchMujoco) {
  const ScratchFolder folder;
  writePng(folder.path() / "grey.png", 5, 3, PNG_FORMAT_GRAY);
  writePng(folder.path() / "colour.png", 4, 6, PNG_FORMAT_RGBA);
  writePng(folder.path() / "deep.png", 3, 4, PNG_FORMAT_LINEAR_Y);
  const auto raw = std::bit_cast<std::array<char, 24>>(
      std::array{2, 2, std::bit_cast<int>(1.F), std::bit_cast<int>(-3.F), 0, std::bit_cast<int>(2.F)});
  folder.write("raw.bin", {raw.begin(), raw.end()});
  for (const std::string source :
       {"file='grey.png'", "file='colour.png'", "file='deep.png'", "file='raw.bin'",
        "nrow='2' ncol='3' elevation='1 2 3 4 5 9'", "nrow='3' ncol='2'"}) {
    const auto file = folder.writeModel("<asset><hfield name='h' size='1 2 3 4' " + source + "/></asset>");
    const HeightField field = loadModel(file).heightFields.at(0);
    const Reference reference = loadReference(file);
    EXPECT_EQ(field.rows, reference->hfield_nrow[0]) << source;
    const std::vector theirs(reference->hfield_data, reference->hfield_data + reference->nhfielddata);
    EXPECT_THAT(field.heights, Pointwise(FloatNear(1e-6), theirs)) << source;
  }
}

TEST(Assets, TexturesMatchMujoco) {
  const ScratchFolder folder;
  writePng(folder.path() / "sheet.png", 8, 6, PNG_FORMAT_RGB);
  writePng(folder.path() / "square.png", 4, 4, PNG_FORMAT_RGB);
  const std::string painted = " width='8' height='6' rgb1='.1 .5 .9' rgb2='.8 .2 0' markrgb='1 1 0'";
  const std::vector<std::string> sources = {"type='2d' file='sheet.png'",
                                            "type='2d' file='sheet.png' hflip='true' vflip='true'",
                                            "file='square.png'",
                                            "file='sheet.png' gridsize='3 4' gridlayout='.U..LFRB.D..'",
                                            "fileup='square.png' fileback='square.png'",
                                            "type='2d' builtin='checker' mark='edge'" + painted,
                                            "type='2d' builtin='gradient' mark='cross'" + painted,
                                            "builtin='flat' mark='cross'" + painted,
                                            "builtin='checker'" + painted,
                                            "type='skybox' builtin='gradient'" + painted};
  for (const std::string& source : sources) {
    const auto file = folder.writeModel("<asset><texture name='t' " + source + "/></asset>");
    const Texture texture = loadModel(file).textures.at(0);
    const Reference reference = loadReference(file);
    ASSERT_EQ(texture.rgb.size(), reference->ntexdata) << source;
    int worst = 0;
    for (size_t i = 0; i < texture.rgb.size(); ++i)
      worst = std::max(worst, abs(texture.rgb[i] - reference->tex_data[i]));
    EXPECT_LE(worst, 1) << source;
  }
}

}  // namespace
}  // namespace kinegraph::test
