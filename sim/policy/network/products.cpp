#include "sim/policy/network/products.hpp"

#include <fmt/format.h>

#include "sim/base/error.hpp"
#include "sim/policy/network/network_kernels.hpp"
#include "sim/policy/network/tensor_products.hpp"

namespace kinegraph {
namespace {

/// Returns whether tensor cores took it.
template <template <class> class Product, class T>
bool enqueueOnTensorCores([[maybe_unused]] LaunchList& list, ProductForm form,
                          [[maybe_unused]] const Product<T>& product) {
  if (form == ProductForm::Plain) return false;
  if constexpr (KINEGRAPH_CUDA && std::is_same_v<T, float>) list.add(tensorProduct(form, product));
  return true;
}

template <class T>
void enqueuePlain(LaunchList& list, const PlainProduct<T>& kernel, int slices) {
  list.add(kernel, {slices * kernel.itemsInSlice(), kWarpSize});
}

}  // namespace

ProductForm chooseProductForm(const DeviceInfo& device, Precision precision, ProductForm asked) {
  int architecture = 0;
  if constexpr (KINEGRAPH_CUDA) {
    if (device.isGpu() && precision == Precision::F32) architecture = compiledArchitecture(device.number);
  }
  if (asked == ProductForm::Auto) {
    for (const ProductForm form : {ProductForm::Ampere, ProductForm::Turing, ProductForm::Volta}) {
      if (architecture >= infoOf(form).leastArchitecture) return form;
    }
    return ProductForm::Plain;
  }
  if (architecture >= infoOf(asked).leastArchitecture) return asked;
  const std::string reason = !device.isGpu() ? "the CPU has no tensor cores"
                             : precision != Precision::F32
                                 ? "tensor cores serve f32 only"
                                 : fmt::format("its instruction needs sm_{}, and the code for {} is sm_{}",
                                               infoOf(asked).leastArchitecture, device.name, architecture);
  throw InputError(fmt::format("--products {}: {}", infoOf(asked).name, reason));
}

std::string describeProductForm(ProductForm form) {
  const ProductFormInfo& info = infoOf(form);
  if (info.stages == 0) return "plain products";
  return fmt::format("CUTLASS {}: {} on tensor cores, {} stages", info.name, info.instruction, info.stages);
}

template <class T>
void enqueueProduct(LaunchList& list, ProductForm form, const LayerProduct<T>& p) {
  if (enqueueOnTensorCores(list, form, p)) return;
  enqueuePlain<T>(list,
                  {.left = p.left.row(0),
                   .leftRowStride = p.left.width,
                   .leftDepthStride = 1,
                   .right = p.right.row(0),
                   .out = p.out.row(0),
                   .rows = p.rows,
                   .columns = p.out.width,
                   .depth = p.left.width,
                   .finish = p.finish,
                   .activations = p.activations.row(0)},
                  1);
}

template <class T>
void enqueueProduct(LaunchList& list, ProductForm form, const SlicedProduct<T>& p) {
  if (enqueueOnTensorCores(list, form, p)) return;
  enqueuePlain<T>(list,
                  {.left = p.left.row(0),
                   .leftRowStride = 1,
                   .leftDepthStride = p.left.width,
                   .right = p.right.row(0),
                   .out = p.out,
                   .rows = p.left.width,
                   .columns = p.right.width,
                   .depth = p.rowsEach,
                   .outSliceStride = p.sliceStride},
                  p.slices);
}

template void enqueueProduct(LaunchList&, ProductForm, const LayerProduct<float>&);
template void enqueueProduct(LaunchList&, ProductForm, const LayerProduct<double>&);
template void enqueueProduct(LaunchList&, ProductForm, const SlicedProduct<float>&);
template void enqueueProduct(LaunchList&, ProductForm, const SlicedProduct<double>&);

}  // namespace kinegraph
