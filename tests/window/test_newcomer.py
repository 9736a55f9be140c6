"""Whole jobs, by mouse and keys alone. That of fitting a model to a log is in test_fit.py."""

import math
import unittest
from pathlib import Path

import numpy as np
from driver import WindowTest, optimiser

ROOT = Path(__file__).resolve().parents[2]
PANDA = ROOT.parent / "shared/models/urdf/example-robot-data/robots/panda_description/urdf/panda.urdf"
CRANE = ROOT / "tests/urdf/models/crane.urdf"


class Newcomer(WindowTest):
    def start(self):
        """On a task that is soon at rest, since the optimiser shares its cores with the renderer."""
        window = self.open_small("cartpole", "--threads", 1, "--iterations", 1, size=(800, 560))
        window.key("ctrl+o")
        return window

    def judged(self, window):
        """Pauses once there is a verdict, and returns the optimiser's state with the last motion's trials."""
        optimiser(window, lambda o: o["finished"], "a finished motion")
        window.click("Pause")
        return optimiser(window, lambda o: o["trials"] and not o["iterating"] and not o["trying"], "trials")

    def pose_and_save(self, urdf, joint):
        window = self.start()
        window.enter(urdf)
        window.until(lambda s: s["document"] == 2)
        window.key("Return", "space")
        self.assertEqual([window.enabled(goal) for goal in ("Forward", "Move", "Pose")], [False, False, True])
        window.reveal("Length")
        window.fill("Length", 0.5)
        window.click("Robot")
        window.choose("Go to", "The task's start")
        start = window.state["qpos"]
        window.click(f"joint {joint}", x=0.6)
        pose = window.state["qpos"]
        self.assertGreater(math.dist(pose, start), 0.3)
        window.click("Use as goal")
        self.assertRegex(
            self.judged(window)["headline"], r"^pose within [\d.e-]+ rad.*, holds in 20 of 20 trials$"
        )
        window.keep_picture(f"posed-{urdf.stem}")
        window.key("ctrl+s")
        window.enter(self.folder / "mine")
        window.logged("mine.npz")
        with np.load(self.folder / "mine.npz") as run:
            np.testing.assert_allclose(run["qpos"][0], start, atol=1e-6)
            np.testing.assert_allclose(run["qpos"][-1], pose, atol=0.03)
        self.assertEqual([entry["text"] for entry in window.state["log"] if entry["error"]], [])

    @unittest.skipUnless(PANDA.exists(), f"there is no {PANDA}; the crane stands in for it")
    def test_the_panda_is_opened_posed_judged_and_saved(self):
        self.pose_and_save(PANDA, "panda_joint1")

    @unittest.skipIf(PANDA.exists(), "it only stands in for the Panda")
    def test_the_crane_is_opened_posed_judged_and_saved(self):
        self.pose_and_save(CRANE, "slew")

    def test_a_cube_and_a_place_are_clicked_and_the_motion_is_verified(self):
        window = self.start()
        window.click("task pick")
        window.until(lambda s: s["document"] == 2)
        window.key("Return", "space")
        window.click("time", x=0)
        window.click("object cube")
        x, y = window.point("site mark")  # it floats above the stand
        window.act("mousemove", x, y + 4, "click", 1)
        task = window.until(lambda s: s["title"].endswith("carries cube"))["task"]
        place = next(term["target"] for term in task["terms"] if term["name"] == "place")
        np.testing.assert_allclose(place[:2], [0.35, 0.3], atol=0.04)
        self.assertEqual(place[2], 0.1, "the stand's height, and half the cube's")

        self.assertRegex(self.judged(window)["headline"], r"^cube [\d.]+ mm from its target, holds in")
        window.click("Verify")
        trials = optimiser(window, lambda o: o["trials"]["count"] == 100, "the verification")["trials"]
        self.assertGreaterEqual(trials["met"], 80)
        window.logged(f"holds in {trials['met']} of 100 trials")
        window.click("time", x=1)
        np.testing.assert_allclose(window.state["qpos"][-7:-4], place, atol=0.02)
        window.keep_picture("verified")

    def test_a_joystick_policy_is_trained_driven_and_exported(self):
        window = self.open_small("cartpole", "--iterations", 1, size=(800, 560))
        window.key("ctrl+o")
        window.enter(ROOT / "assets/robots/quadruped.xml")
        window.until(lambda s: s["document"] == 2)
        window.key("Return", "space")
        window.click("Joystick")
        window.until(lambda s: s["title"].endswith("follows a joystick"))
        for field, value in (("Pushes", 0), ("Iterations", 10)):
            window.reveal(field)
            window.fill(field, value)
        window.click("Restart")  # or it would keep what it learned while those were typed
        for iteration in (3, 6):  # one wait is too short for all of them on a slow machine
            window.until(lambda s, iteration=iteration: (s["latest"] or 0) >= iteration)
        self.assertIn("upright", self.judged(window)["headline"])
        window.key("Home")
        self.assertEqual(window.until(lambda s: s["watched"] is not None and s["ghosts"] > 0)["ghosts"], 24)
        window.key("End")
        window.keep_picture("field")

        window.click("Live control")
        for key, axis in (("w", 0), ("a", 1)):
            window.xdotool("keydown", key)
            before = window.until(lambda s, axis=axis: s["live"] and s["command"][axis] > 0)
            after = window.until(lambda s, before=before: s["time"] > before["time"] + 1.5)
            window.keep_picture("driven")
            window.xdotool("keyup", key)
            speed = (after["qpos"][axis] - before["qpos"][axis]) / (after["time"] - before["time"])
            self.assertGreater(speed, 0.5 * before["command"][axis], key)
        window.until(lambda s: s["command"] == [0, 0, 0])

        window.choose("Save", "Policy as ONNX…")
        window.enter(self.folder / "walk")
        window.logged("Exported")
        import onnxruntime  # the other tests run on machines that lack it

        graph = onnxruntime.InferenceSession(self.folder / "walk.onnx")
        self.assertEqual(graph.get_outputs()[0].shape, [1, 12])
        self.assertEqual([entry["text"] for entry in window.state["log"] if entry["error"]], [])


if __name__ == "__main__":
    unittest.main()
