"""Editing the task, and live control."""

import re
import unittest

import numpy as np
from driver import WindowTest, changed_pixels, pixels_of_hue
from robots import ARM, ARM_ON_A_RAIL, RAIL_DAMPING, REACH


def point_term(state):
    return next(term for term in state["task"]["terms"] if f"target {term['name']}" in state["widgets"])


def hand_error(state):
    rail, shoulder, elbow = state["qpos"]
    x = rail + 0.35 * np.cos(shoulder) - 0.3 * np.sin(shoulder + elbow)
    z = 0.8 - 0.35 * np.sin(shoulder) - 0.3 * np.cos(shoulder + elbow)
    target = point_term(state)["target"]
    return np.hypot(x - target[0], z - target[2])


class Tasks(WindowTest):
    def assert_recovers_from_a_shove(self, window, within):
        """Goes by where the carriage comes to rest, since a jolt can pass between two frames."""
        x, y = window.point("robot")
        window.act("mousemove", x, y, "mousedown", 1)
        window.act("mousemove", x - 70, y)
        window.keep_picture(f"shove-{window.state['task']['method']}")
        window.act("mouseup", 1)
        impulse = float(re.search(r"with ([\d.]+) N s", window.logged("Shoved carriage")["text"])[1])
        shoved = window.state
        leftwards = np.sin(shoved["camera"]["azimuth"])  # the world's x of the picture's left
        rest = impulse * leftwards / RAIL_DAMPING
        self.assertGreater(abs(rest), 1.25 * within, "an arm that did nothing would pass")
        window.until(
            lambda s: (
                s["time"] > shoved["time"] + 1 and abs(s["qpos"][0] - rest) < 0.003 and hand_error(s) < within
            ),
            f"the carriage at {rest:.3f} m with the hand on its target",
        )

    def test_a_finished_motion_is_judged_and_judged_again_after_an_edit(self):
        window = self.open("reach", "--seconds", 0.6, "--set", "term.reach.target=3,0,0", "--threads", 1)
        window.click("Task")
        [verdict] = window.until(lambda s: s["optimiser"]["verdicts"])["optimiser"]["verdicts"]
        self.assertEqual((verdict["term"], verdict["met"]), ("reach", False))
        self.assertGreater(verdict["error"], 2)
        window.keep_picture("missed")
        window.click("Stand")
        window.until(
            lambda s: [(v["term"], v["met"]) for v in s["optimiser"]["verdicts"]] == [("pose", True)]
        )
        window.keep_picture("met")

    def test_a_model_that_f32_cannot_resolve_runs_in_f64_and_says_so(self):
        far = ARM.replace("<worldbody>", '<worldbody><frame pos="90000 0 0">').replace(
            "</worldbody>", "</frame></worldbody>"
        )
        window = self.open(self.write("arm.xml", far), "--goal", "stand", "--threads", 1, "--iterations", 1)
        window.logged("runs in f64")
        window.until(lambda s: s["optimiser"]["precision"] == "f64")

    def test_edits_reach_the_optimiser_and_can_be_undone_and_saved(self):
        window = self.open(self.write("arm.xml", ARM), *REACH, "--threads", 1, "--iterations", 3)
        before = window.until(lambda s: s["latest"] == 2)
        term = point_term(before)
        window.click("Task")
        window.click(f"weight {term['name']}", x=0.1)
        window.until(lambda s: point_term(s)["weight"] < term["weight"] / 10)
        window.key("ctrl+z")
        window.until(lambda s: s["task"] == before["task"])
        window.click("Redo")
        window.choose("Add", "joint_speed")
        window.reveal("Sampling")
        window.click("Sampling")
        window.scroll_panel(down=True)
        window.choose("Actuators", "elbow")
        window.key("Escape")
        edited = window.until(lambda s: s["task"]["method"] == "sampling" and s["task"]["actions"] == 1)[
            "task"
        ]
        self.assertEqual(len(edited["terms"]), len(before["task"]["terms"]) + 1)
        window.keep_picture("task")
        self.write("arm.xml", ARM + "\n")
        self.assertEqual(
            window.until(lambda s: s["document"] == 2)["task"], edited, "a reload keeps the edits"
        )
        window.click("Pause")

        window.click("Resume")
        window.until(lambda s: s["latest"] > 5)
        window.click("Pause")
        window.choose("Save", "Task…")
        window.enter("edited")
        window.logged("edited.toml")
        window.key("ctrl+s")
        window.enter("edited")
        window.logged("edited.npz")
        self.assertTrue(
            (np.load(self.folder / "edited.npz")["ctrl"][:, 1] == 0).all(), "the elbow is at rest"
        )

        window.key("ctrl+z")
        window.until(lambda s: s["task"] != edited)
        window.drop(self.folder / "edited.toml")
        self.assertEqual(window.until(lambda s: s["document"] == 3)["task"], edited)
        window.scroll_panel(down=False)
        window.click("Pose")
        window.until(lambda s: s["task"]["actions"] == 2 and "target reach" not in s["widgets"])
        window.click("Play")
        window.click("Pause")
        window.scene()
        window.click("robot")
        window.click("Reach")
        window.until(
            lambda s: s["selected"] == 1 and "target reach" in s["widgets"] and s["optimiser"]["iterating"]
        )
        self.assertFalse(any(entry["error"] for entry in window.state["log"]))

    def test_the_goal_found_for_a_bare_model_is_lit(self):
        def lit():
            window.leave_mouse()
            goals = ("Forward", "Stand", "Reach", "Pose")
            pictures = {goal: window.screen.pixels([round(v) for v in window.box(goal)]) for goal in goals}
            return [goal for goal, picture in pictures.items() if pixels_of_hue(picture, "b").mean() > 0.5]

        window = self.open(self.write("arm.xml", ARM), "--threads", 1, "--iterations", 1)
        window.click("Task")
        self.assertEqual(lit(), ["Reach"])
        window.keep_picture("bare")
        window.drop(self.write("task.toml", 'model = "arm.xml"\n[[term]]\nresidual = "effort"'))
        window.until(lambda s: s["document"] == 2)
        self.assertEqual(lit(), [], "no goal built a task file")

    def test_a_policy_is_trained_scrubbed_and_shoved(self):
        small = [
            "--worlds",
            8,
            "--set",
            "policy.window=0.2",
            "--set",
            "optimizer.refinements=30",
            "--iterations",
            1,
        ]
        window = self.open(self.write("arm.xml", ARM_ON_A_RAIL), *REACH, "--threads", 1, *small)
        window.until(lambda s: s["latest"] == 0)
        window.click("Task")
        for constraint in ("clear_of_scene", "clear_of_itself"):  # a goal for a policy has neither
            window.scroll_panel(down=False)
            window.reveal(f"details {constraint}")
            window.click(f"details {constraint}")
            window.reveal("Remove")
            window.click("Remove")
        window.scroll_panel(down=True)
        window.click("Policy")
        window.click("Resume")
        window.until(lambda s: s["latest"] >= 30 and s["task"]["method"] == "policy" and not s["has_plan"])
        window.click("Compute")
        window.box("Products")
        window.key("Return", "space", "Home", "Up")
        window.click("time", x=0.99)
        early = window.until(lambda s: s["watched"] == 1 and s["time"] > 0.9 * s["end"])
        window.key("End")
        late = window.until(lambda s: s["following"])
        self.assertNotEqual(late["qpos"], early["qpos"])
        self.assertLess(late["loss"], early["loss"])
        window.keep_picture("policy")

        window.click("Live control")
        window.until(lambda s: s["live"] and s["time"] > 1 and hand_error(s) < 0.1)
        self.assert_recovers_from_a_shove(window, within=0.1)

    def test_late_servos_and_dc_motors_are_chosen_by_input_and_driven_live(self):
        actuators = """<actuator>
          <dcmotor name="shoulder" joint="shoulder" nominal="3 3 20" inductance="0 0.01"/>
          <pid name="elbow" joint="elbow" kp="4" kv="0.1" ki="1" delay="0.02" nsample="2"/></actuator>"""
        arm = re.sub("<actuator>.*</actuator>", actuators, ARM_ON_A_RAIL)
        window = self.open(self.write("arm.xml", arm), *REACH, "--threads", 1, "--worlds", 16)
        window.until(lambda s: s["latest"] > 2 and s["task"]["actions"] == 3)
        window.click("Task")
        window.scroll_panel(down=True)
        window.choose("Actuators", "elbow.vel")
        window.keep_picture("inputs")
        window.key("Escape")
        window.until(lambda s: s["task"]["actions"] == 2)
        window.click("Live control")
        window.until(lambda s: s["live"] and s["time"] > 1 and hand_error(s) < 0.03)

    def test_a_sensor_is_plotted_and_becomes_a_term(self):
        sensors = '<sensor><jointpos name="where" joint="rail"/><e_kinetic name="energy"/></sensor></mujoco>'
        window = self.open(self.write("arm.xml", ARM_ON_A_RAIL.replace("</mujoco>", sensors)), *REACH)
        window.until(lambda s: s["optimiser"]["finished"])
        window.click("Pause")
        window.leave_mouse()
        controls = window.screen.pixels(window.box("time"))
        window.choose("Time plot", "energy")
        window.leave_mouse()
        self.assertGreater(changed_pixels(window.screen.pixels(window.box("time")), controls), 500)

        window.click("Task")
        window.choose("Add", "sensor")
        window.click("Resume")
        latest = window.until(lambda s: "sensor" in [t["name"] for t in s["task"]["terms"]])["latest"]
        window.until(lambda s: s["latest"] > latest + 1)
        window.keep_picture("sensor")

    def test_live_robot_follows_a_dragged_target_and_recovers_from_a_shove(self):
        window = self.open(self.write("arm.xml", ARM_ON_A_RAIL), *REACH, "--threads", 1)
        window.click("Live control")
        state = window.until(lambda s: s["live"] and s["time"] > 1 and hand_error(s) < 0.03)
        self.assertGreater(state["optimiser"]["plans_per_second"], 0)

        term = point_term(state)
        window.drag(window.point(f"target {term['name']}"), (10, 90))
        window.until(lambda s: point_term(s)["target"][2] < term["target"][2] - 0.15)
        settled = window.until(lambda s: hand_error(s) < 0.03)
        self.assert_recovers_from_a_shove(window, within=0.03)
        self.assertGreater(window.state["live_costs"], state["live_costs"])
        self.assertGreater(pixels_of_hue(window.screen.pixels(window.box("live costs")), "b").sum(), 50)
        window.keep_picture("live-costs")

        window.click("Optimise")
        window.until(lambda s: not s["live"] and s["latest"] > settled["latest"])


if __name__ == "__main__":
    unittest.main()
