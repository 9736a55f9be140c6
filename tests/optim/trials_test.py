"""Servos, feedback and trials, against stock MuJoCo. Argument: the program."""

import json
import unittest

import numpy as np
from program_case import EFFORT, GO, HEAD, WHOLE, ProgramCase

SERVO = "[actions]\nservo = true\n"
ARRIVES = '[[outcome]]\nterm = "go"\nfrom = -0.1\nwithin = 0.03\n'


class Trials(ProgramCase):
    def share(self, *flags, status=0):
        said = self.call("verify", "run.npz", "--json", "--trials", 200, *flags, status=status)
        return json.loads(said.splitlines()[0])["share"]

    def share_in_mujoco(self, spread, *fields):
        met = []
        for factor in np.linspace(1 - spread, 1 + spread, 41):
            model = self.model("slider.xml")
            for field in fields or ("body_mass", "dof_M0"):
                getattr(model, field)[-1] *= factor
            errors = [abs(data.qpos[0] - 1) for data in self.replay(model)]
            met.append(max(errors[-51:]) <= 0.03)
        return np.mean(met)

    def test_the_share_is_mujocos_with_and_without_feedback(self):
        said = self.optimize(HEAD + WHOLE + "[uncertainty]\ngains = 0\n" + GO + EFFORT + ARRIVES)
        self.assertIn("holds in 20 of 20 trials", said)
        self.assertEqual((self.share(), self.share_in_mujoco(0.1)), (1, 1))
        run = self.load()
        np.savez(self.folder / "run.npz", **{**run, "gain": 0 * run["gain"]})
        expected = self.share_in_mujoco(0.3)
        self.assertTrue(0.1 < expected < 0.7, expected)
        self.assertAlmostEqual(self.share("--set", "uncertainty.mass=0.3", status=1), expected, delta=0.1)

    def test_the_share_under_wrong_damping_is_mujocos(self):
        self.optimize(HEAD + WHOLE + "[uncertainty]\ngains = 0\nmass = 0\n" + GO + EFFORT + ARRIVES)
        run = self.load()
        np.savez(self.folder / "run.npz", **{**run, "gain": 0 * run["gain"]})
        expected = self.share_in_mujoco(0.3, "dof_damping")
        self.assertTrue(0.1 < expected < 0.7, expected)
        self.assertAlmostEqual(self.share("--set", "uncertainty.damping=0.3", status=1), expected, delta=0.1)

    def test_what_cannot_be_verified_is_refused(self):
        self.optimize(HEAD + WHOLE + GO)
        self.assertIn("no [[outcome]] or [[constraint]]", self.call("verify", "run.npz", status=2))
        self.assertIn("takes a saved run", self.call("verify", "task.toml", status=2))

    def test_a_servos_run_holds_torques_that_play_on_the_unchanged_model(self):
        self.optimize(HEAD + WHOLE + SERVO + GO + ARRIVES, "--precision", "f64")
        run = self.load()
        self.assertEqual(np.abs(run["ctrl"]).max(), 50)
        np.savez(self.folder / "run.npz", **{**run, "gain": 0 * run["gain"]})
        places = [data.qpos[0] for data in self.replay(self.model("slider.xml"))]
        np.testing.assert_allclose(places, run["qpos"][1:, 0], atol=1e-9)

    def test_a_delay_makes_a_servos_setpoint_late_and_not_its_own_loop(self):
        # That loop is unstable with a delay of 20 ms.
        stiff = "[actions]\nstiffness = 1000\ndamping = 100\n[uncertainty]\ndelay = 0.05\n"
        self.optimize(HEAD + WHOLE + stiff + GO + ARRIVES)
        self.assertEqual(self.share(), 1)

    def test_a_saved_tasks_torques_are_not_taken_for_setpoints(self):
        self.optimize(HEAD + GO, "--save-task", "saved.toml")
        text = (self.folder / "saved.toml").read_text().replace("[actions]\n", SERVO)
        self.assertIn("remove those", self.optimize(text, status=2))


if __name__ == "__main__":
    unittest.main()
