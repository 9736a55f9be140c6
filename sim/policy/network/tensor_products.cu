#include <cutlass/cutlass.h>
#include <cutlass/gemm/kernel/default_gemm.h>
#include <cutlass/gemm/kernel/gemm_batched.h>
#include <cutlass/numeric_conversion.h>
#include <cutlass/version.h>

#include "sim/device/cuda_error.hpp"
#include "sim/policy/network/tensor_products.hpp"

static_assert(CUTLASS_VERSION >= 350,
              "Before 3.5, CUTLASS let copies in flight at the end of a multistage loop overwrite the "
              "epilogue's memory");

namespace kinegraph {
namespace {

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

/// A Finish, as the epilogue of a CUTLASS kernel.
template <class Element>
class Finisher {
 public:
  static constexpr int kCount = 128 / cutlass::sizeof_bits<Element>::value;
  using ElementOutput = Element;
  using ElementAccumulator = float;
  using ElementCompute = float;
  using FragmentOutput = cutlass::Array<Element, kCount>;
  using FragmentAccumulator = cutlass::Array<float, kCount>;

  struct Params {
    Finish finish = Finish::Keep;
  };

  __device__ explicit Finisher(const Params& params) : finish_(params.finish) {}
  __device__ bool is_source_needed() const { return finish_ == Finish::Differentiate; }

  __device__ FragmentOutput operator()(FragmentAccumulator sums, const FragmentOutput& activations) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] *= activationDerivative(static_cast<float>(activations[i]));
    return (*this)(sums);
  }

  __device__ FragmentOutput operator()(FragmentAccumulator sums) const {
    if constexpr (!std::is_same_v<Element, float>) {  // a layer's, and no weight gradient
      if (finish_ == Finish::Activate) {
#pragma unroll
        for (int i = 0; i < kCount; ++i) sums[i] = activate(sums[i]);
      }
#pragma unroll
      for (int i = 0; i < kCount; ++i) sums[i] = saturated(sums[i]);
    }
    return cutlass::NumericArrayConverter<Element, float, kCount>()(sums);  // two at a time
  }

 private:
  Finish finish_;
};

using Swizzle = cutlass::gemm::threadblock::GemmBatchedIdentityThreadblockSwizzle;

/// What a block multiplies at a time, and each of its warps. A policy's matrices are narrow, so time goes to
/// latency, most of it in the epilogue; the narrow tiles give a thread half as many results there.
struct SquareTiles {
  using Block = GemmShape<64, 64, 32>;
  using Warp = GemmShape<32, 32, 32>;
};
struct NarrowTiles {
  using Block = GemmShape<32, 64, 64>;
  using Warp = GemmShape<16, 32, 64>;
};
/// From this many rows, narrow tiles take several waves, and time goes to setting each of them up.
constexpr int kRowsForTallTiles = 12'288;
struct TallTiles {
  using Block = GemmShape<128, 64, 32>;
  using Warp = GemmShape<64, 32, 32>;
};

template <ProductForm Form, class Architecture, class Instruction, class Tiles = SquareTiles>
struct Generation {
  static constexpr int kLeastArchitecture = infoOf(Form).leastArchitecture, kStages = infoOf(Form).stages;
  using Tile = typename Tiles::Block;

  template <class LeftLayout, class RightLayout, class Output>
  using Parts =
      cutlass::gemm::kernel::DefaultGemm<half_t, LeftLayout, 8, half_t, RightLayout, 8, Output, RowMajor,
                                         float, cutlass::arch::OpClassTensorOp, Architecture, Tile,
                                         typename Tiles::Warp, Instruction, Finisher<Output>, Swizzle,
                                         kStages, false, cutlass::arch::OpMultiplyAdd>;
};
using Volta = Generation<ProductForm::Volta, cutlass::arch::Sm70, GemmShape<8, 8, 4>>;
using Turing = Generation<ProductForm::Turing, cutlass::arch::Sm75, GemmShape<16, 8, 8>>;
template <class Tiles>
using Ampere = Generation<ProductForm::Ampere, cutlass::arch::Sm80, GemmShape<16, 8, 16>, Tiles>;

/// Empty on an architecture that lacks its instruction; chooseProductForm keeps it from running there.
template <class Gemm, int LeastArchitecture>
__global__ void __launch_bounds__(Gemm::kThreadCount) multiplyTiles(const typename Gemm::Params params) {
#ifdef __CUDA_ARCH__
  if constexpr (__CUDA_ARCH__ >= 10 * LeastArchitecture) {
    __shared__ typename Gemm::SharedStorage storage;
    Gemm()(params, storage);
  }
#endif
}

/// One operand: its first entry, and the strides between its rows and between slices.
struct Operand {
  void* data;
  int rowStride;
  std::int64_t sliceStride = 0;
};

struct Operands {
  cutlass::gemm::GemmCoord size;
  int slices;
  Operand left, right, activations, out;
  Finish finish;
};

template <class Generation, class LeftLayout, class RightLayout, class Output>
Launch describe(const char* name, const Operands& p) {
  using Tile = typename Generation::Tile;
  using Parts = typename Generation::template Parts<LeftLayout, RightLayout, Output>;
  using Gemm = cutlass::gemm::kernel::GemmBatched<typename Parts::Mma, typename Parts::Epilogue, Swizzle>;
  const cutlass::gemm::GemmCoord tiles =
      Swizzle::get_tiled_shape(p.size, {Tile::kM, Tile::kN, Tile::kK}, p.slices);
  const typename Gemm::Params params(
      p.size, tiles, {static_cast<half_t*>(p.left.data), LeftLayout(p.left.rowStride)}, p.left.sliceStride,
      {static_cast<half_t*>(p.right.data), RightLayout(p.right.rowStride)}, p.right.sliceStride,
      {static_cast<Output*>(p.activations.data), RowMajor(p.activations.rowStride)}, 0,
      {static_cast<Output*>(p.out.data), RowMajor(p.out.rowStride)}, p.out.sliceStride, {p.finish}, p.slices);
  return {.name = name,
          .stage = Stage::Policy,
          .shape = {.items = tiles.m() * tiles.n() * tiles.k(), .lanes = Gemm::kThreadCount},
          .kernel = std::make_shared<const typename Gemm::Params>(params),
          .cudaFunction = reinterpret_cast<const void*>(&multiplyTiles<Gemm, Generation::kLeastArchitecture>),
          .ownGrid = std::array{tiles.m(), tiles.n(), tiles.k()}};
}

template <class LeftLayout, class RightLayout, class Output>
Launch describe(ProductForm form, const char* name, const Operands& operands) {
  if (form == ProductForm::Volta) return describe<Volta, LeftLayout, RightLayout, Output>(name, operands);
  if (form == ProductForm::Turing) return describe<Turing, LeftLayout, RightLayout, Output>(name, operands);
  // Only rows that lie one after another in memory can be cut into narrow tiles.
  if constexpr (std::is_same_v<LeftLayout, RowMajor>) {
    return operands.size.m() < kRowsForTallTiles
               ? describe<Ampere<NarrowTiles>, LeftLayout, RightLayout, Output>(name, operands)
               : describe<Ampere<TallTiles>, LeftLayout, RightLayout, Output>(name, operands);
  } else {
    return describe<Ampere<SquareTiles>, LeftLayout, RightLayout, Output>(name, operands);
  }
}

}  // namespace

int compiledArchitecture(int device) {
  KG_CUDA("set-up", cudaSetDevice, device);
  cudaFuncAttributes attributes{};
  const Launch any = tensorProduct(ProductForm::Volta, LayerProduct<float>{});
  KG_CUDA("set-up", cudaFuncGetAttributes, &attributes, any.cudaFunction);
  return attributes.ptxVersion;
}

Launch tensorProduct(ProductForm form, const LayerProduct<float>& p) {
  const auto whole = [](const Table<float>& table) { return Operand{table.data, table.width}; };
  return describe<RowMajor, ColumnMajor, half_t>(form, "layer",
                                                 {{p.rows, p.out.width, p.left.width},
                                                  1,
                                                  whole(p.left),
                                                  whole(p.rightTransposed),
                                                  whole(p.activations),
                                                  whole(p.out),
                                                  p.finish});
}

Launch tensorProduct(ProductForm form, const SlicedProduct<float>& p) {
  const auto sliced = [&](const Table<float>& table) {
    return Operand{table.data, table.width, std::int64_t{p.rowsEach} * table.width};
  };
  const Operand out{p.out, p.right.width, static_cast<std::int64_t>(p.sliceStride)};
  return describe<ColumnMajor, RowMajor, float>(form, "weight gradient",
                                                {{p.left.width, p.right.width, p.rowsEach},
                                                 p.slices,
                                                 sliced(p.left),
                                                 sliced(p.right),
                                                 out,
                                                 out,
                                                 Finish::Keep});
}

}  // namespace kinegraph
