"""PID servos, DC motors and delays in optimisers, runs and policies. The first argument is the program."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import mujoco
import numpy as np

PROGRAM = str(Path(sys.argv.pop(1)).resolve())
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
sys.path.insert(0, str(EXAMPLES))
sys.dont_write_bytecode = True
from kinegraph_policy import Policy  # noqa: E402

ARM = """<mujoco><option timestep="0.005" integrator="implicitfast"/>
<default><joint axis="0 1 0" damping="0.02" range="-150 150"/>
<geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.2"/></default>
<worldbody><body pos="0 0 1"><joint name="shoulder"/><geom/>
<body pos="0 0 -0.2"><joint name="elbow"/><geom/></body></body></worldbody>
<actuator>{}</actuator><sensor><actuatorfrc name="torque" actuator="elbow"/></sensor></mujoco>"""
MIXED = """<dcmotor joint="elbow" input="none" motorconst="0.1" resistance="1"/>
<dcmotor name="shoulder" joint="shoulder" nominal="12 3 20" inductance="0 0.004" ctrlrange="-12 12"
         delay="0.02" nsample="4"/>
<pid name="elbow" joint="elbow" kp="4" kv="0.2" ki="2" inheritrange="1"
     delay="0.012" nsample="3" interp="linear"/>"""
LATE_MOTORS = """<motor joint="shoulder" ctrlrange="-4 4" delay="0.04" nsample="8"/>
<motor name="elbow" joint="elbow" ctrlrange="-4 4" delay="0.04" nsample="8"/>"""
POSE = [0.8, -0.6]
SMALL = ["--device", "cpu", "--threads", "1", "--worlds", "32"]


class Actuators(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)

    def succeed(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def solve(self, command, actuators, *flags, seconds=0.6):
        (self.folder / "arm.xml").write_text(ARM.format(actuators))
        goal = ["--qpos", *map(str, POSE), "--seconds", str(seconds)]
        self.succeed(PROGRAM, command, "arm.xml", *goal, *SMALL, "--out", "run.npz", *flags)
        model = mujoco.MjModel.from_xml_string(ARM.format(actuators))
        with np.load(self.folder / "run.npz") as run:
            return model, mujoco.MjData(model), dict(run)

    def test_every_method_finds_a_motion_that_mujoco_repeats(self):
        for method, iterations in {"sampling": 150, "adam": 60, "ilqg": 6, "hybrid": 6}.items():
            with self.subTest(method):
                flags = ["--optimizer", method, "--iterations", str(iterations), "--csv", "run.csv"]
                model, data, run = self.solve("optimize", MIXED, *flags)
                self.assertEqual(run["gain"].shape[1:], (model.nu, 2 * model.nv + model.na))
                for t, ctrl in enumerate(run["ctrl"]):
                    data.ctrl[:] = ctrl
                    mujoco.mj_step(model, data)
                    np.testing.assert_allclose(run["sensordata"][t], data.sensordata, atol=1e-3)
                    np.testing.assert_allclose(run["qpos"][t + 1], data.qpos, atol=1e-3)
                    np.testing.assert_allclose(run["act"][t + 1], data.act, atol=1e-3)
                np.testing.assert_allclose(data.qpos, POSE, atol=0.05)
                self.succeed(sys.executable, EXAMPLES / "play_run.py", "run.npz", "--headless")
        headings = (self.folder / "run.csv").read_text().splitlines()[0]
        self.assertIn("act.0,act.1,ctrl.shoulder,ctrl.elbow.pos,ctrl.elbow.vel,sensor.torque", headings)

    def test_a_task_drives_one_input_of_a_servo_and_resumes(self):
        driven = 'actions.actuators=["elbow.pos", "shoulder"]'
        _, _, run = self.solve("optimize", MIXED, "--set", driven, "--iterations", "4")
        self.assertRegex(run["task"].item().decode(), r'residual = "effort"\n(.+\n)*scale = \[0, 1\]')
        np.testing.assert_array_equal(run["ctrl"][:, 2], 0)
        self.succeed(PROGRAM, "optimize", "run.npz", *SMALL, "--iterations", "2", "--out", "more.npz")

    def test_feedback_through_a_long_delay_brings_the_arm_back(self):
        model, data, run = self.solve("optimize", LATE_MOTORS, "--iterations", "4", seconds=2)
        data.qpos[:] = 0.1
        for t, ctrl in enumerate(run["ctrl"]):
            error = np.concatenate([data.qpos - run["qpos"][t], data.qvel - run["qvel"][t]])
            data.ctrl[:] = ctrl + run["gain"][t] @ error
            mujoco.mj_step(model, data)
        np.testing.assert_allclose(data.qpos, run["qpos"][-1], atol=0.002)

    def test_a_policy_moves_alike_in_mujoco(self):
        model, data, run = self.solve("train", MIXED, "--iterations", "2")
        data.qpos[:] = run["qpos"][0]
        policy = Policy(self.folder / "run.npz")
        for ctrl in run["ctrl"]:
            data.ctrl[:] = policy(model, data)
            np.testing.assert_allclose(data.ctrl, ctrl, atol=1e-3)
            mujoco.mj_step(model, data)
        self.assertGreater(data.qpos[0], POSE[0] / 2)


if __name__ == "__main__":
    unittest.main()
