"""Plays a saved run in stock MuJoCo, with the run's tracking feedback.

python examples/play_run.py RUN.npz              in MuJoCo's viewer
python examples/play_run.py RUN.npz --headless   prints how closely MuJoCo followed
"""

import argparse
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

Run = dict[str, NDArray[Any]]
# Older runs keep the model's absolute paths. They must lead to the unpacked files too.
ABSOLUTE_PATH = re.compile(rb"""\b(file\w*|meshdir|texturedir|assetdir)\s*=\s*["'](?=/)""")


def load_model(run: Run) -> mujoco.MjModel:
    """Unpacks the files that the run carries, laid out as they were, and loads them."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, *["up"] * 16).resolve()

        def place(name: str) -> Path:
            path = Path(home, run[name].item().decode(errors="replace").lstrip("/")).resolve()
            if not path.is_relative_to(Path(folder).resolve()):
                raise SystemExit(f"{name} leads out of the folder that it is unpacked in")
            return path

        for index in range(run["model_files"].item()):
            path, content = place(f"model_file_{index}_path"), run[f"model_file_{index}"].tobytes()
            if b"<mujoco" in content:
                content = ABSOLUTE_PATH.sub(lambda start: start[0] + bytes(home), content)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        model = mujoco.MjModel.from_xml_path(str(place("model_path")))
    integrator = run["integrator"].item().decode().upper()
    model.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator}")
    return model


def follow(model: mujoco.MjModel, data: mujoco.MjData, run: Run) -> Iterator[float]:
    """Steps through the run; yields the largest error in a joint position before each step."""
    mujoco.mj_resetData(model, data)
    data.qpos[:], data.qvel[:], data.act[:] = run["qpos"][0], run["qvel"][0], run["act"][0]
    offset = np.zeros(model.nv)
    for t, ctrl in enumerate(run["ctrl"]):
        mujoco.mj_differentiatePos(model, offset, 1, run["qpos"][t], data.qpos)
        error = np.concatenate([offset, data.qvel - run["qvel"][t], data.act - run["act"][t]])
        data.ctrl[:] = ctrl + run["gain"][t] @ error
        mujoco.mj_step(model, data)
        yield float(np.abs(offset).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("--headless", action="store_true")
    options = parser.parse_args()
    with np.load(options.run) as file:
        run = dict(file)
    model = load_model(run)
    data = mujoco.MjData(model)
    if options.headless:
        print(f"Largest error in a joint position: {max(follow(model, data, run)):.3g}")
        return

    from mujoco import viewer

    with viewer.launch_passive(model, data) as window:
        while window.is_running():
            for _ in follow(model, data, run):
                window.sync()
                time.sleep(model.opt.timestep)


if __name__ == "__main__":
    main()
