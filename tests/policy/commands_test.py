"""`train` as a user runs it, with stock MuJoCo as the judge. Argument: the program."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import mujoco
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(sys.argv.pop(1)).resolve())
sys.path.append(str(ROOT / "examples"))
from kinegraph_policy import Policy  # noqa: E402


class Train(unittest.TestCase):
    def setUp(self):
        self.run_file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "run.npz"

    def train(self, *arguments, status=0):
        command = [
            PROGRAM,
            "train",
            *map(str, arguments),
            "--device",
            "cpu",
            "--threads",
            "1",
            "--out",
            self.run_file,
        ]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def drive(self, robot, qpos, seconds):
        model = mujoco.MjModel.from_xml_path(str(ROOT / "assets/robots" / robot))
        data, policy, controls = mujoco.MjData(model), Policy(self.run_file), []
        data.qpos = qpos
        for _ in range(round(seconds / model.opt.timestep)):
            data.ctrl[:] = policy(model, data)
            controls.append(data.ctrl.copy())
            mujoco.mj_step(model, data)
        return data, np.array(controls)

    def test_a_pole_swings_up_from_starts_that_the_task_does_not_have(self):
        # MuJoCo judges below. The task's own deadline of 2.5 s is for a motion from one known start.
        # Where the cart parks varies by about 0.1 m with the seed, or with any change to the costs.
        keys = ("policy.noise=0.1", "outcome=[]", "term.stops.weight=0")
        self.train("cartpole", "--worlds", 96, *(word for key in keys for word in ("--set", key)))
        for qpos in ([0.3, 2.5], [-0.2, -1.5], [0, 0.5]):
            data, _ = self.drive("cartpole.xml", qpos, 8)
            self.assertGreater(np.cos(data.qpos[1]), 0.999, qpos)
            self.assertLess(abs(data.qpos[0]), 0.05, qpos)

    def test_the_script_decides_as_the_program_does_with_every_kind_of_feature(self):
        keys = [
            "policy.speeds=0.5,1.5",
            'term={residual="smoothness"}',
            "policy.window=0.1",
            "actions.shape=spline",
        ]
        flags = ["--iterations", 2, "--worlds", 4, "--precision", "f64", "--seconds", 0.3]
        self.train("quadruped", *flags, *(word for key in keys for word in ("--set", key)))
        with np.load(self.run_file) as run:
            self.assertEqual(set(run["policy_features"][:, 0]), {0, 3, 4, 5, 6, 7})
            np.testing.assert_allclose(
                self.drive("quadruped.xml", run["qpos"][0], 0.3)[1], run["ctrl"], atol=1e-5
            )

    def test_a_run_keeps_its_policy_under_a_new_task_or_refuses_the_change(self):
        small = [
            "--worlds",
            2,
            "--set",
            "policy.window=0.1",
            "--set",
            "optimizer.refinements=2",
            "--seconds",
            0.2,
        ]
        # So short a training misses its goal.
        self.train(ROOT / "assets/robots/runner.xml", "--goal", "forward", *small, status=1)
        self.assertIn("would be lost", self.train(self.run_file, "--set", "policy.critic=32", status=2))
        self.assertIn("2 iterations", self.train(self.run_file, "--goal", "forward", "--speed", 1, status=1))
        with np.load(self.run_file) as run:
            self.assertEqual((run["policy_steps"], run["policy_speed"][0]), (80, 1))

    def test_what_cannot_be_done_is_refused(self):
        self.assertIn("no tensor cores", self.train("runner", "--products", "sm80", status=2))
        self.assertIn("did you mean 'actor'", self.train("runner", "--set", "policy.acter=32", status=2))
        self.assertIn("velocity", self.train("reach", "--set", "policy.speeds=0,1", status=2))


if __name__ == "__main__":
    unittest.main()
