"""Times large scenes on one thread, beside MuJoCo C.

    python bench/scenes.py build/kinegraph ROBOT.xml

ROBOT is a model whose first body is a free one; the scene has ten copies of that body.
"""

import argparse
import math
import tempfile
from pathlib import Path

import mujoco
from compare import bench, print_table, step_us
from workload import Workload

WORLDS = 4
TURNS = 3  # the least time of each counts
FLOOR = '<geom type="plane" size="0 0 1"/>'


def scene(bodies: str, head: str = "") -> str:
    return f"<mujoco>{head}<worldbody>{FLOOR}{bodies}</worldbody></mujoco>"


def box(x: float, y: float, z: float) -> str:
    return f'<body pos="{x} {y} {z}"><freejoint/><geom type="box" size=".05 .05 .05"/></body>'


def loose_boxes(count: int) -> str:
    side = math.ceil(math.sqrt(count))
    return scene("".join(box(0.3 * (i % side), 0.3 * (i // side), 0.06) for i in range(count)))


def pyramid(levels: int) -> str:
    """Each box rests on four, so that all are one island."""
    places = [(i, j, k) for k in range(levels) for i in range(levels - k) for j in range(levels - k)]
    return scene("".join(box(0.11 * (i + k / 2), 0.11 * (j + k / 2), 0.05 + 0.1 * k) for i, j, k in places))


def crowd(robot: Path, count: int) -> str:
    model = mujoco.MjModel.from_xml_path(str(robot))
    head = f'<option timestep="{model.opt.timestep}"/><asset><model name="robot" file="{robot}"/></asset>'
    copy = '<frame pos="0 {} 0"><attach model="robot" body="{}" prefix="{}/"/></frame>'
    return scene("".join(copy.format(3 * i, model.body(1).name, i) for i in range(count)), head)


def column(program: str, path: str) -> dict[str, str]:
    workload, turns = Workload(path, WORLDS), []
    for _ in range(TURNS):
        ours = bench(program, path, WORLDS, "--device", "cpu", "--threads", "1")
        turns.append((workload.step_us(), step_us(ours, "forward_ms"), step_us(ours, "gradient_ms")))
    rows = ("MuJoCo C, a step, µs", "Kinegraph, a step, µs", "The same with its gradient")
    return {row: f"{min(times):.0f}" for row, times in zip(rows, zip(*turns, strict=True), strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinegraph")
    parser.add_argument("robot", type=Path)
    arguments = parser.parse_args()
    scenes = {f"{count} boxes": loose_boxes(count) for count in (30, 100, 300)}
    scenes |= {"A pile of 55": pyramid(5), "10 robots": crowd(arguments.robot.resolve(), 10)}
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.xml")
        for name, text in scenes.items():
            path.write_text(text)
            columns[name] = column(arguments.kinegraph, str(path))
    print_table("One thread", columns)


if __name__ == "__main__":
    main()
