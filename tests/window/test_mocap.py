"""Mocap bodies in the scene and in the Task panel."""

import unittest

import numpy as np
from driver import WindowTest, pixels_of_hue

MODEL = """<mujoco><option timestep="0.005"/><worldbody><geom type="plane" size="2 2 1" rgba="0.4 0.4 0.4 1"/>
<body name="lead" mocap="true" pos="0 0 0.5"/>
<body name="mark" mocap="true" pos="0 0 0.8">
<geom size="0.06" rgba="1 0 0 1" contype="0" conaffinity="0"/></body>
<body name="hand" pos="0 0 0.5"><freejoint/><geom type="capsule" size="0.04 0.4" euler="0 90 0"/></body>
</worldbody><equality><weld body1="lead" body2="hand"/></equality>
<sensor><framepos name="place" objtype="body" objname="mark"/></sensor></mujoco>"""
TASK = """model = "hand.xml"
seconds = 1
[[mocap]]
body = "lead"
action = "position"
[[mocap]]
body = "mark"
times = [0, 1]
pos = [[-0.3, 0, 0.8], [0.3, 0, 0.8]]
[optimizer]
method = "ilqg"
window = 0
[[term]]
residual = "position"
frame = "hand"
target = [0, 0, 0.4]
"""


def motion(state, body):
    return next((it for it in state["task"].get("mocap", []) if it["body"] == body), None)


class Mocap(WindowTest):
    def setUp(self):
        super().setUp()
        self.write("hand.xml", MODEL)

    def test_the_bodies_move_while_scrubbing(self):
        window = self.open(self.write("task.toml", TASK), "--threads", 1, "--iterations", 3)
        window.until(lambda s: s["latest"] == 2)
        window.key("space")
        places = []
        for share in (0.2, 0.9):
            window.click("time", x=share)
            state = window.state
            self.assertAlmostEqual(state["mocap"][7], -0.3 + 0.6 * state["time"], delta=1e-4)
            places.append(np.argwhere(pixels_of_hue(window.scene(), "r")).mean(axis=0))
        self.assertAlmostEqual(state["mocap"][2], 0.4, delta=0.01)
        self.assertGreater(np.linalg.norm(places[1] - places[0]), 50)
        window.click("Task")
        window.keep_picture("mocap")
        window.choose("Time plot", "place")
        window.until(lambda s: s["settled"])
        window.leave_mouse()
        window.keep_picture("sensor")

    def test_waypoints_and_actions_are_edited(self):
        window = self.open("hand.xml", "--seconds", 0.6, "--threads", 1, size=(1100, 1000))
        self.assertEqual(motion(window.until(lambda s: s["latest"] is not None), 1)["actions"], 3)
        window.click("Task")
        window.choose("mocap lead", "action: pose")
        window.until(lambda s: s["task"]["actions"] == 6)
        window.click("lead speed")
        window.enter(0.5)
        window.until(lambda s: motion(s, 1)["speed"] == 0.5)

        window.choose("mocap mark", "follows waypoints")
        window.scroll_panel(down=True)
        window.click("Add waypoint")
        window.click("mark waypoint 1 time")
        window.enter(0.4)
        window.click("mark waypoint 1 pos 0")
        window.enter(0.25)
        window.until(lambda s: motion(s, 2)["times"] == [0, 0.4] and motion(s, 2)["poses"][7] == 0.25)
        window.until(lambda s: s["time"] > 0.4 and s["mocap"][7] == 0.25, "the body at its new waypoint")
        window.keep_picture("waypoints")

        window.key("space")
        window.until(lambda s: not s["camera"]["moving"])
        window.drag(window.point("mark ring 1"), (0, 40))
        window.until(lambda s: motion(s, 2)["poses"][9] < 0.78)
        window.key("ctrl+z")
        window.until(lambda s: motion(s, 2)["poses"][9] == 0.8)
        window.click("remove mark waypoint 0")
        window.until(lambda s: motion(s, 2)["times"] == [0.4])
        window.choose("mocap mark", "stays")
        state = window.until(lambda s: motion(s, 2) is None and s["mocap"][7] == 0)
        self.assertFalse([entry for entry in state["log"] if entry["error"]])


if __name__ == "__main__":
    unittest.main()
