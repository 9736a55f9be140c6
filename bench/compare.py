"""Prints the tables of docs/performance.md: Kinegraph beside MuJoCo C and MJX, on this machine.

    python bench/compare.py build/kinegraph humanoid=PATH.xml cheetah=PATH.xml ... --mjx humanoid cheetah

All run the workload of `kinegraph bench`. The GPU's tables are left out where there is no GPU.
"""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
from workload import HORIZON, STARTS, STATE, Workload, median_seconds


@dataclass
class MujocoTimes:
    """Microseconds on one thread."""

    step: float
    jacobian: float


def time_mujoco(workload: Workload) -> MujocoTimes:
    model, data = workload.model, mujoco.MjData(workload.model)
    controls = workload.controls(STARTS, HORIZON)
    size = 2 * model.nv + model.na
    by_state, by_control = np.empty((size, size)), np.empty((size, model.nu))

    def jacobians() -> None:
        for start, control in zip(workload.starts, controls[:, 0], strict=True):
            mujoco.mj_setState(model, data, start, STATE)
            data.ctrl = control
            mujoco.mjd_transitionFD(model, data, 1e-6, False, by_state, by_control, None, None)

    return MujocoTimes(workload.step_us(), 1e6 * median_seconds(jacobians) / STARTS)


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

    def by_mode(result: dict[str, Any], key: str, scale: float) -> str:
        modes = (result.get(f"graph_{mode}") for mode in ("off", "on", "fused"))
        return " / ".join(f"{scale * times[key]:.3g}" if times else "-" for times in modes)

    return {
        "Forward, 8192 worlds, M steps/s": f"{1 / step_us(most, 'forward_ms'):.1f}",
        "The same, over one thread of MuJoCo C": f"{peer.step / step_us(most, 'forward_ms'):.0f}",
        "With gradient, 4096 worlds, M steps/s": f"{1 / step_us(many, 'gradient_ms'):.1f}",
        "Its memory, MB": f"{many['memory_mb']:.0f}",
        "Start to its first gradient, s": f"{many['first_result_s']:.2f}",
        "With gradient, 64 worlds, ms: graph off / on / fused": by_mode(few, "gradient_ms", 1),
        "One world, a forward step, µs: off / on / fused": by_mode(one, "forward_ms", 1000 / HORIZON),
    }


def mjx_columns(workloads: dict[str, Workload]) -> dict[str, dict[str, str]]:
    import mjx_peer  # JAX takes most of the GPU's memory, so it comes last

    cases = {
        "Forward, 8192 worlds, M steps/s": (8192, False),
        "With gradient, 4096 worlds, M steps/s": (4096, True),
    }
    runs = {
        (name, row): mjx_peer.prepare(workload, *case)
        for name, workload in workloads.items()
        for row, case in cases.items()
    }
    with ThreadPoolExecutor() as pool:  # each takes up to a minute to compile
        list(pool.map(lambda run: run(), runs.values()))
    return {
        name: {
            row: f"{worlds * HORIZON / 1e6 / median_seconds(runs[name, row]):.2f}"
            for row, (worlds, _) in cases.items()
        }
        for name in workloads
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
    parser.add_argument("--mjx", nargs="+", default=[], metavar="NAME", help="time MJX on these models too")
    arguments = parser.parse_args()
    if not all("=" in model for model in arguments.models):
        parser.error("give each model as NAME=PATH")
    paths = dict(model.split("=", 1) for model in arguments.models)
    if not set(arguments.mjx) <= set(paths):
        parser.error("--mjx takes the names of models")
    program, first = arguments.kinegraph, next(iter(paths.values()))

    workloads = {name: Workload(path) for name, path in paths.items()}
    peers = {name: time_mujoco(workload) for name, workload in workloads.items()}
    default, cpu = bench(program, first, 1), bench(program, first, 1, "--device", "cpu")
    if default["device"] != "cpu":
        columns = {name: gpu_column(program, path, peers[name]) for name, path in paths.items()}
        print_table(default["device_name"], columns)
    columns = {name: cpu_column(program, path, peers[name]) for name, path in paths.items()}
    print_table(f"{cpu['device_name']}, one thread", columns)
    if arguments.mjx:
        print_table("MJX", mjx_columns({name: workloads[name] for name in arguments.mjx}))


if __name__ == "__main__":
    main()
