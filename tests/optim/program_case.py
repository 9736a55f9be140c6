"""A folder, a slider and the program, which the first argument names."""

import subprocess
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

import mujoco
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "examples"))
from play_run import follow  # noqa: E402

ROBOTS = ROOT / "assets/robots"
PROGRAM = Path(sys.argv.pop(1)).resolve()
SLIDER = """<mujoco><option timestep="0.002"/><worldbody>
<body name="mark" mocap="true" pos="0.2 0 0"><geom size="0.02" contype="0" conaffinity="0"/></body>
<body name="cart"><joint name="x" type="slide" axis="1 0 0" {joint}/><geom size="0.05" mass="1"/></body>
</worldbody><actuator><motor name="x" joint="x" ctrlrange="-50 50"/></actuator>
<keyframe><key name="far" mpos="-0.6 0 0"/></keyframe></mujoco>"""
HEAD = 'model = "slider.xml"\nseconds = 1\n'
WHOLE = '[optimizer]\nwindow = 0\nmethod = "ilqg"\nrefinements = 3\n'
GO = '[[term]]\nname = "go"\nresidual = "joint_position"\ntarget = 1\nweight = 10\n'
EFFORT = '[[term]]\nresidual = "effort"\nweight = 0.01\n'
SPEED = '[[term]]\nname = "speed"\nresidual = "joint_speed"\nweight = 0\n'
OUT = ("--out", "run.npz")


class ProgramCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("slider.xml", SLIDER.format(joint='damping="1"'))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def execute(self, command, status):
        done = subprocess.run(list(map(str, command)), cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def call(self, *arguments, status=0):
        done = self.execute([PROGRAM, *arguments, "--device", "cpu", "--threads", 1], status)
        return done.stdout + done.stderr

    def optimize(self, task, *flags, status=0):
        return self.call("optimize", self.write("task.toml", task), *OUT, *flags, status=status)

    def load(self):
        with np.load(self.folder / "run.npz") as run:
            return dict(run)

    def play(self, run, status=0):
        np.savez(self.folder / "played.npz", **run)
        done = self.execute(
            [sys.executable, ROOT / "examples/play_run.py", "played.npz", "--headless"], status
        )
        return done.stdout + done.stderr

    def task(self):
        return tomllib.loads(self.load()["task"].item().decode())

    def replay(self, model):
        """Yields stock MuJoCo's data after each step of the saved run, under its feedback."""
        data = mujoco.MjData(model)
        for _ in follow(model, data, self.load()):
            mujoco.mj_forward(model, data)
            yield data

    def model(self, path):
        return mujoco.MjModel.from_xml_path(str(self.folder / path))
