// The robot at one instant, as forces, sensors, costs and policies read it. Each of those is written once,
// over a RobotView<S>: plain numbers give its value, and dual ones its derivatives.
#pragma once

#include "sim/kinematics/frames.hpp"
#include "sim/kinematics/kinematics.hpp"
#include "sim/math/dual.hpp"
#include "sim/packed/contact.hpp"
#include "sim/packed/nudged_parameters.hpp"
#include "sim/packed/spread.hpp"

namespace kinegraph {

/// What one world's instant starts from, in a device's global memory.
template <class T>
struct Inputs {
  const T* parameters;
  const T *qpos, *qvel, *act, *ctrl;
  const Contact<T>* contacts;
  int contactCount;
  const T* mocap = nullptr;  // see placeLinks
  int evaluation = 0;        // within its step

  /// With no controls and no contacts.
  KG_HD static Inputs ofState(const Structure<T>& m, const T* parameters, const T* state) {
    return {.parameters = parameters,
            .qpos = state,
            .qvel = state + m.nq,
            .act = state + m.nq + m.nv,
            .mocap = m.movingMocapCount > 0 ? state + m.mocapAddress() : nullptr};
  }
};

/// Pointers only. What a reader does not ask for may be missing.
template <class T>
struct RobotState {
  const Structure<T>& m;
  Inputs<T> in;
  Kinematics<T> k;
  Motions<T> velocities;
  Motions<T> accelerations;  // at zero qacc, with the world rising against gravity

  KG_HD Parameters<T> p() const { return {m.layout, in.parameters}; }
};

/// A dual view is *nudged* along one column of a gradient row: qpos's tangent [nv] | qvel [nv] | act [na],
/// and whatever its reader appends. Dual<T> has the derivative by that column. Dual<T, 2> takes a dof's
/// column, and has the derivatives by its position and by its rate.
///
/// A dof with axis c turns what it moves rigidly, so a pose changes by c, and a motion V by c x (V - Vu),
/// where Vu is the part that comes from upstream of the dof. A steering coordinate counts as a dof, once
/// `placeSteeringAxes` has run.
template <class Scalar>
class RobotView : public RobotState<Real<Scalar>> {
 public:
  using S = Scalar;
  using T = Real<S>;
  using RobotState<T>::m;
  using RobotState<T>::in;
  using RobotState<T>::k;
  using RobotState<T>::velocities;
  using RobotState<T>::accelerations;

  /// Only `contact` needs the Jacobians, and only if it is dual.
  KG_HD explicit RobotView(const RobotState<T>& state, int column = kNone,
                           const ContactJacobian<T>* contactJacobians = nullptr)
      : RobotState<T>(state),
        column_(column),
        nudged_(kDirections == 2 ? column : m.axisOfColumn(column)),
        contactJacobians_(contactJacobians) {}

  KG_HD int column() const { return column_; }
  /// The dof whose position or rate is nudged, or kNone.
  KG_HD int nudged() const { return nudged_; }
  KG_HD bool moves(int link) const { return isNudged() && m.dofs[nudged_].moves.contains(link); }

  /// A number that is itself a column.
  KG_HD S variable(T value, [[maybe_unused]] int column) const {
    if constexpr (kDirections == 1) return S::moving(value, T(column == column_));
    return value;
  }
  /// A number in the row of parameters.
  KG_HD S parameter(const T& number) const {
    return variable(number, kFirstParameterColumn + placeOf(this->p(), number));
  }
  KG_HD S mass(int body) const { return parameter(this->p()[Field::BodyMass][body]); }
  KG_HD Vec3<S> moments(int body) const {
    const T* own = this->p()[Field::BodyInertia] + 3 * body;
    return {parameter(own[0]), parameter(own[1]), parameter(own[2])};
  }
  /// Of a hinge, a slide or a free joint's translation.
  KG_HD S position(int dof) const { return lift(in.qpos[m.dofs[dof].qposAddress], T(dof == nudged_)); }
  KG_HD S speed(int dof) const { return lift(in.qvel[dof], T(0), T(dof == nudged_)); }
  KG_HD S activation(int i) const { return variable(in.act[i], 2 * m.nv + i); }

  /// Of the ball or free joint that has this Turn dof.
  KG_HD Quat<S> turn(int dof) const {
    const Quat<T> at = normalized(Quat<T>::load(in.qpos + m.dofs[dof].qposAddress));
    if (!isNudged() || m.dofs[dof].jointEnd != m.dofs[nudged_].jointEnd) return at.template as<S>();
    return lift(at, at * Quat<T>{0, Vec3<T>::unit(m.dofs[nudged_].component) * T(0.5)});
  }

  /// The point about which a link's spatial quantities are taken. It counts as fixed.
  KG_HD Vec3<T> origin(int link) const { return k.origin(m, link); }

  KG_HD Pose<S> pose(const Attachment<T>& frame) const {
    const Pose<T> at = k.poseOf(frame);
    if (!moves(frame.link) || nudgesRateAlone()) return at.template as<S>();
    const Spatial<T> change = k.axisAt(m, nudged_, at.pos);
    return {lift(at.pos, change.linear), lift(at.quat, Quat<T>{0, change.angular * T(0.5)} * at.quat)};
  }

  /// Of a body's centre of mass and principal axes.
  KG_HD Pose<S> inertialPose(int body) const {
    Pose<S> at = pose(inertialFrame(m, this->p(), body));
    if constexpr (kDirections == 1) {
      const int component =
          column_ - kFirstParameterColumn - placeOf(this->p(), this->p()[Field::BodyIpos][3 * body]);
      if (component >= 0 && component < 3)
        at.pos +=
            (k.poseOf(m.bodies[body]).quat * Vec3<T>::unit(component)).template as<S>() * S::moving(0, 1);
    }
    return at;
  }

  KG_HD Spatial<S> axis(int dof) const {
    const bool carried = nudged_ >= m.nv ? moves(m.dofs[dof].link)
                                         : isNudged() && m.dofs[dof].jointEnd >= nudged_ &&
                                               dof < m.dofs[nudged_].descendantsEnd;
    return lift(k.axes[dof], carried ? crossMotion(ownAxis(), k.axes[dof]) : Spatial<T>{});
  }

  /// Of a link, from joint rates that are held.
  KG_HD Spatial<S> motion(const Motions<T>& motions, int link, const Spatial<T>& byRate = {}) const {
    const Spatial<T>& at = motions.ofLink(m, link);
    if (!moves(link)) return at.template as<S>();
    return lift(at, crossMotion(ownAxis(), at - motions[m.dofs[nudged_].upstream]), byRate);
  }
  KG_HD Spatial<S> velocity(int link) const {
    return motion(velocities, link, moves(link) ? ownAxis() : Spatial<T>{});
  }

  /// At zero qacc. It holds (Vu x c) times the dof's rate, and V x (each axis below) times theirs.
  KG_HD Spatial<S> acceleration(int link) const {
    const Spatial<T> at = accelerations.ofLink(m, link);
    if (!moves(link)) return at.template as<S>();
    const Dof<T>& dof = m.dofs[nudged_];
    const Spatial<T> axisRate = crossMotion(velocities[dof.upstream], ownAxis());
    const Spatial<T> own = velocities.ofLink(m, link);
    return lift(at,
                crossMotion(ownAxis(), at - accelerations[dof.upstream]) +
                    crossMotion(axisRate, own - velocities[dof.upstream]),
                axisRate + crossMotion(ownAxis(), own - velocities[dof.jointEnd]));
  }

  KG_HD Contact<S> contact(int index) const {
    const Contact<T>& at = in.contacts[index];
    Vec3<T> shift{}, turn{};
    T opening = 0;
    if (isNudged()) {
      const PairLaw<T>& law = m.pairLaws[at.pair];
      const ContactJacobian<T>& jacobian = contactJacobians_[index];
      // Moving the first geom alone is moving both, and the second back.
      const Spatial<T> both = moves(law.link1) ? k.axisAt(m, nudged_, at.pos) : Spatial<T>{};
      const Spatial<T> second =
          k.axisAt(m, nudged_, jacobian.pivot) * T(int{moves(law.link2)} - int{moves(law.link1)});
      shift = both.linear;
      turn = both.angular + at.normal * dot(jacobian.twistLag, both.angular);
      for (int d = 0; d < 6; ++d) {
        const T rate = d < 3 ? second.angular[d] : second.linear[d - 3];
        shift += jacobian.along[d].pos * rate;
        turn += jacobian.along[d].turn * rate;
        opening += jacobian.along[d].dist * rate;
      }
    }
    return {at.pair, lift(at.dist, opening), lift(at.pos, shift), lift(at.normal, cross(turn, at.normal)),
            lift(at.tangent, cross(turn, at.tangent))};
  }

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a plain number has none
  static constexpr int kDirections = sizeof(S) / sizeof(T) - 1;

  KG_HD bool isNudged() const { return kDirections == 2 || (kDirections == 1 && nudged_ != kNone); }
  KG_HD bool nudgesRateAlone() const { return kDirections == 1 && column_ >= m.nv && nudged_ < m.nv; }
  KG_HD Spatial<T> ownAxis() const { return k.axes[nudged_]; }

  KG_HD S lift(T at, [[maybe_unused]] T byPosition, [[maybe_unused]] T byRate = 0) const {
    S x(at);
    if constexpr (kDirections > 0) x.derivative[0] = nudgesRateAlone() ? byRate : byPosition;
    if constexpr (kDirections == 2) x.derivative[1] = byRate;
    return x;
  }
  KG_HD Vec3<S> lift(const Vec3<T>& at, const Vec3<T>& byPosition, const Vec3<T>& byRate = {}) const {
    return {lift(at.x, byPosition.x, byRate.x), lift(at.y, byPosition.y, byRate.y),
            lift(at.z, byPosition.z, byRate.z)};
  }
  KG_HD Quat<S> lift(const Quat<T>& at, const Quat<T>& byPosition) const {
    return {lift(at.w, byPosition.w), lift(at.v, byPosition.v)};
  }
  KG_HD Spatial<S> lift(const Spatial<T>& at, const Spatial<T>& byPosition,
                        const Spatial<T>& byRate = {}) const {
    return {lift(at.angular, byPosition.angular, byRate.angular),
            lift(at.linear, byPosition.linear, byRate.linear)};
  }

  int column_, nudged_;
  const ContactJacobian<T>* contactJacobians_;
};

template <class T>
using NudgedView = RobotView<Dual<T, 2>>;

}  // namespace kinegraph
