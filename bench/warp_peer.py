"""MuJoCo Warp's time for the rollouts of `kinegraph bench`, from the start states that it saved."""

from typing import Any

import mujoco_warp
import numpy as np
import warp
from workload import HORIZON, Workload, median_seconds

STATE_FIELDS = ("qpos", "qvel", "act", "qacc_warmstart")


def rollout_ms(workload: Workload, starts: Any, worlds: int, room: tuple[int, int]) -> tuple[float, float]:
    """Also gives the contacts of a world at the last step. `room` is nconmax and njmax.

    The whole rollout is one CUDA Graph, as Kinegraph's is.
    """
    model = mujoco_warp.put_model(workload.model)
    model.opt.warn_overflow = False  # it would print at each step that reaches a file's limit on iterations
    data = mujoco_warp.make_data(workload.model, nworld=worlds, nconmax=room[0], njmax=room[1])

    def on_device(values: Any) -> Any:
        return warp.array(values.astype(np.float32), dtype=float)

    copies = np.arange(worlds) % len(starts["qpos"])
    first = {name: on_device(starts[name][copies]) for name in STATE_FIELDS if starts[name].size}
    controls = [on_device(step) for step in workload.controls(worlds, HORIZON).swapaxes(0, 1)]

    mujoco_warp.step(model, data)  # compiles
    with warp.ScopedCapture() as capture:
        for name, values in first.items():
            warp.copy(getattr(data, name), values)
        for control in controls:
            warp.copy(data.ctrl, control)
            mujoco_warp.step(model, data)

    def replay() -> None:
        warp.capture_launch(capture.graph)
        warp.synchronize()

    return 1000 * median_seconds(replay), float(data.nacon.numpy()[0]) / worlds
