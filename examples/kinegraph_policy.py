"""Drives stock MuJoCo with a policy from `kinegraph train`. It needs only NumPy and MuJoCo.

policy = Policy("run.npz")
while True:
    data.ctrl[:] = policy(model, data)
    mujoco.mj_step(model, data)

If the task steers mocap bodies, each call also moves those in `data`.
"""

import math
from typing import Any

import mujoco
import numpy as np

STATE, SINE, COSINE, AXIS, PREVIOUS_ACTION, GAIT_SINE, GAIT_COSINE, COMMAND = range(8)


class Policy:
    def __init__(self, file: str) -> None:
        with np.load(file) as run:
            if "policy_weights" not in run:
                raise ValueError(f"{file} holds no policy; `kinegraph train` makes one")
            if run["format_version"] > 2:
                raise ValueError(f"{file} is of a newer format than this script")
            widths, weights = run["policy_widths"].astype(int), run["policy_weights"]
            self.features = run["policy_features"].astype(int)
            self.mean, variance = run["policy_statistics"].reshape(-1, 2).T
            actuators, self.action_scale, self.middle, self.half = run["policy_actions"].T
            self.rest = run["policy_rest"]
            self.first_action = run.get("policy_first_action", np.zeros(len(actuators)))
            self.interval, self.gait_period, self.spline = run["policy_timing"]
            self._speed = float(run["policy_speed"][0])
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
        return self._speed

    @speed.setter
    def speed(self, value: float) -> None:
        if COMMAND not in self.features[:, 0]:
            raise ValueError("this policy follows no command; train it with the key policy.speeds")
        self._speed = value

    def __call__(self, model: Any, data: Any) -> Any:
        """The controls for the next mj_step. It decides once an interval, and when time goes back."""
        self.steer(data)
        if data.time < self.decided_at:
            self.action, self.decided_at = self.first_action, -math.inf
        if data.time - self.decided_at > self.interval - model.opt.timestep / 2:
            self.action_before, self.action, self.decided_at = self.action, self.decide(data), data.time
        blend = (data.time + model.opt.timestep - self.decided_at) / self.interval if self.spline else 1
        ctrl = self.rest.copy()
        ctrl[self.actuators] += self.action_scale * (blend * self.action + (1 - blend) * self.action_before)
        control, position, speed = self.servos[:, :3].T.astype(int)
        stiffness, damping = self.servos[:, 3:].T
        ctrl[control] = stiffness * (ctrl[control] - data.qpos[position]) - damping * data.qvel[speed]
        self.rates = ctrl[model.nu :]
        return ctrl[: model.nu]

    def steer(self, data: Any) -> None:
        """Moves the steered mocap bodies on by the time since the last call."""
        elapsed, self.steered_at = data.time - self.steered_at, data.time
        self.steering = self.steering + elapsed * self.rates if elapsed >= 0 else np.zeros_like(self.steering)
        first = 0
        for row in self.steered:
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
        return self.middle + self.half * np.tanh(self.layers[-1] @ values)[: len(self.half)]

    def feature(self, state: Any, time: float, kind: int, address: int, part: int) -> float:
        if kind == AXIS:
            matrix, quat = np.empty(9), state[address : address + 4]
            mujoco.mju_quat2Mat(matrix, quat / np.linalg.norm(quat))
            return float(matrix.reshape(3, 3)[part % 3, 0 if part < 3 else 2])
        if kind == PREVIOUS_ACTION:
            return float(self.action[address])
        if kind == COMMAND:
            return self.speed
        value = (
            2 * math.pi * time / self.gait_period
            if kind in (GAIT_SINE, GAIT_COSINE)
            else float(state[address])
        )
        return value if kind == STATE else math.sin(value) if kind in (SINE, GAIT_SINE) else math.cos(value)
