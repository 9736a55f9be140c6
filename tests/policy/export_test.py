"""Joystick and tracking policies, from `train` to onnxruntime and stock MuJoCo. Argument: the program."""

import json
import sys
import tomllib
import unittest
from collections import deque
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime
import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "optim"))
from program_case import GO, OUT, PROGRAM, ROBOTS, ROOT, ProgramCase  # noqa: E402, I001
from kinegraph_policy import Policy  # noqa: E402

QUADRUPED = ROBOTS / "quadruped.xml"
JOYSTICK = (QUADRUPED, "--goal", "joystick")
BRIEF = ("--iterations", 1, "--worlds", 8, "--set", "policy.actor=32,16", "--set", "policy.critic=16")
EXACT = ("--precision", "f64", "--seconds", 1)


class Runtime:
    """What a robot does with the file alone."""

    def __init__(self, file, model):
        self.graph = onnxruntime.InferenceSession(file)
        self.said = {k: v.split(",") for k, v in self.graph.get_modelmeta().custom_metadata_map.items()}
        joints = [model.joint(name) for name in self.said["joint_names"]]
        self.positions, self.speeds = [j.qposadr[0] for j in joints], [j.dofadr[0] for j in joints]
        self.history = [deque(maxlen=int(n)) for n in self.said["observation_terms_history_length"]]
        self.actions = np.zeros(len(joints))

    def numbers(self, key):
        return np.array(self.said[key], float)

    def targets(self, data, command):
        axes = np.empty(9)
        mujoco.mju_quat2Mat(axes, data.qpos[3:7] / np.linalg.norm(data.qpos[3:7]))
        angle = 2 * np.pi * data.time / self.numbers("phase_period")[0] if "phase_period" in self.said else 0
        values = {
            "base_ang_vel": data.qvel[3:6].copy(),
            "projected_gravity": -axes[6:],
            "heading": axes[[0, 3]],
            "command": command,
            "joint_pos": data.qpos[self.positions] - self.numbers("default_joint_pos"),
            "joint_vel": data.qvel[self.speeds],
            "actions": self.actions,
            "phase": [np.sin(angle), np.cos(angle)],
            "clock": [data.time],
        }
        for past, name in zip(self.history, self.said["observation_names"], strict=True):
            past.extend([values[name]] * (1 if past else past.maxlen))
        obs = np.concatenate([value for past in self.history for value in past], dtype=np.float32)
        self.actions = self.graph.run(["actions"], {"obs": obs[None]})[0][0]
        return self.numbers("default_joint_pos") + self.numbers("action_scale") * self.actions


class Export(ProgramCase):
    def export(self, *flags, status=0):
        done = self.execute([PROGRAM, "export", "run.npz", "--onnx", "policy.onnx", *flags], status)
        return done.stdout + done.stderr

    def script(self, time):
        listed = self.task().get("command", {"times": [0], "values": [[0, 0, 0]]})
        return np.array([np.interp(time, listed["times"], axis) for axis in np.transpose(listed["values"])])

    def assert_all_agree(self):
        """At each of the program's states: its controls, the script's, and the graph's through servos."""
        self.export()
        run, model = self.load(), self.model(QUADRUPED)
        data, policy = mujoco.MjData(model), Policy(self.folder / "run.npz")
        runtime = Runtime(self.folder / "policy.onnx", model)
        hold = round(runtime.numbers("step_dt")[0] / model.opt.timestep)
        commands = [self.script(time) for time in run["time"][::hold]]
        is_motor = model.actuator_biastype == int(mujoco.mjtBias.mjBIAS_NONE)
        for step, ctrl in enumerate(run["ctrl"]):
            data.time, data.qpos, data.qvel = run["time"][step], run["qpos"][step], run["qvel"][step]
            policy.command = commands[step // hold]
            np.testing.assert_allclose(
                np.clip(policy(model, data), *model.actuator_ctrlrange.T), ctrl, atol=1e-6
            )
            if step % hold == 0:
                targets = runtime.targets(data, policy.command)
                np.testing.assert_allclose(runtime.actions, policy.action, atol=1e-4)
            torque = runtime.numbers("joint_stiffness") * (targets - data.qpos[runtime.positions])
            torque -= runtime.numbers("joint_damping") * data.qvel[runtime.speeds]
            asked = np.where(is_motor, torque / model.actuator_gear[:, 0], targets)
            np.testing.assert_allclose(np.clip(asked, *model.actuator_ctrlrange.T), ctrl, atol=1e-3)
        self.assertGreater(np.ptp(run["ctrl"], axis=0).max(), 0.01)
        return runtime

    def test_a_joystick_policy_is_the_same_in_the_program_the_script_and_the_graph(self):
        self.call("train", *JOYSTICK, *BRIEF, *EXACT, *OUT)
        runtime = self.assert_all_agree()
        self.assertIn("not finished", self.export())

        motors = [3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8]
        for wrong in ((), ("--motors", "0,1,1")):
            self.assertIn(runtime.said["joint_names"][0], self.export("--deploy", "d.yaml", *wrong, status=2))
        self.assertFalse((self.folder / "d.yaml").exists())
        self.export("--deploy", "d.yaml", "--motors", *motors)
        deploy = yaml.safe_load((self.folder / "d.yaml").read_text())
        self.assertEqual((deploy["joint_ids_map"], deploy["step_dt"]), (motors, 0.02))
        np.testing.assert_allclose(np.take(deploy["stiffness"], motors), runtime.numbers("joint_stiffness"))
        action = deploy["actions"]["JointPositionAction"]
        np.testing.assert_allclose(action["offset"], runtime.numbers("default_joint_pos"), atol=1e-6)
        sizes = [len(term["scale"]) * term["history_length"] for term in deploy["observations"].values()]
        self.assertEqual(sum(sizes), runtime.graph.get_inputs()[0].shape[1])
        self.assertEqual(deploy["observations"]["gait_phase"]["params"]["period"], self.task()["period"])

    def test_a_stiffer_servo_gets_a_smaller_action_but_still_half_a_steps_worth(self):
        scales = []
        for stiffness in (30, 80, 1000):
            scene = self.write("stiff.xml", QUADRUPED.read_text().replace('kp="60"', f'kp="{stiffness}"'))
            self.call("train", scene, "--goal", "joystick", "--save-task", "built.toml")
            scales.append(tomllib.loads((self.folder / "built.toml").read_text())["actions"]["scale"][0])
        self.assertEqual(scales, [0.5, 0.35, 0.25])  # the second: 0.75 weight x height / stiffness

    def test_a_biped_keeps_its_arms_still_and_still_gives_them_targets(self):
        self.call("train", ROBOTS / "humanoid.xml", "--goal", "joystick", *BRIEF, *EXACT, *OUT)
        self.export()
        run, model = self.load(), self.model(ROBOTS / "humanoid.xml")
        runtime, data = Runtime(self.folder / "policy.onnx", model), mujoco.MjData(model)
        data.qpos = run["qpos"][10]
        runtime.targets(data, [0.5, 0, 0])
        of_arm = np.array(["shoulder" in name or "elbow" in name for name in runtime.said["joint_names"]])
        self.assertEqual((len(of_arm), of_arm.any()), (model.nu, True))
        np.testing.assert_array_equal(runtime.actions == 0, of_arm)

        task = self.task()
        stride = next(term for term in task["term"] if term["name"] == "stride")
        self.assertEqual((task["policy"]["learner"], task["policy"]["mirror"]), ("ppo", True))
        self.assertIn(f"{task['period'] / 2:g} * cos(phase) * command.xy", stride["expression"])

    def test_an_optimised_motion_becomes_a_policy_with_a_clock(self):
        walk = ("optimize", QUADRUPED, "--goal", "forward", "--seconds", 0.6, "--iterations", 2)
        self.call(*walk, "--out", "walk.npz")
        self.call("train", "walk.npz", "--goal", "track", *BRIEF, "--precision", "f64", *OUT)
        self.assertIn("clock", self.assert_all_agree().said["observation_names"])
        task = self.task()
        with np.load(self.folder / "walk.npz") as walked:
            steps = np.rint(np.array(task["guess"]["times"][:-1]) / 0.01).astype(int)
            guessed = np.multiply(task["guess"]["actions"][:-1], task["actions"]["scale"])
            np.testing.assert_allclose(guessed, walked["ctrl"][steps], atol=1e-5)
            np.testing.assert_allclose(task["term"][0]["target"][:-1], walked["qpos"][steps, 7:], atol=1e-5)

    def test_a_policy_on_the_state_learns_waypoints_and_exports(self):
        term = GO.replace("target = 1", "times = [0, 0.5, 1]\ntarget = [0, 0.3, -0.2]")
        outcome = '[[outcome]]\nterm = "go"\nwithin = 0.05\naverage = true\n'
        self.write("task.toml", f'model = "slider.xml"\nseconds = 1\n{term}{outcome}')
        small = ("--set", "policy.actor=32", "--set", "policy.critic=32", "--set", "optimizer.refinements=8")
        for learner, worlds in (("shac", 16), ("ppo", 64)):
            self.call(
                "train", "task.toml", *small, "--set", f"policy.learner={learner}", "--worlds", worlds, *OUT
            )
        self.assertGreater(json.loads(self.call("verify", "run.npz", "--json", "--trials", 70))["share"], 0.9)
        self.assertIn(
            "of the trials", self.call("verify", "run.npz", "--set", "uncertainty.delay=0.3", status=1)
        )
        self.export()
        graph, run = onnxruntime.InferenceSession(self.folder / "policy.onnx"), self.load()
        said = graph.get_modelmeta().custom_metadata_map
        self.assertEqual((said["observation_names"], said["actuator_names"]), ("qpos.0,qvel.0,clock", "x"))
        for step in range(0, 500, 10):
            obs = np.float32([[run["qpos"][step, 0], run["qvel"][step, 0], run["time"][step]]])
            wanted = (run["ctrl"][step] - float(said["default_ctrl"])) / float(said["action_scale"])
            np.testing.assert_allclose(graph.run(None, {"obs": obs})[0][0], wanted, atol=1e-4)

    def test_sensors_and_expressions_are_observed(self):
        model = (
            (self.folder / "slider.xml")
            .read_text()
            .replace('<geom size="0.05"', '<site name="s"/><geom size="0.05"')
        )
        self.write(
            "slider.xml",
            model.replace("<keyframe>", '<sensor><accelerometer name="imu" site="s"/></sensor><keyframe>'),
        )
        seen = '[[observation]]\nsensor = "imu"\nhistory = 2\n'
        seen += '[[observation]]\nname = "twice"\nexpression = "2 * qpos(x)"\n'
        self.write(
            "task.toml", f'model = "slider.xml"\n[[term]]\nresidual = "joint_position"\ntarget = 1\n{seen}'
        )
        self.call("train", "task.toml", *BRIEF, *EXACT, *OUT)
        with self.assertRaisesRegex(ValueError, "a function for twice"):
            Policy(self.folder / "run.npz")
        model, policy = (
            self.model("slider.xml"),
            Policy(self.folder / "run.npz", {"twice": lambda _, d: 2 * d.qpos}),
        )
        data = mujoco.MjData(model)
        for ctrl in self.load()["ctrl"]:
            data.ctrl[:] = policy(model, data)
            np.testing.assert_allclose(data.ctrl, ctrl, atol=1e-6)
            mujoco.mj_step(model, data)
        self.assertIn("Unitree's runtime takes", self.export("--deploy", "d.yaml", "--motors", 0, status=2))

    def test_rough_ground_loads_in_mujoco_and_each_level_starts_on_it(self):
        self.call("train", *JOYSTICK, "--rough", 0.06, "--save-task", "rough.toml")
        self.call("train", "rough.toml", *BRIEF, "--set", "policy.window=0.1", *OUT)
        task, model = self.task(), self.model("rough-model/quadruped.xml")
        data, ground, heights = mujoco.MjData(model), model.geom("rough_ground").id, []
        for shift in task["policy"]["course"]:
            data.qpos = task["start"]["qpos"]
            data.qpos[:3] += shift
            mujoco.mj_forward(model, data)
            self.assertGreater(min(data.contact.dist, default=0), -1e-3)
            data.qpos[2] -= 0.065
            mujoco.mj_forward(model, data)
            self.assertIn(ground, data.contact.geom)
            heights.append(shift[2])
        self.assertGreater(heights[-1], heights[0] + 0.03)

    def test_a_policy_of_the_first_release_opens_under_a_task_that_needs_a_clock(self):
        with np.load(ROOT / "tests/optim/formats/run-1-policy.npz") as stored:
            old = dict(stored)
        task = old["task"].item().replace(b"[[term]]\n", b"[[term]]\nuntil = 0.02\n", 1)
        np.savez(self.folder / "old.npz", **old)
        np.savez(self.folder / "run.npz", **old | {"task": np.array(task)})
        self.export()
        timed = onnxruntime.InferenceSession(self.folder / "policy.onnx")
        self.execute([PROGRAM, "export", "old.npz", "--onnx", "old.onnx"], 0)
        plain = onnxruntime.InferenceSession(self.folder / "old.onnx")
        obs = np.random.default_rng(0).normal(size=timed.get_inputs()[0].shape).astype(np.float32)
        np.testing.assert_allclose(
            timed.run(None, {"obs": obs}), plain.run(None, {"obs": obs[:, :-1]}), atol=1e-6
        )

    def test_mistakes_name_their_line_and_cause(self):
        head = 'model = "slider.xml"\n[[term]]\nresidual = "effort"\n'
        for text, line, words in (
            ('[[observation]]\nname = "joint_poss"\n', 5, "did you mean 'joint_pos'"),
            ('[[observation]]\nname = "joint_pos"\n', 4, "setpoint of a servo"),
            ('[[observation]]\nname = "command"\n', 4, "no [command]"),
            ('[[observation]]\nname = "phase"\nexpression = "1"\n', 5, "standard observation"),
            ('[[observation]]\nname = "a"\nexpression = "qpos(y)"\n', 6, "column 20"),
            ('[[observation]]\nname = "actions"\ncritic_only = true\n', 4, "sees nothing"),
            ("[command]\nlow = 1\nhigh = 0\n", 6, "no less than 'low'"),
            ('[policy]\nlearner = "ppo"\nnoise = 0\n', 6, "above 0 for PPO"),
            ("[policy]\ncourse = [0, 0, 1]\n", 5, "list of lists"),
        ):
            said = self.call("train", self.write("task.toml", head + text), *OUT, status=2)
            self.assertRegex(said, f"task.toml:{line}: ")
            self.assertIn(words, said)
        self.assertIn("free joint", self.call("train", "slider.xml", "--goal", "joystick", *OUT, status=2))
        self.assertIn("--motion", self.call("train", "slider.xml", "--goal", "track", *OUT, status=2))
        self.optimize(head, "--iterations", 1)
        self.assertIn("holds no policy", self.export(status=2))


if __name__ == "__main__":
    unittest.main()
