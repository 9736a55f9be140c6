// Groups of attributes that several elements share.
#pragma once

#include "sim/mjcf/node.hpp"
#include "sim/model/model.hpp"

namespace kinegraph::mjcf {

/// Lengths, masses and volumes below this count as zero in MuJoCo's compiler.
constexpr double kNegligible = 1e-14;

double readPositive(const Node& node, std::string_view name, double fallback);
void checkNonNegative(const Node& node, std::string_view name);
double readNonNegative(const Node& node, std::string_view name, double fallback);
Vec3d readDirection(const Node& node, std::string_view name, const Vec3d& fallback);
Quatd readQuaternion(const Node& node, std::string_view name);

/// The name and the place.
void identify(const Node& node, Element& element);

JointType jointTypeOf(const Node& joint);

/// `pos`, and the orientation in whichever way it is written.
Posed readPose(const Node& node);
Quatd eulerRotation(const Vec3d& angles, const CompilerSettings& compiler);

/// The pose of a geom or site. `fromto` sets the half length in `size` too.
Posed readShapePose(const Node& node, GeomType type, Vec3d& size);
void checkShapeSize(const Node& node, GeomType type, const Vec3d& size);

/// From PREFIX`range` and PREFIX`limited`.
Range readRange(const Node& node, const std::string& prefix, Warnings& warnings);
/// From `solref`SUFFIX and `solimp`SUFFIX.
Softness readSoftness(const Node& node, Warnings& warnings, const std::string& suffix = "");
/// A servo's biasprm[2]: minus its `kv`, or its `dampratio`.
double readServoDamping(const Node& node, double fallback);
int readCondim(const Node& node);
/// All but the range, whose unit depends on the element.
void readPassive(const Node& node, Passive& passive, Warnings& warnings);

}  // namespace kinegraph::mjcf
