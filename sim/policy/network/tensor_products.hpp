// The products on tensor cores. Only a CUDA build defines these.
#pragma once

#include "sim/policy/network/products.hpp"

namespace kinegraph {

/// The architecture that this build's code for a GPU was written for, such as 86. It may be older than the
/// card.
int compiledArchitecture(int device);

Launch tensorProduct(ProductForm form, const LayerProduct<float>& product);
Launch tensorProduct(ProductForm form, const SlicedProduct<float>& product);

}  // namespace kinegraph
