// The mathematics of a fit. test_identify.py has whole fits, and the files that they read and write.
#include <gmock/gmock.h>

#include "sim/identify/quadratic.hpp"
#include "sim/kinematics/tangent.hpp"
#include "tests/identify/fixtures.hpp"

namespace kinegraph::test {
namespace {

class NormalEquations : public testing::TestWithParam<Scene> {};

TEST_P(NormalEquations, AreThoseOfTheDifferencesOfTheResiduals) {
  constexpr double kNudge = 1e-7;
  SmallFit fit(GetParam().load(), kCpu);
  const PackedModel<double> packed = packModel<double>(fit.model, Contacts::Off);
  const int unknowns = static_cast<int>(fit.unknowns.size()), nv = fit.model.nv;
  const int columns = unknowns + 2 * nv + fit.model.na;
  const std::vector<double> normals = fit.normalEquations();

  // Of the second piece, moved along a direction in the columns.
  const auto residualsAt = [&](const Vector& direction, double amount) {
    Vector values = fit.values, residuals;
    std::vector<State> starts = fit.starts;
    const auto step = [&](int column) { return amount * direction[unknowns + column]; };
    for (int k = 0; k < unknowns; ++k) values[k] += amount * direction[k] * fit.unknowns[k].spread;
    for (int i = 0; i < nv; ++i) {
      movePosition(packed.view, i, fit.starts[1].qpos.data(), step, starts[1].qpos.data());
      starts[1].qvel[i] += step(nv + i);
    }
    for (int i = 0; i < fit.model.na; ++i) starts[1].act[i] += step(2 * nv + i);
    fit.batch.simulate(values, starts);
    fit.residuals.compare(fit.batch);
    const Series<double> rows = fit.batch.residuals();
    for (int k = 0; k < fit.pieces.mostSteps; ++k)
      std::copy_if(rows(k, 1), rows(k, 1) + rows.width, std::back_inserter(residuals), isFinite<double>);
    return residuals;
  };
  for (const IndexRange part : {IndexRange{0, unknowns - 1}, {unknowns - 1, unknowns}, {unknowns, columns}}) {
    Vector direction(columns);
    for (int c = part.begin; c < part.end; ++c) direction[c] = 2 * RandomKey{7}[c].uniform() - 1;
    Vector slope = residualsAt(direction, kNudge);
    const Vector behind = residualsAt(direction, -kNudge);
    for (size_t i = 0; i < slope.size(); ++i) slope[i] = (slope[i] - behind[i]) / (2 * kNudge);
    const double* own = &normals[normals.size() / 2];
    double curvature = 0, gradient = 0;
    for (int r = 0; r < columns; ++r) {
      gradient += own[columns * (columns + 1) + r] * direction[r];
      for (int c = 0; c <= r; ++c)
        curvature += (c < r ? 2 : 1) * own[r * (columns + 1) + c] * direction[r] * direction[c];
    }
    const Vector residuals = residualsAt(direction, 0);
    EXPECT_NEAR(curvature, inner(slope, slope), 1e-4 * curvature + 1e-12) << "from column " << part.begin;
    EXPECT_NEAR(gradient, inner(slope, residuals),
                1e-4 * sqrt(curvature * inner(residuals, residuals)) + 1e-12);
  }
}

TEST_P(NormalEquations, AreTheSameOnTheGpu) {
  if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
  const Model model = GetParam().load();
  EXPECT_LT(relativeError(SmallFit(model, availableDevices().devices[1].number).normalEquations(),
                          SmallFit(model, kCpu).normalEquations()),
            1e-8);
}

INSTANTIATE_TEST_SUITE_P(Features, NormalEquations, testing::ValuesIn(fitScenes()), sceneName);

TEST(Quadratic, NoPointWithinTheInequalitiesIsLowerThanTheMinimum) {
  constexpr int kSize = 4;
  for (int trial = 0; trial < 50; ++trial) {
    int draws = 0;
    const auto draw = [&] {
      Vector v(kSize);
      for (double& x : v) x = 2 * RandomKey{1}[trial][draws++].uniform() - 1;
      return v;
    };
    const std::vector<Vector> rows{draw(), draw(), draw(), draw(), draw()};
    SquareMatrix hessian{kSize};
    for (const Vector& row : rows) {
      for (int i = 0; i < kSize * kSize; ++i) hessian.numbers[i] += row[i / kSize] * row[i % kSize];
    }
    const Vector gradient = draw();
    // The start lies on some, and the last two hold one number fixed.
    const std::vector<Inequality> limits{
        {draw(), 0}, {draw(), -0.1}, {draw(), -0.3}, {{1, 0, 0, 0}, 0}, {{-1, 0, 0, 0}, 0}};
    const auto cost = [&](const Vector& x) {
      double sum = inner(gradient, x);
      for (const Vector& row : rows) sum += square(inner(row, x)) / 2;
      return sum;
    };
    const auto allowed = [&](const Vector& x) {
      return std::ranges::all_of(
          limits, [&](const Inequality& it) { return inner(it.normal, x) >= it.least - 1e-8; });
    };
    const Vector best = minimiseWithin(CholeskyFactor(hessian), gradient, limits);
    ASSERT_TRUE(allowed(best));
    for (int rival = 0; rival < 200; ++rival) {
      Vector x = draw();
      for (int k = 0; k < kSize; ++k) x[k] = best[k] + (k == 0 ? 0 : 1e-3 * x[k]);
      if (allowed(x)) {
        ASSERT_GE(cost(x), cost(best) - 1e-9) << "trial " << trial;
      }
    }
  }
}

TEST(MeanControl, WeighsEachRowByHowLongItHoldsWithinTheStep) {
  const RobotLog log{.times = {0, 0.0125, 0.015, 0.1}, .ctrl = {1, {1, 3, 7, 9}}};
  const auto at = [&](double time) {
    std::array<double, 2> both{};
    meanControl(log, time, 0.01, &both[0], &both[1]);
    return both;
  };
  EXPECT_THAT(at(-0.02), testing::ElementsAre(1, 0));
  EXPECT_THAT(at(0.01), testing::ElementsAre(testing::DoubleNear(0.25 + 0.75 + 3.5, 1e-9), -600));
  EXPECT_THAT(at(0.1), testing::ElementsAre(9, -200));
}

}  // namespace
}  // namespace kinegraph::test
