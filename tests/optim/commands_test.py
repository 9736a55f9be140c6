"""`optimize` and `check` as a user runs them, with stock MuJoCo as the judge. Argument: the program."""

import csv
import json
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
PROGRAM = str(Path(sys.argv.pop(1)).resolve())
QUICK = ["--optimizer", "ilqg", "--set", "optimizer.starts=1"]


class Commands(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *arguments, status=0):
        command = [PROGRAM, *map(str, arguments), "--device", "cpu", "--threads", "1"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def load(self, name="run.npz"):
        with np.load(self.folder / name) as file:
            return dict(file)

    def error_in_mujoco(self, run, status=0):
        np.savez(self.folder / "played.npz", **run)
        command = [sys.executable, ROOT / "examples/play_run.py", self.folder / "played.npz", "--headless"]
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return float(done.stdout.split()[-1])

    def test_a_goal_makes_a_robot_run_as_mujoco_would(self):
        robot = ROOT / "assets/robots/runner.xml"
        flags = ["--goal", "forward", "--speed", 2, "--seconds", 2, "--out", "run.npz", "--csv", "run.csv"]
        self.call("optimize", robot, *flags, *QUICK)
        run = self.load()
        shapes = [run[name].shape for name in ("format_version", "time", "qpos", "act", "ctrl", "gain")]
        self.assertEqual(shapes, [(), (201,), (201, 9), (201, 0), (200, 6), (200, 6, 18)])
        self.assertGreater(run["qpos"][-1, 0], 3)
        self.assertLess(run["loss"][-1], run["loss"][0] / 2)
        self.assertLess(self.error_in_mujoco(run), 0.01)
        table = np.loadtxt(self.folder / "run.csv", delimiter=",", skiprows=1)
        np.testing.assert_array_equal(
            table[:-1, 1:], np.hstack([run["qpos"][:-1], run["qvel"][:-1], run["ctrl"]])
        )

    def test_the_gains_hold_a_pole_that_would_fall_without_them(self):
        self.assertIn(
            "Met:", self.call("optimize", "cartpole", "--out", "run.npz", "--set", "optimizer.refinements=10")
        )
        run = self.load()
        run["ctrl"] = run["ctrl"] * 0.97
        self.assertLess(self.error_in_mujoco(run), 0.15)
        self.assertGreater(self.error_in_mujoco(run | {"gain": 0 * run["gain"]}, status=1), 0.5)

    def test_a_saved_goal_is_the_same_task(self):
        goal = [
            ROOT / "assets/robots/arm.xml",
            "--goal",
            "reach",
            "--frame",
            "tip",
            "--target",
            0.3,
            0.2,
            0.5,
        ]
        self.call("optimize", *goal, "--iterations", 3, "--out", "run.npz", "--save-task", "task.toml")
        self.call("optimize", "task.toml", "--iterations", 3, "--out", "again.npz")
        np.testing.assert_array_equal(self.load()["qpos"], self.load("again.npz")["qpos"])

    def test_ctrl_c_saves_a_run_that_resumes_without_its_model_file(self):
        robot = self.folder / "robot.xml"
        robot.write_bytes((ROOT / "assets/robots/hopper.xml").read_bytes())
        command = [
            PROGRAM,
            "optimize",
            robot,
            "--goal",
            "stand",
            "--device",
            "cpu",
            "--keep-going",
            "--out",
            "run.npz",
        ]
        with subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            self.assertIn(b"iteration 1", process.stderr.readline())
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), 0)
        robot.unlink()
        self.call("optimize", "run.npz", "--iterations", 2, "--out", "more.npz")
        np.testing.assert_array_equal(self.load("more.npz")["loss"][:-2], self.load()["loss"])

    def test_a_time_limit_cuts_an_iteration_short_and_leaves_a_run_that_resumes(self):
        endless = ["--optimizer", "ilqg", "--set", "optimizer.ilqg_steps=64", "--set", "optimizer.window=0"]
        said = self.call("optimize", "humanoid", *endless, "--time-limit", 0.1, "--out", "run.npz")
        self.assertIn("0 iterations", said)
        quick = ["--set", "optimizer.ilqg_steps=1", "--set", "optimizer.starts=1"]
        self.call("optimize", "run.npz", *quick, "--iterations", 1, "--out", "run.npz")
        self.assertEqual(len(self.load()["loss"]), 1)
        self.assertIn("The first 0.1 s", self.call("check", "run.npz", "--seconds", 0.1))

    def test_a_run_goes_on_under_a_new_goal_and_loosely_written_numbers(self):
        self.call("optimize", "reach", "--seconds", 0.2, "--iterations", 1, "--out", "run.npz")
        goal = ["--goal", "reach", "--frame", "tip", "--target", 0.3, 0.2, 0.5]
        keys = ["--set", "term.reach.weight=.5", "--set", "term.reach.target=.3,0,.4"]
        self.call("optimize", "run.npz", *goal, *keys, "--iterations", 1, "--out", "run.npz")
        task = self.load()["task"].item().decode()
        self.assertTrue("weight = 0.5" in task and "target = [0.3, 0, 0.4]" in task, task)

    def test_a_list_of_numbers_ends_at_the_file(self):
        self.call("optimize", "--goal", "pose", "--qpos", 0.25, -1, "cartpole", "--save-task", "task.toml")
        self.assertIn("[0.25, -1]", (self.folder / "task.toml").read_text())

    def test_names_from_a_model_stay_text(self):
        name = 'é, "b";\\ {} %s ## $(c)]'
        written = name.replace('"', "&quot;")
        (self.folder / "robot.xml").write_text(
            f"""<mujoco model="{written}"><worldbody><body><joint name="{written}"/><geom size="1"/></body>
            </worldbody><actuator><motor name="{written}" joint="{written}"/></actuator></mujoco>"""
        )
        flags = ["--iterations", 1, "--out", "run.npz", "--csv", "run.csv"]
        self.call("optimize", "robot.xml", "--goal", "pose", "--qpos", 1, "--seconds", 0.1, *flags)
        self.call("optimize", "run.npz", *flags)
        with open(self.folder / "run.csv", newline="") as table:
            self.assertEqual(
                next(csv.reader(table)), ["time", *(f"{part}.{name}" for part in ("qpos", "qvel", "ctrl"))]
            )
        described = json.loads(
            subprocess.check_output([PROGRAM, "inspect", self.folder / "robot.xml", "--json"])
        )
        self.assertIn(json.dumps(name), json.dumps(described))

    def test_a_missed_outcome_fails_but_is_saved(self):
        text = self.call(
            "optimize", "reach", "--set", "term.reach.target=[3, 0, 0]", "--out", "run.npz", status=1
        )
        self.assertIn("MISSED", text)
        self.assertEqual(len(self.load()["ctrl"]), 200)

    def test_bad_input_is_refused_before_the_run(self):
        self.assertIn("cannot write", self.call("optimize", "runner", "--out", "no/run.npz", status=2))
        self.assertIn("ends in .npz", self.call("optimize", "runner", "--out", "robot.xml", status=2))
        self.assertIn("ends in .dot", self.call("bench", "runner", "--dot", "robot.xml", status=2))
        degrees = ["--goal", "pose", "--qpos", 90, 0, "--out", "run.npz"]
        self.assertIn("radians", self.call("optimize", "cartpole", *degrees, status=2))
        np.savez(self.folder / "new.npz", format_version=99)
        self.assertIn("newer", self.call("optimize", "new.npz", "--out", "run.npz", status=2))

    def test_every_bundled_task_has_an_exact_gradient(self):
        for task in sorted((ROOT / "assets/tasks").glob("*.toml")):
            self.assertLess(
                float(self.call("check", task, "--seconds", 0.2).split()[-1].rstrip(".")), 1e-5, task
            )

    @unittest.skipUnless(SHARED.exists(), "needs the shared models")
    def test_the_shared_cartpole_swings_up(self):
        tool, table = SHARED / "tools/check_motions.py", SHARED / "models/motions.toml"
        subprocess.run(
            [sys.executable, tool, PROGRAM, table, "cartpole", "--args", "--threads 1"], check=True
        )


if __name__ == "__main__":
    unittest.main()
