// What the host's sensors and the kernels' have in common.
#pragma once

#include <array>

#include "sim/model/types.hpp"

namespace kinegraph {

/// Each has a row of kSensorKinds, and a case in sense/sensors.hpp.
enum class SensorKind {
  Touch,
  Accelerometer,
  Velocimeter,
  Gyro,
  Force,
  Torque,
  Magnetometer,
  Rangefinder,
  JointPos,
  JointVel,
  TendonPos,
  TendonVel,
  ActuatorPos,
  ActuatorVel,
  ActuatorFrc,
  JointActuatorFrc,
  TendonActuatorFrc,
  BallQuat,
  BallAngVel,
  JointLimitPos,
  JointLimitVel,
  JointLimitFrc,
  TendonLimitPos,
  TendonLimitVel,
  TendonLimitFrc,
  FramePos,
  FrameQuat,
  FrameXAxis,
  FrameYAxis,
  FrameZAxis,
  FrameLinVel,
  FrameAngVel,
  FrameLinAcc,
  FrameAngAcc,
  SubtreeCom,
  SubtreeLinVel,
  SubtreeAngMom,
  InsideSite,
  Distance,
  Normal,
  FromTo,
  Contact,
  Tactile,
  Protrusion,  // an insidesite with `enclosed`
  PotentialEnergy,
  KineticEnergy,
  Clock
};

/// The most that a sensor's value takes: the state; the controls too; or contacts, qacc and their forces too.
enum class SensorNeed { State, Controls, Solution };

struct SensorKindInfo {
  const char* name;  // of its MJCF element
  const char* unit;
  int size;  // 0 where its attributes decide
  SensorNeed need = SensorNeed::State;
};

/// In the order of SensorKind.
constexpr std::array kSensorKinds{
    SensorKindInfo{"touch", "N", 1, SensorNeed::Solution},
    SensorKindInfo{"accelerometer", "m/s²", 3, SensorNeed::Solution},
    SensorKindInfo{"velocimeter", "m/s", 3},
    SensorKindInfo{"gyro", "rad/s", 3},
    SensorKindInfo{"force", "N", 3, SensorNeed::Solution},
    SensorKindInfo{"torque", "N m", 3, SensorNeed::Solution},
    SensorKindInfo{"magnetometer", "G", 3},
    SensorKindInfo{"rangefinder", "m", 0},
    SensorKindInfo{"jointpos", "rad or m", 1},
    SensorKindInfo{"jointvel", "rad/s or m/s", 1},
    SensorKindInfo{"tendonpos", "m", 1},
    SensorKindInfo{"tendonvel", "m/s", 1},
    SensorKindInfo{"actuatorpos", "rad or m", 1},
    SensorKindInfo{"actuatorvel", "rad/s or m/s", 1},
    SensorKindInfo{"actuatorfrc", "N or N m", 1, SensorNeed::Controls},
    SensorKindInfo{"jointactuatorfrc", "N or N m", 1, SensorNeed::Controls},
    SensorKindInfo{"tendonactuatorfrc", "N", 1, SensorNeed::Controls},
    SensorKindInfo{"ballquat", "units", 4},
    SensorKindInfo{"ballangvel", "rad/s", 3},
    SensorKindInfo{"jointlimitpos", "rad or m", 1},
    SensorKindInfo{"jointlimitvel", "rad/s or m/s", 1},
    SensorKindInfo{"jointlimitfrc", "N or N m", 1, SensorNeed::Solution},
    SensorKindInfo{"tendonlimitpos", "m", 1},
    SensorKindInfo{"tendonlimitvel", "m/s", 1},
    SensorKindInfo{"tendonlimitfrc", "N", 1, SensorNeed::Solution},
    SensorKindInfo{"framepos", "m", 3},
    SensorKindInfo{"framequat", "units", 4},
    SensorKindInfo{"framexaxis", "units", 3},
    SensorKindInfo{"frameyaxis", "units", 3},
    SensorKindInfo{"framezaxis", "units", 3},
    SensorKindInfo{"framelinvel", "m/s", 3},
    SensorKindInfo{"frameangvel", "rad/s", 3},
    SensorKindInfo{"framelinacc", "m/s²", 3, SensorNeed::Solution},
    SensorKindInfo{"frameangacc", "rad/s²", 3, SensorNeed::Solution},
    SensorKindInfo{"subtreecom", "m", 3},
    SensorKindInfo{"subtreelinvel", "m/s", 3},
    SensorKindInfo{"subtreeangmom", "N m s", 3},
    SensorKindInfo{"insidesite", "units", 1},
    SensorKindInfo{"distance", "m", 1},
    SensorKindInfo{"normal", "units", 3},
    SensorKindInfo{"fromto", "m", 6},
    SensorKindInfo{"contact", "SI units", 0, SensorNeed::Solution},
    SensorKindInfo{"tactile", "m or m/s", 0, SensorNeed::Solution},
    SensorKindInfo{"insidesite", "m", 1},
    SensorKindInfo{"e_potential", "J", 1},
    SensorKindInfo{"e_kinetic", "J", 1},
    SensorKindInfo{"clock", "s", 1},
};
static_assert(kSensorKinds.size() == static_cast<int>(SensorKind::Clock) + 1);

constexpr const SensorKindInfo& infoOf(SensorKind kind) { return kSensorKinds[static_cast<int>(kind)]; }

/// Bits of a sensor's `data`, in the order of their numbers.
enum RangeData {
  kRangeDist = 1,
  kRangeDir = 2,
  kRangeOrigin = 4,
  kRangePoint = 8,
  kRangeNormal = 16,
  kRangeDepth = 32,
  kRangePlumb = 64  // in no file: the ray falls from above its frame, and meets only what is fixed
};
enum ContactData {
  kContactFound = 1,
  kContactForce = 2,
  kContactTorque = 4,
  kContactDist = 8,
  kContactPos = 16,
  kContactNormal = 32,
  kContactTangent = 64,
  kContactLinVel = 128,
  kContactAngVel = 256
};

enum class ContactReduction { None, MinDist, MaxForce, NetForce };

/// As a frame, a Body is at its centre of mass and an XBody at its origin. As shapes, a Body is its own
/// geoms, and an XBody those of its subtree.
enum class ObjectKind { None, Body, XBody, Geom, Site, Camera, Joint, Tendon, Actuator };

struct SensorObject {
  ObjectKind kind = ObjectKind::None;
  int id = kNone;
};

}  // namespace kinegraph
