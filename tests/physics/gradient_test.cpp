// The backward pass against central differences of the forward pass.
#include <numeric>

#include "sim/dynamics/impedance.hpp"
#include "sim/dynamics/no_slip_cone.hpp"
#include "sim/kinematics/tangent.hpp"
#include "tests/physics/scenes.hpp"

namespace kinegraph::test {
namespace {

constexpr double kNudge = 1e-6;

class AgainstDifferences : public testing::TestWithParam<Scene> {
 protected:
  /// The start with one input, in the order of `wholeGradient`, moved by `amount`.
  WorldInput nudged(WorldInput start, int input, double amount) const {
    if (input >= states_) {
      start.ctrl[input - states_] += amount;
    } else if (input >= 2 * m_.nv) {
      start.act[input - 2 * m_.nv] += amount;
    } else if (input >= m_.nv) {
      start.qvel[input - m_.nv] += amount;
    } else {
      const std::vector<double> from = start.qpos;
      for (int i = 0; i < m_.nv; ++i) {
        movePosition(
            m_, i, from.data(), [&](int dof) { return dof == input ? amount : 0; }, start.qpos.data());
      }
    }
    return start;
  }

  /// Two results an input: behind, then ahead.
  std::vector<WorldResult> runNudged(const WorldInput& start, int steps) const {
    std::vector<WorldInput> starts;
    for (int input = 0; input < states_ + steps * m_.nu; ++input) {
      for (const double amount : {-kNudge, kNudge}) starts.push_back(nudged(start, input, amount));
    }
    return runWorlds(model_, starts, steps, Gradients::Off, kExact);
  }

  const Model model_ = GetParam().load();
  const std::unique_ptr<Device> cpu_ = openDevice(kCpu, 1);
  const Simulator<double> simulator_{*cpu_, model_};
  const Structure<double>& m_ = simulator_.model();
  const int states_ = 2 * m_.nv + m_.na;  // that a world starts from; the history of its controls is zero
};

double lossOf(const WorldInput& start, const WorldResult& result) {
  const auto last = [](const std::vector<double>& weights, const std::vector<double>& rows) {
    return std::inner_product(weights.rbegin(), weights.rend(), rows.rbegin(), 0.0);
  };
  return last(start.qposWeights, result.qpos) + last(start.qvelWeights, result.qvel) +
         last(start.sensorWeights, result.sensordata);
}

TEST_P(AgainstDifferences, EveryComponentOfARolloutsGradientAgrees) {
  const int steps = model_.historySize > 0 ? 6 : 3;  // delayed controls must arrive
  std::vector<WorldInput> starts = randomWorlds(model_, 2, steps);
  moveMocap(model_, steps, starts[1]);
  const std::vector<WorldResult> results = runWorlds(model_, starts, steps, Gradients::On, kExact);
  for (size_t i = 0; i < starts.size(); ++i) {
    const std::vector<double> gradient = wholeGradient(results[i]);
    const std::vector<WorldResult> around = runNudged(starts[i], steps);
    ASSERT_EQ(2 * gradient.size(), around.size());
    for (size_t input = 0; input < gradient.size(); ++input) {
      const auto lossAt = [&](double amount) {
        return lossOf(
            starts[i],
            runWorlds(model_, {nudged(starts[i], input, amount)}, steps, Gradients::Off, kExact).front());
      };
      double derivative =
          (lossOf(starts[i], around[2 * input + 1]) - lossOf(starts[i], around[2 * input])) / (2 * kNudge);
      // A kink between the two ends spoils a difference. It lies on one side, so the other side's is sound.
      for (const double step : {-kNudge, kNudge}) {
        if (abs(gradient[input] - derivative) > 1e-5 * (abs(derivative) + 0.1))
          derivative = (4 * lossAt(step) - 3 * lossAt(0) - lossAt(2 * step)) / (2 * step);
      }
      EXPECT_NEAR(gradient[input], derivative, 1e-5 * (abs(derivative) + 0.1))
          << "world " << i << ", input " << input;
    }
  }
}

/// Of the loss along a direction in one field.
double slopeByField(const Model& model, const WorldInput& start, int steps, Field field,
                    const std::vector<double>& direction, double expected) {
  std::vector<WorldInput> starts(5, start);
  for (int k = 0; k < 5; ++k) {
    for (size_t i = 0; i < direction.size(); ++i)
      starts[k].fields[field][i] += (k - 2) * 10 * kNudge * direction[i];
  }
  std::vector<double> losses;
  for (const WorldResult& result : runWorlds(model, starts, steps, Gradients::Off, kExact))
    losses.push_back(lossOf(start, result) / (20 * kNudge));
  // As above, one side is sound where there is a kink.
  return std::ranges::min({losses[3] - losses[1], 4 * losses[3] - 3 * losses[2] - losses[4],
                           losses[0] + 3 * losses[2] - 4 * losses[1]},
                          {}, [&](double slope) { return abs(slope - expected); });
}

TEST_P(AgainstDifferences, TheGradientByEachFieldAgrees) {
  const int steps = model_.historySize > 0 ? 6 : 3;
  WorldInput start = randomWorlds(model_, 1, steps).front();
  varyFields(model_, RandomKey{3}, start);
  const WorldResult result = runWorlds(model_, {start}, steps, Gradients::On, kExact).front();
  for (int index = 0; index < kFieldCount; ++index) {
    const auto field = static_cast<Field>(index);
    std::vector<double> direction = start.fields[field];
    for (size_t i = 0; i < direction.size(); ++i)
      direction[i] =
          (direction[i] + (field == Field::BodyIpos ? 0.01 : 0)) * (2 * RandomKey{4}[index][i].uniform() - 1);
    ASSERT_EQ(result.byFields[field].size(), direction.size());
    const double slope =
        std::inner_product(direction.begin(), direction.end(), result.byFields[field].begin(), 0.0);
    EXPECT_NEAR(slope, slopeByField(model_, start, steps, field, direction, slope),
                1e-5 * (abs(slope) + 0.01))
        << kFieldNames[index];
  }
}

TEST_P(AgainstDifferences, EveryColumnOfAStepsJacobianAgrees) {
  const WorldInput start = randomWorlds(model_, 1, 1, 2).front();
  const Linearization<double> linearization(simulator_, 1, 1, m_.nv);
  double* state = linearization.states()(0, 0);
  for (const auto* part : {&start.qpos, &start.qvel, &start.act}) state = std::ranges::copy(*part, state).out;
  std::ranges::copy(start.ctrl, linearization.controls()(0, 0));
  LaunchList list;
  linearization.enqueue(list);
  const std::unique_ptr<Pipeline> pipeline = cpu_->prepare(list, {});
  pipeline->run();
  pipeline->run();  // it must not add to what the first run left

  const std::vector<WorldResult> around = runNudged(start, 1);
  const DrivenDofs driven = linearization.driven()[0];
  for (int reduced = 0; reduced < states_ + m_.nu - driven.columnsDropped(); ++reduced) {
    const int input = driven.column(reduced), place = input < states_ ? input : input + model_.historySize;
    const WorldResult &behind = around[2 * input], &ahead = around[2 * input + 1];
    std::vector<double> column(states_), expected;
    for (int i = 0; i < states_; ++i) {
      const double change = i < m_.nv ? positionDifference(m_, i, &behind.qpos[m_.nq], &ahead.qpos[m_.nq])
                            : i < 2 * m_.nv
                                ? ahead.qvel[i] - behind.qvel[i]
                                : ahead.act[i - 2 * m_.nv + m_.na] - behind.act[i - 2 * m_.nv + m_.na];
      expected.push_back(change / (2 * kNudge));
    }
    // The rows that are left out must be zero.
    for (int row = 0; row < states_ - driven.columnsDropped(); ++row)
      column[driven.column(row)] = linearization.jacobians()(0, 0)[row * m_.gradientSize() + place];
    EXPECT_LT(relativeError(column, expected, 1e-2), 1e-5) << "input " << input;
  }
}

TEST_P(AgainstDifferences, SinglePrecisionFollowsDouble) {
  constexpr int kSteps = 3;
  std::vector<WorldInput> starts = randomWorlds(model_, 1, kSteps);
  starts.front().fields[Field::BodyMass] = fieldOf(model_, Field::BodyMass);
  const WorldResult exact = runWorlds(model_, starts, kSteps, Gradients::On, kExact).front();
  const WorldResult rounded = runWorlds(model_, starts, kSteps, Gradients::On, {.threads = 1}).front();
  EXPECT_LT(relativeError(rounded.qvel, exact.qvel), 1e-3);
  EXPECT_LT(relativeError(wholeGradient(rounded), wholeGradient(exact)), 1e-2);
}

INSTANTIATE_TEST_SUITE_P(Features, AgainstDifferences, testing::ValuesIn(featureScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(NoSlip, AgainstDifferences, testing::ValuesIn(noSlipScenes()), sceneName);

template <class Cone>
void expectStiffnessIsSlopeOfForce(const Cone& cone, double normal) {
  const Local<double, 6> z{{normal, 0.4, -0.7, 3, 8, -5}}, direction{{0.3, -0.5, 0.2, 0.9, -0.1, 0.6}};
  const auto behind = cone.force(z.moved(direction, -kNudge)), ahead = cone.force(z.moved(direction, kNudge));
  for (int k = 0; k < 6; ++k)
    EXPECT_NEAR(cone.stiffen(z, direction)[k], (behind[k] - ahead[k]) / (2 * kNudge), 1e-8);
}

TEST(FrictionCone, StiffnessIsTheSlopeOfTheForceInEveryZone) {
  const std::array friction{0.8, 0.5, 0.05, 0.01, 0.02};
  const EllipticCone<double, 6> elliptic{3, friction.data(), 0.4};
  for (const auto& [normal, zone] : {std::pair{5.0, 0}, {0.1, kCurvedZone}, {-9.0, 1}}) {
    EXPECT_EQ(elliptic.zone({{normal, 0.4, -0.7, 3, 8, -5}}), zone);
    expectStiffnessIsSlopeOfForce(elliptic, normal);
    expectStiffnessIsSlopeOfForce(Pyramid<double, 6>{3, friction.data(), 5}, normal + 0.01);
    const PyramidGive<double> give{true, 2, {1, 0.7, 0.1, 1, 0.3}};
    expectStiffnessIsSlopeOfForce(PyramidEdges<double>{{3, friction.data(), 5}, give}, normal + 0.01);
  }
  for (const bool round : {false, true}) {
    for (const double limit : {0.5, 3.0, 90.0}) {
      expectStiffnessIsSlopeOfForce(
          NoSlipCone<double>{
              {{0, 3, 3, 0.2, 0.2, 0.2}}, {{1, limit, limit / 2, limit / 3, limit / 9, 0}}, round},
          1);
    }
  }
}

TEST(FrictionCone, EdgesWithNoGiveAreThePlainPyramid) {
  const std::array friction{0.8, 0.5, 0.05, 0.01, 0.02};
  const Pyramid<double, 6> pyramid{3, friction.data(), 5};
  const PyramidGive<double> none{false, 0, {1, 1, 1, 1, 1}};
  for (const double normal : {5.0, 0.2, -0.09, -9.0}) {
    const Local<double, 6> z{{normal, 0.4, -0.7, 3, 8, -5}};
    for (int k = 0; k < 6; ++k)
      EXPECT_NEAR((PyramidEdges<double>{pyramid, none}.force(z)[k]), pyramid.force(z)[k], 1e-12);
  }
}

TEST(Impedance, SlopeAgreesWithDifferences) {
  for (const double power : {1.0, 2.0, 3.5}) {
    const Compliance<double> law{
        .low = 0.2, .high = 0.9, .inverseWidth = 10, .midpoint = 0.3, .power = power};
    for (const double size : {0.01, 0.07, 0.2}) {
      const double change = impedanceAt(law, size + kNudge).value - impedanceAt(law, size - kNudge).value;
      EXPECT_NEAR(impedanceAt(law, size).derivative, change / (2 * kNudge), 1e-6);
    }
  }
}

}  // namespace
}  // namespace kinegraph::test
