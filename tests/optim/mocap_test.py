"""Mocap bodies along waypoints and as actions, judged in MuJoCo. The first argument names the program."""

import csv
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import mujoco
import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PROGRAM = Path(sys.argv.pop(1)).resolve()
sys.path.insert(0, str(EXAMPLES))
sys.dont_write_bytecode = True
from kinegraph_policy import Policy  # noqa: E402

# As in Metaworld, no actuator drives the arm: its hand is welded to a mocap body.
ARM = """<mujoco><option timestep="0.01"/><default><joint damping="1" armature="0.01"/>
<geom type="capsule" size="0.02" contype="0"/></default><worldbody>
<body name="mark" mocap="true" pos="1 1 1"/><body name="lead" mocap="true" pos="0.5 0 0.3"/>
<body pos="0 0 0.3"><joint axis="0 0 1"/><joint axis="0 1 0"/><geom fromto="0 0 0 0.25 0 0.2"/>
<body pos="0.25 0 0.2"><joint axis="0 1 0"/><geom fromto="0 0 0 0.25 0 -0.2"/>
<body name="hand" pos="0.25 0 -0.2"><joint type="ball"/><geom fromto="0 0 0 0.05 0 0"/>
<site name="tip" pos="0.05 0 0"/></body></body></body></worldbody>
<equality><weld body1="lead" body2="hand"/></equality></mujoco>"""
GRIPPER = """<mujoco><option timestep="0.01"/><worldbody>
<body name="box" pos="2 0 0.1"><freejoint/><geom size="0.1"/></body><geom type="plane" size="3 3 1"/>
<body name="lead" mocap="true" pos="0 0 1"/>
<body name="hand" pos="0 0 1"><freejoint/><geom size="0.05"/>
<body pos="0 0 -0.1"><joint name="finger" type="slide" damping="5"/><geom size="0.03"/></body></body>
</worldbody><equality><weld body1="hand" body2="lead"/></equality>
<actuator><position joint="finger" kp="100" ctrlrange="-0.02 0.02"/></actuator></mujoco>"""
CART = """<mujoco><option timestep="0.005"/><worldbody><body name="other" mocap="true" pos="0 2 0"/>
<body name="mark" mocap="true"><site name="spot" pos="0.1 0 0"/></body>
<body name="paddle" mocap="true" pos="-0.2 1 0"><geom type="box" size="0.05 0.2 0.2"/></body>
<body name="cart" pos="0.1 0 0"><joint name="x" type="slide" axis="1 0 0"/><geom size="0.05" mass="1"/></body>
<body pos="0 1 0"><joint name="puck" type="slide" axis="1 0 0" damping="5"/><geom size="0.05"/></body>
</worldbody><actuator><motor joint="x" ctrlrange="-30 30"/></actuator>
<sensor><framepos name="spot" objtype="site" objname="spot"/></sensor></mujoco>"""
CHASE = """model = "cart.xml"
seconds = 1
[[mocap]]
body = "mark"
times = [0.2, 0.8]
pos = [[0, 0, 0], [0.5, 0, 0]]
quat = [[1, 0, 0, 0], [-1, 0, 0, -1]]
[[mocap]]
body = "paddle"
times = [0, 1]
pos = [[-0.2, 1, 0], [0.3, 1, 0]]
[[term]]
name = "chase"
residual = "position"
frame = "cart"
relative_to = "spot"
scale = [1, 0, 0]
weight = 100
[[outcome]]
term = "chase"
within = 0.01
"""
TURN = """model = "arm.xml"
seconds = 1
[[mocap]]
body = "lead"
action = "pose"
speed = 0.2
high = [1, 0.1, 1]
[[term]]
name = "turn"
residual = "orientation"
frame = "hand"
target = [0.8, 0.6, 0, 0]
[[term]]
residual = "position"
frame = "lead"
target = [0, 0.3, 0.3]
[[outcome]]
term = "turn"
from = -0.1
within = 0.02
[optimizer]
method = "ilqg"
window = 0
starts = 1
refinements = 8
ilqg_steps = 2
"""
REACH = ("--goal", "reach", "--frame", "tip", "--target", 0.35, 0.25, 0.45, "--seconds", 1.2)


def brief(**settings):
    """Flags for a small search over the whole motion."""
    settings = {"window": 0, "refinements": 8, "worlds": 8, "starts": 2, "ilqg_steps": 2} | settings
    return [word for key, value in settings.items() for word in ("--set", f"optimizer.{key}={value}")]


class MocapTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in (("arm.xml", ARM), ("gripper.xml", GRIPPER), ("cart.xml", CART)):
            self.write(name, text)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def execute(self, *command, status=0):
        done = subprocess.run(list(map(str, command)), cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def optimize(self, *arguments, out="run.npz", command="optimize"):
        self.execute(PROGRAM, command, *arguments, "--out", out, "--device", "cpu", "--threads", 1)
        with np.load(self.folder / out) as run:
            return dict(run)

    def replay(self, mjcf, run):
        """With no feedback. Returns MuJoCo's last state."""
        self.execute(sys.executable, EXAMPLES / "play_run.py", "run.npz", "--headless")
        model = mujoco.MjModel.from_xml_string(mjcf)
        data = mujoco.MjData(model)
        for t, ctrl in enumerate(run["ctrl"]):
            data.ctrl[:], data.mocap_pos[:], data.mocap_quat[:] = (
                ctrl,
                run["mocap_pos"][t],
                run["mocap_quat"][t],
            )
            mujoco.mj_step(model, data)
            np.testing.assert_allclose(data.qpos, run["qpos"][t + 1], atol=2e-4)
            np.testing.assert_allclose(data.sensordata, run["sensordata"][t], atol=1e-5)
        mujoco.mj_forward(model, data)
        return data


class Actions(MocapTest):
    def test_every_optimiser_reaches_with_an_arm_that_has_no_actuator(self):
        # The tip starts 0.35 m away. As on any arm, Adam and sampling alone come only near.
        for method, flags, within in (
            ("hybrid", brief(), 1e-3),
            ("ilqg", brief(window=0.4, starts=1), 1e-3),
            ("adam", brief(worlds=2, refinements=100), 0.03),
            ("sampling", brief(worlds=16, refinements=100), 0.03),
        ):
            with self.subTest(method):
                run = self.optimize("arm.xml", *REACH, "--optimizer", method, "--set", "outcome=[]", *flags)
                tip = self.replay(ARM, run).site("tip").xpos
                self.assertLess(np.linalg.norm(tip - [0.35, 0.25, 0.45]), within)
                np.testing.assert_array_equal(run["mocap_pos"][:, 0], np.ones((120, 3)))

    def test_a_free_hand_is_no_robot_that_walks(self):
        run = self.optimize("gripper.xml", "--seconds", 0.6, *brief(starts=1))
        self.assertIn(b"reaches with hand", run["task"].item())
        run = self.optimize(
            "gripper.xml", "--frame", "hand", "--target", 3, 0, 2, "--seconds", 1, *brief(starts=1)
        )
        np.testing.assert_allclose(self.replay(GRIPPER, run).body("hand").xpos, [3, 0, 2], atol=0.06)

    def test_a_pose_is_steered_within_its_speed_and_its_box(self):
        run = self.optimize(self.write("task.toml", TURN))
        np.testing.assert_allclose(self.replay(ARM, run).body("hand").xquat, [0.8, 0.6, 0, 0], atol=0.01)
        path = run["mocap_pos"][:, 1]
        self.assertAlmostEqual(np.abs(np.diff(path, axis=0)).max() / 0.01, 0.2, delta=1e-3)
        self.assertAlmostEqual(path[:, 1].max(), 0.1, delta=1e-6)

    def test_a_policy_steers_in_mujoco(self):
        self.optimize("arm.xml", *REACH, "--set", "outcome=[]", *brief(refinements=14), command="train")
        run, policy = dict(np.load(self.folder / "run.npz")), Policy(self.folder / "run.npz")
        model = mujoco.MjModel.from_xml_string(ARM)
        for _ in range(2):  # it starts afresh when time goes back
            data = mujoco.MjData(model)
            for pos in run["mocap_pos"]:
                data.ctrl[:] = policy(model, data)
                np.testing.assert_allclose(data.mocap_pos, pos, atol=1e-3)
                mujoco.mj_step(model, data)
        mujoco.mj_forward(model, data)
        self.assertLess(np.linalg.norm(data.site("tip").xpos - [0.35, 0.25, 0.45]), 0.02)


class Waypoints(MocapTest):
    def test_terms_sensors_and_contacts_see_the_bodies_move(self):
        for integrator in ("Euler", "RK4"):
            mjcf = CART.replace("<option", f'<option integrator="{integrator}"')
            self.write("cart.xml", mjcf)
            run = self.optimize(self.write("task.toml", CHASE), "--csv", "run.csv", *brief())
            data = self.replay(mjcf, run)
            self.assertAlmostEqual(data.body("cart").xpos[0], 0.5, delta=0.01)
            self.assertGreater(data.joint("puck").qpos[0], 0.35)
        share = np.interp(run["time"][:-1], [0.2, 0.8], [0, 1])
        np.testing.assert_allclose(run["mocap_pos"][:, 1, 0], 0.5 * share, atol=1e-6)
        np.testing.assert_allclose(run["mocap_quat"][:, 1, 3], np.sin(share * np.pi / 4), atol=1e-6)
        rows = list(csv.DictReader((self.folder / "run.csv").read_text().splitlines()))[:-1]
        for array, body, name, i in (("mocap_quat", 1, "mark", 3), ("mocap_pos", 2, "paddle", 0)):
            np.testing.assert_array_equal(
                [float(row[f"{array}.{name}.{i}"]) for row in rows], run[array][:, body, i]
            )

    def test_a_policy_meets_them_in_mujoco(self):
        self.write("task.toml", CHASE)
        run = self.optimize("task.toml", "--iterations", 2, "--worlds", 8, command="train")
        model, policy = mujoco.MjModel.from_xml_string(CART), Policy(self.folder / "run.npz")
        data = mujoco.MjData(model)
        for pos, ctrl in zip(run["mocap_pos"], run["ctrl"], strict=True):
            data.ctrl[:] = policy(model, data)
            np.testing.assert_allclose(data.mocap_pos, pos, atol=1e-6)
            np.testing.assert_allclose(data.ctrl, ctrl, atol=1e-3)
            mujoco.mj_step(model, data)
        self.assertGreater(data.body("cart").xpos[0], 0.2)


class Files(MocapTest):
    def test_a_run_resumes_to_the_bit_and_its_task_reads_back(self):
        for task in (CHASE, TURN):
            whole = self.optimize(self.write("task.toml", task), "--iterations", 7, out="whole.npz")
            self.optimize("task.toml", "--iterations", 3)
            resumed = self.optimize("run.npz", "--iterations", 4)
            for name in ("loss", "qpos", "mocap_pos", "mocap_quat", "history_mocap", "history_steering"):
                np.testing.assert_array_equal(resumed[name], whole[name], name)
            self.execute(PROGRAM, "optimize", "task.toml", "--save-task", "one.toml")
            self.execute(PROGRAM, "optimize", "one.toml", "--save-task", "two.toml")
            self.assertEqual((self.folder / "one.toml").read_text(), (self.folder / "two.toml").read_text())

    def test_the_command_line_sets_a_key(self):
        flags = ("--set", "mocap.lead.speed=0.05", "--set", "mocap={body='mark', action='position'}")
        run = self.optimize("arm.xml", *REACH, *flags, *brief(starts=1), "--iterations", 2)
        self.assertAlmostEqual(np.abs(np.diff(run["mocap_pos"][:, 1], axis=0)).max() / 0.01, 0.05, delta=1e-3)
        self.assertEqual(run["history_actions"].shape[1], 6)

    def test_terms_about_the_actions_keep_up_with_the_command_line(self):
        for change, actions in (("mocap=[]", 1), ("mocap.lead.action=pose", 7)):
            run = self.optimize("gripper.xml", "--seconds", 0.1, "--set", change, *brief(), "--iterations", 1)
            self.assertEqual(run["history_actions"].shape[1], actions)

    def test_each_mistake_is_named_with_its_line(self):
        for task, old, new, message in (
            (TURN, '"lead"\naction', '"hand"\naction', "4: 'body' must name a mocap body"),
            (TURN, '"pose"', '"posse"', "5: .*did you mean 'pose'"),
            (TURN, "speed = 0.2", "times = 0", "6: 'times' is for waypoints"),
            (TURN, "[1, 0.1, 1]", "[0.4, 1, 1]", "3: mocap body 'lead' starts at x = 0.5, outside"),
            (CHASE, "[0.2, 0.8]", "[0.8, 0.2]", "5: 'times' must rise"),
            (CHASE, "[-1, 0, 0, -1]", "0", "7: 'quat' holds a quaternion of length zero"),
            (CHASE, "[[0, 0, 0], [0.5, 0, 0]]", "[[0, 0, 0]]", "6: 'pos' must have 2 entries"),
            (CHASE, '"paddle"', '"mark"', "9: 'body' is moved by an earlier"),
            (CHASE, '"position"', '"velocity"', "12: .*velocity of mocap body 'mark' is not supported"),
        ):
            name = self.write("task.toml", task.replace(old, new))
            said = self.execute(PROGRAM, "optimize", name, "--out", "run.npz", status=2)
            self.assertRegex(said, f"task.toml:{message}")


if __name__ == "__main__":
    unittest.main()
