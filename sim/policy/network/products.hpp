// The two matrix products that a network needs, as launches.
#pragma once

#include "sim/device/device.hpp"
#include "sim/policy/network/table.hpp"

namespace kinegraph {

/// Resolves Auto to the best that the device has. Throws InputError, with the reason, for one that it lacks.
ProductForm chooseProductForm(const DeviceInfo& device, Precision precision, ProductForm asked);

/// "CUTLASS sm80: 16x8x16 on tensor cores, 3 stages".
std::string describeProductForm(ProductForm form);

/// out = finish(left right), for `rows` rows.
template <class T>
struct LayerProduct {
  Table<T> left, right, rightTransposed, out;  // tensor cores read the transpose, and others `right`
  int rows;
  Finish finish;
  Table<T> activations;  // for Finish::Differentiate; shaped like `out`
};

/// left' right over each slice of their rows. The caller adds the slices, in an order that never changes.
template <class T>
struct SlicedProduct {
  Table<T> left, right;
  int slices, rowsEach;
  T* out;  // [slices][left.width][right.width]
  std::size_t sliceStride;
};

/// `form` is resolved, and the tables are in f16 unless it is Plain.
template <class T>
void enqueueProduct(LaunchList& list, ProductForm form, const LayerProduct<T>& product);
template <class T>
void enqueueProduct(LaunchList& list, ProductForm form, const SlicedProduct<T>& product);

}  // namespace kinegraph
