"""No failure is called a success. Argument: the program."""

import json
import tomllib
import unittest

import numpy as np
from program_case import EFFORT, GO, HEAD, OUT, PROGRAM, ROBOTS, SLIDER, SPEED, WHOLE, ProgramCase


class Goals(ProgramCase):
    def test_a_loose_body_is_not_taken_for_the_robot(self):
        scene = """<mujoco><worldbody><geom type="plane" size="9 9 1"/><site name="post" pos="0 1 1"/>
        <body name="loose" pos="2 1 0.1"><freejoint/><geom size="0.1"/></body>
        <body name="magnet" pos="0 0 1.3"><geom size="0.1"/></body>
        <body name="cart" pos="0 0 1"><joint type="slide" axis="0 1 0" range="-1 1"/><geom size="0.1"/>
        <site name="tip"/></body></worldbody>
        <tendon><spatial name="rope"><site site="tip"/><site site="post"/></spatial></tendon>
        <actuator>{}</actuator></mujoco>"""
        reach = ("--goal", "reach", "--frame", "tip", "--target", 0, 0.05, 1)
        for actuator in (
            '<motor tendon="rope"/>',
            '<motor site="post" refsite="tip"/>',
            '<adhesion body="magnet" ctrlrange="0 1"/>',
        ):
            self.call(
                "optimize", self.write("scene.xml", scene.format(actuator)), *reach, "--save-task", "t.toml"
            )
            (outcome,) = tomllib.loads((self.folder / "t.toml").read_text())["outcome"]
            self.assertAlmostEqual(outcome["within"], 0.02 * 0.05, msg=actuator)

    def test_a_reach_is_met_within_the_arms_range_and_missed_beyond_it(self):
        reach = ("optimize", ROBOTS / "arm.xml", "--goal", "reach", "--frame", "tip", "--seconds", 1, *OUT)
        self.assertIn("Met:", self.call(*reach, "--target", 0.3, 0.2, 0.5))
        self.assertRegex(self.call(*reach, "--target", 5, 0, 0.3, status=1), r"MISSED.* reach .* is 4\.\d+ m")
        self.assertEqual(self.load()["time"][-1], 1)
        self.assertIn("Stopped", self.call(*reach, "--target", 5, 0, 0.3, "--iterations", 1))

    def test_a_pose_that_the_motor_is_too_weak_for_is_missed(self):
        self.write("slider.xml", SLIDER.format(joint='stiffness="100" damping="20"'))
        pose = ("optimize", "slider.xml", "--goal", "pose", "--seconds", 1.5, *OUT, "--qpos")
        self.assertIn("Met:", self.call(*pose, 0.3))
        self.assertIn("MISSED", self.call(*pose, 0.7, status=1))

    def test_a_robot_with_no_strength_neither_goes_forward_nor_stands(self):
        limp = (
            "--seconds",
            1.5,
            "--optimizer",
            "sampling",
            "--worlds",
            2,
            "--set",
            "actions.servo=false",
            "--set",
            "actions.scale=1e-6",
            *OUT,
        )
        text = self.call("optimize", ROBOTS / "humanoid.xml", "--goal", "forward", *limp, status=1)
        self.assertRegex(text, "MISSED.* speed ")
        self.assertRegex(text, "MISSED.* no_falling ")
        text = self.call("optimize", ROBOTS / "humanoid.xml", "--goal", "stand", *limp, status=1)
        self.assertRegex(text, "MISSED.* height ")

    def test_a_policy_is_judged_too(self):
        brief = ("--worlds", 2, "--set", "policy.window=0.1", "--set", "optimizer.refinements=1", *OUT)
        self.assertIn("the policy misses", self.call("train", "cartpole", *brief, status=1))
        self.assertIn("policy_weights", self.load())

    def test_a_goals_outcome_stays_at_the_end_of_a_longer_motion(self):
        text = self.call("optimize", "slider.xml", "--goal", "pose", "--qpos", 1, "--set", "seconds=4", *OUT)
        self.assertIn("Met: the largest error of pose from 3.75 to 4 s", text)


class Outcomes(ProgramCase):
    def test_only_a_signed_average_lets_errors_cancel(self):
        zigzag = '[[term]]\nname = "track"\nresidual = "joint_position"\nweight = 0\n'
        zigzag += "times = [0, 0.25, 0.75, 1]\ntarget = [0, 1, -1, 0]\n"
        task = HEAD + WHOLE + zigzag + EFFORT + '[[outcome]]\nterm = "track"\nwithin = 0.01\n'
        self.assertRegex(
            self.optimize(task + "average = true", status=1), r"mean error of track .* is 0\.499 "
        )
        self.assertIn("Met: the signed mean", self.optimize(task + "signed_average = true"))
        self.assertIn("only one of", self.optimize(task + "average = true\nsigned_average = true", status=2))

    def test_a_peak_between_two_intervals_counts(self):
        task = HEAD + 'interval = 0.25\n[actions]\nshape = "spline"\n' + WHOLE + GO + SPEED + EFFORT
        self.assertIn("nothing was judged", self.optimize(task))
        speeds = np.abs(self.load()["qvel"][:, 0])
        self.assertGreater(speeds.max(), 1.01 * speeds[::125].max())
        task += '[[outcome]]\nterm = "speed"\nwithin = {}\n'
        self.optimize(task.format(0.999 * speeds.max()), status=1)
        self.optimize(task.format(1.001 * speeds.max()))

    def test_a_motion_that_breaks_a_limit_fails(self):
        task = HEAD + WHOLE + GO + EFFORT + SPEED
        self.assertRegex(self.optimize(task + "limit = 0.5", status=1), "MISSED.* speed .*allows 0.5")
        self.optimize(task + "limit = 500")

    def test_a_span_that_holds_no_instant_is_refused(self):
        outcome = HEAD + GO + '[[outcome]]\nterm = "go"\nwithin = 1\n'
        self.assertRegex(
            self.optimize(outcome + "from = 1.5", status=2), "task.toml:11: .* after the motion's end"
        )
        self.assertRegex(self.optimize(HEAD + GO + "from = 1.5", status=2), "task.toml:8: term 'go' begins")
        self.assertIn("never", self.optimize(HEAD + GO + "from = 0.51\nuntil = 0.51", status=2))
        for shorter in (("--seconds", 0.5), ("--set", "seconds=0.5")):
            self.assertIn("after the motion's end", self.optimize(outcome + "from = 0.9", *shorter, status=2))
            self.optimize(outcome + "from = 0.9", *shorter, "--set", "outcome=[]", "--iterations", 1)

    def test_a_run_with_such_a_span_from_an_earlier_release_opens_and_is_no_success(self):
        self.optimize(HEAD + WHOLE + GO + EFFORT + '[[outcome]]\nterm = "go"\nfrom = 0.9\nwithin = 1\n')
        run = self.load()
        np.savez(
            self.folder / "old.npz", **run | {"task": run["task"].item().replace(b"from = 0.9", b"from = 9")}
        )
        self.assertIn("holds no instant", self.call("optimize", "old.npz", *OUT, status=1))
        np.testing.assert_array_equal(self.load()["qpos"], run["qpos"])


class Replays(ProgramCase):
    def test_feedback_keeps_within_the_tasks_limits(self):
        self.optimize(HEAD + "[actions]\nlow = -2.1\nhigh = 3.3\n" + WHOLE + GO + EFFORT)
        run = self.load()
        self.assertEqual([*run["ctrl_low"], *run["ctrl_high"]], [-2.1, 3.3])
        self.assertTrue(-2.1 <= run["ctrl"].min() and run["ctrl"].max() <= 3.3)
        self.assertAlmostEqual(run["ctrl"].max(), 3.3, 3)
        self.play(run)
        # Only a force beyond the limits could follow a motion that goes twice as far.
        twice = run | {name: 2 * run[name] for name in ("qpos", "qvel", "ctrl")}
        self.assertIn("went astray", self.play(twice, status=1))
        self.play(twice | {"ctrl_low": np.array([-50.0]), "ctrl_high": np.array([50.0])})

    def test_a_diverged_rollout_is_printed_and_fails(self):
        self.write("slider.xml", SLIDER.format(joint='stiffness="1e7" springref="0.1"'))
        self.write("in.json", json.dumps({"worlds": [{"ctrl": [[0]] * 100}]}))
        done = self.execute([PROGRAM, "rollout", "slider.xml", "--input", "in.json", "--device", "cpu"], 1)
        self.assertEqual(len(json.loads(done.stdout)["worlds"][0]["qpos"]), 101)
        self.assertIn("1 of 1 worlds diverged", done.stderr)


class Mocap(ProgramCase):
    TO_MARK = '[[term]]\nresidual = "position"\nframe = "cart"\nrelative_to = "mark"\nweight = 10\n'

    def test_a_keyframe_places_mocap_bodies_for_good(self):
        for start, flags in (('[start]\nkeyframe = "far"\n', ()), ("", ("--start-keyframe", "far"))):
            self.optimize(HEAD + start + WHOLE + self.TO_MARK + EFFORT, *flags)
            self.call(
                "optimize", "run.npz", "--set", "term.effort.weight=0.02", *OUT, "--save-task", "again.toml"
            )
            run = self.load()
            self.assertAlmostEqual(run["qpos"][-1, 0], -0.6, 2)
            self.assertEqual(run["mocap_pos"].tolist(), [[-0.6, 0, 0]])
            self.assertEqual(
                tomllib.loads((self.folder / "again.toml").read_text())["start"]["mocap_pos"], [-0.6, 0, 0]
            )

    def test_a_target_from_a_keyframe_is_measured_from_its_mocap_bodies(self):
        self.call(
            "optimize",
            self.write("task.toml", HEAD + self.TO_MARK + 'keyframe = "far"'),
            "--save-task",
            "read.toml",
        )
        self.assertEqual(
            tomllib.loads((self.folder / "read.toml").read_text())["term"][0]["target"], [0.6, 0, 0]
        )

    def test_a_replay_has_them_there_too(self):
        weld = '<equality><weld body1="cart" body2="mark"/></equality></mujoco>'
        self.write("slider.xml", SLIDER.format(joint="").replace("</mujoco>", weld))
        self.call(
            "optimize",
            "slider.xml",
            "--goal",
            "pose",
            "--qpos",
            -0.8,
            "--start-keyframe",
            "far",
            "--seconds",
            0.5,
            *OUT,
        )
        run = self.load()
        self.play(run)
        self.play(run | {"mocap_pos": np.array([[0.2, 0, 0]])}, status=1)


if __name__ == "__main__":
    unittest.main()
