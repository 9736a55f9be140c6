"""A fit to a log, in the window."""

import unittest

import mujoco
import numpy as np
from driver import WindowTest

MODEL = """<mujoco><option timestep="0.005"/><worldbody>
<body pos="0 0 1"><joint name="hinge" axis="0 1 0" damping="{}"/>
<geom type="capsule" fromto="0 0 0 0 0 -0.6" size="0.04" mass="1" rgba="0.5 0.5 0.5 1" group="3"/>
</body></worldbody>
<actuator><motor name="motor" joint="hinge"/></actuator></mujoco>"""


def greenish(picture):
    return (picture[..., 1] > picture[..., [0, 2]].max(axis=2) + 10).sum()


class Fit(WindowTest):
    def setUp(self):
        super().setUp()
        self.write("rod.xml", MODEL.format(3))
        model = mujoco.MjModel.from_xml_string(MODEL.format(0.2))
        data, lines = mujoco.MjData(model), ["time,ctrl.motor,qpos.hinge"]
        for _ in range(600):
            data.ctrl[0] = 1.5 * np.sin(4 * data.time)
            lines.append(f"{data.time},{data.ctrl[0]},{data.qpos[0]}")
            mujoco.mj_step(model, data)
        self.write("log.csv", "\n".join(lines))

    def damping(self, name):
        return mujoco.MjModel.from_xml_path(str(self.folder / name)).dof_damping[0]

    def test_a_fit_is_scrubbed_with_the_log_as_a_ghost(self):
        flags = ["--fit", "dof_damping", "--piece", 1, "--out", "fitted.xml", "--window"]
        window = self.open("identify", "rod.xml", "log.csv", *flags)
        window.logged("Saved fitted.xml")
        self.assertAlmostEqual(self.damping("fitted.xml"), 0.2, 4)
        window.key("space")
        window.click("time", 0.5, 0.5)
        fitted = greenish(window.scene())  # the ghost is within the robot
        window.key("Home")
        state = window.until(lambda s: s["watched"] == 0)
        self.assertEqual((state["fit"]["values"], state["ghosts"]), ([3], 1))
        self.assertGreater(greenish(window.scene()), fitted + 500)
        window.keep_picture("fit")

    def test_a_log_is_chosen_fitted_again_with_other_choices_and_saved(self):
        window = self.open_small("rod.xml")
        window.click("Identify")
        self.assertNotIn("file rod.xml", window.state["widgets"])
        window.keep_picture("identify")
        window.click("file log.csv")
        state = window.until(lambda s: s["fit"] and s["fit"]["ended"])
        self.assertEqual(len(state["fit"]["values"]), 3)
        window.click("dof_armature")
        window.click("dof_frictionloss")
        window.click("Fit again")
        window.until(lambda s: s["fit"] and s["fit"]["ended"] and len(s["fit"]["values"]) == 1)
        window.choose("Save", "Fitted model…")
        window.enter(self.folder / "mine.xml")
        window.logged("mine.xml")
        self.assertAlmostEqual(self.damping("mine.xml"), 0.2, 4)


if __name__ == "__main__":
    unittest.main()
