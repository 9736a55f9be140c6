"""Prints the tables of docs/performance.md: Kinegraph beside MuJoCo C, MuJoCo Warp and MJX, on this machine.

    python bench/compare.py build/kinegraph humanoid=PATH.xml ... --warp humanoid=24,128 --mjx humanoid

All run the workload of `kinegraph bench`. The GPU's tables are left out where there is no GPU.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
from workload import HORIZON, STARTS, STATE, Workload, median_seconds

MANY_WORLDS = 8192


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


def gpu_column(program: str, path: str, workload: Workload, room: tuple[int, int] | None) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        many = bench(program, path, MANY_WORLDS, "--save-starts", f"{folder}/starts.npz")
        starts = dict(np.load(f"{folder}/starts.npz"))
    one = bench(program, path, 1)

    def by_mode(result: dict[str, Any], scale: float) -> str:
        return " / ".join(
            f"{scale * result[f'graph_{mode}']['forward_ms']:.3g}" for mode in ("off", "on", "fused")
        )

    column = {
        f"Forward, {MANY_WORLDS} worlds, ms": f"{many['forward_ms']:.3g}",
        "The same, graph off / on / fused": by_mode(many, 1),
        "With its gradient, ms": f"{many['gradient_ms']:.3g}",
        "Its memory, MB": f"{many['memory_mb']:.0f}",
        "Start to the first gradient, s": f"{many['first_result_s']:.2f}",
        "One world, a step, µs": f"{step_us(one, 'forward_ms'):.0f}",
        "The same, off / on / fused": by_mode(one, 1000 / HORIZON),
    }
    if room is None:
        return column
    import warp_peer

    ms, contacts = warp_peer.rollout_ms(workload, starts, MANY_WORLDS, room)
    return column | {
        "MuJoCo Warp, forward, ms": f"{ms:.3g}",
        "Its time over our forward, and over our gradient": (
            f"{ms / many['forward_ms']:.1f}, {ms / many['gradient_ms']:.1f}"
        ),
        "Contacts a world: its last step, our mean": f"{contacts:.1f}, {many['mean_contacts']:.1f}",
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
    for row in max(columns.values(), key=len):
        print(f"| {row} | {' | '.join(column.get(row, '-') for column in columns.values())} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinegraph")
    parser.add_argument("models", nargs="+", metavar="NAME=PATH")
    parser.add_argument("--mjx", nargs="+", default=[], metavar="NAME", help="time MJX on these models too")
    parser.add_argument("--warp", nargs="+", default=[], metavar="NAME=NCONMAX,NJMAX", help="and MuJoCo Warp")
    arguments = parser.parse_args()
    if not all(re.fullmatch(r"[^=,]+=\d+,\d+", peer) for peer in arguments.warp):
        parser.error("--warp takes NAME=NCONMAX,NJMAX")
    fields = (re.split("[=,]", peer) for peer in arguments.warp)
    rooms = {name: (int(contacts), int(rows)) for name, contacts, rows in fields}
    if not all("=" in model for model in arguments.models):
        parser.error("give each model as NAME=PATH")
    paths = dict(model.split("=", 1) for model in arguments.models)
    if not {*arguments.mjx, *rooms} <= set(paths):
        parser.error("--mjx and --warp take the names of models")
    program, first = arguments.kinegraph, next(iter(paths.values()))

    workloads = {name: Workload(path) for name, path in paths.items()}
    default, cpu = bench(program, first, 1), bench(program, first, 1, "--device", "cpu")
    if default["device"] != "cpu":
        columns = {
            name: gpu_column(program, path, workloads[name], rooms.get(name)) for name, path in paths.items()
        }
        print_table(default["device_name"], columns)
    columns = {name: cpu_column(program, path, time_mujoco(workloads[name])) for name, path in paths.items()}
    print_table(f"{cpu['device_name']}, one thread", columns)
    if arguments.mjx:
        print_table("MJX", mjx_columns({name: workloads[name] for name in arguments.mjx}))


if __name__ == "__main__":
    main()
