// The robot at one instant, as residuals read it.
#pragma once

#include "sim/kinematics/frames.hpp"
#include "sim/kinematics/kinematics.hpp"
#include "sim/math/dual.hpp"
#include "sim/task/term_kinds.hpp"

namespace kinegraph {

/// The variables of one interval, by which costs and dynamics are differentiated:
///     qpos's tangent [nv] | qvel [nv] | act [na] | the action before [0 or actions] | the action [actions].
/// All but the last part are the optimisers' state.
struct Columns {
  int tangent, remembered, actions;

  KG_HD int states() const { return tangent + remembered; }
  KG_HD int count() const { return states() + actions; }
};

template <class T>
struct Instant {
  const Structure<T>& m;
  Columns columns;
  const T *state, *previousAction, *action;
  Kinematics<T> kinematics;
  Motions<T> motions;
};

/// With S = T, an instant's values. With S = Dual<T>, their derivatives along one of the Columns too.
template <class S>
class Readings {
 public:
  using T = Real<S>;

  KG_HD explicit Readings(const Instant<T>& instant, int column = kNone)
      : at_(instant), m_(instant.m), column_(column) {}

  KG_HD const Structure<T>& model() const { return m_; }
  KG_HD int actionCount() const { return at_.columns.actions; }

  KG_HD const Attachment<T>& frame(FrameId frame) const { return attachmentOf(m_, frame); }

  KG_HD Pose<S> pose(const Attachment<T>& frame) const {
    const Pose<T> value = at_.kinematics.poseOf(frame);
    if constexpr (kDual) {
      if (!moves(column_, frame.link)) return value.template as<S>();
      const Spatial<T> axis = at_.kinematics.axisAt(m_, column_, value.pos);
      return {moving(value.pos, axis.linear),
              moving(value.quat, Quat<T>{0, axis.angular * T(0.5)} * value.quat)};
    } else {
      return value;
    }
  }

  /// Angular velocity, and the velocity of the frame's origin; in world axes.
  KG_HD Spatial<S> velocity(const Attachment<T>& frame) const {
    const Spatial<T>& value = at_.motions.ofLink(m_, frame.link);
    const Vec3<S> offset = pose(frame).pos - at_.kinematics.origin(m_, frame.link).template as<S>();
    if constexpr (kDual) {
      Spatial<T> rate{};
      if (moves(column_, frame.link)) {
        rate = crossMotion(at_.kinematics.axes[column_], value - at_.motions[m_.dofs[column_].upstream]);
      } else if (moves(column_ - m_.nv, frame.link)) {
        rate = at_.kinematics.axes[column_ - m_.nv];
      }
      return Spatial<S>{moving(value.angular, rate.angular), moving(value.linear, rate.linear)}.motionAt(
          offset);
    } else {
      return value.motionAt(offset);
    }
  }

  /// Of a hinge, a slide or a free joint's translation.
  KG_HD S position(int dof) const { return variable(at_.state[m_.dofs[dof].qposAddress], dof); }

  /// Of the three Turn dofs from `dof` on.
  KG_HD Quat<S> rotation(int dof) const {
    const Quat<T> value = normalized(Quat<T>::load(at_.state + m_.dofs[dof].qposAddress));
    if constexpr (kDual) {
      return moving(value, value * Quat<T>{0, Vec3<T>::unit(column_ - dof) * T(0.5)});
    } else {
      return value;
    }
  }

  KG_HD S speed(int dof) const { return variable(at_.state[m_.nq + dof], m_.nv + dof); }
  KG_HD S action(int i) const { return variable(at_.action[i], at_.columns.states() + i); }
  /// Only for a task that remembers it.
  KG_HD S previousAction(int i) const { return variable(at_.previousAction[i], at_.columns.tangent + i); }

 private:
  static constexpr bool kDual = !std::is_same_v<S, T>;

  KG_HD bool moves(int dof, int link) const {
    return dof >= 0 && dof < m_.nv && m_.dofs[dof].moves.contains(link);
  }
  KG_HD S variable(T value, [[maybe_unused]] int column) const {
    if constexpr (kDual) {
      return S::moving(value, T(column == column_));
    } else {
      return value;
    }
  }
  KG_HD static Vec3<S> moving(const Vec3<T>& value, const Vec3<T>& rate) {
    return {S::moving(value.x, rate.x), S::moving(value.y, rate.y), S::moving(value.z, rate.z)};
  }
  KG_HD static Quat<S> moving(const Quat<T>& value, const Quat<T>& rate) {
    return {S::moving(value.w, rate.w), moving(value.v, rate.v)};
  }

  const Instant<T>& at_;
  const Structure<T>& m_;
  int column_;
};

}  // namespace kinegraph
