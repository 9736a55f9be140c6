"""Holds long rollouts in the default precision against f64, on random models with extreme values.

compare_precisions.py build/kinegraph --count 1200 [--device cuda] [--keep FOLDER]

Contact makes most of these motions chaotic. So the whole motion, and each short piece of it from its own
first state, is run in f64 from that state and from some that are a little off. The default precision may
stray several times as far as those do, and by a small share of the way that the model moves.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import mujoco
import numpy as np
from compare_with_mujoco import write_files
from extreme_model import extreme_model

STEPS, PIECE = 600, 20
NEIGHBOURS = (1, 24)  # few at first, for speed
NUDGE = 1e-5  # in radians, and in sizes of the model
OF_SPREAD, OF_TRAVEL, AT_REST = 20, 0.02, 2e-6  # the last is for each step
FASTEST = 300  # in radians or sizes a second; a model that passes it is blowing up


class Comparison:
    def __init__(self, options, path):
        self.options, self.path = options, path
        self.model = model = mujoco.MjModel.from_xml_path(str(path))
        self.rng = np.random.default_rng(0)
        size = 3 * np.median(model.geom_rbound[model.geom_bodyid > 0])
        kinds = model.jnt_type[model.dof_jntid]
        place = np.arange(model.nv) - model.jnt_dofadr[model.dof_jntid]
        slides = (kinds == mujoco.mjtJoint.mjJNT_SLIDE) | (
            (kinds == mujoco.mjtJoint.mjJNT_FREE) & (place < 3)
        )
        self.units = np.where(slides, size, 1.0)
        self.ctrl = np.repeat(self.rng.uniform(-1, 1, (STEPS // 100, model.nu)), 100, axis=0)

    def rollout(self, worlds, *flags):
        """The worlds' motions, and what the program said."""
        text = json.dumps({"worlds": worlds}, default=np.ndarray.tolist)
        command = [
            self.options.program,
            "rollout",
            self.path,
            "--input",
            "/dev/stdin",
            "--threads",
            "1",
            *flags,
        ]
        done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=300)
        if not done.stdout:
            raise RuntimeError(done.stderr)
        names = ("qpos", "qvel", "act")
        motions = [
            {name: np.array(world[name], float) for name in names}
            for world in json.loads(done.stdout)["worlds"]
        ]
        return motions, done.stderr

    def world(self, motion, first, steps, nudge):
        qpos = motion["qpos"][first].copy()
        mujoco.mj_integratePos(self.model, qpos, self.units * self.rng.normal(size=self.model.nv), nudge)
        return {
            "qpos": qpos,
            "qvel": motion["qvel"][first],
            "act": motion["act"][first],
            "ctrl": self.ctrl[first : first + steps],
        }

    def distance(self, a, b):
        """The farthest that two motions come apart."""
        step, farthest = np.zeros(self.model.nv), 0.0
        for first, second in zip(a[::-5], b[::-5], strict=True):
            mujoco.mj_differentiatePos(self.model, step, 1, first, second)
            farthest = max(farthest, np.abs(step / self.units).max())
        return farthest

    def strays(self, motion, steps):
        few, many = NEIGHBOURS
        return self.strays_among(motion, steps, few) and self.strays_among(motion, steps, many)

    def strays_among(self, motion, steps, count):
        """A description of the worst piece of that length, if it is too far off; None if f64 blows up."""
        firsts = range(0, STEPS, steps)
        nudges = [0] + [NUDGE] * count
        worlds = [self.world(motion, first, steps, nudge) for first in firsts for nudge in nudges]
        results, said = self.rollout(worlds, "--device", "cpu", "--precision", "f64")
        if "diverged" in said:
            return None
        worst = (1.0, "")
        for index, first in enumerate(firsts):
            exact, *neighbours = results[index * len(nudges) : (index + 1) * len(nudges)]
            speeds = np.abs(exact["qvel"] / self.units).max(axis=1)
            if speeds.max() > FASTEST:
                return None
            spread = max(self.distance(exact["qpos"], other["qpos"]) for other in neighbours)
            allowed = (
                OF_SPREAD * spread + OF_TRAVEL * speeds.sum() * self.model.opt.timestep + AT_REST * steps
            )
            off = self.distance(exact["qpos"], motion["qpos"][first : first + steps + 1])
            worst = max(
                worst,
                (off / allowed, f"{steps} steps from {first} are {off:.2g} off, of {allowed:.2g} allowed"),
            )
        return worst[1]

    def judge(self):
        """The precision that ran, and what is wrong: nothing, or None if there is no telling."""
        flags = ["--precision", self.options.precision] if self.options.precision else []
        [motion], said = self.rollout([{"ctrl": self.ctrl}], "--device", self.options.device, *flags)
        whole = self.strays(motion, STEPS)
        return "f64" if "runs in f64" in said else "f32", whole if whole is None else self.strays(
            motion, PIECE
        ) or whole


def judge_seed(options, seed, tally):
    kind, files = extreme_model(seed)
    with tempfile.TemporaryDirectory() as folder:
        write_files(files, Path(folder))
        try:
            comparison = Comparison(options, Path(folder) / "model.xml")
        except ValueError:  # MuJoCo refuses it
            return False
        precision, fault = comparison.judge()
    if fault is not None:
        tally[kind, precision] += 1
    if fault:
        print(f"seed {seed} ({kind}, {precision}): {fault}", flush=True)
        if options.keep:
            write_files(files, options.keep / str(seed))
    return bool(fault)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", help="in place of the default")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save each model that fails")
    options = parser.parse_args()
    mujoco.set_mju_user_warning(lambda _: None)
    tally = Counter()
    failures = sum(
        judge_seed(options, seed, tally) for seed in range(options.first, options.first + options.count)
    )
    counts = ", ".join(f"{count} {kind} in {precision}" for (kind, precision), count in sorted(tally.items()))
    print(f"{failures} of {tally.total()} stray; compared {counts}")
    if sum(count for (_, precision), count in tally.items() if precision == "f32") < 0.5 * options.count:
        sys.exit("Too few of the models ran in f32 without blowing up")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
