"""Prints the tables of docs/performance.md: Kinegraph beside MuJoCo C, on this machine.

    .env/bin/python bench/compare.py build/kinegraph humanoid=PATH.xml cheetah=PATH.xml ...

Both run the workload of `kinegraph bench`. The GPU's table is left out where there is no GPU.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mujoco
import mujoco.rollout
import numpy as np

HORIZON = 32
STARTS = 64
SETTLE_SECONDS = 1.5
MEASURED_SECONDS = 0.5


@dataclass
class MujocoTimes:
    """Microseconds on one thread."""

    step: float
    jacobian: float


def median_seconds(work: Callable[[], object]) -> float:
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < MEASURED_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_mujoco(path: str) -> MujocoTimes:
    model = mujoco.MjModel.from_xml_path(path)
    if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    data, random = mujoco.MjData(model), np.random.default_rng(0)
    kind = mujoco.mjtState.mjSTATE_FULLPHYSICS
    rest = np.empty(mujoco.mj_stateSize(model, kind))
    mujoco.mj_getState(model, data, rest, kind)

    def controls(steps: int) -> Any:
        return random.uniform(*model.actuator_ctrlrange.T, (STARTS, steps, model.nu))

    settling = controls(round(SETTLE_SECONDS / model.opt.timestep))
    starts = mujoco.rollout.rollout(model, data, rest, settling)[0][:, -1].copy()
    timed = controls(HORIZON)
    rollouts = median_seconds(lambda: mujoco.rollout.rollout(model, data, starts, timed))

    size = 2 * model.nv + model.na
    by_state, by_control = np.empty((size, size)), np.empty((size, model.nu))

    def jacobians() -> None:
        for start, control in zip(starts, timed[:, 0], strict=True):
            mujoco.mj_setState(model, data, start, kind)
            data.ctrl = control
            mujoco.mjd_transitionFD(model, data, 1e-6, False, by_state, by_control, None, None)

    return MujocoTimes(1e6 * rollouts / (STARTS * HORIZON), 1e6 * median_seconds(jacobians) / STARTS)


def bench(program: str, path: str, worlds: int, *flags: str) -> dict[str, Any]:
    command = [program, "bench", path, "--worlds", str(worlds), "--horizon", str(HORIZON), "--json", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def step_us(result: dict[str, Any], key: str) -> float:
    return float(1000 * result[key] / (result["worlds"] * result["horizon"]))


def gpu_column(program: str, path: str, peer: MujocoTimes) -> dict[str, str]:
    one, few, many, most = (bench(program, path, worlds) for worlds in (1, 64, 4096, 8192))
    return {
        "Forward, 8192 worlds, M steps/s": f"{1 / step_us(most, 'forward_ms'):.1f}",
        "The same, in threads of MuJoCo C": f"{peer.step / step_us(most, 'forward_ms'):.0f}",
        "With gradient, 4096 worlds, M steps/s": f"{1 / step_us(many, 'gradient_ms'):.1f}",
        "Its memory, MB": f"{many['memory_mb']:.0f}",
        "Start to its first gradient, s": f"{many['first_result_s']:.2f}",
        "With gradient, 64 worlds, ms": f"{few['gradient_ms']:.2f}",
        "The same, graph off": f"{few['graph_off']['gradient_ms']:.2f}",
        "One world, a forward step, µs": f"{step_us(one, 'forward_ms'):.0f}",
    }


def cpu_column(program: str, path: str, peer: MujocoTimes) -> dict[str, str]:
    single, double = (
        bench(program, path, STARTS, "--device", "cpu", "--threads", "1", "--precision", precision)
        for precision in ("f32", "f64")
    )
    cores = len(os.sched_getaffinity(0))
    spread = bench(program, path, STARTS * cores, "--device", "cpu")
    return {
        "MuJoCo C, a step, µs": f"{peer.step:.1f}",
        "Kinegraph f32, a step, µs": f"{step_us(single, 'forward_ms'):.1f}",
        "Kinegraph f64, a step, µs": f"{step_us(double, 'forward_ms'):.1f}",
        "MuJoCo C, `mjd_transitionFD`, µs": f"{peer.jacobian:.0f}",
        "Kinegraph f32, a step with its gradient, µs": f"{step_us(single, 'gradient_ms'):.1f}",
        f"Gain on {cores} threads": f"{step_us(single, 'gradient_ms') / step_us(spread, 'gradient_ms'):.1f}",
    }


def print_table(title: str, columns: dict[str, dict[str, str]]) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinegraph")
    parser.add_argument("models", nargs="+", metavar="NAME=PATH")
    arguments = parser.parse_args()
    if not all("=" in model for model in arguments.models):
        parser.error("give each model as NAME=PATH")
    paths = dict(model.split("=", 1) for model in arguments.models)
    program, first = arguments.kinegraph, next(iter(paths.values()))

    peers = {name: time_mujoco(path) for name, path in paths.items()}
    default, cpu = bench(program, first, 1), bench(program, first, 1, "--device", "cpu")
    if default["device"] != "cpu":
        columns = {name: gpu_column(program, path, peers[name]) for name, path in paths.items()}
        print_table(default["device_name"], columns)
    columns = {name: cpu_column(program, path, peers[name]) for name, path in paths.items()}
    print_table(f"{cpu['device_name']}, one thread", columns)


if __name__ == "__main__":
    main()
