"""Constraints, stages and first guesses. Argument: the program."""

import re
import unittest

import mujoco
import numpy as np
from program_case import EFFORT, GO, HEAD, OUT, ROBOTS, WHOLE, ProgramCase

LIMITED = '[[constraint]]\nname = "slow"\nresidual = "joint_speed"\nwithin = 1.5\n'
STAGES = """[optimizer]\nmethod = "ilqg"\nwindow = 0.2\ncommit = 0.04\nstarts = 1
[[stage]]\nname = "out"\nuntil = "qpos(x) > 0.3"
[[stage]]\nname = "back"
[[term]]\nname = "out"\nexpression = "qvel(x) - 1"\nstage = "out"
[[term]]\nname = "back"\nexpression = "qvel(x) + 1"\nstage = "back"
"""


class Constraints(ProgramCase):
    def test_no_weight_buys_a_breach_at_any_step(self):
        self.optimize(HEAD + WHOLE + GO + EFFORT)
        self.assertGreater(self.load()["qvel"].max(), 3)
        for weight in (10, 1e5):
            self.optimize(HEAD + WHOLE + GO + EFFORT + LIMITED, "--set", f"term.go.weight={weight}")
            speeds = [data.qvel[0] for data in self.replay(self.model("slider.xml"))]
            self.assertTrue(1.3 < max(speeds) <= 1.5, max(speeds))
            self.assertGreater(self.load()["qpos"][-1, 0], 0.9)

    def test_a_force_is_bounded(self):
        self.optimize(HEAD + WHOLE + GO + '[[constraint]]\nexpression = "force(x)"\nlow = -2\nhigh = 6\n')
        ctrl = self.load()["ctrl"]
        self.assertTrue(-2 <= ctrl.min() < -1 and 5 < ctrl.max() <= 6, (ctrl.min(), ctrl.max()))

    def test_a_final_state_is_met_and_does_not_hold_the_search_back(self):
        stop = 'constraint={name="stop", residual="joint_speed", final=true, within=0.05}'
        self.call("optimize", "reach", *OUT, "--set", stop, "--set", "optimizer.window=0")
        self.assertLessEqual(np.abs(self.load()["qvel"][-1]).max(), 0.05)

    def test_the_final_state_has_no_force_to_bound(self):
        force = '[[constraint]]\nexpression = "force(x)"\nfinal = true\nlow = 4\n'
        self.assertIn("the final state has none", self.optimize(HEAD + GO + force, status=2))

    def test_an_infeasible_task_names_the_constraint_and_the_time(self):
        far = '[[constraint]]\nname = "far"\nexpression = "qpos(x)"\nlow = 30\nfrom = 0.5\n'
        said = self.optimize(HEAD + WHOLE + EFFORT + far, status=1)
        self.assertIn("holds the constraint far; the best breaks it at 0.5 s", said)

    def test_a_loop_ends_as_its_last_period_began(self):
        swing = '[[term]]\nexpression = "qpos(x) - time - 0.2 * sin(9 * time)"\nweight = 100\n'
        loop = '[[constraint]]\nresidual = "loop"\nperiod = 0.4\nwithin = 0.01\n'
        for task, loops in ((swing, False), (swing + loop, True)):
            self.optimize(HEAD + WHOLE + EFFORT + task)
            speed = self.load()["qvel"][:, 0]
            self.assertEqual(abs(speed[-1] - speed[-201]) <= 0.1, loops)

    def test_the_bundled_reach_keeps_its_clearance_and_speed_in_mujoco(self):
        self.call("optimize", "wall", *OUT)
        model = self.model(ROBOTS / "gripper_and_wall.xml")
        geoms = np.flatnonzero((model.geom_bodyid >= model.body("forearm").id) & (model.geom_contype > 0))
        wall, gaps, speeds = model.geom("wall").id, [], []
        for data in self.replay(model):
            gaps.append(min(mujoco.mj_geomDistance(model, data, geom, wall, 1, None) for geom in geoms))
            speeds.append(np.abs(data.qvel[:4]).max())
        self.assertTrue(0.03 <= min(gaps) < 0.06, min(gaps))
        self.assertTrue(0.85 < max(speeds) <= 1, max(speeds))
        np.testing.assert_allclose(data.site("grip").xpos, [0.38, 0.32, 0.1], atol=0.005)


class Stages(ProgramCase):
    def test_the_next_begins_once_the_condition_holds_and_an_edit_moves_it(self):
        said = self.optimize(HEAD + STAGES)
        self.assertAlmostEqual(float(re.search(r"back from ([\d.]+) s", said)[1]), 0.33, delta=0.04)
        self.assertAlmostEqual(self.load()["qpos"].max(), 0.34, delta=0.04)
        self.call("optimize", "run.npz", *OUT, "--set", 'stage.out.until="qpos(x) > 0.6"')
        self.assertAlmostEqual(self.load()["qpos"].max(), 0.64, delta=0.04)

    def test_one_goes_back_when_what_it_relies_on_fails(self):
        said = self.optimize(HEAD + STAGES, "--set", 'stage.back.while="qpos(x) > 0.1"')
        self.assertRegex(said, r"out from 0 s, back from [\d.]+ s, out from")
        self.assertGreater(self.load()["qpos"][100:].min(), 0)


class Guesses(ProgramCase):
    # Only near 2 is there anything to gain, and no slope leads there.
    WELL = HEAD + WHOLE + 'starts = 1\n[[term]]\nexpression = "1 - exp(-50 * (qpos(x) - 2)^2)"\nfrom = 0.8\n'

    def end(self):
        return self.load()["qpos"][-1, 0]

    def test_a_table_or_a_run_leads_to_what_the_search_would_not_find(self):
        self.optimize(self.WELL)
        self.assertLess(self.end(), 1)
        self.optimize(self.WELL, "--guess", self.write("push.csv", "time,x\n0,14\n0.8,-7\n1,-1\n"))
        self.assertAlmostEqual(self.end(), 2, delta=0.05)
        (self.folder / "run.npz").rename(self.folder / "first.npz")
        for servo in ("false", "true"):
            self.optimize(self.WELL, "--guess", "first.npz", "--set", f"actions.servo={servo}")
            self.assertAlmostEqual(self.end(), 2, delta=0.05)
        self.assertIn(
            "takes no guess", self.call("optimize", "run.npz", *OUT, "--guess", "first.npz", status=2)
        )


if __name__ == "__main__":
    unittest.main()
