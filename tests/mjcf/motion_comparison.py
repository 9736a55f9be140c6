"""Holds `kinegraph rollout` against MuJoCo: the states of a few steps, and their gradient."""

import mujoco
import numpy as np

WORLDS = 4
STEPS = 3
STATE_TOLERANCE = 1e-6  # of the change in the state
GRADIENT_TOLERANCE = 1e-4  # what differences of a converged solver can resolve
NUDGE = 1e-6


def solve_to_convergence(model):
    model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    model.opt.iterations, model.opt.ls_iterations, model.opt.noslip_iterations = 300, 100, 0
    model.opt.tolerance, model.opt.ls_tolerance = 1e-15, 1e-6
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND  # islands fail on a pair of static geoms


def random_worlds(model, seed):
    rng = np.random.default_rng(seed)
    worlds = []
    for reach in np.geomspace(0.02, 0.4, WORLDS):
        qpos = model.qpos0.copy()
        mujoco.mj_integratePos(model, qpos, rng.normal(size=model.nv), reach)
        worlds.append(
            {
                "qpos": qpos,
                "qvel": 3 * reach * rng.normal(size=model.nv),
                "act": rng.uniform(0, 0.5, model.na),
                "ctrl": rng.uniform(-1, 1, (STEPS, model.nu)),
                "weights": {"qpos": rng.normal(size=model.nq), "qvel": rng.normal(size=model.nv)},
            }
        )
    return worlds


class Reference:
    """One world in MuJoCo."""

    def __init__(self, model, data, world):
        self.model, self.data, self.world = model, data, world

    def states(self, name="qvel", change=0):
        """qpos, qvel and act after each step, with `change` added to one input. None if MuJoCo fails."""
        model, data = self.model, self.data
        mujoco.mj_resetData(model, data)
        data.qpos, data.qvel, data.act = self.world["qpos"], self.world["qvel"], self.world["act"]
        if name == "qpos":
            mujoco.mj_integratePos(model, data.qpos, change, 1)
        data.qvel += change if name == "qvel" else 0
        states = []
        for ctrl in self.world["ctrl"] + (change if name == "ctrl" else 0):
            data.ctrl = ctrl
            try:
                mujoco.mj_step(model, data)
            except mujoco.FatalError:
                return None
            states.append({"qpos": data.qpos.copy(), "qvel": data.qvel.copy(), "act": data.act.copy()})
        return None if data.warning.number.any() or np.abs(data.qvel).max(initial=0) > 300 else states

    def loss(self, name, change):
        states = self.states(name, change)
        return (
            sum(weights @ states[-1][part] for part, weights in self.world["weights"].items())
            if states
            else np.nan
        )

    def slope(self, name, direction):
        """Of the loss. None where it has a kink or a jump nearby."""
        far_back, back, here, ahead, far_ahead = (
            self.loss(name, k * NUDGE * direction) for k in range(-2, 3)
        )
        slope = (ahead - back) / (2 * NUDGE)
        one_sided = np.array([4 * ahead - 3 * here - far_ahead, 3 * here - 4 * back + far_back]) / (2 * NUDGE)
        return (
            slope
            if np.all(np.abs(one_sided - slope) < 0.3 * GRADIENT_TOLERANCE * (abs(slope) + 1e-2))
            else None
        )


def state_difference(world, states, result):
    for step, state in enumerate(states, start=1):
        for part, theirs in state.items():
            ours = np.array(result[part][step], float)
            error = np.linalg.norm(ours - theirs)
            if not error <= STATE_TOLERANCE * (np.linalg.norm(theirs - world[part]) + 1e-2):
                worst = np.argmax(np.abs(ours - theirs))
                return f"{part}[{worst}] after step {step}: {ours[worst]} != {theirs[worst]}"
    return None


def motion_differences(model, worlds, results, tally):
    """What differs, as {check: description}. `tally` counts the comparisons made."""
    data, rng, differences = mujoco.MjData(model), np.random.default_rng(0), {}
    for index, (world, result) in enumerate(zip(worlds, results, strict=True)):
        reference = Reference(model, data, world)
        states = reference.states()
        if states is None:
            continue
        tally["rollouts"] += 1
        if text := state_difference(world, states, result):
            differences.setdefault("step", f"world {index}: {text}")
            continue
        for name, shape in (("qpos", model.nv), ("qvel", model.nv), ("ctrl", (STEPS, model.nu))):
            direction = rng.normal(size=shape)
            theirs = reference.slope(name, direction) if direction.size else None
            if theirs is None:
                continue
            tally["gradients"] += 1
            ours = np.sum(np.array(result["gradient"][name], float).reshape(direction.shape) * direction)
            if not abs(ours - theirs) <= GRADIENT_TOLERANCE * (abs(theirs) + 1e-2):
                differences.setdefault("gradient", f"world {index}: along {name}, {ours} != {theirs}")
    return differences
