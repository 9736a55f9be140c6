#include "sim/mjcf/images.hpp"

#include <fmt/format.h>
#include <png.h>

#include <cstring>
#include <random>

#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/settings.hpp"

namespace kinegraph::mjcf {
namespace {

struct Image {
  int width = 0, height = 0;
  std::vector<std::uint8_t> rgb;  // from the top row

  std::uint8_t* pixel(int row, int column) { return &rgb[3 * (size_t{1} * row * width + column)]; }
  void paint(int row, int column, const Vec3d& color) {
    for (int i = 0; i < 3; ++i)
      pixel(row, column)[i] = static_cast<std::uint8_t>(255 * clamp(color[i], 0, 1));
  }
};

void checkPixelCount(const Node& node, double width, double height) {
  if (width < 1 || height < 1) node.fail(fmt::format("{} by {} is not a size", width, height));
  if (width * height > kMostPixels) {
    node.fail(fmt::format("{} by {} is more pixels than the limit of {}", width, height, kMostPixels));
  }
}

Image blankImage(const Node& node, double width, double height) {
  checkPixelCount(node, width, height);
  return {static_cast<int>(width), static_cast<int>(height),
          std::vector<std::uint8_t>(static_cast<size_t>(3 * width * height))};
}

/// libpng's simple interface would apply the file's gamma, which bends a height field.
class PngReader {
 public:
  explicit PngReader(std::string_view bytes) : rest_(bytes) {
    png_set_read_fn(png_, this, [](png_structp png, png_bytep to, size_t count) {
      std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
      if (count > rest.size()) png_error(png, "the file is cut short");
      std::memcpy(to, rest.data(), count);
      rest.remove_prefix(count);
    });
  }
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  Image read(const Node& node, const std::string& file) {
    if (!readHeader()) node.fail(file + " is not a valid PNG: " + error_);
    Image image = blankImage(node, png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    std::vector<png_bytep> rows(image.height);
    for (int row = 0; row < image.height; ++row) rows[row] = image.pixel(row, 0);
    if (!readRows(rows.data())) node.fail(file + " is not a valid PNG: " + error_);
    return image;
  }

 private:
  // An error jumps back into these two, so they hold nothing with a destructor.
  bool readHeader() {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_read_info(png_, info_);
    return true;
  }

  bool readRows(png_bytep* rows) {
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_set_expand(png_);
    png_set_strip_16(png_);
    png_set_strip_alpha(png_);
    png_set_gray_to_rgb(png_);
    png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    png_read_image(png_, rows);
    return true;
  }

  static void onError(png_structp png, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  std::string_view rest_;
  std::string error_;
  png_structp png_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, this, onError, [](png_structp, png_const_charp) {});
  png_infop info_ = png_create_info_struct(png_);
};

Image readPicture(const Node& node, std::string_view attribute, ModelFiles& files) {
  const AssetFile file = readAssetFile(node, attribute, node.compiler->textureFolder, files);
  if (fileFormat(node, file.path) != "png") node.failAt(attribute, "only PNG textures are supported");
  return PngReader(file.bytes).read(node, file.path);
}

/// The letters of a cube's faces, in the order in which they are stacked.
constexpr std::string_view kFaces = "RLUDFB";
constexpr int kUp = 2, kDown = 3, kFront = 4;

enum class Builtin { None, Gradient, Checker, Flat };
enum class Mark { None, Edge, Cross, Random };

class Painter {
 public:
  explicit Painter(const Node& node)
      : node_(node),
        cube_(node.text("type") != "2d"),
        width_(node.get("width", 0)),
        height_(cube_ ? width_ : node.get("height", 0)) {}

  Image paint() {
    Image image = blankImage(node_, width_, height_ * (cube_ ? 6.0 : 1.0));
    for (int row = 0; row < image.height; ++row) {
      for (int column = 0; column < width_; ++column) {
        const bool marked = isMarked(row % height_, column);
        image.paint(row, column, marked ? markColor_ : colorAt(row / height_, row % height_, column));
      }
    }
    return image;
  }

 private:
  Vec3d colorAt(int face, int row, int column) const {
    const bool diagonal = (row < height_ / 2) == (column < width_ / 2);
    if (builtin_ == Builtin::Checker) return diagonal == (face < kFront) ? first_ : second_;
    if (builtin_ == Builtin::Flat) return face == kDown ? second_ : first_;
    const double x = 2.0 * column / std::max(1, width_ - 1) - 1, y = 1 - 2.0 * row / std::max(1, height_ - 1);
    const double elevation = face == kUp ? 1 : face == kDown ? -1 : y;
    const double position =
        cube_ ? asin(elevation / sqrt(1 + x * x + y * y)) * 2 / kPi<double> : 2 * sqrt(x * x + y * y) - 1;
    const double share = clamp((1 + position * sqrt(2 / (1 + square(position)))) / 2, 0, 1);
    return (cube_ ? first_ : second_) * share + (cube_ ? second_ : first_) * (1 - share);
  }

  bool isMarked(int row, int column) {
    if (mark_ == Mark::Edge) return row == 0 || column == 0 || row == height_ - 1 || column == width_ - 1;
    if (mark_ == Mark::Cross) return abs(2 * row + 1 - height_) <= 1 || abs(2 * column + 1 - width_) <= 1;
    return mark_ == Mark::Random && random_() < dotShare_ * std::minstd_rand::max();
  }

  const Node& node_;
  bool cube_;
  int width_, height_;  // of one face
  Builtin builtin_ = node_.get("builtin", Builtin::None);
  Mark mark_ = node_.get("mark", Mark::None);
  Vec3d first_ = node_.get("rgb1", Vec3d{0.8, 0.8, 0.8}), second_ = node_.get("rgb2", Vec3d{0.5, 0.5, 0.5});
  Vec3d markColor_ = node_.get("markrgb", Vec3d{});
  double dotShare_ = node_.get("random", 0.01);
  std::minstd_rand random_{static_cast<unsigned>(width_)};
};

/// Six faces in the colour `rgb1`, which stays on those that no file gives.
Image blankCube(const Node& node, int side) {
  Image cube = blankImage(node, side, 6.0 * side);
  const Vec3d color = node.get("rgb1", Vec3d{0.8, 0.8, 0.8});
  for (int i = 0; i < side * cube.height; ++i) cube.paint(0, i, color);
  return cube;
}

void copyFace(Image& from, int top, int left, Image& cube, int face) {
  for (int row = 0; row < cube.width; ++row) {
    std::copy_n(from.pixel(top + row, left), 3 * cube.width, cube.pixel(face * cube.width + row, 0));
  }
}

Image cubeFromGrid(const Node& node, Image sheet) {
  const auto [rows, columns] = node.get("gridsize", std::array{1, 1});
  const int side = sheet.width / std::max(1, columns);
  if (rows < 1 || columns < 1 || side * columns != sheet.width || side != 1.0 * sheet.height / rows) {
    node.fail(fmt::format("{} by {} pixels do not make {} rows of {} squares", sheet.width, sheet.height,
                          rows, columns));
  }
  if (rows * columns == 1) return sheet;
  Image cube = blankCube(node, side);
  const std::string& layout = node.text("gridlayout");
  for (int cell = 0; cell < std::min<int>(rows * columns, layout.size()); ++cell) {
    const size_t face = kFaces.find(layout[cell]);
    if (face < kFaces.size()) copyFace(sheet, cell / columns * side, cell % columns * side, cube, face);
  }
  return cube;
}

Image cubeFromFiles(const Node& node, ModelFiles& files) {
  constexpr std::array kFiles{"fileright", "fileleft", "fileup", "filedown", "filefront", "fileback"};
  Image cube;
  for (int face = 0; face < std::ssize(kFiles); ++face) {
    if (!node.has(kFiles[face])) continue;
    Image image = readPicture(node, kFiles[face], files);
    if (cube.rgb.empty()) cube = blankCube(node, image.width);
    if (image.width != cube.width || image.height != cube.width) node.fail("the faces must be equal squares");
    copyFace(image, 0, 0, cube, face);
  }
  if (cube.rgb.empty()) node.fail("a texture needs a file or a builtin");
  return cube;
}

Image flipped(const Node& node, Image image) {
  const bool across = node.get("hflip", false), down = node.get("vflip", false);
  if (!across && !down) return image;
  Image result = image;
  for (int row = 0; row < image.height; ++row) {
    for (int column = 0; column < image.width; ++column) {
      std::copy_n(
          image.pixel(down ? image.height - 1 - row : row, across ? image.width - 1 - column : column), 3,
          result.pixel(row, column));
    }
  }
  return result;
}

/// Sizes the field, and fills it with `height(i)`, which counts from the row at +y.
template <class Height>
void fillFromTop(HeightField& field, int rows, int columns, const Height& height) {
  field.rows = rows;
  field.columns = columns;
  for (int row = rows - 1; row >= 0; --row) {
    for (int column = 0; column < columns; ++column) field.heights.push_back(height(row * columns + column));
  }
}

void readHeightFile(const Node& node, ModelFiles& files, HeightField& field) {
  if (node.get("nrow", 0) != 0 || node.get("ncol", 0) != 0 || node.has("elevation")) {
    node.fail("both a file and the element itself give the heights");
  }
  const AssetFile file = readAssetFile(node, "file", node.compiler->meshFolder, files);
  if (fileFormat(node, file.path) == "png") {
    const Image image = PngReader(file.bytes).read(node, file.path);
    fillFromTop(field, image.height, image.width, [&](size_t i) { return image.rgb[3 * i]; });
    return;
  }
  std::array<std::int32_t, 2> size{};
  if (file.bytes.size() >= sizeof size) std::memcpy(size.data(), file.bytes.data(), sizeof size);
  if (std::min(size[0], size[1]) < 1 ||
      file.bytes.size() != sizeof size + sizeof(float) * size[0] * size[1]) {
    node.fail(file.path + " is neither a PNG nor two 32-bit counts followed by that many floats");
  }
  field.rows = size[0];
  field.columns = size[1];
  field.heights.resize(size_t{1} * field.rows * field.columns);
  std::memcpy(field.heights.data(), &file.bytes[sizeof size], sizeof(float) * field.heights.size());
}

void readInlineHeights(const Node& node, HeightField& field) {
  const int rows = node.get("nrow", 0), columns = node.get("ncol", 0);
  checkPixelCount(node, columns, rows);
  const std::vector<double>& given = node.numbers("elevation");
  if (!given.empty() && std::ssize(given) != rows * columns) {
    node.failAt("elevation",
                fmt::format("elevation has {} numbers, not {} by {}", given.size(), rows, columns));
  }
  fillFromTop(field, rows, columns,
              [&](size_t i) { return given.empty() ? 0 : static_cast<float>(given[i]); });
}

}  // namespace

Texture readTexture(const Node& node, ModelFiles& files) {
  const TextureType type = node.get("type", TextureType::Cube);
  Image image;
  if (node.get("builtin", Builtin::None) != Builtin::None) {
    image = Painter(node).paint();
  } else if (!node.has("file")) {
    image = cubeFromFiles(node, files);
  } else {
    image = flipped(node, readPicture(node, "file", files));
    if (type != TextureType::Flat) image = cubeFromGrid(node, std::move(image));
  }
  return {node.text("name"), type, image.width, image.height, std::move(image.rgb)};
}

HeightField readHeightField(const Node& node, ModelFiles& files) {
  HeightField field{.name = node.text("name")};
  node.read("size", field.size);
  if (std::ranges::min(field.size) <= 0) node.failAt("size", "all four numbers of size must be positive");
  if (node.has("file")) {
    readHeightFile(node, files, field);
  } else {
    readInlineHeights(node, field);
  }
  if (field.rows < 2 || field.columns < 2) node.fail("a height field needs at least 2 rows and 2 columns");
  if (!std::ranges::all_of(field.heights, [](float height) { return abs(height) <= kLargestNumber; })) {
    node.fail("a height is not a finite number");
  }
  const auto [low, high] = std::ranges::minmax(field.heights);
  for (float& height : field.heights) height = high - low > kTiny<float> ? (height - low) / (high - low) : 0;
  return field;
}

}  // namespace kinegraph::mjcf
