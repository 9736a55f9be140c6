"""The workload of `kinegraph bench` and its way of timing, for other simulators."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import mujoco
import mujoco.rollout
import numpy as np

HORIZON = 32
STARTS = 64
SETTLE_SECONDS = 1.5
MEASURED_SECONDS = 0.5
STATE = mujoco.mjtState.mjSTATE_FULLPHYSICS


class Workload:
    """A model under Euler in place of RK4, and the states that random controls bring it to."""

    def __init__(self, path: str, starts: int = STARTS) -> None:
        self.model = model = mujoco.MjModel.from_xml_path(path)
        if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
            model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
        self.random = np.random.default_rng(0)
        data, rest = mujoco.MjData(model), np.empty(mujoco.mj_stateSize(model, STATE))
        mujoco.mj_getState(model, data, rest, STATE)
        settling = self.controls(starts, round(SETTLE_SECONDS / model.opt.timestep))
        self.starts = mujoco.rollout.rollout(model, data, rest, settling)[0][:, -1].copy()

    def step_us(self) -> float:
        """Of MuJoCo, on one thread."""
        data, controls = mujoco.MjData(self.model), self.controls(len(self.starts), HORIZON)
        seconds = median_seconds(lambda: mujoco.rollout.rollout(self.model, data, self.starts, controls))
        return 1e6 * seconds / (len(self.starts) * HORIZON)

    def controls(self, worlds: int, steps: int) -> Any:
        low, high = self.model.actuator_ctrlrange.T
        return self.random.uniform(low, high, (worlds, steps, self.model.nu))


def median_seconds(work: Callable[[], object]) -> float:
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < MEASURED_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
