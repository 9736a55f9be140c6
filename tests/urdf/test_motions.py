"""URDF in the commands that simulate, in task files and in saved runs."""

import json
import shutil
import unittest

import mujoco
import numpy as np
from numpy.testing import assert_allclose
from urdf_support import CRANE, UrdfTest, dog

CPU = ("--device", "cpu", "--threads", 2)


class Motions(UrdfTest):
    def test_a_rollout_is_that_of_the_converted_file_in_mujoco(self):
        model = self.convert(CRANE)
        data = mujoco.MjData(model)
        data.ctrl[:] = 0.1, 0.4, 0.2
        self.write("in.json", json.dumps({"worlds": [{"ctrl": [list(data.ctrl)] * 50}]}))
        told = self.kinegraph(
            "rollout", "crane.urdf", "--input", "in.json", "--precision", "f64", *CPU
        ).stdout
        mujoco.mj_step(model, data, 50)
        assert_allclose(json.loads(told)["worlds"][0]["qpos"][-1], data.qpos, atol=1e-5)

    def test_an_arm_reaches_and_its_run_needs_no_other_file(self):
        goal = ("--goal", "reach", "--frame", "tip", "--target", -0.134, 0.245, 0.827, "--seconds", 1)
        self.kinegraph("optimize", "crane.urdf", *goal, "--out", "run.npz", *CPU)
        assert_allclose(np.load(self.folder / "run.npz")["qpos"][-1, :2], [0.5, 0.8], atol=0.03)
        before = self.kinegraph("inspect", "crane.urdf", "--json").stdout
        (self.folder / "crane.urdf").unlink()
        shutil.rmtree(self.folder / "meshes")
        self.kinegraph("optimize", "run.npz", "--save-task", "again.toml", *CPU)
        for file in "run.npz", "again.toml":
            self.assertEqual(self.kinegraph("inspect", file, "--json").stdout, before)

    def test_a_task_and_its_run_keep_the_base_free(self):
        self.write("dog.urdf", dog())
        goal = ("--goal", "stand", "--seconds", 0.6)
        bolted = self.kinegraph("optimize", "dog.urdf", *goal, "--save-task", "hang.toml", *CPU)
        self.assertIn("--floating sets it on a floor", bolted.stderr)
        self.kinegraph("optimize", "dog.urdf", "--floating", *goal, "--save-task", "stand.toml", *CPU)
        self.assertIn('model = "dog.urdf"\nfloating = true', (self.folder / "stand.toml").read_text())
        self.kinegraph("optimize", "stand.toml", "--out", "run.npz", *CPU)
        self.kinegraph("optimize", "run.npz", "--save-task", "again.toml", *CPU)
        self.assertEqual(json.loads(self.kinegraph("inspect", "again.toml", "--json").stdout)["nq"], 15)


if __name__ == "__main__":
    unittest.main()
