// Bounds that turn a runaway file into an error. docs/mjcf.md lists them.
#pragma once

#include <cstddef>

namespace kinegraph::mjcf {

constexpr size_t kMostFileBytes = size_t{256} << 20;
constexpr int kMostNesting = 400;        // of elements, through includes and attachments
constexpr int kMostFileNesting = 32;     // of includes and attached models
constexpr int kMostElements = 200'000;   // read, replicated and attached
constexpr double kLargestNumber = 1e30;  // so that it fits a float
constexpr size_t kMostMeshTriangles = 5'000'000;
constexpr size_t kMostPixels = size_t{1} << 26;  // of a texture or a height field

}  // namespace kinegraph::mjcf
