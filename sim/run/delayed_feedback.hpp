// Replay feedback for delayed controls, in the form of a saved run: on qpos, qvel and act alone.
#pragma once

#include "sim/motion/plan.hpp"
#include "sim/rollout/simulator.hpp"

namespace kinegraph {

/// The same robot, whose controls act at once.
Model withoutDelays(Model model);

/// The same motion of that robot: its states lack the history, and its controls are those that arrived.
Plan withoutDelays(const Model& model, Plan motion);

/// Turns that robot's `gains` into this one's. `steps` has its [A B] at each step of the motion.
///
/// A control that arrives d steps late should answer the error at that time: u = K (P x + G u'), where P
/// carries the error d steps on, and G adds up what the controls u' on their way will do to it. Those are
/// taken to equal u, so u = (1 - K G)^-1 K P x. This keeps the answer to a steady error, and softens the
/// gains as far as the delay needs.
Rows allowForDelays(const Model& model, const Rows& gains, const Linearization<double>& steps);

}  // namespace kinegraph
