"""What goals make of a model alone. Argument: the program."""

import shutil
import tomllib
import unittest

import mujoco
import numpy as np
from program_case import OUT, ROBOTS, ROOT, ProgramCase

HUMANOID = ROOT.parent / "shared/models/mujoco/humanoid/humanoid.xml"
GO1 = ROOT.parent / "shared/models/robots/go1/scene.xml"
CUBE = 'type="box" size="0.02 0.02 0.02" mass="0.1"'


class Goals(ProgramCase):
    def built(self, model, *flags):
        self.call("optimize", model, *flags, "--save-task", "built.toml")
        return tomllib.loads((self.folder / "built.toml").read_text())

    def edited(self, robot, old, new):
        text = (ROBOTS / robot).read_text()
        self.assertIn(old, text)
        return self.write(robot, text.replace(old, new))

    def test_move_finds_the_hand_and_carries_the_cube(self):
        scene, target = ROBOTS / "gripper_and_cube.xml", [0.45, 0, 0.1]
        self.call("optimize", scene, "--object", "cube", "--target", *target, "--seconds", 2.5, *OUT)
        *_, data = self.replay(self.model(scene))
        np.testing.assert_allclose(data.body("cube").xpos, target, atol=0.02)

    def scene(self, load=CUBE, height=0.02, more=""):
        """The bundled gripper, above another load that is still called "cube"."""
        shutil.copy(ROBOTS / "gripper_arm.xml", self.folder)
        text = (ROBOTS / "gripper_and_cube.xml").read_text()
        for old, new in ((CUBE, load), ("-0.15 0.02", f"-0.15 {height}"), ("<site", more + "<site")):
            self.assertIn(old, text)
            text = text.replace(old, new)
        return self.write("scene.xml", text)

    def moved(self, scene, target, *flags):
        """In stock MuJoCo. Returns the geoms that were touched on the way, and the end."""
        self.call("optimize", scene, "--object", "cube", "--target", *target, *flags, *OUT)
        model, touched = self.model(scene), set()
        for data in self.replay(model):
            touched |= {model.geom(geom).name for geom in data.contact.geom.ravel()}
        np.testing.assert_allclose(data.body("cube").xpos, target, atol=0.01)
        return touched, data

    def test_move_carries_a_can_over_a_wall(self):
        wall = '<geom name="wall" type="box" pos="0.45 -0.03 0.06" size="0.15 0.01 0.06" conaffinity="1"/>'
        scene = self.scene('type="cylinder" size="0.025 0.05" mass="0.1"', 0.05, wall)
        touched, _ = self.moved(scene, [0.45, 0.12, 0.05])
        self.assertNotIn("wall", touched)
        self.assertGreater(self.task()["seconds"], 3)  # since none were asked for

    def test_move_turns_the_hand_to_the_narrow_side_of_a_bar_and_then_the_bar(self):
        scene, turn = (
            self.scene('type="box" size="0.015 0.08 0.02" mass="0.1"'),
            [np.cos(0.5), 0, 0, np.sin(0.5)],
        )
        _, data = self.moved(scene, [0.45, 0, 0.1], "--turn", *turn, "--seconds", 4)
        self.assertLess(2 * np.arccos(abs(data.body("cube").xquat @ turn)), 0.05)
        self.assertEqual(self.task()["seconds"], 4)

    def test_move_grasps_between_what_stands_beside_the_load(self):
        fence = '<geom name="fence" type="box" pos="0.45 -0.11 0.02" size="0.1 0.005 0.02" conaffinity="1"/>'
        touched, _ = self.moved(self.scene(more=fence), [0.45, -0.2, 0.12], "--seconds", 3.5)
        self.assertNotIn("fence", touched)

    def test_an_arm_that_cannot_lean_into_a_push_still_leaves_the_box_at_its_target(self):
        box = 'type="box" size="0.06 0.06 0.03" mass="0.4" friction="0.4" priority="1"'
        self.moved(self.scene(box, 0.03), [0.45, 0.05, 0.03], "--seconds", 4)

    def test_a_wide_tool_comes_down_clear_of_the_box(self):
        ring = '<geom type="cylinder" size="0.07 0.01" pos="0 0 0.05" mass="0.01"/>'
        scene = self.scene('type="box" size="0.06 0.06 0.03" mass="0.4"', 0.03)
        self.edited("gripper_arm.xml", '<site name="grip"', ring + '<site name="grip"')
        self.call("optimize", scene, "--object", "cube", "--target", 0.45, 0.05, 0.03, "--seconds", 4, *OUT)
        pushing = np.flatnonzero(self.load()["resume_best_stages"][:, 0] == 2)[0] * self.task()["interval"]
        for data in self.replay(self.model(scene)):
            if data.time < pushing:
                np.testing.assert_allclose(data.body("cube").xpos, [0.45, -0.15, 0.03], atol=0.001)

    def test_move_says_why_it_cannot_lift_a_load(self):
        for load, cause in (
            (CUBE.replace('"0.1"', '"30"'), "cannot squeeze hard enough to hold its 30 kg"),
            (CUBE.replace("0.02 0.02 0.02", "0.05 0.05 0.02"), "opens by 0.08 m, and fits round it nowhere"),
        ):
            lift = ("--object", "cube", "--target", 0.35, 0.3, 0.1)
            self.assertIn(cause, self.call("optimize", self.scene(load), *lift, *OUT, status=2))

    def test_a_load_reaches_its_stand_with_a_low_target_or_a_wrist_that_cannot_turn_it(self):
        self.moved(self.scene(), [0.35, 0.3, 0.097], "--seconds", 4.5)
        self.edited(
            "gripper_arm.xml",
            'name="twist" axis="0 0 1" range="-2.9 2.9"',
            'name="twist" axis="0 0 1" range="-0.4 0.4"',
        )
        self.moved("scene.xml", [0.35, 0.3, 0.1], "--seconds", 4.5)

    def test_a_load_on_a_slide_is_not_lifted(self):
        text = (self.folder / self.scene()).read_text().replace(" 0.45 -0.15 0.02 1 0 0 0", " 0")
        scene = self.write(
            "scene.xml", text.replace('<freejoint name="cube"/>', '<joint type="slide" axis="0 1 0"/>')
        )
        self.moved(scene, [0.45, 0, 0.02], "--seconds", 3.5)

    def test_the_squeeze_is_the_same_without_gravity_or_with_a_camera_beside_the_fingers(self):
        def grip():
            task = self.built(
                "scene.xml", "--start-keyframe", "ready", "--object", "cube", "--target", 0.45, 0, 0.1
            )
            terms = {term["name"]: term for term in task["term"]}
            return terms["close"]["target"], terms["grasp"]["expression"]

        self.scene()
        plain = grip()
        camera = '<geom type="box" size="0.005 0.005 0.02" pos="0.07 0 0.04" mass="0"/><site name="grip"'
        for old, new in (("<option", '<option gravity="0 0 0"'), ('<site name="grip"', camera)):
            self.edited("gripper_arm.xml", old, new)
            self.assertEqual(grip(), plain, new)

    def test_a_target_far_out_of_reach_still_gives_a_task(self):
        task = self.built(self.scene(), "--object", "cube", "--target", 1e9, 0, 0.1)
        self.assertEqual(task["stage"][-1]["name"], "carry")

    def test_fingers_drawn_about_their_own_origins_still_point_ahead(self):
        self.edited("gripper_arm.xml", 'pos="0 0 0.03" size="0.012', 'size="0.012')
        shutil.copy(ROBOTS / "gripper_and_cube.xml", self.folder)
        task = self.built("gripper_and_cube.xml", "--object", "cube", "--target", 0.45, 0, 0.1)
        (down,) = (term["expression"] for term in task["term"] if term["name"] == "aim")
        self.assertIn("rotate(quat(hand), [0, 0, 1])", down)

    def test_move_pushes_what_it_cannot_grasp_and_refuses_to_lift_it(self):
        push = ("optimize", ROBOTS / "arm_and_box.xml", "--object", "box", "--target", 0.45, 0.25)
        self.assertEqual(self.built(*push[1:], 0.05)["stage"][2]["name"], "push")
        self.assertIn("no two fingers that close", self.call(*push, 0.5, *OUT, status=2))

    def test_move_turns_a_cube_in_a_hand_of_any_friction(self):
        scene, turn = ROOT / "tests/support/hand_and_cube.xml", [np.cos(0.4), 0, 0, np.sin(0.4)]
        self.call("optimize", scene, "--object", "cube", "--turn", *turn, "--seconds", 1, *OUT)
        self.assertEqual(self.task()["optimizer"]["method"], "ensemble")
        for factor in (0.8, 1, 1.2):
            model = self.model(scene)
            model.geom_friction[:] *= factor
            *_, data = self.replay(model)
            self.assertLess(2 * np.arccos(abs(data.body("cube").xquat @ turn)), 0.3, factor)

    def test_a_hand_s_feedback_makes_up_for_a_cube_that_is_well_off(self):
        scene, turn = ROOT / "tests/support/hand_and_cube.xml", [0.921, 0, 0, 0.389]
        wrong = ("--set", "uncertainty.objects=0.006", "--set", "uncertainty.friction=0.5")
        self.call("optimize", scene, "--object", "cube", "--turn", *turn, "--seconds", 1, *wrong, *OUT)
        self.call("verify", "run.npz", "--trials", 200, "--set", "uncertainty.share=0.9")

    def test_fingertips_are_kept_apart_however_the_hand_is_written(self):
        text = (ROOT / "tests/support/hand_and_cube.xml").read_text()
        finger = '<geom fromto="0 0 0 0 0 0.065"/>'
        for old, new, kept in (
            ('<body name="palm">', "<body>", "finger0"),
            ('<body name="palm">', '<body name="palm"><site name="palm"/>', "finger0"),
            (finger, finger + '<body name="tip" pos="0 0 0.07"><geom type="sphere"/></body>', "tip0"),
            (finger, finger.replace("/>", ' contype="0"/>'), None),  # they cannot touch each other
        ):
            scene = self.write("hand.xml", text.replace(old, new))
            task = self.built(scene, "--object", "cube", "--turn", 1, 0, 0, 1)
            terms = {term["name"]: term for term in task["term"]}
            if kept is None:
                self.assertNotIn("fingers_apart", terms)
            else:
                self.assertIn(kept, terms["fingers_apart"]["expression"])

    def test_a_swing_up_does_not_use_the_stops_as_a_brake(self):
        robot = ROBOTS / "cartpole.xml"
        model, flags = self.model(robot), ("--goal", "pose", "--start-qpos", 0, np.pi, "--qpos", 0, 0)
        for seed in range(4):
            with self.subTest(seed=seed):
                self.call("optimize", robot, *flags, "--seed", seed, *OUT)
                furthest = np.abs(np.load(self.folder / "run.npz")["qpos"][:, 0]).max()
                self.assertLess(furthest, model.joint("slide").range[1])

    def test_a_joint_may_give_at_a_stop_where_it_starts_or_ends(self):
        flags = ("--goal", "pose", "--start-qpos", 0, 0, 0, 0, "--qpos", 0, 1.7, 1, 0)
        terms = {term["name"]: term for term in self.built(ROBOTS / "arm.xml", *flags)["term"]}
        np.testing.assert_allclose(terms["lower_stops"]["target"], [-2.61, -0.865, -0.13, -1.62])
        np.testing.assert_allclose(terms["upper_stops"]["target"], [2.61, 1.835, 2.47, 1.62])

    def test_reach_goes_round_a_wall(self):
        scene = ROBOTS / "gripper_and_wall.xml"
        reach = ("--frame", "grip", "--target", 0.38, 0.32, 0.1, "--seconds", 2, "--optimizer", "ilqg")
        self.call("optimize", scene, "--start-keyframe", "ready", *reach, "--set", "optimizer.starts=1", *OUT)
        model = self.model(scene)
        for data in self.replay(model):
            self.assertEqual(data.ncon, 0)
        np.testing.assert_allclose(data.site("grip").xpos, [0.38, 0.32, 0.1], atol=0.02)

    def test_a_scene_of_thousands_of_geoms_is_watched_near_the_robot(self):
        stones = "".join(
            f'<geom name="stone{i}" type="sphere" size="0.01" pos="{i // 90} {i % 90} 0" conaffinity="1"/>'
            for i in range(8100)
        )
        scene = self.edited("quadruped.xml", "<worldbody>", "<worldbody>" + stones)
        (clear,) = (
            it for it in self.built(scene, "--goal", "forward")["constraint"] if it["name"] == "feet_only"
        )
        self.assertIn("stone91,", clear["expression"])
        self.assertNotIn("stone8099", clear["expression"])

    def test_a_heading_is_turned_to(self):
        task = self.built(ROBOTS / "quadruped.xml", "--speed", 0.5, "--heading", 1)
        terms = {term["name"]: term for term in task["term"]}
        np.testing.assert_allclose(np.ravel(terms["speed"]["target"])[-3:-1], [0.27, 0.42], atol=0.01)
        self.assertAlmostEqual(np.ravel(terms["heading"]["target"])[-1], 1)

    @unittest.skipUnless(HUMANOID.exists(), "needs the shared models")
    def test_a_biped_with_straight_legs_takes_its_first_step_on_time(self):
        walk = ("--speed", 0.3, "--seconds", 0.4, "--set", "outcome=[]", "--set", "optimizer.refinements=1")
        self.call("optimize", HUMANOID, *walk, *OUT)
        heights = [
            [data.body(f"foot_{side}").xpos[2] for side in ("left", "right")]
            for data in self.replay(self.model(HUMANOID))
        ]
        self.assertGreater(np.ptp(heights, axis=0).max(), 0.04)

    @unittest.skipUnless(GO1.exists(), "needs the shared models")
    def test_light_legs_keep_below_their_speed_on_other_models(self):
        self.call("optimize", GO1, "--start-keyframe", "home", "--speed", 1, "--seconds", 2, *OUT)
        self.call("verify", "run.npz", "--trials", 20)

    def test_a_robot_in_the_air_starts_on_the_floor(self):
        spec = mujoco.MjSpec.from_file(str(ROBOTS / "quadruped.xml"))
        spec.bodies[1].pos[2] += 1
        for key in spec.keys:
            spec.delete(key)
        model = self.model(self.write("high.xml", spec.to_xml()))
        data = mujoco.MjData(model)
        data.qpos[:] = self.built("high.xml", "--goal", "stand")["start"]["qpos"]
        mujoco.mj_forward(model, data)
        lowest = min(mujoco.mj_geomDistance(model, data, 0, geom, 2, None) for geom in range(1, model.ngeom))
        self.assertAlmostEqual(lowest, 0, delta=0.002)

    def test_a_drone_starts_with_the_thrust_that_holds_it(self):
        task = self.built(ROBOTS / "quadrotor.xml", "--goal", "stand")
        model = self.model(ROBOTS / "quadrotor.xml")
        data = mujoco.MjData(model)
        data.qpos[:], data.ctrl[:] = task["start"]["qpos"], task["actions"]["rest"]
        mujoco.mj_step(model, data, 100)
        self.assertLess(abs(data.qacc[2]), 0.1)
        self.assertEqual(data.ncon, 0)


if __name__ == "__main__":
    unittest.main()
