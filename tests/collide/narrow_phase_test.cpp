#include <gtest/gtest.h>

#include <algorithm>

#include "tests/collide/shape_pair.hpp"

namespace kinegraph::test {
namespace {

using Names = std::pair<std::string, std::string>;

constexpr double kDepth = 0.003, kMargin = 0.01;
constexpr int kPoses = 24;  // for each alignment

/// Each of `firsts` with each of `seconds`.
std::vector<Names> product(const std::vector<std::string>& firsts, const std::vector<std::string>& seconds) {
  std::vector<Names> pairs;
  for (const std::string& a : firsts) {
    for (const std::string& b : seconds) pairs.emplace_back(a, b);
  }
  return pairs;
}

std::vector<Names> joined(std::initializer_list<std::vector<Names>> lists) {
  std::vector<Names> pairs;
  for (const std::vector<Names>& list : lists) pairs.insert(pairs.end(), list.begin(), list.end());
  return pairs;
}

const std::vector<Names> kClosedForms =
    joined({product({"plane"}, {"sphere", "capsule", "ellipsoid", "cylinder", "box"}),
            product({"plane"}, {"cube", "wedge", "drum", "sole"}),
            product({"sphere"}, {"sphere", "capsule", "cylinder", "box"}),
            product({"capsule"}, {"capsule", "box"}), product({"box", "floor"}, {"box"})});

const std::vector<Names> kConvexPairs =
    joined({product({"sphere", "capsule", "ellipsoid"}, {"ellipsoid"}),
            product({"capsule", "ellipsoid"}, {"cylinder"}), product({"cylinder"}, {"cylinder"}),
            product({"ellipsoid", "cylinder"}, {"box", "floor"}),
            product({"sphere", "capsule", "ellipsoid", "cylinder", "box", "floor", "wedge", "drum"},
                    {"cube", "drum", "pebble"}),
            product({"pebble"}, {"pebble"})});

/// Of those, the ones whose several points may miss the deepest, in MuJoCo too.
const std::vector<Names> kLinesOnFaces =
    joined({product({"capsule", "cylinder"}, {"cylinder", "cube", "drum", "pebble"}),
            product({"cylinder"}, {"box"})});

const std::vector<Names> kFieldPairs =
    product({"hfield"}, {"sphere", "capsule", "ellipsoid", "cylinder", "box", "drum"});

double least(const Contacts& contacts) {
  double dist = kInfinity<double>;
  for (const ContactPoint<double>& contact : contacts) dist = std::min(dist, contact.dist);
  return dist;
}

double difference(const ContactPoint<double>& a, const ContactPoint<double>& b) {
  return norm(a.pos - b.pos) + norm(a.normal - b.normal) + abs(a.dist - b.dist);
}

bool same(const Contacts& a, const Contacts& b, double tolerance) {
  return std::ranges::is_permutation(
      a, b, [&](const auto& p, const auto& q) { return difference(p, q) < tolerance; });
}

class Pairs : public testing::TestWithParam<Names> {
 protected:
  static ShapePair make(double margin = 0, bool multiCcd = true) {
    return {geomNamed(GetParam().first), geomNamed(GetParam().second), margin, multiCcd};
  }

  /// Exactly aligned poses are ties, which rounding breaks; `ties` takes them in.
  static std::vector<Poses> sample(const ShapePair& pair, double depth, bool ties) {
    std::mt19937 random(1);
    std::vector<Poses> poses;
    for (const Alignment alignment : {Alignment::Any, Alignment::Near, Alignment::Exact}) {
      for (int i = 0; i < kPoses && (ties || alignment != Alignment::Exact); ++i) {
        const Poses touching = pair.touching(random, alignment, depth);
        if (!pair.mujoco(touching).empty()) poses.push_back(touching);
      }
    }
    EXPECT_GT(poses.size(), 3 * kPoses / 2);
    return poses;
  }
};

class ClosedForm : public Pairs {};
class ConvexPairs : public Pairs {};
class EveryPair : public Pairs {};

std::string nameOf(const testing::TestParamInfo<Names>& info) {
  return info.param.first + "_" + info.param.second;
}

INSTANTIATE_TEST_SUITE_P(, ClosedForm, testing::ValuesIn(kClosedForms), nameOf);
INSTANTIATE_TEST_SUITE_P(, ConvexPairs, testing::ValuesIn(kConvexPairs), nameOf);
INSTANTIATE_TEST_SUITE_P(, EveryPair,
                         testing::ValuesIn(joined({kClosedForms, kConvexPairs, kFieldPairs,
                                                   product({"plane"}, {"pebble"})})),
                         nameOf);

TEST_P(ClosedForm, GivesMuJoCosPoints) {
  for (const double margin : {0.0, kMargin}) {
    const ShapePair pair = make(margin);
    for (const Poses& poses : sample(pair, kDepth + margin, false)) {
      const Contacts ours = pair.ours<double>(poses), theirs = pair.mujoco(poses);
      // Boxes that are nearest at a corner get their true distance, where MuJoCo's is along an axis.
      const bool atCorner = GetParam().first == "box" && theirs.size() == 1 && least(theirs) > 0;
      if (atCorner && least(ours) > least(theirs) + 1e-9) continue;
      EXPECT_TRUE(same(ours, theirs, 1e-6))
          << ours.size() << " at " << least(ours) << " against " << theirs.size() << " at " << least(theirs);
    }
  }
}

/// Some of the pebble's triangles are nearly coplanar, and whether MuJoCo joins those goes by the file's
/// axes.
TEST(FineMeshOnPlane, HasMuJoCosLowestPointAndNearlyAlwaysItsOthers) {
  constexpr int kMany = 1000;
  const ShapePair pair(geomNamed("plane"), geomNamed("pebble"), kMargin);
  std::mt19937 random(1);
  int alike = 0;
  for (int i = 0; i < kMany; ++i) {
    const Poses poses = pair.touching(random, Alignment::Any, kDepth + kMargin);
    const Contacts ours = pair.ours<double>(poses), theirs = pair.mujoco(poses);
    EXPECT_LT(difference(ours.at(0), theirs.at(0)), 1e-6);
    alike += same(ours, theirs, 1e-6);
  }
  EXPECT_GT(alike, 0.95 * kMany);
}

/// In a hollow, MuJoCo also has a point for each face beside the ball's own that it reaches the edge of.
TEST(HeightField, GivesABallMuJoCosDeepestPointAndNoneThatMuJoCoLacks) {
  std::mt19937 random(1);
  for (const double margin : {0.0, kMargin}) {
    const ShapePair pair(geomNamed("hfield"), geomNamed("sphere"), margin, true);
    int touching = 0;
    for (int i = 0; i < 2 * kPoses; ++i) {
      const Poses poses = pair.touching(random, Alignment::Any, kDepth + margin);
      const Contacts ours = pair.ours<double>(poses), theirs = pair.mujoco(poses);
      if (theirs.empty()) continue;
      ++touching;
      EXPECT_NEAR(least(ours), least(theirs), 1e-6);
      for (const ContactPoint<double>& point : ours) {
        const auto isThere = [&](const ContactPoint<double>& other) {
          return difference(point, other) < 1e-6;
        };
        EXPECT_TRUE(std::ranges::any_of(theirs, isThere));
        EXPECT_EQ(std::ranges::count_if(ours, isThere), 1);
      }
    }
    EXPECT_GT(touching, kPoses);
  }
}

/// The gap along any direction is a bound on the distance, whichever program found the direction.
TEST_P(ConvexPairs, AreAsDeepAsInMuJoCo) {
  const bool hasLine = std::ranges::count(kLinesOnFaces, GetParam()) > 0;
  for (const auto& [margin, depth] : {std::pair{0.0, kDepth}, {kMargin, kMargin}, {0.0, 0.04}}) {
    const ShapePair pair = make(margin, false);
    const ShapePair several = make(margin);
    for (const Poses& poses : sample(pair, depth, true)) {
      const ContactPoint<double> theirs = pair.mujoco(poses).at(0);
      const double gap = -pair.reach(0, poses, theirs.normal) - pair.reach(1, poses, -theirs.normal);
      const double tolerance = 1e-5 + 0.025 * (margin - gap);
      for (const ShapePair* ours : {&pair, &several}) {
        EXPECT_GT(least(ours->ours<double>(poses)), gap - tolerance);
        if (ours == &several && hasLine) continue;
        EXPECT_LT(least(ours->ours<double>(poses)), std::max(gap, theirs.dist) + tolerance);
      }
      EXPECT_EQ(pair.ours<double>(poses).size(), 1U);
    }
  }
}

class LineOnFace : public Pairs {};
INSTANTIATE_TEST_SUITE_P(, LineOnFace, testing::ValuesIn(kLinesOnFaces), nameOf);

/// The rest differ where a cap, or a face of many corners, is cut to another polygon than MuJoCo's.
TEST_P(LineOnFace, IsAsDeepAsInMuJoCoWhereThatMissesTheDeepestPoint) {
  constexpr int kMany = 1000;
  const ShapePair single = make(0, false), several = make();
  std::mt19937 random(1);
  int alike = 0, shallower = 0;
  for (int i = 0; i < kMany; ++i) {
    const Poses poses = several.touching(random, i % 2 == 0 ? Alignment::Near : Alignment::Any, kDepth);
    const Contacts theirs = several.mujoco(poses);
    if (theirs.empty()) continue;
    const double ours = least(several.ours<double>(poses)), tolerance = 1e-5 - 0.025 * least(theirs);
    const bool agrees = std::abs(ours - least(theirs)) < tolerance;
    alike += agrees;
    shallower += agrees && ours > least(single.ours<double>(poses)) + tolerance;
  }
  EXPECT_GT(alike, 0.95 * kMany);
  EXPECT_GT(shallower, 0);
}

class TiltedFaces : public Pairs {};
INSTANTIATE_TEST_SUITE_P(, TiltedFaces,
                         testing::ValuesIn(joined({product({"box", "floor", "wedge"}, {"cube", "pebble"}),
                                                   product({"cylinder"}, {"floor"})})),
                         nameOf);

/// Up to about ten degrees, on both sides of the angle at which faces count as parallel. The rest differ
/// where two sides lie level, of which MuJoCo takes the first, or where a polygon is cut down to another four
/// corners.
TEST_P(TiltedFaces, BearOnMuJoCosPointsAlongItsNormal) {
  constexpr int kMany = 1000;
  const ShapePair pair = make();
  std::mt19937 random(1);
  std::uniform_real_distribution tilt(-0.12, 0.12);
  int touching = 0, asMany = 0, alike = 0;
  for (int i = 0; i < kMany; ++i) {
    Poses poses = pair.touching(random, Alignment::Near, kDepth);
    poses.b.quat = quatFromRotationVector(Vec3d{tilt(random), tilt(random), tilt(random)}) * poses.b.quat;
    const Contacts ours = pair.ours<double>(poses), theirs = pair.mujoco(poses);
    if (theirs.empty()) continue;
    ++touching;
    asMany += ours.size() == theirs.size();
    alike += same(ours, theirs, 1e-3);
  }
  EXPECT_GT(touching, kMany / 2);
  EXPECT_GT(asMany, 0.95 * touching);
  EXPECT_GT(alike, 0.85 * touching);
}

class LineAlongAnEdge : public Pairs {};
INSTANTIATE_TEST_SUITE_P(, LineAlongAnEdge,
                         testing::Values(Names{"capsule", "cube"}, Names{"capsule", "cylinder"},
                                         Names{"cylinder", "cylinder"}, Names{"cylinder", "box"}),
                         nameOf);

TEST_P(LineAlongAnEdge, HasOnePointWhereMuJoCoHas) {
  const ShapePair pair = make();
  std::mt19937 random(1);
  int single = 0, alike = 0;
  for (int i = 0; i < 1000; ++i) {
    const Poses poses = pair.touching(random, Alignment::Near, kDepth);
    if (pair.mujoco(poses).size() != 1) continue;
    ++single;
    alike += pair.ours<double>(poses).size() == 1;
  }
  EXPECT_GT(single, 50);
  EXPECT_GT(alike, 0.95 * single);
}

/// How far a point is outside geom 0 or 1, as far as some directions show.
double outside(const ShapePair& pair, int geom, const Poses& poses, const Vec3d& point) {
  double farthest = -kInfinity<double>;
  for (int i = 0; i < 27; ++i) {
    const int x = i % 3 - 1, y = i / 3 % 3 - 1, z = i / 9 - 1;
    const Vec3d direction =
        (geom == 0 ? poses.a : poses.b).quat * normalized(Vec3<int>{x, y, z}.as<double>());
    farthest = std::max(farthest, dot(point, direction) - pair.reach(geom, poses, direction));
  }
  return farthest;
}

TEST_P(ConvexPairs, TouchBetweenTheirSurfaces) {
  const ShapePair pair = make();
  for (const Poses& poses : sample(pair, kDepth, true)) {
    for (const Contacts& contacts : {pair.ours<double>(poses), pair.ours<float>(poses)}) {
      for (const auto& [pos, normal, dist] : contacts) {
        EXPECT_NEAR(norm(normal), 1, 1e-5);
        EXPECT_LT(outside(pair, 0, poses, pos - normal * (dist / 2)), 1e-4);
        EXPECT_LT(outside(pair, 1, poses, pos + normal * (dist / 2)), 1e-4);
      }
    }
  }
}

TEST_P(EveryPair, FloatsFindTheSameDepth) {
  const ShapePair pair = make();
  for (const Poses& poses : sample(pair, kDepth, true)) {
    const double exact = std::min(least(pair.ours<double>(poses)), 0.0);
    EXPECT_NEAR(std::min(least(pair.ours<float>(poses)), 0.0), exact, 2e-5 - 0.025 * exact);
  }
}

TEST_P(EveryPair, PassesTheBoundsAndKeepsToItsCount) {
  const ShapePair pair = make(kMargin);
  for (Poses poses : sample(pair, 2 * kMargin, true)) {
    const int count = static_cast<int>(pair.ours<double>(poses).size());
    EXPECT_LE(count, pair.mostContacts());
    EXPECT_TRUE(count == 0 || pair.mayTouch(poses));
    poses.b.pos += poses.a.quat.zAxis() * 20;
    EXPECT_FALSE(pair.mayTouch(poses));
    EXPECT_TRUE(pair.ours<double>(poses).empty());
  }
}

/// The largest error of a derivative, relative to its size.
double slopeError(const ShapePair& pair, const Poses& poses) {
  constexpr double kStep = 1e-8;
  const auto contactJacobians = pair.contactJacobians<double>(poses);
  double worst = 0;
  for (int direction = 0; direction < 6; ++direction) {
    const Contacts ahead = pair.ours<double>({poses.a, moved(poses.b, direction, kStep)});
    const Contacts behind = pair.ours<double>({poses.a, moved(poses.b, direction, -kStep)});
    if (ahead.size() != contactJacobians.size() || behind.size() != contactJacobians.size())
      return kInfinity<double>;
    for (std::size_t i = 0; i < contactJacobians.size(); ++i) {
      const ContactPoint<double> expected{(ahead[i].pos - behind[i].pos) / (2 * kStep),
                                          (ahead[i].normal - behind[i].normal) / (2 * kStep),
                                          (ahead[i].dist - behind[i].dist) / (2 * kStep)};
      const double error =
          difference(expected, contactJacobians[i][direction]) / (1 + difference(expected, {}));
      if (!(error <= worst)) worst = error;
    }
  }
  return worst;
}

TEST_P(EveryPair, SlopesMatchDifferences) {
  for (const double margin : {0.0, kMargin}) {
    const ShapePair pair = make(margin);
    const std::vector<Poses> poses = sample(pair, kDepth + margin, false);
    // One pose may lie on the border between two features, where there is no derivative.
    EXPECT_LE(std::ranges::count_if(poses, [&](const Poses& at) { return !(slopeError(pair, at) < 1e-4); }),
              1);
  }
}

TEST(Capsules, TouchTwiceWithinATenthOfAMilliradian) {
  const ShapePair pair(geomNamed("capsule"), R"(type="capsule" size="0.03 0.07")");
  for (const double angle : {0.0, 1e-6, 9e-5, 1.1e-4, kPi<double> - 9e-5}) {
    for (const double along : {0.01, 0.1, -0.15, 0.19}) {
      const Poses poses{Posed::identity(), {{0.065, 0, along}, Quatd::aboutAxis({0.6, 0.8, 0}, angle)}};
      const Contacts ours = pair.ours<double>(poses);
      EXPECT_EQ(ours.size(), sin(angle) < 1e-4 ? 2U : 1U);
      EXPECT_TRUE(same(ours, pair.mujoco(poses), 1e-9)) << angle << " at " << along;
      EXPECT_LT(slopeError(pair, poses), 1e-4) << angle << " at " << along;
    }
  }
}

/// The thin plate lets the core come out on the far side.
TEST(CapsuleInBox, GivesMuJoCosPointsAndTheirSlopes) {
  constexpr double kRadius = 0.04;
  for (const std::string& box : {geomNamed("box"), std::string(R"(type="box" size="0.2 0.15 0.01")")}) {
    for (const double margin : {0.0, kMargin}) {
      const ShapePair pair(geomNamed("capsule"), box, margin);
      std::mt19937 random(5);
      int coresInside = 0;
      for (int i = 0; i < 8 * kPoses; ++i) {
        const Poses poses = pair.touching(random, i % 2 == 0 ? Alignment::Any : Alignment::Near, 0.15);
        const Contacts ours = pair.ours<double>(poses), theirs = pair.mujoco(poses);
        if (least(theirs) > -kRadius) continue;
        ++coresInside;
        EXPECT_TRUE(same(ours, theirs, 1e-6)) << ours.size() << " at " << least(ours) << " against "
                                              << theirs.size() << " at " << least(theirs);
        EXPECT_NEAR(least(pair.ours<float>(poses)), least(theirs), 1e-6);
        EXPECT_LT(slopeError(pair, poses), 1e-4);
      }
      EXPECT_GT(coresInside, 2 * kPoses);
    }
  }
}

/// Parallel, upright and flat on each other, and then with one centre in the other.
TEST_P(EveryPair, SlopesAreModestAtSingularPoses) {
  const ShapePair pair = make();
  std::mt19937 random(2);
  std::vector<Poses> singular{{Posed::identity(), Posed::identity()}};
  for (int i = 0; i < kPoses; ++i) singular.push_back(pair.touching(random, Alignment::Exact, kDepth));
  for (int axis = 0; axis < 3; ++axis) {
    singular.push_back({Posed::identity(), {{}, Quatd::aboutAxis(Vec3d::unit(axis), kPi<double> / 2)}});
  }
  EXPECT_FALSE(pair.ours<double>(singular[0]).empty());
  for (const Poses& poses : singular) {
    for (const auto& contactJacobians :
         {pair.contactJacobians<double>(poses), pair.contactJacobians<float>(poses)}) {
      for (const auto& contact : contactJacobians) {
        for (const ContactPoint<double>& derivative : contact) EXPECT_LT(difference(derivative, {}), 1e4);
      }
    }
  }
}

TEST_P(EveryPair, EndsAndKeepsToItsCountAtPosesThatAreNotFinite) {
  const ShapePair pair = make();
  for (const double bad : {std::nan(""), kInfinity<double>, 1e30}) {
    for (const Posed& pose : {Posed{{0, bad, 0}, Quatd::identity()}, Posed{{}, {bad, {0, bad, 0}}}}) {
      EXPECT_LE(std::ssize(pair.ours<float>({Posed::identity(), pose})), pair.mostContacts());
      EXPECT_LE(std::ssize(pair.ours<double>({Posed::identity(), pose})), pair.mostContacts());
    }
  }
}

struct Resting {
  std::string a, b;
  Vec3d pos, turn;
  std::size_t count;
  double span;  // between the two farthest points
};

TEST(FlatParts, TouchAtPointsThatSpanThem) {
  const Vec3d quarter{kPi<double> / 2, 0, 0};
  const std::vector<Resting> cases{
      {"box", "box", {0, 0, 0.199}, {}, 4, 0.2},
      {"cylinder", "cylinder", {0, 0, 0.179}, {}, 4, 0.14},
      {"cylinder", "cylinder", {0.139, 0, 0.03}, {}, 1, 0},
      {"cylinder", "floor", {0, 0, 0.189}, {}, 4, 0.14},
      {"cylinder", "floor", {0, 0.169, 0}, quarter, 2, 0.18},
      {"capsule", "cylinder", {0.109, 0, 0}, {}, 1, 0},
      {"capsule", "box", {0.099, 0, 0}, {}, 2, 0.2},
  };
  for (const Resting& resting : cases) {
    SCOPED_TRACE(resting.a + " on " + resting.b);
    const ShapePair pair(geomNamed(resting.a), geomNamed(resting.b));
    const Posed frame{{1, 2, 3}, normalized(Quatd{1, {2, 3, 4}})};
    const Poses poses{frame, frame * Posed{resting.pos, quatFromRotationVector(resting.turn)}};
    // Two lines side by side have a single point, as in MuJoCo.
    EXPECT_TRUE(resting.count > 1 || pair.mujoco(poses).size() == 1);
    for (const Contacts& contacts : {pair.ours<double>(poses), pair.ours<float>(poses)}) {
      EXPECT_EQ(contacts.size(), resting.count);
      double span = 0;
      for (const ContactPoint<double>& contact : contacts) {
        EXPECT_NEAR(contact.dist, -0.001, 2e-6);
        for (const ContactPoint<double>& other : contacts)
          span = std::max(span, norm(contact.pos - other.pos));
      }
      EXPECT_NEAR(span, resting.span, 1e-4);
    }
  }
}

/// Now and then MuJoCo misses the deepest point of a straight edge that lies across a ridge.
TEST(HeightField, SolidsAreAsDeepAsInMuJoCo) {
  for (const double margin : {0.0, kMargin}) {
    for (const std::string solid : {"capsule", "ellipsoid", "cylinder", "box", "drum"}) {
      const ShapePair pair(geomNamed("hfield"), geomNamed(solid), margin);
      std::mt19937 random(3);
      int deeper = 0;
      for (int i = 0; i < kPoses; ++i) {
        const Poses poses = pair.touching(random, Alignment::Any, kDepth + margin);
        const double ours = least(pair.ours<double>(poses)), theirs = least(pair.mujoco(poses));
        const double tolerance = 1e-6 + 0.025 * (margin - theirs);
        EXPECT_LT(ours, theirs + tolerance) << solid;
        deeper += ours < theirs - tolerance;
      }
      EXPECT_LE(deeper, solid == "box" ? 1 : 0) << solid;
    }
  }
}

/// Its edges cross many walls between prisms, some by less than it has sunk. Then it hovers within a margin.
TEST(HeightField, BoxOnAPlainIsPushedUpAtWellSpreadPoints) {
  for (const auto& [margin, gap] : {std::pair{0.0, -0.003}, {kMargin, 0.004}}) {
    const ShapePair pair(geomNamed("plain"), geomNamed("box"), margin);
    std::mt19937 random(4);
    std::uniform_real_distribution<double> across(-0.2, 0.2);
    for (int i = 0; i < 200; ++i) {
      const Vec3d centre{across(random), across(random), 0.1 + gap};
      const Poses poses{Posed::identity(), {centre, Quatd::aboutAxis(Vec3d::unit(2), 0.1 * i)}};
      for (const Contacts& contacts : {pair.ours<double>(poses), pair.ours<float>(poses)}) {
        int quadrants = 0;
        for (const auto& [pos, normal, dist] : contacts) {
          EXPECT_NEAR(normal.z, 1, 1e-6);
          EXPECT_NEAR(dist, gap, 1e-6);
          EXPECT_NEAR(pos.z, gap / 2, 1e-6);
          const Vec3d onBox = poses.b.inverse() * pos;
          if (abs(onBox.x) > 0.02 && abs(onBox.y) > 0.02)
            quadrants |= 1 << (int(onBox.x > 0) + 2 * int(onBox.y > 0));
        }
        EXPECT_EQ(quadrants, 15);
      }
    }
  }
}

/// Across the diagonal of one cell, each prism bears its own part of the box's face.
TEST(HeightField, GivesASmallBoxMuJoCosSeveralPointsOnEachPrism) {
  const ShapePair pair(geomNamed("plain"), R"(type="box" size="0.01 0.01 0.01")");
  const Poses poses{Posed::identity(), {{0.025, 0.025, 0.009}, Quatd::aboutAxis(Vec3d::unit(2), 0.3)}};
  const Contacts ours = pair.ours<double>(poses);
  EXPECT_EQ(ours.size(), 6U);
  EXPECT_TRUE(same(ours, pair.mujoco(poses), 1e-6));
}

}  // namespace
}  // namespace kinegraph::test
