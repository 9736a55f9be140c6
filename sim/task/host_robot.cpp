#include "sim/task/host_robot.hpp"

#include <algorithm>
#include <cmath>

#include "sim/dynamics/rigid_bodies.hpp"
#include "sim/dynamics/rows.hpp"
#include "sim/math/matrix.hpp"
#include "sim/sense/measurements.hpp"

namespace kinegraph {
namespace {

/// How far a geom reaches from its centre along a unit vector in its own frame.
double reachAlong(const Model& model, const Geom& geom, const Vec3d& direction) {
  const Vec3d& size = geom.size;
  switch (geom.type) {
    case GeomType::Sphere:
      return size.x;
    case GeomType::Capsule:
      return size.x + size.y * std::abs(direction.z);
    case GeomType::Cylinder:
      return size.x * std::hypot(direction.x, direction.y) + size.y * std::abs(direction.z);
    case GeomType::Ellipsoid:
      return norm(scaled(size, direction));
    case GeomType::Mesh: {
      double reach = 0;
      for (const Vec3<float>& vertex : model.meshes[geom.asset].vertices) {
        reach = std::max(reach, dot(vertex.as<double>(), direction));
      }
      return reach;
    }
    default:
      return std::abs(size.x * direction.x) + std::abs(size.y * direction.y) + std::abs(size.z * direction.z);
  }
}

/// The Jacobian of each tendon with armature, times the root of that.
std::vector<std::vector<double>> inertialTendons(const RobotView<double>& robot) {
  const Structure<double>& m = robot.m;
  std::vector<std::vector<double>> jacobians;
  for (int index = 0; index < m.rowCount; ++index) {
    const double armature = robot.p().coordinate(m.nv + index).armature;
    if (armature == 0) continue;
    std::vector<double>& jacobian = jacobians.emplace_back(m.nv);
    if (index < m.linearRowCount) {
      std::copy_n(m.linearJacobian + index * m.paddedDofs(), m.nv, jacobian.begin());
    } else {
      JacobianSink<double> sink{jacobian.data()};
      RowEvaluator(robot, sink)({RowKind::Tendon, m.rows[index].first, m.rows[index].second});
    }
    for (double& entry : jacobian) entry *= sqrt(armature);
  }
  return jacobians;
}

}  // namespace

HostRobot::HostRobot(const Model& model)
    : model_(&model),
      cpu_(openDevice(kCpu, 1)),
      arrays_(*cpu_, model, Contacts::Off),
      memory_(*cpu_, workspaceBytes<Kinematics<double>>(view())),
      arena_(memory_.data()),
      kinematics_(arena_, view()) {
  place(model.qpos0);
}

void HostRobot::place(std::span<const double> qpos) {
  forwardKinematics(SerialTeam{}, view(), qpos.data(), kinematics_);
}

const Attachment<double>& HostRobot::attachment(FrameId frame) const { return attachmentOf(view(), frame); }

Posed HostRobot::pose(FrameId frame) const { return kinematics_.poseOf(attachment(frame)); }

Vec3d HostRobot::centreOfMass(FrameId frame) const {
  return massCentre(RobotView<double>(state()), linksBelow(view(), frame), 1, 0);
}

double HostRobot::extent(int geom, const Vec3d& direction) const {
  const Posed at = pose({FrameKind::Geom, geom});
  return dot(at.pos, direction) + reachAlong(*model_, model_->geoms[geom], at.quat.inverse() * direction);
}

std::vector<double> HostRobot::velocityChange(int body, const Vec3d& point, const Vec3d& impulse) const {
  const Structure<double>& m = view();
  const std::vector<std::vector<double>> tendons = inertialTendons(RobotView<double>(state()));
  const auto massEntry = [&](int i, int j) {
    double sum = i == j ? state().p().coordinate(i).armature : 0;
    if (std::max(i, j) >= m.dofs[std::min(i, j)].descendantsEnd) return sum;
    for (const std::vector<double>& jacobian : tendons) sum += jacobian[i] * jacobian[j];
    for (int link = m.dofs[i].moves.begin; link < m.dofs[i].moves.end; ++link) {
      if (!m.dofs[j].moves.contains(link)) continue;
      sum += dot(kinematics_.axes[i], linkInertia(state(), link) * kinematics_.axes[j]);
    }
    return sum;
  };
  std::vector<double> change(m.nv), memory(Matrix<double>::size(m.nv, m.nv));
  for (int dof = 0; dof < m.nv; ++dof) {
    if (m.dofs[dof].moves.contains(m.bodies[body].link))
      change[dof] = dot(kinematics_.axisAt(m, dof, point).linear, impulse);
  }
  const Matrix<double> factor(memory.data(), m.nv);
  factorCholesky(SerialTeam{}, m.nv, massEntry, kTiny<double>, factor);
  solveCholesky(factor, m.nv, change.data());
  return change;
}

}  // namespace kinegraph
