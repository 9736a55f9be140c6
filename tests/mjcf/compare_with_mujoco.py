"""Holds Kinegraph against MuJoCo on random models (compiled model, steps and gradients), or on given files.

compare_with_mujoco.py build/kinegraph --count 2000            a long run
compare_with_mujoco.py build/kinegraph --first 17 --count 1 --reduce FOLDER
compare_with_mujoco.py build/kinegraph --files MODEL.xml...    the compiled model only
compare_with_mujoco.py build/kinegraph --saved --files MODEL.xml...    as MuJoCo writes them again
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import warnings
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

import mujoco
import numpy as np
from model_comparison import model_differences
from motion_comparison import motion_differences, random_worlds, solve_to_convergence
from random_model import random_model


class ProgramFailed(Exception):
    pass


def is_degenerate(model):
    """MuJoCo compiles it, but to NaNs or to what rounding decides: a singular mass matrix, the damping
    ratio of a negative stiffness, or a muscle that moves nothing."""
    muscles = model.actuator_gaintype == mujoco.mjtGain.mjGAIN_MUSCLE
    idle = (model.actuator_acc0[muscles] > 0) & (model.actuator_acc0[muscles] < 1e-12)
    return not np.all(model.dof_invweight0 < 1e14) or np.isnan(model.actuator_biasprm).any() or idle.any()


class Judge:
    def __init__(self, program, device, motion):
        self.program, self.device, self.motion = program, device, motion
        self.tally = Counter()

    def run(self, *arguments):
        done = subprocess.run([self.program, *arguments], capture_output=True, text=True, timeout=120)
        if done.returncode != 0 and "worlds diverged" not in done.stderr:  # the others still count
            raise ProgramFailed(f"exit {done.returncode}: {done.stderr.strip()[-300:]}")
        return json.loads(done.stdout)

    def rollout(self, path, worlds):
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump({"worlds": worlds}, file, default=np.ndarray.tolist)
            file.flush()
            flags = ["--device", self.device, "--precision", "f64", "--threads", "1"]
            return self.run("rollout", path, "--input", file.name, *flags)["worlds"]

    def judge_file(self, path):
        """What differs, as {check: description}; None if MuJoCo refuses the model."""
        try:
            model = mujoco.MjModel.from_xml_path(str(path))
        except (ValueError, RuntimeError, mujoco.FatalError):
            return None
        if is_degenerate(model):
            return None
        self.tally["models"] += 1
        try:
            differences = model_differences(self.run("inspect", path, "--json"), model)
            # A tendon that nothing can stretch turns MuJoCo's rounding errors into forces.
            if differences or not self.motion or model.nv == 0 or np.any(model.tendon_invweight0 < 1e-9):
                return differences
            solve_to_convergence(model)
            worlds = random_worlds(model, 0)
            return motion_differences(model, worlds, self.rollout(path, worlds), self.tally)
        except ProgramFailed as failure:
            return {"refused": str(failure)}

    def judge_saved(self, path):
        """The same for the file that MuJoCo writes of this one, both as compiled and as it was written."""
        differences = {}
        for compiled in (True, False):
            with tempfile.TemporaryDirectory() as folder:
                saved = Path(folder) / path.name
                saved.write_text(saved_text(path, compiled))
                differences |= self.judge_file(saved) or {}
        return differences

    def judge(self, files):
        # A new folder each time, because MuJoCo keeps meshes by their path.
        with tempfile.TemporaryDirectory() as folder:
            write_files(files, Path(folder))
            return self.judge_file(Path(folder) / "model.xml")


def saved_text(path, compiled):
    spec = mujoco.MjSpec.from_file(str(path))
    spec.meshdir = str(path.resolve().parent / spec.meshdir)
    spec.texturedir = str(path.resolve().parent / spec.texturedir)
    spec.compiler.savecompiled = spec.compiler.savecanonical = compiled
    spec.compile()
    return spec.to_xml()


def write_files(files, folder):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def reduced(files, still_fails):
    """Takes out elements, then attributes, for as long as the failure stays."""
    trees = {name: ET.fromstring(data) for name, data in files.items() if name.endswith(".xml")}

    def current():
        return files | {name: ET.tostring(root) for name, root in trees.items()}

    def prune_children(parent):
        for child in reversed(list(parent)):
            index = list(parent).index(child)
            parent.remove(child)
            if not still_fails(current()):
                parent.insert(index, child)
                prune_children(child)

    def prune_attributes(element):
        for name in sorted(element.attrib.keys() - {"contype", "conaffinity", "type"}):
            value = element.attrib.pop(name)
            if not still_fails(current()):
                element.set(name, value)

    for root in reversed(trees.values()):
        for _ in range(3):  # what a later element refers to can go only after it
            prune_children(root)
        for element in root.iter():
            prune_attributes(element)
        prune_children(root)
        ET.indent(root)
    return current()


def fails_alike(judge, files, check):
    """In a process of its own, because MuJoCo hangs or crashes on some half-emptied models."""
    child = os.fork()
    if child == 0:
        signal.alarm(5)
        try:
            os._exit(0 if check in (judge.judge(files) or {}) else 1)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def report(label, differences):
    for check, text in list((differences or {}).items())[:3]:
        print(f"{label}: {check}: {' '.join(text.split())[:400]}", flush=True)
    return bool(differences)


def judge_seed(judge, seed, folder):
    files = random_model(seed)
    differences = judge.judge(files)
    if differences and folder:
        check = next(iter(differences))
        files = reduced(files, lambda candidate: fails_alike(judge, candidate, check))
        write_files(files, folder / str(seed))
        differences = judge.judge(files)
    return report(f"seed {seed}", differences)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--model-only", action="store_true", help="leave out steps and gradients")
    parser.add_argument("--reduce", type=Path, metavar="FOLDER", help="save a minimal model of each failure")
    parser.add_argument("--files", type=Path, nargs="+")
    parser.add_argument("--saved", action="store_true", help="let MuJoCo save each of the files first")
    options = parser.parse_args()
    mujoco.set_mju_user_warning(lambda _: None)
    warnings.filterwarnings("ignore", category=UserWarning)  # the same, from MjSpec
    judge = Judge(options.program, options.device, motion=not (options.model_only or options.files))
    if options.files:
        judge_path = judge.judge_saved if options.saved else judge.judge_file
        failures = [report(path, judge_path(path)) for path in options.files]
    else:
        seeds = range(options.first, options.first + options.count)
        failures = [judge_seed(judge, seed, options.reduce) for seed in seeds]
    print(f"{sum(failures)} of {len(failures)} differ; compared {dict(judge.tally)}")
    checks = ["models", "rollouts", "gradients"] if judge.motion else ["models"]
    fewest = len(failures) * (2 if options.saved else 1 if options.files else 0.8)
    if any(judge.tally[check] < fewest for check in checks):
        sys.exit("MuJoCo refused, or diverged on, too many of the models")
    return any(failures)


if __name__ == "__main__":
    sys.exit(main())
