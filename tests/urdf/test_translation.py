"""What a converted robot is, as stock MuJoCo sees it."""

import json
import unittest

import mujoco
import numpy as np
from numpy.testing import assert_allclose
from urdf_support import BALL, CRANE, UrdfTest, at_rest, dog, joint, link, robot


class Translation(UrdfTest):
    def test_frames_and_inertias(self):
        model = self.convert(CRANE)
        self.assertEqual(self.said, "")
        data = at_rest(model)
        assert_allclose(data.qpos, [0, 0.25, 0, 0.045])
        data.joint("slew").qpos, data.joint("luff").qpos = 0.5, 1
        mujoco.mj_forward(model, data)
        out = 0.4 * np.cos(1)
        assert_allclose(
            data.body("tip").xpos, [-out * np.sin(0.5), out * np.cos(0.5), 0.54 + 0.4 * np.sin(1)]
        )

        mast, axes = model.body("mast"), np.zeros(9)
        mujoco.mju_quat2Mat(axes, mast.iquat)
        tensor = axes.reshape(3, 3) @ np.diag(mast.inertia) @ axes.reshape(3, 3).T
        assert_allclose(tensor, [[0.04, -0.004, 0], [-0.004, 0.05, 0], [0, 0, 0.02]], atol=1e-7)
        assert_allclose(model.body_mass, [0, 4, 2, 1, 0, 0.5, 0.5])

    def test_joints_and_actuators(self):
        model = self.convert(CRANE)
        self.assertEqual(list(model.jnt_limited), [1, 1, 0, 0])
        assert_allclose([model.dof_damping[0], model.dof_frictionloss[0]], [0.5, 0.1])
        self.assertEqual([model.actuator(i).name for i in range(model.nu)], ["slew", "luff", "drum"])
        data = at_rest(model)
        data.ctrl[:] = 100
        mujoco.mj_forward(model, data)
        assert_allclose(data.actuator_force, [30, 20, 0.5])

    def test_servos_track_and_a_mimic_follows_beyond_its_own_limits(self):
        model = self.convert(CRANE)
        data = at_rest(model)
        data.ctrl[:2] = -1, 1
        mujoco.mj_step(model, data, 1000)
        assert_allclose(data.qpos[:2], [-1, 1], atol=0.05)
        assert_allclose(data.qpos[3], 0.1 * data.qpos[1] + 0.02, atol=1e-4)

    def test_inspect_sees_the_converted_model(self):
        self.convert(CRANE, "--floating")
        direct = self.kinegraph("inspect", "crane.urdf", "--floating", "--json").stdout
        self.assertEqual(
            json.loads(direct), json.loads(self.kinegraph("inspect", "out.xml", "--json").stdout)
        )

    def test_only_links_that_overlap_at_rest_lose_contact(self):
        arms = [link(name, BALL) for name in "abc"]
        joints = [joint("hub", name, at=f"{x} 0 0") for name, x in (("a", 0), ("b", 0.09), ("c", 0.2))]
        model = self.convert(robot(link("hub"), *arms, *joints))
        self.assertEqual(list(model.exclude_signature), [(model.body("a").id << 16) + model.body("b").id])
        self.assertEqual(at_rest(model).ncon, 0)

    def test_impossible_inertias_are_repaired_aloud(self):
        for moments in (1, 1, 5), (0, 0, 0), (0, 1, 1), (-0.1, 1, 1):
            model = self.convert(robot(link("a"), link("b", moments=moments), joint("a", "b")))
            self.assertIn("robot.urdf:3: link 'b': no rigid body has", self.said)
            least, middle, most = sorted(model.body("b").inertia)
            self.assertTrue(least > 0 and least + middle >= most)
            assert_allclose(most, max(moments), atol=1e-5)
        self.convert(robot(link("a"), link("plate", moments=(0.1, 0.2, 0.3)), joint("a", "plate")))
        self.assertEqual(self.said, "")

    def test_links_without_mass_can_move(self):
        model = self.convert(robot(link("a"), link("b", mass=0), link("c"), joint("a", "b"), joint("b", "c")))
        self.assertIn("link 'b' moves but has no mass", self.said)
        assert_allclose(model.body_mass.sum(), 2)
        model = self.convert(robot(link("a", mass=0), link("b", mass=0), joint("a", "b")))
        self.assertIn("no link has a mass", self.said)
        assert_allclose(model.body("b").mass, 1)

    def test_planar_and_floating_joints(self):
        upward = '<axis xyz="0 0 1"/>'
        parts = [link("room"), link("cart"), link("ball"), joint("room", "cart", "planar", more=upward)]
        model = self.convert(robot(*parts, joint("room", "ball", "floating", "0 0 2")))
        assert_allclose(model.jnt_axis[:3], np.eye(3))
        assert_allclose(model.qpos0, [0, 0, 0, 0, 0, 2, 1, 0, 0, 0])

    def test_a_floating_robot_starts_on_its_feet(self):
        model = self.convert(dog(), "--floating")
        data = at_rest(model)
        assert_allclose(data.qpos[2:], [0.4 * np.cos(0.6) + 0.02, 1, 0, 0, 0, *[0.6, -1.2] * 4], atol=1e-9)
        mujoco.mj_step(model, data, 1000)
        assert_allclose(data.qpos[:3], model.qpos0[:3], atol=0.05)

    def test_floating_frees_a_robot_that_is_bolted_to_the_world(self):
        text = robot(link("world", mass=0), link("a", BALL), joint("world", "a", "fixed", "1 0 3"))
        self.assertEqual(self.convert(text).nq, 0)
        assert_allclose(self.convert(text, "--floating").qpos0, [1, 0, 0.05, 1, 0, 0, 0])

    def test_colours(self):
        model = self.convert(CRANE)
        assert_allclose(model.geom_rgba[model.geom_contype == 0], [[1, 0.75, 0, 1], [0, 0.5, 1, 1]])

    def test_names_stay_text(self):
        model = self.convert(robot(link("a&quot;/&gt;&lt;b &amp; ä")))
        self.assertEqual(model.body(1).name, 'a"/><b & ä')


if __name__ == "__main__":
    unittest.main()
