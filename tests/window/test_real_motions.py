"""Expressions, constraints, stages, servos, trials and the goals for real work."""

import math
import tomllib
import unittest
from pathlib import Path

import numpy as np
from driver import WindowTest, optimiser, pixels_of_hue
from robots import ARM, PUSHER

HOPPER = Path(__file__).resolve().parents[2] / "assets/tasks/hopper.toml"
QUICK = ("--threads", 1, "--iterations", 1)
TASK = """model = "arm.xml"
seconds = 0.6
[optimizer]
method = "ilqg"
window = 0.3
[[term]]
name = "reach"
residual = "position"
frame = "hand"
target = [0.45, 0, 0.6]
weight = 100
[[term]]
residual = "effort"
weight = 0.01
"""


def term(state, name):
    return next((term for term in state["task"]["terms"] if term["name"] == name), {})


def mistake(window):
    state = window.until(lambda s: any(name.startswith("mistake ") for name in s["widgets"]), "a mistake")
    return next(name for name in state["widgets"] if name.startswith("mistake "))


class RealMotions(WindowTest):
    def open_task(self, *arguments, size=(760, 1000)):
        window = self.open_small(*arguments, size=size)
        window.click("Task")
        return window

    def open_arm(self, more="", *arguments, model=ARM):
        self.write("arm.xml", model)
        return self.open_task(self.write("task.toml", TASK + more), *arguments)

    def assert_no_error(self, window):
        self.assertEqual([entry["text"] for entry in window.state["log"] if entry["error"]], [])

    def test_expressions_constraints_and_stages_are_edited_and_saved(self):
        window = self.open_arm("", *QUICK)
        window.choose("Add##constraint", "joint_speed")
        window.fill("High", "2, 3, 4")
        self.assertIn("Give one number, or 2", mistake(window))
        window.fill("High", "2, 3")
        window.choose("Add", "expression")
        window.fill("expression text", "pos(hand) - pso(hand)")
        self.assertIn("Column 13, at “pso(hand)”", mistake(window))
        window.keep_picture("mistake")
        window.fill("expression text", "vel(hand)")
        window.click("Add##stage")
        window.fill("Until", "pos(hand).z > 0.55")
        window.choose("In stages", "stage_2")
        window.key("Escape")
        window.keep_picture("edits")
        window.click("Resume")
        window.until(lambda s: s["optimiser"]["finished"] and "flag stage_2" in s["widgets"])
        window.click("time", x=0.99)
        window.until(lambda s: s["stage"] == 1)

        window.choose("Save", "Task…")
        window.enter("edited")
        window.logged("edited.toml")
        saved = tomllib.loads((self.folder / "edited.toml").read_text())
        self.assertEqual(
            (saved["term"][-1]["expression"], saved["term"][-1]["stage"]), ("vel(hand)", ["stage_2"])
        )
        self.assertEqual((saved["constraint"][0]["low"], saved["constraint"][0]["high"]), (-math.inf, [2, 3]))
        self.assertEqual(saved["stage"][0]["until"], "pos(hand).z > 0.55")
        self.assert_no_error(window)

    def test_the_search_step_servos_and_ranges_are_set(self):
        window = self.open_arm("", *QUICK, model=ARM.replace('timestep="0.01"', 'timestep="0.005"'))
        window.fill("Search step", 10)
        window.click("##Servos")
        window.fill("Stiffness", 7)
        window.click("Uncertainty")
        window.fill("Masses", 25)
        window.keep_picture("servos")
        window.click("Resume")
        task = window.until(lambda s: s["latest"] > 2)["task"]
        self.assertEqual((task["search_step"], task["uncertainty"]["mass"]), (0.01, 0.25))
        self.assertEqual([servo["stiffness"] == 7 for servo in task["servos"]], [True, False])
        window.fill("Search step", 0)
        window.until(lambda s: s["task"]["search_step"] is None)
        self.assert_no_error(window)

    def test_tries_and_coasting_are_set_and_each_try_is_named(self):
        never = "[[outcome]]\nterm = 'far'\nwithin = 0.01\n"
        far = "[[term]]\nname = 'far'\nexpression = 'pos(hand).z - 9'\nweight = 1e-6\n"
        window = self.open_arm(far + never, *QUICK)
        window.fill("Tries", 1000)
        window.fill("Coast", 0.2)
        window.click("Resume")
        state = window.until(lambda s: " of 1000, " in s["activity"])
        self.assertEqual((state["task"]["tries"], state["task"]["coast"]), (1000, 0.2))
        window.keep_picture("tries")
        self.assert_no_error(window)

    def test_trials_are_counted_and_shown_and_a_broken_constraint_is_marked(self):
        # The hand starts beyond this bound, in every trial too.
        low = '[[constraint]]\nname = "high"\nexpression = "pos(hand).z"\nlow = 0.7\n'
        blue_arm = ARM.replace("1 0.1 0.1 1", "0.1 0.1 1 1")
        window = self.open_arm(
            low + "[uncertainty]\ntrials = 6\njoints = 0.1", "--threads", 1, model=blue_arm
        )
        self.assertEqual(
            optimiser(window, lambda o: o["trials"])["trials"], {"count": 6, "met": 0, "share": 0}
        )
        window.click("Pause")
        window.box("failing high")
        self.assertAlmostEqual(window.box("flag high")[0], window.box("time")[0], delta=1)
        window.click("Play")
        window.click("time", x=0)  # where the trials lie furthest apart
        window.box("high is broken")
        window.click("Show trials")
        window.until(lambda s: s["ghosts"] == 6)
        window.keep_picture("failed-trials")
        failed = pixels_of_hue(window.scene(), "r").sum()

        window.click("details high")
        window.fill("Low", 0.3)
        window.until(lambda s: not s["optimiser"]["trials"] and s["ghosts"] == 0)
        window.click("Resume")
        state = window.until(lambda s: s["optimiser"]["trials"] and s["ghosts"] == 6)
        self.assertEqual(state["optimiser"]["trials"]["share"], 1)
        self.assertFalse({"flag high", "failing high", "high is broken"} & set(state["widgets"]))
        self.assertGreater(failed, 100 + 10 * pixels_of_hue(window.scene(), "r").sum())

    def test_an_object_is_chosen_aimed_and_dragged_away(self):
        window = self.open_task(self.write("pusher.xml", PUSHER), "--worlds", 4, *QUICK, size=(1100, 620))
        window.click("Play")
        window.click("object far")
        window.click("Move")
        before = term(window.until(lambda s: "far" in s["title"]), "place")["target"]
        window.click("weight calm", x=0.1)
        light = term(window.until(lambda s: term(s, "calm")["weight"] < 1), "calm")
        window.drag(window.point("target place"), (15, 0))
        moved = window.until(lambda s: term(s, "place")["target"] != before)
        self.assertEqual(term(moved, "calm"), light, "a new target keeps the other edits")
        self.assertGreater(math.dist(term(moved, "place")["target"], before), 0.01)
        window.keep_picture("move")
        window.choose("Object", "near")
        window.until(lambda s: "near" in s["title"])

        window.click("Live control")
        start = np.array(window.until(lambda s: s["live"])["qpos"][-7:-4])
        window.drag(window.point("object far"), (40, 0))
        way = float(window.logged("Moved far")["text"].split()[3])
        self.assertGreater(way, 0.05)
        window.until(
            lambda s: abs(math.dist(s["qpos"][-7:-4], start) - way) < 0.005, "the box in its new place"
        )
        self.assert_no_error(window)

    def test_forward_takes_a_speed_and_a_heading(self):
        window = self.open_task("quadrotor", "--goal", "forward", "--seconds", 0.2, "--worlds", 4, *QUICK)
        window.fill("Forward speed", 0.4)
        window.fill("Heading", 90)
        window.keep_picture("forward")
        np.testing.assert_allclose(term(window.state, "speed")["target"], [0, 0.4, 0], atol=1e-9)
        self.assertTrue(window.state["title"].endswith("at 0.4 m/s"))

        window.drop(HOPPER)
        window.until(lambda s: s["document"] == 2)
        window.fill("Forward speed", 1.5)
        self.assertEqual(term(window.state, "speed")["target"], [1.5, 0, 0])
        self.assertEqual(window.state["title"], "A hopper bounds at 1.5 m/s")
        self.assert_no_error(window)


if __name__ == "__main__":
    unittest.main()
