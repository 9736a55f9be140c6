"""kinegraph.view, in the real window."""

import json
import os
import shutil
import unittest
from unittest import mock

import kinegraph as kg
import numpy as np
from driver import WindowTest, display, environment, png_size
from numpy.testing import assert_allclose
from support import crawler, inputs


class Viewing(WindowTest):
    def shown(self, *arguments, **options):
        """The window's state at its last frame."""
        report, picture = self.folder / "report.json", self.folder / "picture.png"
        flags = ["--frames", "2", "--size", "640", "480", "--report", report, "--screenshot", picture]
        with mock.patch.dict(os.environ, environment(self.folder) | {"DISPLAY": display()}):
            kg.view(*arguments, **options, flags=flags)
        self.assertEqual(png_size(picture), (640, 480))
        return json.loads(report.read_text())

    def test_it_shows_the_worlds_of_a_rollout(self):
        model = crawler()
        qpos, qvel, ctrl = inputs(model, 3, 50)
        mocap = np.broadcast_to(model.mocap_pos + [0, 0, 0.5], (1, 50, 1, 3))
        out = kg.rollout(model, qpos, qvel, ctrl, mocap_pos=mocap)
        out.qpos[2, 21:] = np.nan
        state = self.shown(model, out, ctrl=ctrl, mocap_pos=mocap)
        self.assertEqual((state["title"], state["task"], state["watched"]), ("crawler", None, 2))
        assert_allclose([state["end"], state["mocap"][2]], [20 * model.timestep, 0.55], rtol=1e-6)
        row = state["time"] / model.timestep
        assert_allclose(state["qpos"][2], np.interp(row, range(21), out.qpos[2, :21, 2]), rtol=1e-5)

    def test_worlds_are_scrubbed_and_plotted_until_a_goal_replaces_them(self):
        model = kg.Model("bundled:/robots/hopper.xml")
        ctrl = np.random.default_rng(0).uniform(-1, 1, (4, 1, model.nu)) * np.sin(np.arange(200) / 9)[:, None]
        file = self.folder / "kept.motions.npz"
        with mock.patch.dict(os.environ, DISPLAY=display()), mock.patch("subprocess.run") as run:
            run.side_effect = lambda command, **_: (
                shutil.copy(command[-1], file) and mock.Mock(returncode=0, stderr="")
            )
            kg.view(model, kg.rollout(model, None, None, ctrl), ctrl=ctrl)
        window = self.open(file, "--device", "cpu")
        window.click("iterations", 0.01)
        self.assertEqual(window.until(lambda s: not s["following"])["watched"], 0)
        window.keep_picture("motions")
        for plot in ("Joints", "Contacts", "Gradient"):
            window.choose("Time plot", plot)
        window.click("Task")
        window.click("Stand")
        self.assertTrue(window.until(lambda s: s["task"] and s["latest"] is not None)["following"])

    def test_it_shows_a_run_a_task_and_a_model(self):
        run = kg.optimize("cartpole", iterations=2, progress=False)
        self.assertEqual(self.shown(run)["latest"], 1)
        self.assertEqual(
            self.shown(kg.Task(run.model, goal="pose", qpos=[1, 0], seconds=0.5))["task"]["seconds"], 0.5
        )
        self.assertEqual(self.shown(crawler())["title"], "crawler")

    def test_mistakes_are_raised(self):
        with self.assertRaisesRegex(kg.InputError, "absent.npz"):
            self.shown("absent.npz")
        with self.assertRaisesRegex(ValueError, "motion has shape"):
            self.shown(crawler(), np.zeros((5, 3)))
        with mock.patch.dict(os.environ, environment(self.folder), clear=True):
            self.assertRaisesRegex(RuntimeError, "no display", kg.view, "cartpole")


if __name__ == "__main__":
    unittest.main()
