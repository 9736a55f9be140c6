"""The Robot tab: posing, plain simulation, and changes to the physics."""

import unittest

import numpy as np
from driver import WindowTest, optimiser
from robots import ARM, REACH

QUICK = ("--threads", 1, "--iterations", 1)
KEY = '<keyframe><key name="bent" qpos="0.4 -0.8"/></keyframe></mujoco>'
# At rest, the spring carries the weight: qpos is mass * gravity / 100.
WEIGHT = """<mujoco><worldbody><body name="weight" pos="0 0 1">
  <joint name="lift" type="slide" stiffness="100" damping="20"/><geom size=".2" mass="1"/>
</body></worldbody><actuator><motor name="winch" joint="lift" ctrlrange="-20 20"/></actuator></mujoco>"""


def settles_at(window, position):
    window.until(lambda s: abs(s["qpos"][0] - position) < 2e-3, f"a weight at {position:.3f} m")


class Robot(WindowTest):
    def test_a_pose_by_keyframe_slider_and_drag_becomes_start_goal_and_waypoint(self):
        window = self.open_small(self.write("arm.xml", ARM.replace("</mujoco>", KEY)), *REACH, *QUICK)
        window.click("Robot")
        window.choose("Go to", "bent")
        window.click("Use as start")
        self.assertEqual(window.state["task"]["start"], [0.4, -0.8])

        window.click("joint shoulder", x=0.4)
        self.assertAlmostEqual(window.state["qpos"][0], -0.65, delta=0.1)
        window.click("Bodies##page")
        window.click("search")
        window.enter("LOW")
        self.assertNotIn("body upper", window.state["widgets"])
        window.click("body lower")
        x, y = window.point("selection")
        window.drag((x, y), (-15, 40))
        self.assertLess(np.hypot(*np.subtract(window.point("selection"), (x - 15, y + 40))), 10)
        goal = window.state["qpos"]
        window.click("Use as goal")
        self.assertEqual((window.state["showing"], window.state["task"]["start"]), ("motion", [0.4, -0.8]))
        np.testing.assert_allclose(window.state["task"]["terms"][0]["target"], goal, atol=1e-6)

        window.choose("Go to", "As modelled")
        window.click("Add as waypoint")
        window.keep_picture("pose")
        optimiser(window, lambda o: o["finished"] and o["verdicts"][0]["met"])
        window.click("Pause")
        window.click("Watch")
        window.key("space")
        window.click("time", x=0.5)
        np.testing.assert_allclose(window.state["qpos"], [0, 0], atol=0.1)

    def test_a_simulation_follows_controls_pulls_and_edits_which_a_saved_run_keeps(self):
        file = self.write("weight.xml", WEIGHT)
        window = self.open_small(file, "--goal", "stand", "--seconds", 0.2, *QUICK)
        window.click("Robot")
        window.click("Controls##page")
        window.click("control winch", x=0.995)
        settles_at(window, (20 - 9.81) / 100)
        window.click("Reset")
        settles_at(window, -9.81 / 100)
        x, y = window.point("robot")
        window.act("mousemove", x, y, "mousedown", 1)
        window.act("mousemove", x, y - 180)
        window.until(lambda s: s["qpos"][0] > -0.03, "a lifted weight")
        window.keep_picture("pull")
        window.act("mouseup", 1)

        window.click("Bodies##page")
        window.click("body weight")
        window.click("Mass")
        window.enter(2)
        settles_at(window, -2 * 9.81 / 100)
        window.click("Physics##page")
        window.click("Gravity 2")
        window.enter(-2)
        settles_at(window, -2 * 2 / 100)
        window.keep_picture("physics")
        window.key("ctrl+s")
        window.enter("heavy")
        window.logged("Saved")
        text = np.load(self.folder / "heavy.npz")["model_file_0"].tobytes().decode()
        self.assertTrue('mass="2"' in text and 'gravity="0 0 -2"' in text, text)
        self.assertEqual(file.read_text(), WEIGHT)
        window.click("Revert")
        state = window.until(lambda s: not s["physics_edited"])
        self.assertFalse([entry for entry in state["log"] if entry["error"]])


if __name__ == "__main__":
    unittest.main()
