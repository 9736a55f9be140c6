"""Plays a saved run in stock MuJoCo, with the run's tracking feedback.

python examples/play_run.py RUN.npz              in MuJoCo's viewer
python examples/play_run.py RUN.npz --headless   only judges it

It prints how closely MuJoCo followed, and exits with status 1 if the replay went astray.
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


def follow(model: mujoco.MjModel, data: mujoco.MjData, run: Run) -> Iterator[NDArray[np.float64]]:
    """Steps through the run; yields each degree of freedom's distance from it after each step."""
    mujoco.mj_resetData(model, data)
    data.qpos[:], data.qvel[:], data.act[:] = run["qpos"][0], run["qvel"][0], run["act"][0]
    # These have a row a step only if some mocap body moves.
    steps = len(run["ctrl"])
    mocap_pos = np.broadcast_to(run.get("mocap_pos", data.mocap_pos), (steps, model.nmocap, 3))
    mocap_quat = np.broadcast_to(run.get("mocap_quat", data.mocap_quat), (steps, model.nmocap, 4))
    low, high = run.get("ctrl_low", -np.inf), run.get("ctrl_high", np.inf)
    offset = np.zeros(model.nv)
    for t, ctrl in enumerate(run["ctrl"]):
        error = np.concatenate([offset, data.qvel - run["qvel"][t], data.act - run["act"][t]])
        data.ctrl[:] = np.clip(ctrl + run["gain"][t] @ error, low, high)
        data.mocap_pos[:], data.mocap_quat[:] = mocap_pos[t], mocap_quat[t]
        mujoco.mj_step(model, data)
        mujoco.mj_differentiatePos(model, offset, 1, run["qpos"][t + 1], data.qpos)
        yield np.abs(offset)


def tolerances(model: mujoco.MjModel, run: Run) -> NDArray[np.float64]:
    """By degree of freedom: a quarter of a radian, or a centimetre and a twentieth of the longest travel."""
    kinds = model.jnt_type[model.dof_jntid]
    place = np.arange(model.nv) - model.jnt_dofadr[model.dof_jntid]
    slides = (kinds == mujoco.mjtJoint.mjJNT_SLIDE) | ((kinds == mujoco.mjtJoint.mjJNT_FREE) & (place < 3))
    positions = run["qpos"][:, (model.jnt_qposadr[model.dof_jntid] + place)[slides]]
    return np.where(slides, 0.01 + 0.05 * np.ptp(positions, axis=0).max(initial=0), 0.25)


def judge(model: mujoco.MjModel, data: mujoco.MjData, run: Run, slack: float) -> None:
    """Exits with status 1 if the replay goes astray."""
    errors, allowed = np.array(list(follow(model, data, run))), slack * tolerances(model, run)
    print(f"Largest error in a joint position: {errors.max():.3g}")
    # MuJoCo starts again from qpos0 when a state blows up.
    if data.warning.number[mujoco.mjtWarning.mjWARN_BADQPOS :].any():
        raise SystemExit("The replay went astray: MuJoCo met numbers that it cannot go on from.")
    for t, dof in np.argwhere(~(errors <= allowed))[:1]:
        joint = model.joint(model.dof_jntid[dof])
        raise SystemExit(
            f"The replay went astray at {run['time'][t + 1]:.3g} s: joint {joint.name or joint.id!r} "
            f"strays by up to {errors[:, dof].max():.3g}, and {allowed[dof]:.3g} is allowed."
        )


def show(model: mujoco.MjModel, data: mujoco.MjData, run: Run) -> None:
    from mujoco import viewer

    with viewer.launch_passive(model, data) as window:
        while window.is_running():
            for _ in follow(model, data, run):
                window.sync()
                time.sleep(model.opt.timestep)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("--headless", action="store_true")
    parser.add_argument("--slack", type=float, default=1, help="times the usual tolerances (1)")
    options = parser.parse_args()
    with np.load(options.run) as file:
        run = dict(file)
    model = load_model(run)
    if model.na != run["act"].shape[1]:
        raise SystemExit(
            "This MuJoCo gives the model other activations than the run has. "
            f"`kinegraph optimize {options.run} --out NEW.npz` brings the run's model up to date."
        )
    data = mujoco.MjData(model)
    if not options.headless:
        show(model, data, run)
    judge(model, data, run, options.slack)


if __name__ == "__main__":
    main()
