#pragma once

#include <array>

namespace kinegraph {

/// How a network's matrices are multiplied: in the simulation's precision, or in f16 on tensor cores with
/// sums in f32.
enum class ProductForm { Auto, Plain, Volta, Turing, Ampere };

struct ProductFormInfo {
  const char* name;  // as `--products` spells it
  int leastArchitecture;
  const char* instruction;
  int stages;  // of the main loop's pipeline
};

/// Before sm_80 there is no cp.async, and so no third stage.
constexpr std::array kProductForms{ProductFormInfo{"auto", 0, "", 0}, ProductFormInfo{"plain", 0, "", 0},
                                   ProductFormInfo{"sm70", 70, "8x8x4", 2},
                                   ProductFormInfo{"sm75", 75, "16x8x8", 2},
                                   ProductFormInfo{"sm80", 80, "16x8x16", 3}};

constexpr const ProductFormInfo& infoOf(ProductForm form) { return kProductForms[static_cast<int>(form)]; }

}  // namespace kinegraph
