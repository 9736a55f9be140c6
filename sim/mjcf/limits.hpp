// Bounds that turn a runaway file into an error. docs/mjcf.md lists them.
#pragma once

#include <cstddef>

namespace kinegraph::mjcf {

constexpr int kMostNesting = 400;                     // of elements, through includes and attachments
constexpr int kMostFileNesting = 32;                  // of includes and attached models
constexpr int kMostElements = 200'000;                // read, replicated and attached
constexpr size_t kMostTreeBytes = size_t{512} << 20;  // of their attributes, with what they inherit
constexpr size_t kMostOfAKind = 20'000;               // bodies, geoms, actuators and so on, each
constexpr int kMostSearchSteps = 100'000;             // for a muscle's length range
constexpr int kMostHistory = 4096;                    // past controls that delays read, together
constexpr double kLargestNumber = 1e30;               // so that it fits a float
constexpr double kLargestCoordinate = 1 << 30;        // of a mesh vertex
constexpr size_t kMostMeshTriangles = 5'000'000;
constexpr size_t kMostPixels = size_t{1} << 26;      // of a texture or a height field
constexpr size_t kMostAssetBytes = size_t{1} << 30;  // mesh files and decoded images together

}  // namespace kinegraph::mjcf
