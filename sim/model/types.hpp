// The small pieces that the host's model and the kernels' model share. Enumerators keep MuJoCo's numbers.
#pragma once

#include "sim/math/scalar.hpp"

namespace kinegraph {

enum class JointType { Free, Ball, Slide, Hinge };
enum class GeomType { Plane, HeightField, Sphere, Capsule, Ellipsoid, Cylinder, Box, Mesh };
enum class Integrator { Euler, RK4, Implicit, ImplicitFast };
enum class FrictionCone { Pyramidal, Elliptic };
/// How two geoms of equal priority come to the parameters of their contact.
enum class FrictionMix { Greater, Geometric, Lesser };
enum class SoftnessMix { Average, Series };
enum class EqualityType { Connect, Weld, Joint, Tendon };
enum class WrapType { Joint = 1, Pulley, Site, Sphere, Cylinder };
/// Mocap is in no file: see kinematics/steering.hpp. Its gear picks one of six axes.
enum class Transmission { Joint, JointInParent, SliderCrank, Tendon, Site, Body, Mocap };
enum class ActuatorDynamics { None, Integrator, Filter, FilterExact, Muscle, DcMotor, Pid };
enum class ActuatorGain { Fixed, Affine, Muscle, DcMotor, Pid = 5 };
/// Sampled is in no file: it is Affine, but worked out before the step as a control is, so that no implicit
/// update sees its damping (task/servo.hpp).
enum class ActuatorBias { None, Affine, Muscle, DcMotor, Sampled };
enum class Interpolation { Hold, Linear, Cubic };

/// The id of an object that is not there.
constexpr int kNone = -1;

/// Of a mocap body: its position and its quaternion.
constexpr int kMocapNumbers = 7;

KG_HD constexpr int positionCount(JointType type) {
  return type == JointType::Free ? 7 : type == JointType::Ball ? 4 : 1;
}

KG_HD constexpr int dofCount(JointType type) {
  return type == JointType::Free ? 6 : type == JointType::Ball ? 3 : 1;
}

enum class FrameKind { Body, Site, Geom };

struct FrameId {
  FrameKind kind = FrameKind::Body;
  int id = 0;

  bool operator==(const FrameId&) const = default;
};

}  // namespace kinegraph
