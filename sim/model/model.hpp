// A compiled robot on the host. Order, units and meaning are those of MuJoCo's mjModel: SI units, radians,
// bodies depth first from the world, and joints, geoms and sites in the order of their bodies.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/math/rotation.hpp"
#include "sim/model/actuator_layout.hpp"
#include "sim/model/assets.hpp"
#include "sim/model/sensor_kinds.hpp"
#include "sim/model/types.hpp"

namespace kinegraph {

struct Element {
  std::string name;  // may be empty
  SourceLocation source;
};

/// Bounds that hold only if `limited`.
struct Range {
  bool limited = false;
  double low = 0, high = 0;
};

/// The parameters of one soft constraint.
struct Softness {
  std::array<double, 2> solref{0.02, 1};
  std::array<double, 5> solimp{0.9, 0.95, 0.001, 0.5, 2};
};

/// What joints and tendons have in common: passive forces, limits and dry friction along their coordinate.
struct Passive {
  double stiffness = 0, damping = 0, armature = 0, frictionLoss = 0;
  double actuatorDamping = 0, actuatorArmature = 0;  // the shares of those totals that actuators bring
  std::array<double, 2> higherStiffness{}, higherDamping{};  // quadratic and cubic coefficients
  std::array<double, 2> actuatorHigherDamping{};             // on top of higherDamping
  Range range;
  double margin = 0;
  Range actuatorForceRange;  // on the sum of the actuators that drive it
  Softness limitSoftness, frictionSoftness;
};

struct Body : Element {
  int parent = 0;
  Posed pose = Posed::identity();          // in the parent
  Posed inertialPose = Posed::identity();  // centre of mass and principal axes, in the body
  double mass = 0;
  Vec3d inertia{};  // principal moments
  double gravityCompensation = 0;
  bool mocap = false;
  int firstJoint = 0, jointCount = 0;
  std::array<double, 2> invWeight{};  // mean inverse mass and inverse inertia at qpos0; derived
};

struct Joint : Element, Passive {
  JointType type = JointType::Hinge;
  int body = 0;
  int qposAddress = 0, dofAddress = 0;
  Vec3d pos{}, axis{0, 0, 1};  // in the body
  bool actuatorGravityCompensation = false;
  std::array<double, 2> springDamper{};  // time constant and damping ratio; if positive, they set the spring
  int group = 0;
};

/// How an object is drawn.
struct Appearance {
  int material = kNone;
  Color rgba{0.5F, 0.5F, 0.5F, 1};  // replaces the material's colour unless it is this default
  int group = 0;
};

/// The ellipsoid fluid model of one geom.
struct FluidShape {
  bool enabled = false;
  double bluntDrag = 0.5, slenderDrag = 0.25, angularDrag = 1.5, kuttaLift = 1, magnusLift = 1;
  Vec3d virtualMass{}, virtualInertia{};  // for a fluid of unit density
};

struct Geom : Element, Appearance {
  GeomType type = GeomType::Sphere;
  int body = 0;
  int asset = kNone;               // into Model::meshes or Model::heightFields
  Posed pose = Posed::identity();  // in the body
  Vec3d size{};                    // for a mesh or height field, the half sizes of a box around it
  int contype = 1, conaffinity = 1, condim = 3, priority = 0;
  Vec3d friction{1, 0.005, 0.0001};  // sliding, torsional, rolling
  double margin = 0, gap = 0, adhesion = 0;
  Softness softness;
  FluidShape fluid;
};

struct Site : Element, Appearance {
  GeomType type = GeomType::Sphere;
  int body = 0;
  Posed pose = Posed::identity();  // in the body
  Vec3d size{0.005, 0.005, 0.005};
  int mesh = kNone;                    // the volume that sensors take in place of the box that is drawn
  Posed meshPose = Posed::identity();  // in the site
};

enum class Tracking { Fixed, Track, TrackCom, TargetBody, TargetBodyCom };

/// Looks along its -z, with +y up.
struct Camera : Element {
  int body = 0;
  Posed pose = Posed::identity();  // in the body
  Tracking tracking = Tracking::Fixed;
  int target = kNone;  // a body
  bool orthographic = false;
  double fovy = 45;  // degrees; metres if orthographic
  std::array<int, 2> resolution{1, 1};
};

enum class LightType { Spot, Directional, Point, Image };

struct Light : Element {
  LightType type = LightType::Spot;
  int body = 0;
  Vec3d pos{}, direction{0, 0, -1};  // in the body
  Tracking tracking = Tracking::Fixed;
  int target = kNone;  // a body
  bool active = true, castsShadow = true;
  std::array<float, 3> ambient{}, diffuse{0.7F, 0.7F, 0.7F}, specular{0.3F, 0.3F, 0.3F};
  std::array<float, 3> attenuation{1, 0, 0};  // constant, linear and quadratic in the distance
  float cutoff = 45, exponent = 10;           // of a spot: its half angle in degrees, and how it fades within
};

/// The light that shines from the camera.
struct Headlight {
  bool active = true;
  std::array<float, 3> ambient{0.1F, 0.1F, 0.1F}, diffuse{0.4F, 0.4F, 0.4F}, specular{0.5F, 0.5F, 0.5F};
};

/// What a sensor keeps of its readings, and how late it reports them. Times are in seconds.
struct SensorHistory {
  int samples = 0;
  double delay = 0, period = 0, phase = 0;
  Interpolation interpolation = Interpolation::Hold;

  bool lags() const { return delay > 0 || period > 0; }
};

struct Sensor : Element {
  SensorKind kind = SensorKind::Clock;
  int address = 0, size = 0;  // in sensordata
  SensorObject object, reference;
  double cutoff = 0;
  unsigned data = 0;  // of RangeData or ContactData
  int slots = 1;      // of a contact sensor
  ContactReduction reduction = ContactReduction::None;
  int mesh = kNone;  // of a tactile sensor
  SensorHistory history;
  std::string whyNotSimulated;  // empty if it is; else only its place in sensordata counts
};

/// How the file asks to be seen at first.
struct ViewHints {
  std::optional<Vec3d> center;
  std::optional<double> extent;              // metres
  std::optional<double> azimuth, elevation;  // degrees
  double fovy = 45;                          // degrees
  Headlight headlight;
};

/// A pair of geoms that collide with parameters of their own, whatever the filters say.
struct ContactPair : Element {
  int geom1 = 0, geom2 = 0;
  int condim = 3;
  std::array<double, 5> friction{1, 1, 0.005, 0.0001, 0.0001};  // two sliding, torsional, two rolling
  double margin = 0, gap = 0, adhesion = 0;
  Softness softness;
  std::array<double, 2> solrefFriction{};
};

struct ContactExclude : Element {
  int body1 = 0, body2 = 0;
};

struct Equality : Element {
  EqualityType type = EqualityType::Connect;
  bool active = true;
  bool betweenSites = false;             // connect and weld join bodies otherwise
  int object1 = kNone, object2 = kNone;  // bodies, sites, joints or tendons
  std::array<double, 11> data{};         // as mjModel::eq_data
  Softness softness;
};

/// One stop on a tendon's path.
struct Wrap {
  WrapType type = WrapType::Site;
  int object = kNone;    // a joint, site or geom
  double factor = 1;     // a joint's coefficient or a pulley's divisor
  int sideSite = kNone;  // which side of a geom the tendon passes
};

struct Tendon : Element, Passive, Appearance {
  std::vector<Wrap> path;                      // all joints if fixed; none if spatial
  std::array<double, 2> springLength{-1, -1};  // the spring is slack between these; (-1, -1) is derived
  double width = 0.003;
  double length0 = 0, invWeight = 0;  // at qpos0; derived
};

struct Delay {
  double seconds = 0;
  int samples = 0;  // that MuJoCo keeps
  Interpolation interpolation = Interpolation::Hold;
};

/// One number of ctrl. It has its actuator's name, followed by ".pos" and the like where that has several.
struct Control : Element {
  int actuator = 0;
  int input = 0;  // an ActuatorInput
  Range range;
  int historyAddress = 0, historyLength = 0;  // see delay.hpp
};

struct Actuator : Element {
  Transmission transmission = Transmission::Joint;
  int target = kNone;     // a joint, tendon, site or body
  int reference = kNone;  // a refsite or slidersite
  std::array<double, 6> gear{1};
  double crankLength = 0;
  ActuatorDynamics dynamics = ActuatorDynamics::None;
  ActuatorGain gain = ActuatorGain::Fixed;
  ActuatorBias bias = ActuatorBias::None;
  std::array<double, 10> dynamicsParams{1}, gainParams{1}, biasParams{};
  Range forceRange, actRange;
  Slots inputs{1}, states;
  int ctrlAddress = 0, actAddress = kNone;
  Delay delay;
  bool actEarly = false;
  std::array<double, 2> lengthRange{};
  int group = 0;
  double acc0 = 0;  // the norm of the acceleration from a unit force at qpos0; derived
};

struct Keyframe : Element {
  double time = 0;
  std::vector<double> qpos, qvel, act, ctrl;  // always whole
  std::vector<Posed> mocap;                   // of every mocap body
};

/// The parts of the physics that `<flag>` can switch off.
struct Flags {
  bool constraint = true, equality = true, frictionLoss = true, limit = true, contact = true;
  bool spring = true, damper = true, gravity = true, clampCtrl = true, filterParent = true;
  bool actuation = true, refSafe = true, eulerDamp = true, multiCcd = true;
};

struct Options {
  SourceLocation source;
  double timestep = 0.002;
  Vec3d gravity{0, 0, -9.81}, wind{}, magnetic{0, -0.5, 0};
  double density = 0, viscosity = 0;  // of the medium
  double impratio = 1;
  Integrator integrator = Integrator::Euler;
  FrictionCone cone = FrictionCone::Pyramidal;
  FrictionMix frictionMix = FrictionMix::Greater;
  SoftnessMix softnessMix = SoftnessMix::Average;
  Flags flags;
  bool noSlip = false;
  unsigned disabledActuatorGroups = 0;  // a bit a group
};

struct Model {
  std::string name;
  std::string path;  // of the main file
  Options options;
  int nq = 0, nv = 0, na = 0;
  int historySize = 0;  // of all delayed controls

  std::vector<Body> bodies;  // [0] is the world
  std::vector<Joint> joints;
  std::vector<Geom> geoms;
  std::vector<Site> sites;
  std::vector<Camera> cameras;
  std::vector<Light> lights;
  std::vector<ContactPair> pairs;
  std::vector<ContactExclude> excludes;
  std::vector<Equality> equalities;
  std::vector<Tendon> tendons;
  std::vector<Actuator> actuators;
  std::vector<Control> controls;
  std::vector<Sensor> sensors;
  std::vector<Keyframe> keyframes;

  std::vector<Mesh> meshes;
  std::vector<HeightField> heightFields;
  std::vector<Texture> textures;
  std::vector<Material> materials;
  ViewHints view;

  std::vector<double> qpos0, qposSpring;  // [nq]
  std::vector<Posed> mocap0;              // where the file puts the mocap bodies; a task may move them
  std::vector<int> movingMocap;           // the bodies whose poses end a state row; none in a file
  std::vector<double> dofInvWeight;       // [nv], at qpos0; derived

  std::vector<std::string> warnings;  // "FILE:LINE: what", for faults that cannot change the physics

  int nu() const { return static_cast<int>(controls.size()); }
  /// Of a state row (simulator.hpp), and of its tangent.
  int stateSize() const { return nq + tangentSize() + kMocapNumbers * static_cast<int>(movingMocap.size()); }
  int tangentSize() const { return 2 * nv + na + historySize; }
  int sensorDataSize() const { return sensors.empty() ? 0 : sensors.back().address + sensors.back().size; }
};

}  // namespace kinegraph
