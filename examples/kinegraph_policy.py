"""Drives stock MuJoCo with a policy from `kinegraph train`. It needs only NumPy and MuJoCo.

policy = Policy("run.npz")
while True:
    data.ctrl[:] = policy(model, data)
    mujoco.mj_step(model, data)

If the task moves mocap bodies, each call also moves those in `data`. A joystick's policy follows
`policy.command`. An observation that is an expression needs a function f(model, data), given as in
Policy(file, {NAME: f}).
"""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

STATE, SINE, COSINE, AXIS, PREVIOUS_ACTION, GAIT_SINE, GAIT_COSINE, COMMAND, OBSERVED, TIME = range(10)
LEAST_COMMAND = 0.1  # under which the phase may pause
Reading = Callable[[Any, Any], Any]


class Senses:
    """The task's observations that read the robot, and their latest values."""

    def __init__(self, run: Any, own: dict[str, Reading]) -> None:
        import tomllib  # from Python 3.11 on, which other policies do not need

        listed = tomllib.loads(run["task"].item().decode()).get("observation", [])
        cues = ("command", "phase", "clock")
        self.listed = [it for it in listed if not it.get("critic_only") and it["name"] not in cues]
        if missing := [it["name"] for it in self.listed if "expression" in it and it["name"] not in own]:
            raise ValueError(
                f"the policy observes expressions, so it needs a function for {', '.join(missing)}"
            )
        self.own, self.root = own, int(run["policy_root"])
        self.positions, self.speeds = run["policy_joints"][:, :2].T.astype(int)
        self.rests = run["policy_joints"][:, 2]
        self.history: deque[Any] = deque(maxlen=max((it.get("history", 1) for it in self.listed), default=1))

    def read(self, model: Any, data: Any, action: Any) -> None:
        mujoco.mj_forward(model, data)
        velocity = np.empty(6)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, self.root, velocity, 1)
        known = {
            "base_ang_vel": velocity[:3],
            "base_lin_vel": velocity[3:],
            "projected_gravity": -data.xmat[self.root, 6:],
            "heading": data.xmat[self.root, [0, 3]],
            "joint_pos": data.qpos[self.positions] - self.rests,
            "joint_vel": data.qvel[self.speeds],
            "actions": action,
        }
        for it in self.listed:
            if "sensor" in it:
                name = it["sensor"]
                known[it["name"]] = data.sensor(int(name[1:]) if name.startswith("#") else name).data
        known |= {name: function(model, data) for name, function in self.own.items()}
        self.history.appendleft(np.concatenate([[], *(np.ravel(known[it["name"]]) for it in self.listed)]))

    def value(self, row: int, lag: int) -> float:
        return float(self.history[min(lag, len(self.history) - 1)][row])


class Policy:
    def __init__(self, file: str, observations: dict[str, Reading] | None = None) -> None:
        with np.load(file) as run:
            if "policy_weights" not in run:
                raise ValueError(f"{file} holds no policy; `kinegraph train` makes one")
            if run["format_version"] > 2:
                raise ValueError(f"{file} is of a newer format than this script")
            widths, weights = run["policy_widths"].astype(int), run["policy_weights"]
            self.features = run["policy_features"].astype(int)
            self.mean, variance = run["policy_statistics"].reshape(-1, 2).T
            actuators, self.action_scale, self.middle, self.half = run["policy_actions"].T
            self.bounds = run.get("policy_bounds", np.array([-math.inf, math.inf])).T
            self.rest = run["policy_rest"]
            self.first_action = run.get("policy_first_action", np.zeros(len(actuators)))
            self.interval, self.gait_period, self.spline = run["policy_timing"]
            # Forward and sideways in m/s, and turning in rad/s.
            self.command: Any = np.array([run["policy_speed"][0], 0, 0])
            self.senses = Senses(run, observations or {}) if "policy_root" in run else None
            self.seconds = float(run["policy_seconds"][0]) if "policy_seconds" in run else math.inf
            self.guess = run.get("policy_guess", np.zeros((1, len(actuators))))
            self.waypoints = run.get("policy_waypoints", np.empty((1, 0)))
            self.servos = run.get("policy_servos", np.empty((0, 5)))
            self.steered = run["policy_mocap"] if "policy_mocap" in run else np.empty((0, 15))
        # The steered bodies' shifts and rotation vectors from their first poses, and the rates of those.
        self.steering = self.rates = np.zeros(int(self.steered[:, 1].sum()))
        self.steered_at = math.inf
        self.actuators = actuators.astype(int)
        self.feature_scale = 1 / np.sqrt(variance + 1e-3)
        ends = np.cumsum(widths[1:] * widths[:-1])
        self.layers = [
            part.reshape(rows, -1)
            for part, rows in zip(np.split(weights, ends[:-1]), widths[1:], strict=True)
        ]
        self.action = self.action_before = self.first_action
        self.decided_at = -math.inf

    @property
    def speed(self) -> float:
        """The commanded speed, in m/s."""
        return float(self.command[0])

    @speed.setter
    def speed(self, value: float) -> None:
        if COMMAND not in self.features[:, 0]:
            raise ValueError("this policy follows no command; train it with the key policy.speeds")
        self.command = np.array([value, *self.command[1:]])

    def __call__(self, model: Any, data: Any) -> Any:
        """The controls for the next mj_step. It decides once an interval, and when time goes back."""
        self.steer(model, data)
        if data.time < self.decided_at:
            self.action, self.decided_at = self.first_action, -math.inf
            if self.senses:
                self.senses.history.clear()
        if data.time - self.decided_at > self.interval - model.opt.timestep / 2:
            if self.senses:
                self.senses.read(model, data, self.action)
            self.action_before, self.action, self.decided_at = self.action, self.decide(data), data.time
        blend = (data.time + model.opt.timestep - self.decided_at) / self.interval if self.spline else 1
        ctrl = self.rest.copy()
        ctrl[self.actuators] += self.action_scale * (blend * self.action + (1 - blend) * self.action_before)
        control, position, speed = self.servos[:, :3].T.astype(int)
        stiffness, damping = self.servos[:, 3:].T
        ctrl[control] = stiffness * (ctrl[control] - data.qpos[position]) - damping * data.qvel[speed]
        self.rates = ctrl[model.nu :]
        return ctrl[: model.nu]

    def steer(self, model: Any, data: Any) -> None:
        """Moves the mocap bodies along their waypoints, or on by the time since the last call."""
        poses = self.waypoints[min(round(data.time / model.opt.timestep), len(self.waypoints) - 1)].reshape(
            -1, 7
        )
        bodies = self.steered[: len(poses), 0].astype(int)
        data.mocap_pos[bodies], data.mocap_quat[bodies] = poses[:, :3], poses[:, 3:]
        elapsed, self.steered_at = data.time - self.steered_at, data.time
        self.steering = self.steering + elapsed * self.rates if elapsed >= 0 else np.zeros_like(self.steering)
        first = 0
        for row in self.steered[len(poses) :]:
            (body, axes), (pos, quat, low, high) = row[:2].astype(int), np.split(row[2:], [3, 7, 10])
            shift, turn = np.split(self.steering[first : first + axes], [3])
            first += axes
            shift[:], turn[:] = np.clip(shift, low - pos, high - pos), np.clip(turn, -math.pi, math.pi)
            rotation = np.array([1.0, 0, 0, 0])
            if axes > 3:
                mujoco.mju_quatIntegrate(rotation, turn, 1)
            data.mocap_pos[body] = pos + shift
            mujoco.mju_mulQuat(data.mocap_quat[body], rotation, quat)

    def decide(self, data: Any) -> Any:
        state = np.concatenate([data.qpos, data.qvel, data.act, self.steering])
        seen = np.array([self.feature(state, data.time, *feature) for feature in self.features])
        values = np.zeros(self.layers[0].shape[1])
        values[: len(seen)] = np.clip((seen - self.mean) * self.feature_scale, -10, 10)
        values[-1] = 1
        for layer in self.layers[:-1]:
            values = layer @ values
            values /= 1 - np.minimum(values, 0)
        guess = self.guess[min(round(data.time / self.interval), len(self.guess) - 1)]
        action = guess + self.middle + self.half * np.tanh(self.layers[-1] @ values)[: len(self.half)]
        return np.clip(action, *self.bounds)

    def feature(self, state: Any, time: float, kind: int, address: int, part: int) -> float:
        if kind == AXIS:
            matrix, quat = np.empty(9), state[address : address + 4]
            mujoco.mju_quat2Mat(matrix, quat / np.linalg.norm(quat))
            return float(matrix.reshape(3, 3)[part % 3, 0 if part < 3 else 2])
        if kind == PREVIOUS_ACTION:
            return float(self.action[address])
        if kind == COMMAND:
            return float(self.command[address])
        if kind == OBSERVED and self.senses:
            return self.senses.value(address, part)
        if kind == TIME:
            elapsed = min(time / self.seconds, 1)
            return (math.sin, math.cos)[part - 1](2 * math.pi * address * elapsed) if part else elapsed
        if kind in (GAIT_SINE, GAIT_COSINE) and part and np.linalg.norm(self.command) < LEAST_COMMAND:
            return 0
        value = (
            2 * math.pi * time / self.gait_period
            if kind in (GAIT_SINE, GAIT_COSINE)
            else float(state[address])
        )
        return value if kind == STATE else math.sin(value) if kind in (SINE, GAIT_SINE) else math.cos(value)
