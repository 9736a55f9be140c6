// Reference motions, from tables as people and programs save them.
#include <fmt/format.h>

#include <numbers>

#include "sim/io/npz.hpp"
#include "sim/run/report.hpp"
#include "tests/optim/fixtures.hpp"

namespace kinegraph::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using Numbers = std::vector<double>;

constexpr double kDegree = std::numbers::pi / 180;

std::string chainOf(const std::vector<std::string>& joints) {
  std::string opening, closing;
  for (const std::string& joint : joints) {
    opening += "<body pos='0 0 0.2'><geom size='0.05'/><joint " + joint + "/>";
    closing += "</body>";
  }
  return "<mujoco><compiler angle='radian'/><worldbody>" + opening + "<site name='tip'/>" + closing +
         "</worldbody><actuator><motor name='motor' site='tip' gear='1 0 0 0 0 0'/></actuator></mujoco>";
}

const std::string kArm =
    chainOf({"name='turn'", "name='shoulder' range='-1 1.7'", "name='elbow' range='0 2.6'"});
const std::string kAngles = "residual = 'joint_position'\njoints = ['shoulder', 'elbow']";
const std::string kSpeeds = "residual = 'joint_speed'\njoints = ['shoulder', 'elbow']";

std::string ofTip(const std::string& residual) { return "frame = 'tip'\nresidual = '" + residual + "'"; }

class Reference : public testing::Test {
 protected:
  Track readFile(const std::string& file, const std::string& term) const {
    return taskOn(model, fmt::format("seconds = 1\n[[term]]\n{}\nreference = '{}'", term, file))
        .terms[0]
        .target;
  }

  Track read(const std::string& table, const std::string& term = kAngles) const {
    return readFile(folder.write("a.csv", table), term);
  }

  void expectValues(const std::string& table, const std::string& term, const Numbers& values) const {
    const std::string message =
        refusal([&] { EXPECT_THAT(read(table, term).values, Pointwise(DoubleNear(1e-6), values)) << table; });
    EXPECT_EQ(message, "nothing was refused") << table;
  }

  /// Each holds 0.1 and 0.2 at 0 s, and 0.3 and 0.4 at 0.5 s.
  void expectClean(const std::vector<std::string>& tables) const {
    for (const std::string& table : tables) {
      expectValues(table, kAngles, {0.1, 0.2, 0.3, 0.4});
      refusal([&] { EXPECT_THAT(read(table).times, ElementsAre(0, DoubleNear(0.5, 1e-12))) << table; });
    }
  }

  void expectRefusal(const std::string& table, int line, const std::string& cause,
                     const std::string& term = kAngles) const {
    EXPECT_THAT(refusal([&] { read(table, term); }),
                AllOf(HasSubstr(fmt::format("a.csv:{}: ", line)), HasSubstr(cause)))
        << table;
  }

  ScratchFolder folder;
  std::string model = kArm;
};

TEST_F(Reference, CellsAreReadAsProgramsSaveThem) {
  expectClean({"0,0.1,0.2\n0.5,0.3,0.4\n", "\xEF\xBB\xBFtime,a,b\r\n0,0.1,0.2\r\n\r\n0.5,0.3,0.4",
               "Trial 7;;\ntime;a;b\n0;0,1;0,2\n0,5;0,3;0,4\n;;\n",
               "# note\n0 .1  0.2\n 5e-1\t0.3 +0.4 # last\n",
               "Trial 7 of 9\n0 0.1 0.2\n0.5 0.3 0.4\nEnd of data\n",
               "Time series, left arm\n0,0.1,0.2\n0.5,0.3,0.4\n", "Sample rate,100\n0,0.1,0.2\n0.5,0.3,0.4\n",
               "\"0\",\"0,1\",\"0,2\",\n\"0,5\",\"0,3\",\"0,4\",\n", "0,0,0.1,0.2,start\n0.5,0,0.3,0.4\n",
               "t,a,b,id\n0,0.1,0.2,0\n0.5,0.3,0.4,1", ",0,1,2\n0,0,0.1,0.2\n1,0.5,0.3,0.4\n",
               "| t | elbow | shoulder |\n|---|---|---|\n| 0 | 0.2 | 0.1 |\n| 0.5 | 0.4 | 0.3 |\n",
               "note,t,a,b\n\"a, \"\"b\"\"\n1,2,3\",0,0.1,0.2\n5\" pipe,0.5,0.3,0.4\n"});
}

TEST_F(Reference, JointsGoByName) {
  const std::string swapped = "\n0,0.2,0.1\n0.5,0.4,0.3\n";
  for (const char* headings :
       {"Time,Elbow,Shoulder", "Period (ms),10\nSlope in degrees: 5\nt,elbow,shoulder",
        "t,elbow_pos,shoulder_pos", "# time,elbow,shoulder", "# time elbow shoulder",
        "% columns: time, elbow, shoulder", "%time,field.elbow,field.shoulder",
        "t,robot/elbow,robot/shoulder", "Zeit,ELBOW ANGLE [rad],SHOULDER ANGLE [rad]",
        "time,qpos.elbow,qpos.shoulder", ",elbow,shoulder",
        "Sample rate,100\nTime,noon\n\ntime,elbowJoint,shoulderJoint", ",elbow,shoulder\n,pos,pos\ntime,,",
        "Sampled every 20 ms,,\nt,q_elbow,q_shoulder\ns,rad,rad", "time,elbow,shoulder\n# a remark"})
    expectClean({headings + swapped});
  expectClean(
      {",time,shoulder,elbow\n0,0,0.1,0.2\n1,0.5,0.3,0.4\n",
       "\"time\" \"elbow\" \"shoulder\"\n\"1\" 0 0.2 0.1\n\"2\" 0.5 0.4 0.3\n",
       "\"\",\"t\",\"a\",\"b\"\n\"1\",0,0.1,0.2\n\"2\",0.5,0.3,0.4\n",
       "# t (s) elbow (rad) shoulder (rad)\n0 0.2 0.1\n0.5 0.4 0.3\n",
       "note,elbow,force,shoulder,time\ngo,0.2,,0.1,0\n,0.4,nan,0.3,0.5\n",
       "frame,time,elbow,elbow_vel,elbow (Nm),ctrl.elbow,shoulder\n1,0,0.2,9,9,9,0.1\n2,0.5,0.4,9,9,9,0.3"});
}

TEST_F(Reference, StatedUnitsAreConverted) {
  const std::string degrees = "\n0,5.729578,11.459156\n500,17.188734,22.918312\n";
  for (const char* headings :
       {"time (ms),shoulder (deg),elbow (deg)", "timeMs,shoulderDeg,elbowDeg", "t_ms,shoulderdeg,elbowdeg",
        "Units,deg,deg\nt_ms,shoulder,elbow", "TIME_MS,SHOULDER_DEG,ELBOW_DEG",
        "t_ms,shoulder_deg,elbow\nms,deg,deg", "t_ms,shoulder°,elbow \xB0",
        "time in Milliseconds,shoulder in degrees,elbow/deg", "t,a,b\nms,deg,deg", "ms,deg,deg",
        "t,shoulder,elbow\n[ms],[°],[°]", "inDegrees=yes\nendheader\nt [ms],shoulder,elbow",
        ",Angles (deg),\nt (ms),shoulder,elbow"})
    expectClean({headings + degrees});
  expectClean({"Time,shoulder,elbow\n0 sec,5.729578°,0.2\n0.5 sec,17.188734°,0.4",
               "time (mm:ss),shoulder,elbow\n00:00,0.1,0.2\n00:00.5,0.3,0.4",
               "t,shoulder,elbow\n0 days 00:00:00,0.1,0.2\n0 days 00:00:00.500000,0.3,0.4",
               "inDegrees=no\ntime\tshoulder\telbow\n0\t0.1\t0.2\n0.5\t0.3\t0.4"});
  expectValues("t,z_ft,x (in),y [cm]\n0,1,2,3", ofTip("position"), {0.0508, 0.03, 0.3048});
  expectValues("t,x (\"),\"y (\"\")\",z_mm\n0,1,2,3", ofTip("position"), {0.0254, 0.0508, 0.003});
  expectValues("t,shoulder_rpm,elbow (deg/s)\n0,60,90", kSpeeds, {360 * kDegree, 90 * kDegree});
  expectValues("t,vx (km/h),vy_mm_s,vz [inch s^-1]\n0,3.6,1,1", ofTip("velocity"), {1, 0.001, 0.0254});
}

TEST_F(Reference, AxesAndQuaternionsGoByName) {
  const std::string optiTrack =
      "Format Version,1.23,Capture Frame Rate,120,Length Units,Millimeters\n\n"
      ",Name,tip,tip,tip,tip,tip,tip,tip,base,base,base\n"
      ",,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,Position,Position,Position\n"
      "Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,X,Y,Z\n0,0,0,0,0.6,0.8,100,200,300,9,9,9\n";
  for (const std::string& table :
       {optiTrack, std::string("t,x,y,z,qx,qy,qz,qw\n0,0.1,0.2,0.3,0,0,0.6,0.8"),
        std::string("t,pose.orientation.x,pose.orientation.y,pose.orientation.z,pose.orientation.w,"
                    "pose.position.z,pose.position.y,pose.position.x\n0,0,0,0.6,0.8,0.3,0.2,0.1")}) {
    expectValues(table, ofTip("position"), {0.1, 0.2, 0.3});
    expectValues(table, ofTip("height"), {0.3});
    expectValues(table, ofTip("orientation"), {0.8, 0, 0, 0.6});
  }
  expectValues("Frame#\tTime\ttip\t\t\n\t\tX1\tZ1\tY1\n1\t0\t1\t3\t2", ofTip("position"), {1, 2, 3});
  for (const char* table : {"t,hand_z,hand_y,hand_x\n0,3,2,1", "t,pz,py,px\n0,3,2,1",
                            "t,tipz,tipy,tipx\n0,3,2,1", "t,zcm,ycm,xcm\n0,300,200,100"})
    expectValues(table, ofTip("position"), {1, 2, 3});
  expectValues("t,x,y,z,yaw_deg\n0,1,2,3,90", ofTip("heading"), {90 * kDegree});
  const std::string twist = "t,x,y,z,wx,wy,wz,vx,vy,vz\n0,1,2,3,4,5,6,7,8,9";
  expectValues(twist, ofTip("velocity"), {7, 8, 9});
  expectValues(twist, ofTip("angular_velocity"), {4, 5, 6});
  expectValues("t,elbow,elbow_vel,shoulder,shoulder_vel\n0,1,2,3,4", kSpeeds, {4, 2});
}

TEST_F(Reference, NamesThatLookLikeOtherWordsAreNames) {
  model = chainOf({"name='x'", "name='tail'", "name='tail_cm'", "name='deg'", "name='Hip'", "name='hip'",
                   "name='Плечо'", "name='knee_joint'"});
  const std::string all = "residual = 'joint_position'";
  expectValues("t,knee,плечо,hip_pos,Hip_pos,deg,tail_cm,tail,x_deg\n0,8,7,6,5,4,3,2,90", all,
               {90 * kDegree, 2, 3, 4, 5, 6, 7, 8});
  expectRefusal("t,HIP\n0,1", 1, "fits several names", all + "\njoints = 'hip'");
}

TEST_F(Reference, FreeAndBallJointsGoByAxisOrNumber) {
  model = chainOf({"name='root' type='free'", "name='hip' type='ball'"});
  const std::string root = "residual = 'joint_position'\njoints = 'root'";
  for (const char* table : {"t,root_qx,root_qy,root_qz,root_qw,root_x,root_y,root_z\n0,0,0,0.6,0.8,1,2,3",
                            "t,x,y,z,qx,qy,qz,qw\n0,1,2,3,0,0,0.6,0.8",
                            "t,root_7,root_1,root_2,root_3,root_4,root_5,root_6\n0,0.6,1,2,3,0.8,0,0",
                            "t,root,root,root,root,root,root,root\n0,1,2,3,0.8,0,0,0.6"})
    expectValues(table, root, {1, 2, 3, 0.8, 0, 0, 0.6});
}

TEST_F(Reference, OurOwnTableServes) {
  model = chainOf({"name='j1' type='free'", "name='j12'", "", "name='a, &quot;b&quot; (deg)' type='ball'"});
  Optimization optimization(
      {taskOn(model, "seconds = 0.1\n[[term]]\ntarget = [1, 0, 0]\n" + ofTip("position"))}, kOneThread);
  optimization.iterate();
  const Plan motion = optimization.motion();
  const Model& robot = *optimization.task().model;
  const std::string table = formatCsv(optimization.task(), motion);
  const std::string joints = "\njoints = ['j1', 'j12', '#2', 'a, \"b\" (deg)']";
  EXPECT_THAT(read(table, "residual = 'joint_position'" + joints).values,
              Pointwise(DoubleNear(1e-6), motion.states.columns(0, robot.nq).values));
  EXPECT_THAT(read(table, "residual = 'joint_speed'" + joints).values,
              Pointwise(DoubleNear(1e-5), motion.states.columns(robot.nq, robot.nv).values));
}

TEST_F(Reference, WhatIsAmbiguousIsRefused) {
  const std::string rows = "\n0,0.1,0.2\n0.5,0.3,0.4\n";
  for (const auto& [headings, cause] : std::vector<std::pair<std::string, std::string>>{
           {"time,turn,elbow", "none for 'shoulder'"},
           {"time,x,y", "none for 'shoulder'"},
           {"time,shoulder,Shoulder (deg)", "both column 2"},
           {"time,shoulder,elbow (mm)", "unit of another quantity"},
           {"time,shoulder,elbow (furlong)", "unknown unit 'furlong'"},
           {"time,shoulder,left_elbow", "unknown word 'left'"},
           {"time,shoulder_vel,elbow_vel", "speed"},
           {"time,ctrl.shoulder,ctrl.elbow", "'ctrl'"},
           {"time,elbw,sholder", "looks like 'elbow'"},
           {"time,q2,q1", "numbered"},
           {"time (m),shoulder,elbow", "unit of length"},
           {"time (ticks),shoulder,elbow", "needs one of time"},
           {"turn,shoulder,elbow", "no column is headed 'time'"},
           {"frame,shoulder,elbow", "counts frames"},
           {"# the time, then elbow and shoulder", "one heading for each"}})
    expectRefusal(headings + rows, 1, cause);
  expectRefusal("t,shoulder,elbow,elbow_vel\n0,1,1,1", 1, "the speed of 'shoulder'", kSpeeds);
  expectRefusal("t,roll,pitch,yaw\n0,1,1,1", 1, "quaternion", ofTip("orientation"));
  expectRefusal("t,turn,shoulder,elbow\n0,1,1,1", 1, "none for 'x'", ofTip("position"));
  expectRefusal("t,handz,handy,handx\n0,1,1,1", 1, "another axis", ofTip("position"));
  expectRefusal("t,x,y,z\ns,mils,mils,mils\n0,1,1,1", 1, "unknown unit 'mils'", ofTip("position"));
  expectRefusal("t,a_x,a_y,b_z\n0,1,1,1", 1, "different things", ofTip("position"));
  expectRefusal("t,name1,name2,q1,q2\n0,elbow,shoulder,1,1", 1, "holds names");
  expectRefusal("t,x_mm,y_mm,z_mm\n0,\"1,200\",0.5,0", 2, "thousands", ofTip("position"));
  expectRefusal("t;x_mm;y_mm;z_mm\n0;1.200;0,5;0", 2, "thousands", ofTip("position"));
}

TEST_F(Reference, BadCellsAreRefusedByTheirLine) {
  for (const char* row : {"0,,0.2", "O,0.1,0.2", "0,nan,0.2", "#REF!,0.1,0.2", "n/a,n/a,0.2", "0,0,1,0,2"})
    expectRefusal(fmt::format("t,shoulder,elbow\n{}\n0.5,0.3,0.4", row), 2, "");
  expectRefusal("0,1,1\n0,2,2", 2, "time must rise");
  expectRefusal("t,shoulder,elbow,force\n0,1,1,9\n0.5,1,9", 3, "3 cells");
}

TEST_F(Reference, WhatCannotBeRightIsRefused) {
  expectRefusal("t,shoulder,elbow\n0,0,0\n0.5,45,90", 3, "far outside the range of 'shoulder'");
  expectRefusal("t,turn\n0,0\n0.5,90", 3, "'turn (deg)'", "residual = 'joint_position'\njoints = 'turn'");
  expectRefusal("t,x,y,z\n0,300,0,400\n0.5,300,0,400", 2, "'x (mm)'", ofTip("position"));
  expectRefusal("t,a,b\n1735500000,0,0\n1735500000.5,0,0", 2, "from the start");
  expectRefusal("t,a,b\n0,0,0\n500,0,0", 2, "milliseconds");
  expectRefusal("0,0,0\n1,0,0\n2,0,0\n3,0,0", 1, "frame numbers");
  expectRefusal("t,qw,qx,qy,qz\n0,90,0,0,1", 2, "length 90", ofTip("orientation"));
  expectValues("t (s),turn (rad)\n0,0\n5,900", "residual = 'joint_position'\njoints = 'turn'", {0, 900});
}

TEST_F(Reference, ArraysArePickedFromAndChecked) {
  const auto save = [&](const Numbers& times, const std::vector<float>& qpos) {
    writeNpz(folder / "A.NPZ", {{"time", NpyArray::of(times)}, {"qpos", NpyArray::of(qpos, {2, 3})}});
    return folder / "A.NPZ";
  };
  EXPECT_THAT(readFile(save({0, 1}, {3, 0.5, 1, 3, 1.5, 2}), kAngles).values, ElementsAre(0.5, 1, 1.5, 2));
  EXPECT_THAT(refusal([&] { readFile(save({0, 1}, {0, 0, 0, 0, 45, 90}), kAngles); }),
              HasSubstr("far outside"));
  EXPECT_THAT(refusal([&] { readFile(save({0, 500}, {0, 0, 0, 0, 1, 1}), kAngles); }),
              HasSubstr("milliseconds"));
}

TEST(Npz, TextMayBeAPythonString) {
  const ScratchFolder folder;
  const std::u32string text(U"épaule 肩\0\0", 10);
  writeNpz(folder / "a.npz", {{"task", {"<U10", {}, {reinterpret_cast<const char*>(text.data()), 40}}}});
  EXPECT_EQ(NpzFile(folder / "a.npz").text("task"), "épaule 肩");
}

TEST(InfiniteRange, ActsAsAVeryWideOne) {
  const auto motionWith = [](const std::string& large) {
    const Task task =
        taskOn(fmt::format(R"(<mujoco><worldbody><body><joint name="a" axis="0 1 0" range="-{0} {0}"/>
        <geom size="0.1" pos="0.3 0 0"/><body><joint name="b" type="slide" range="0 {0}" actuatorfrcrange="-{0} 1"/>
        <geom size="0.1"/></body></body></worldbody><actuator><motor joint="b" ctrlrange="-{0} 0" forcerange="-{0} {0}"/>
        </actuator></mujoco>)",
                           large),
               "seconds = 0.2\n[actions]\nscale = 1\n[[term]]\nresidual = 'joint_speed'\ntarget = [1, 1]");
    return Optimization({task}, kOneThread).iterate()->qpos;
  };
  EXPECT_THAT(motionWith("inf"), Pointwise(testing::FloatNear(1e-5), motionWith("1e9")));
}

}  // namespace
}  // namespace kinegraph::test
