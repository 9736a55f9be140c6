// time_products ROWS INPUTS OUTPUTS SLICES: prints the microseconds of one product in each form that the
// first GPU has. With no slices it is a layer with its activation; otherwise, that layer's weight gradient.
#include <fmt/format.h>

#include <algorithm>

#include "sim/policy/network/network.hpp"

namespace kinegraph {
namespace {

struct Problem {
  int rows, inputs, outputs, slices;
};

/// In a graph, as training runs them.
double microseconds(Device& device, ProductForm form, const Problem& p) {
  constexpr int kLaunches = 200;
  const TableBuffer<float> in(device, form, p.rows, p.inputs), out(device, form, p.rows, p.outputs);
  const TableBuffer<float> byInput(device, form, p.inputs, p.outputs),
      byOutput(device, form, p.outputs, p.inputs);
  const size_t weights = static_cast<size_t>(p.inputs) * p.outputs;
  const Buffer<float> sums(device, p.slices * weights);
  LaunchList list;
  for (int i = 0; i < kLaunches; ++i) {
    p.slices == 0 ? enqueueProduct(list, form,
                                   LayerProduct<float>{in.view(), byInput.view(), byOutput.view(), out.view(),
                                                       p.rows, Finish::Activate})
                  : enqueueProduct(list, form,
                                   SlicedProduct<float>{out.view(), in.view(), p.slices, p.rows / p.slices,
                                                        sums.data(), weights});
  }
  const std::unique_ptr<Pipeline> pipeline = device.prepare(list, {});
  std::array<double, 9> times{};
  for (double& ms : times) ms = pipeline->run().totalMs;
  std::ranges::sort(times);
  return 1000 * times[times.size() / 2] / kLaunches;
}

void printTimes(const Problem& problem) {
  const std::unique_ptr<Device> gpu = openDevice(0);
  const ProductForm best = chooseProductForm(gpu->info(), Precision::F32, ProductForm::Auto);
  for (int form = static_cast<int>(ProductForm::Plain); form <= static_cast<int>(best); ++form) {
    fmt::print("{} {:.1f}\n", kProductForms[form].name,
               microseconds(*gpu, static_cast<ProductForm>(form), problem));
  }
}

}  // namespace
}  // namespace kinegraph

int main(int argc, char** argv) {
  try {
    if (argc != 5) throw std::invalid_argument("expected ROWS INPUTS OUTPUTS SLICES");
    kinegraph::printTimes({std::stoi(argv[1]), std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4])});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
