#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kinegraph {

struct Image {
  int width = 0, height = 0;
  std::vector<std::uint8_t> rgb;  // [height][width][3], from the top row
};

/// A rectangle of the frame that is about to be shown; (x, y) is its bottom left pixel.
Image readPixels(int x, int y, int width, int height);

/// Throws InputError if the file cannot be written.
void savePng(const Image& image, const std::string& path);

}  // namespace kinegraph
