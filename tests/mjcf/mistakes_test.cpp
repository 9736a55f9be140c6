// What the loader says about mistakes, physics that it lacks, and files that run away.
#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "sim/base/spelling.hpp"
#include "sim/io/text_file.hpp"
#include "tests/mjcf/scratch_folder.hpp"
#include "tests/support/paths.hpp"

namespace kinegraph::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// All on the first line.
const std::string kArm = R"(<worldbody><body name="arm"><joint name="elbow"/><geom name="hand" size="1"/>)"
                         R"(<site name="tip"/></body></worldbody>)";

std::string inBody(const std::string& items) {
  return "<worldbody><body><geom size='1'/>" + items + "</body></worldbody>";
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

struct Case {
  std::string sections, words;
};

/// Each case stands on the second line, after the arm.
void expectRefusals(const std::vector<Case>& cases) {
  const ScratchFolder folder;
  for (const auto& [sections, words] : cases) {
    EXPECT_THAT(refusalOf(folder.writeModel(kArm + "\n" += sections)),
                AllOf(HasSubstr("model.xml:2: "), HasSubstr(words)))
        << sections.substr(0, 200);
  }
}

TEST(Mistakes, TypedOnesNameFileLineAndCause) {
  const auto folder = sourceDir() / "tests/mjcf/models/invalid";
  std::istringstream table(readTextFile(folder / "expected.tsv"));
  std::string file, line, word;
  table >> file >> line >> word;
  int count = 0;
  for (; table >> file >> line >> word; ++count) {
    EXPECT_THAT(refusalOf(folder / file), AllOf(HasSubstr(file + ":" += line + ": "), HasSubstr(word)));
  }
  EXPECT_EQ(count, 12);
}

TEST(Mistakes, MisspeltNamesGetASuggestion) {
  expectRefusals({
      {"<actuators/>", "did you mean 'actuator'?"},
      {"<option integrator='rk4'/>", "did you mean 'RK4'?"},
      {"<option timstep='0.01'/>", "did you mean 'timestep'?"},
      {"<actuator><motor joint='elbwo'/></actuator>", "did you mean 'elbow'?"},
      {"<default><default class='limb'/></default>" + inBody("<joint class='limbs'/>"),
       "did you mean 'limb'?"},
      {"<include file='modle.xml'/>", "did you mean 'model.xml'?"},
  });
  EXPECT_EQ(didYouMean("knee", {"shoulder", "wrist"}), "");
}

TEST(Mistakes, BadValuesAreRefusedByName) {
  expectRefusals({
      {"<option timestep='0'/>", "timestep must be positive"},
      {"<option gravity='0 0 nan'/>", "gravity: 'nan' is not a finite number"},
      {inBody("<geom size='inf'/>"), "size: 'inf' is not a finite number"},
      {inBody("<geom size='1e400'/>"), "out of range"},
      {inBody("<geom size='-1'/>"), "positive radius"},
      {inBody("<geom size='1' mass='-2'/>"), "mass cannot be negative"},
      {inBody("<geom size='1' friction='-1'/>"), "friction cannot be negative"},
      {inBody("<geom size='1' condim='2'/>"), "condim"},
      {inBody("<geom size='1' quat='0 0 0 0'/>"), "quat is all zeros"},
      {inBody("<geom size='1' quat='1 0 0 0' euler='0 0 0'/>"), "both quat and euler"},
      {inBody("<joint axis='0 0 0'/>"), "axis gives no direction"},
      {inBody("<joint armature='-1'/>"), "armature cannot be negative"},
      {inBody("<joint damping='1 0 -1'/>"), "damping cannot be negative"},
      {inBody("<geom size='1' adhesion='-2'/>"), "adhesion cannot be negative"},
      {inBody("<site name='end'/>") + "<tendon><spatial name='t'><site site='tip'/><geom geom='hand'/><site "
                                      "site='end'/></spatial></tendon>"
                                      "<actuator><motor tendon='t' armature='1'/></actuator>",
       "wraps around a geom cannot have armature"},
      {"<asset><mesh name='m' builtin='plate' params='3'/></asset>", "two counts"},
      {"<asset><mesh name='m' builtin='plate' params='1e9 1e9'/></asset>", "their product at most"},
      {"<asset><mesh name='m' builtin='wedge' params='3 3 200 45 0'/></asset>", "a wedge's angles"},
      {inBody("<body><freejoint/><geom size='1'/></body>"), "child of the world"},
      {inBody("<inertial pos='0 0 0' mass='1' diaginertia='1 1 3'/>"), "balanceinertia"},
      {"<keyframe><key qpos='1 2'/></keyframe>", "qpos has 2 numbers, and the model takes 1"},
      {"<tendon><spatial><site site='tip'/></spatial></tendon>", "two sites"},
      {"<asset><mesh name='m' vertex='0 0 0 1 0 0 0 1 0 1 1 0'/></asset>", "flat"},
      {"<asset><mesh name='m' vertex='0 0 0 1 0 0 0 1 0 0 0 1' face='0 1 4'/></asset>",
       "vertex that is not there"},
  });
}

TEST(Mistakes, PhysicsThatIsLackingIsRefusedByName) {
  expectRefusals({
      {"<extension><plugin plugin='mujoco.pid'/></extension><actuator><plugin "
       "plugin='mujoco.pid'/></actuator>",
       "<plugin> 'mujoco.pid' is not supported"},
      {inBody("<plugin instance='spring'/>"), "<plugin> 'spring' is not supported"},
      {"<option integrator='discrete'/>", "'discrete' is not supported"},
      {"<option><flag speculative='enable'/></option>", "speculative='enable' is not supported"},
      {"<option><flag primalnoslip='enable'/></option>", "primalnoslip='enable' is not supported"},
      {"<option><flag ipc='enable'/></option>", "ipc='enable' is not supported"},
      {inBody("<frame scale='1 1 2'/>"), "scale='1 1 2' is not supported"},
      {inBody("<frame massscale='2'/>"), "massscale='2' is not supported"},
      {inBody("<joint springyield='2'/>"), "springyield='2' is not supported"},
      {"<keyframe><key plastic='1'/></keyframe>", "plastic='1' is not supported"},
      {"<tendon><spatial><site site='tip' capstan='1'/></spatial></tendon>", "capstan='1' is not supported"},
      {"<tendon><spatial><geom geom='hand' turns='0'/></spatial></tendon>", "turns='0' is not supported"},
      {inBody("<site name='end'/>") +
           "<tendon><spatial><site site='tip'/><geom geom='hand'/><geom geom='hand'/>"
           "<site site='end'/></spatial></tendon>",
       "wrapping chain is not supported"},
      {"<actuator><general joint='elbow' input='quat'/></actuator>", "input='quat' is not supported"},
      {"<asset><mesh name='m' builtin='disc'/></asset>", "'disc' is not supported"},
      {"<deformable><flex/></deformable>", "<flex> is not supported"},
      {inBody("<flexcomp name='cloth'/>"), "<flexcomp> is not supported"},
      {inBody("<composite type='cable'/>"), "<composite> is not supported"},
      {inBody("<geom type='sdf'/>"), "'sdf' is not supported"},
      {inBody("<geom size='1' surfacevel='1 0 0'/>"), "surfacevel='1 0 0' is not supported"},
      {"<option><flag sleep='enable'/></option>", "sleep='enable' is not supported"},
      {"<actuator><orientation joint='elbow'/></actuator>", "<orientation> is not supported"},
      {"<actuator><general joint='elbow' gaintype='user'/></actuator>", "'user' is not supported"},
      {"<actuator><general joint='elbow' gaintype='dcmotor'/></actuator>", "not supported as only some"},
      {"<asset><mesh name='m' builtin='cone'/></asset>", "'cone' is not supported"},
  });
}

TEST(Mistakes, InControllersAndDelaysNameTheCause) {
  const auto actuator = [](const std::string& text) {
    return "<actuator><" + text + " joint='elbow'/></actuator>";
  };
  expectRefusals({
      {actuator("pid input='vel pos'"), "some of pos, vel and ff, in that order"},
      {actuator("pid input='voltage'"), "some of pos, vel and ff"},
      {actuator("pid input='vel' ki='1'"), "need the input pos"},
      {actuator("general biastype='affine' gainprm='-1' biasprm='0 1 0.5'"), "needs a positive stiffness"},
      {actuator("pid ki='-1'"), "positive ki or slewmax"},
      {actuator("general gaintype='pid' biastype='affine'"), "needs dyntype pid"},
      {actuator("general dyntype='pid'"), "needs gaintype pid"},
      {actuator("dcmotor resistance='1'"), "positive motorconst"},
      {actuator("dcmotor motorconst='1'"), "positive resistance"},
      {actuator("dcmotor nominal='12 1 9' controller='1'"), "needs one of the inputs"},
      {actuator("dcmotor nominal='12 1 9' thermal='1'"), "thermal needs two"},
      {actuator("dcmotor nominal='12 1 9' input='none' nsample='1'"), "need an input"},
      {actuator("motor delay='0.1'"), "needs nsample"},
      {actuator("motor delay='0.1' nsample='-1'"), "needs nsample"},
      {actuator("motor delay='0.1' nsample='1' interp='spline'"), "must be zoh, linear or cubic"},
      {actuator("pid name='a'") + actuator("motor name='a.vel'"), "'a.vel' names both"},
      {actuator("motor delay='-0.1' nsample='1'"), "cannot be negative"},
      {actuator("motor delay='1e20' nsample='2000000000' interp='cubic'"), "more than 4096 past controls"},
  });
}

// Saved runs hold their model's files, so these must load although MuJoCo refuses them.
TEST(Mistakes, WhatEarlierReleasesTookStillLoads) {
  const ScratchFolder folder;
  const auto load = [&](const std::string& sections) {
    return loadModel(folder.writeModel(kArm + sections));
  };
  const std::string elbow = "<joint joint='elbow' coef='1'/>";
  EXPECT_EQ(load("<tendon><fixed>" + elbow + elbow + "</fixed></tendon>").tendons.at(0).path.size(), 2);
  EXPECT_EQ(load("<compiler discardvisual='true' inertiafromgeom='true'/>"
                 "<worldbody><body><geom size='1' mass='3' contype='0' conaffinity='0'/></body></worldbody>")
                .bodies.at(2)
                .mass,
            3);
  EXPECT_EQ(load("<default><general dyntype='filter' actrange='0 1'/></default>"
                 "<actuator><position joint='elbow'/></actuator>")
                .na,
            0);
  EXPECT_EQ(load("<default><general gaintype='muscle'/></default>"
                 "<actuator><muscle joint='elbow' lengthrange='0 1'/></actuator>")
                .actuators.at(0)
                .gainParams[3],
            200);
  EXPECT_EQ(load("<actuator><motor joint='elbow' nsample='-1' interp='spline'/></actuator>").historySize, 0);
}

/// Loose bodies, each tied to the one before.
std::string ropeOf(int count) {
  std::string text, before = "hub";
  for (int i = 0; i < count; ++i) {
    const std::string name = std::to_string(i);
    text += fmt::format(
        "<worldbody><body name='{0}'><freejoint/><geom size='1'/></body></worldbody>"
        "<equality><connect body1='{0}' body2='{1}' anchor='0 0 0'/></equality>",
        name, std::exchange(before, name));
  }
  return text;
}

TEST(Mistakes, RunawayFilesMeetALimit) {
  const std::string bulk = "<site user='" + std::string(1 << 20, '1') + "'/>";
  expectRefusals({
      {inBody(repeated("<body>", 450) + repeated("</body>", 450)), "limit of 400"},
      {inBody("<replicate count='2000000000'/>"), "more elements than the limit"},
      {inBody(repeated("<replicate count='10'>", 9) + "<site/>" + repeated("</replicate>", 9)),
       "than the limit"},
      {inBody("<replicate count='30000'><site/></replicate>"), "<site> elements than the limit"},
      {inBody("<joint/><replicate count='2000'><body><joint/><geom size='1'/></body></replicate>"),
       "tree of bodies has more degrees of freedom"},
      {"<worldbody><replicate count='3000'><body><freejoint/><geom size='1'/></body></replicate></worldbody>",
       "model has more degrees of freedom"},
      {"<worldbody><body name='hub'><freejoint/><geom size='1'/></body></worldbody>" + ropeOf(200),
       "join this joint to 1206 degrees of freedom"},
      {inBody("<replicate count='1000'>" + bulk + "</replicate>"), "larger than the limit"},
      {"<asset><hfield name='h' size='1 1 1 1' nrow='100000' ncol='100000'/></asset>",
       "pixels than the limit"},
      {"<asset><model file='model.xml'/></asset>", "cycle"},
  });
}

TEST(Mistakes, ThoseThatCannotChangeThePhysicsWarnOnce) {
  const std::vector<Case> cases = {
      {"<option solver='PGS'/>", "solver='PGS' is not followed"},
      {inBody("<site material='gold'/><site material='gold'/>"), "there is no material 'gold' (2 times)"},
      {"<sensor><gyro site='top'/></sensor>", "did you mean 'tip'?"},
      {"<sensor><gyro site='tip' delay='0.1'/></sensor>", "needs nsample"},
      {"<sensor><gyro site='tip' interval='0.1 0.05' nsample='2'/></sensor>", "phase"},
      {"<sensor><tactile geom='hand'/></sensor>", "needs a mesh"},
      {"<visual><map znaer='0.1'/></visual>", "did you mean 'znear'?"},
      {"<asset><texture name='t' file='gone.png'/><material name='m' texture='t'/></asset>", "gone.png"},
      {inBody("<geom size='1' rgba='1 0 0'/>"), "rgba: expected 4 numbers"},
      {"<asset><material name='m'/><material name='m'/></asset>", "used twice"},
      {inBody("<joint solreflimit='0.02 0'/>"), "gives way to '0.02 1'"},
      {inBody("<geom size='1' solmix='2'/>"), "solmix has no effect"},
      {inBody("<camera projection='fisheye'/>"), "'fisheye' is not supported"},
      {inBody("<joint range='1 -1'/>"), "sets no limit"},
      {inBody("<replicate count='2'><body><joint name='j'/><geom size='1'/></body></replicate>") +
           "<equality><joint joint1='j' joint2='elbow'/></equality>",
       "left out, as in MuJoCo"},
  };
  const ScratchFolder folder;
  EXPECT_THAT(loadModel(folder.writeModel(kArm)).warnings, ElementsAre());
  for (const auto& [sections, words] : cases) {
    EXPECT_THAT(loadModel(folder.writeModel(kArm + "\n" += sections)).warnings,
                ElementsAre(AllOf(HasSubstr("model.xml:2: "), HasSubstr(words))));
  }
}

TEST(Mistakes, PointIntoTheFileThatHoldsThem) {
  const ScratchFolder folder;
  folder.write("classes.xml", "<mujoco>\n\n<default><geom condim='5'/></default></mujoco>");
  EXPECT_THAT(refusalOf(folder.writeModel("<include file='classes.xml'/>" + kArm)),
              HasSubstr("classes.xml:3: "));
  EXPECT_THAT(refusalOf(folder.write("empty.xml", "")),
              HasSubstr("empty.xml: not valid XML: the file is empty"));
  EXPECT_THAT(refusalOf(folder.write("arm.urdf", "<robot/>")), HasSubstr("arm.urdf:1: this is URDF"));
  EXPECT_THAT(refusalOf(folder.path()), HasSubstr("a folder, not a file"));
}

}  // namespace
}  // namespace kinegraph::test
