"""Judges a policy from `train --goal track` in stock MuJoCo, from ten perturbed starts.

    python bench/follow_clip.py MODEL RUN.npz

Joints start up to 0.05 rad off, and the root up to 0.1 m/s. A fall is a root at under 0.6 of its height
in the clip. Exits with 1 if more than one start falls.
"""

import sys
import tomllib
from pathlib import Path

import mujoco
import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))
from kinegraph_policy import Policy

STARTS = 10


def main(model_file: str, run_file: str) -> bool:
    model, falls = mujoco.MjModel.from_xml_path(model_file), 0
    with np.load(run_file) as run:
        task = tomllib.loads(run["task"].item().decode())
    times, clip = task["guess"]["times"], np.array(task["guess"]["qpos"])
    for seed in range(STARTS):
        data, policy, random = mujoco.MjData(model), Policy(run_file), np.random.default_rng(seed)
        data.qpos, data.qvel = task["start"]["qpos"], task["start"].get("qvel", 0)
        data.qpos[7:] += random.uniform(-0.05, 0.05, model.nq - 7)
        data.qvel[:3] += random.uniform(-0.1, 0.1, 3)
        rows = []
        for time in times:
            while data.time < time - model.opt.timestep / 2:
                data.ctrl[:] = policy(model, data)
                mujoco.mj_step(model, data)
            rows.append(data.qpos.copy())
        errors = np.array(rows) - clip
        fell = bool((errors[:, 2] < -0.4 * clip[:, 2]).any())
        falls += fell
        joints, place = np.sqrt(np.mean(errors[:, 7:] ** 2)), np.linalg.norm(errors[-1, :2])
        print(
            f"{'FELL' if fell else 'up'}: joints {joints:.3f} rad RMS, and {place:.2f} m from the clip's end"
        )
    return falls > 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
