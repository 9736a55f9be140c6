#include "render/image.hpp"

#include <epoxy/gl.h>
#include <png.h>

#include <algorithm>

#include "sim/base/error.hpp"
#include "sim/io/write_file.hpp"

namespace kinegraph {

Image readPixels(int x, int y, int width, int height) {
  const ptrdiff_t rowBytes = 3 * width;
  Image image{width, height, std::vector<std::uint8_t>(rowBytes * height)};
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(x, y, width, height, GL_RGB, GL_UNSIGNED_BYTE, image.rgb.data());
  for (int row = 0; row < height / 2; ++row) {
    const auto top = image.rgb.begin() + row * rowBytes;
    std::swap_ranges(top, top + rowBytes, image.rgb.begin() + (height - 1 - row) * rowBytes);
  }
  return image;
}

void savePng(const Image& image, const std::string& path) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(image.width),
                .height = static_cast<png_uint_32>(image.height),
                .format = PNG_FORMAT_RGB};
  // Not straight to the file, which libpng would delete after a failure.
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, 0);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.rgb.data(), 0, nullptr) == 0) {
    throw InputError({path}, std::string("cannot be written: ") + png.message);
  }
  writeFile(path, {bytes.data(), size});
}

}  // namespace kinegraph
