// Each form of the products against sums in f64.
#include "sim/policy/network/products.hpp"

#include <gmock/gmock.h>

#include <random>

#include "sim/policy/network/network.hpp"
#include "tests/optim/fixtures.hpp"

namespace kinegraph::test {
namespace {

/// Multiples of 1/64, which f16 holds exactly.
struct HostMatrix {
  int rows, columns;
  std::vector<double> values;

  static HostMatrix random(int rows, int columns, std::mt19937& random) {
    HostMatrix matrix{rows, columns, std::vector<double>(static_cast<size_t>(rows) * columns)};
    for (double& value : matrix.values) value = std::uniform_int_distribution(-63, 63)(random) / 64.0;
    return matrix;
  }
  double operator()(int row, int column) const { return values[row * columns + column]; }
  HostMatrix transposed() const {
    HostMatrix result{columns, rows, values};
    for (size_t i = 0; i < values.size(); ++i) result.values[i % columns * rows + i / columns] = values[i];
    return result;
  }
};

struct Backend {
  bool gpu;
  ProductForm form;
};

class Products : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (GetParam().gpu && availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
    device_ = openDevice(GetParam().gpu ? availableDevices().devices[1].number : kCpu, 1);
    try {
      chooseProductForm(device_->info(), Precision::F32, form_);
    } catch (const InputError& reason) {
      GTEST_SKIP() << reason.what();
    }
  }

  Table<float> upload(const HostMatrix& matrix) {
    const Table<float> table = tables_.emplace_back(*device_, form_, matrix.rows, matrix.columns).view();
    const auto copy = [&]<class Number>(Number) {
      std::vector<Number> values(matrix.values.size());
      std::ranges::transform(matrix.values, values.begin(), [](double x) { return static_cast<Number>(x); });
      device_->copy(table.data, values.data(), values.size() * sizeof(Number));
    };
    table.half ? copy(_Float16{}) : copy(float{});
    return table;
  }

  std::vector<double> download(const Table<float>& table, int rows) {
    const auto copy = [&]<class Number>(Number) {
      std::vector<Number> values(static_cast<size_t>(rows) * table.width);
      device_->copy(values.data(), table.data, values.size() * sizeof(Number));
      return std::vector<double>(values.begin(), values.end());
    };
    return table.half ? copy(_Float16{}) : copy(float{});
  }

  template <class Product>
  std::unique_ptr<Pipeline> run(const Product& product) {
    LaunchList list;
    enqueueProduct(list, form_, product);
    std::unique_ptr<Pipeline> pipeline = device_->prepare(list, {});
    pipeline->run();
    return pipeline;
  }

  const ProductForm form_ = GetParam().form;
  std::unique_ptr<Device> device_;
  std::vector<TableBuffer<float>> tables_;
  std::mt19937 random_;
};

TEST_P(Products, LayersMatchOnRaggedShapesAndShortSums) {
  for (const auto [rows, columns, depth] : {std::array{1, 16, 16},
                                            {37, 48, 16},
                                            {65, 80, 48},
                                            {130, 16, 144},
                                            {259, 144, 272},
                                            {12'301, 80, 48}}) {
    const HostMatrix left = HostMatrix::random(rows, depth, random_),
                     right = HostMatrix::random(depth, columns, random_);
    // One row more, which no product may touch.
    const HostMatrix before = HostMatrix::random(rows + 1, columns, random_);
    for (const Finish finish : {Finish::Keep, Finish::Activate, Finish::Differentiate}) {
      const Table<float> out = upload(before);
      run(LayerProduct<float>{upload(left), upload(right), upload(right.transposed()), out, rows, finish,
                              upload(before)});
      const std::vector<double> found = download(out, rows + 1);
      for (int i = 0; i < std::ssize(found); ++i) {
        double sum = 0;
        for (int k = 0; k < depth && i < rows * columns; ++k)
          sum += left(i / columns, k) * right(k, i % columns);
        const double expected = i >= rows * columns          ? before.values[i]
                                : finish == Finish::Activate ? activate(sum)
                                : finish == Finish::Keep     ? sum
                                                             : sum * activationDerivative(before.values[i]);
        // The sums are exact, so only the rounding of the result is allowed for.
        ASSERT_NEAR(found[i], expected, (out.half ? 5e-4 : 3e-7) * std::abs(expected) + 1e-7)
            << rows << " by " << columns << ", entry " << i;
      }
    }
  }
}

TEST_P(Products, SlicesMatchExactly) {
  for (const auto [outputs, inputs, rowsEach] :
       {std::array{16, 16, 1}, {48, 16, 7}, {80, 144, 37}, {16, 80, 256}}) {
    constexpr int kSlices = 3;
    const HostMatrix left = HostMatrix::random(kSlices * rowsEach, outputs, random_),
                     right = HostMatrix::random(kSlices * rowsEach, inputs, random_);
    const int stride = outputs * inputs + kWidthMultiple;
    const Buffer<float> out(*device_, kSlices * stride);
    run(SlicedProduct<float>{upload(left), upload(right), kSlices, rowsEach, out.data(),
                             static_cast<size_t>(stride)});
    std::vector<float> expected(out.size());
    for (int row = 0; row < left.rows; ++row) {
      for (int i = 0; i < outputs * inputs; ++i)
        expected[row / rowsEach * stride + i] +=
            static_cast<float>(left(row, i / inputs) * right(row, i % inputs));
    }
    EXPECT_TRUE(out.download() == expected) << outputs << " by " << inputs;
  }
}

TEST_P(Products, StayInRange) {
  const Table<float> large = upload({16, 16, std::vector<double>(256, 1000)}),
                     out = upload({16, 16, std::vector<double>(256)});
  run(LayerProduct<float>{large, large, large, out, 16, Finish::Keep});
  EXPECT_THAT(download(out, 16), testing::Each(out.half ? 65504 : 16e6));
}

TEST_P(Products, RepeatToTheBitAThousandTimes) {
  constexpr int kRows = 200, kWidth = 80, kDepth = 48;
  const HostMatrix right = HostMatrix::random(kDepth, kWidth, random_);
  const Table<float> left = upload(HostMatrix::random(kRows, kDepth, random_)),
                     out = upload(HostMatrix::random(kRows, kWidth, random_));
  const Buffer<float> sums(*device_, 2 * kWidth * kDepth);
  const auto layer =
      run(LayerProduct<float>{left, upload(right), upload(right.transposed()), out, kRows, Finish::Activate});
  const auto slices = run(SlicedProduct<float>{out, left, 2, kRows / 2, sums.data(), kWidth * kDepth});
  const auto first = std::pair{download(out, kRows), sums.download()};
  for (int repeat = 0; repeat < 1000; ++repeat) {
    layer->run();
    slices->run();
    ASSERT_TRUE(std::pair(download(out, kRows), sums.download()) == first) << repeat;
  }
}

std::string backendName(const testing::TestParamInfo<Backend>& info) { return infoOf(info.param.form).name; }

INSTANTIATE_TEST_SUITE_P(Cpu, Products, testing::Values(Backend{false, ProductForm::Plain}), backendName);
INSTANTIATE_TEST_SUITE_P(Gpu, Products,
                         testing::Values(Backend{true, ProductForm::Plain}, Backend{true, ProductForm::Volta},
                                         Backend{true, ProductForm::Turing},
                                         Backend{true, ProductForm::Ampere}),
                         backendName);

TEST(ProductForms, AnImpossibleOneIsRefusedWithItsReason) {
  EXPECT_EQ(chooseProductForm({}, Precision::F32, ProductForm::Auto), ProductForm::Plain);
  EXPECT_THAT(refusal([] { chooseProductForm({}, Precision::F32, ProductForm::Ampere); }),
              testing::HasSubstr("no tensor cores"));
}

}  // namespace
}  // namespace kinegraph::test
