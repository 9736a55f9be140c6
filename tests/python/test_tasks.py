"""Tasks, optimisations, saved runs and the Gymnasium environment."""

import contextlib
import io
import json
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import tomllib
import unittest
import warnings
from functools import partial
from pathlib import Path

import gymnasium
import kinegraph as kg
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import CRAWLER, DEVICE, ROOT, example

QUIET = {"device": DEVICE, "progress": False}
WEAK = {"uncertainty.gains": 0.9, "uncertainty.mass": 0.9, "uncertainty.share": 1}


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-B", "-m", "kinegraph", *map(str, arguments)], capture_output=True
    )


class Optimisations(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_it_gives_the_run_of_the_command(self):
        seen, out = [], self.folder / "python.npz"
        run = kg.optimize("cartpole", seed=3, device=DEVICE, out=out, progress=seen.append)
        done = command(
            "optimize", "cartpole", "--seed", 3, "--device", DEVICE, "--out", self.folder / "run.npz"
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        assert_array_equal(kg.Run(self.folder / "run.npz").qpos, run.qpos)
        assert_array_equal(kg.Run(out).loss, [progress.loss for progress in seen])
        self.assertIn(run.report, done.stdout.decode())
        self.assertEqual((run.met, run.outcomes[0].term, seen[-1].completion), (True, "hold", 1))
        replay = kg.rollout(run.model, run.qpos[:1], run.qvel[:1], run.ctrl[None, :50])
        assert_allclose(replay.qpos[0], run.qpos[:51], atol=1e-4)

    def test_a_stopped_run_pickles_and_goes_on_to_the_bit(self):
        model = kg.Model(ROOT / "assets/robots/cartpole.xml", DEVICE, "f64", integrator="rk4")
        task = kg.Task(model, goal="pose", qpos=[0.5, 0], seconds=0.5, set={"optimizer.window": 0})
        whole = kg.optimize(pickle.loads(pickle.dumps(task)), iterations=4, progress=False)
        half = kg.optimize(task, progress=lambda progress: progress.iteration == 1)
        self.assertEqual(
            (half.finished, half.met, half.precision, half.integrator), (False, False, "f64", "rk4")
        )
        assert_array_equal(
            kg.optimize(pickle.loads(pickle.dumps(half)), iterations=2, **QUIET).ctrl, whole.ctrl
        )
        task.save(self.folder / "task.toml")
        self.assertEqual(kg.Task(self.folder / "task.toml").text, task.text)

    def test_it_verifies_as_the_command_does(self):
        out = self.folder / "run.npz"
        run = kg.optimize("reach", out=out, set={"uncertainty.trials": 4}, **QUIET)
        self.assertEqual(run.share, run.verify(4).share)
        exact = {f"uncertainty.{key}": 0 for key in ("mass", "friction", "gains", "joints")}
        tried = run.verify(3, device=DEVICE, set=exact)
        self.assertEqual((tried.passed, tried.share, tried.outcomes), (True, 1, {"reach": 1}))

        tried = run.verify(40, seed=2, device=DEVICE, set=WEAK)
        flags = [word for key, value in WEAK.items() for word in ("--set", f"{key}={value}")]
        done = command("verify", out, "--trials", 40, "--seed", 2, "--device", DEVICE, "--json", *flags)
        printed = json.loads(done.stdout)
        self.assertTrue(0 < tried.share < 1, tried.text)
        self.assertEqual((done.returncode, tried.passed), (1, False))
        self.assertEqual(tried[:4], tuple(printed[key] for key in tried._fields[:4]))
        self.assertEqual(tried.outcomes, {it["term"]: it["share"] for it in printed["outcomes"]})
        for error, words, options in (
            (ValueError, "trials is 0", {"trials": 0}),
            (kg.InputError, "cannot change", {"set": {"seconds": 3}}),
            (kg.InputError, "no ..outcome", {"set": {"outcome": []}}),
        ):
            with self.subTest(words), self.assertRaisesRegex(error, words):
                run.verify(**options)

    def test_goals_take_a_heading_an_object_and_a_turn(self):
        def targets(robot, **goal):
            terms = tomllib.loads(kg.Task(f"bundled:/robots/{robot}.xml", **goal).text)["term"]
            return {term["name"]: term.get("target") for term in terms}

        assert_allclose(targets("quadruped", speed=1, heading=np.pi / 2)["speed"], [0, 1, 0], atol=1e-12)
        moved = targets("arm_and_box", goal="move", object="box", target=[0.4, 0.2, 0.05], turn=(0, 0, 0, 1))
        self.assertEqual((moved["place"], moved["turn"]), ([0.4, 0.2, 0.05], [0, 0, 0, 1]))

    def test_a_run_or_its_file_is_a_guess(self):
        out = self.folder / "run.npz"
        run = kg.optimize("cartpole", iterations=2, out=out, **QUIET)
        self.assertIsNone(run.share)
        task = kg.Task("cartpole", guess=run)
        self.assertEqual(task.text, kg.Task("cartpole", guess=out).text)
        assert_allclose(tomllib.loads(task.text)["guess"]["actions"], run.ctrl[::2, 0], atol=1e-6)
        self.assertLessEqual(kg.optimize(task, iterations=1, **QUIET).loss[0], run.loss[-1] * 1.001)

    def test_every_bundled_task_pickles(self):
        self.assertGreater(len(kg.bundled_tasks()), 5)
        for task in map(kg.Task, kg.bundled_tasks()):
            self.assertEqual(pickle.loads(pickle.dumps(task)).text, task.text)

    def test_ctrl_c_keeps_the_run(self):
        def interrupt(progress):
            if progress.iteration == 0:
                threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()

        with self.assertRaises(kg.Interrupted) as caught:
            kg.optimize(
                "cartpole", device=DEVICE, iterations=10**6, out=self.folder / "run.npz", progress=interrupt
            )
        assert_array_equal(kg.Run(self.folder / "run.npz").loss, caught.exception.run.loss)
        self.assertGreater(len(caught.exception.run.loss), 0)

    def test_it_trains_and_shows_progress(self):
        with contextlib.redirect_stderr(io.StringIO()) as shown:
            run = kg.train("cartpole", device=DEVICE, worlds=4, iterations=1, set={"policy.actor": [16]})
        self.assertRegex(shown.getvalue(), r"100% +iteration 1 .* training a policy")
        self.assertGreater(run.policy_steps, 0)
        self.assertEqual(run.verify(3).share, 0, "one iteration does not swing the pole up")
        self.assertLess(len(kg.optimize("cartpole", iterations=10**6, time_limit=0.2, **QUIET).loss), 10**6)

    def test_it_identifies_a_damping(self):
        file = ROOT / "assets/robots/cartpole.xml"
        model, time = kg.Model(file, DEVICE, "f64"), np.arange(401) * 0.01
        ctrl, damping = 0.2 * np.sin(7 * time), [[0.9, model.dof_damping[1]]]
        qpos = kg.rollout(model, [[0, 3]], None, ctrl[None, :-1, None], params={"dof_damping": damping}).qpos[
            0
        ]
        log, out, seen = self.folder / "log.csv", self.folder / "fitted.xml", []
        np.savetxt(
            log,
            np.c_[time, ctrl, qpos],
            delimiter=",",
            header="time,ctrl.slide,qpos.slide,qpos.hinge",
            comments="",
        )
        fit = kg.identify(file, log, "dof_damping:slide", out=out, device=DEVICE, progress=seen.append)
        (estimate,) = fit.parameters.values()
        assert_allclose([estimate.value, kg.Model(out, DEVICE).dof_damping[0]], 0.9, rtol=1e-3)
        self.assertTrue(fit.converged and estimate.determined and seen[-1].error < seen[0].error / 10)

        def interrupt(_):
            raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            kg.identify(
                file, log, "dof_damping", out=out, bounds={"dof_damping": (0, np.inf)}, progress=interrupt
            )
        assert_allclose(kg.Model(out, DEVICE).dof_damping, model.dof_damping)

    def test_mistakes_are_named_before_the_work(self):
        for error, words, options in (
            (TypeError, "did you mean 'seed'", {"sead": 1}),
            (kg.InputError, "goal 'fly'", {"goal": "fly"}),
            (ValueError, "seconds", {"seconds": float("nan")}),
            (ValueError, "target has 2", {"target": [1, 2]}),
            (ValueError, "turn has 3", {"turn": [0, 0, 1]}),
            (TypeError, "guess is of type int", {"guess": 1}),
            (kg.InputError, "weigt", {"set": {"term.hold.weigt": 2}}),
            (kg.InputError, "npz", {"out": self.folder / "run.xml"}),
            (kg.InputError, "absent", {"out": self.folder / "absent/run.npz"}),
        ):
            with self.subTest(words), self.assertRaisesRegex(error, words):
                kg.optimize("cartpole", progress=self.fail, **options)
        with self.assertRaisesRegex(kg.InputError, "absent.npz"):
            kg.Run(self.folder / "absent.npz")


class Manual(unittest.TestCase):
    def test_its_whole_task_files_load(self):
        file = Path(self.enterContext(tempfile.TemporaryDirectory()), "task.toml")
        pages = (ROOT / "docs/tasks.md").read_text() + (ROOT / "docs/expressions.md").read_text()
        texts = [text for text in re.findall(r"```toml\n(.*?)```", pages, re.DOTALL) if "model =" in text]
        self.assertGreater(len(texts), 3)
        for text in texts:
            file.write_text(text)
            written = tomllib.loads(text)
            self.assertEqual(len(kg.Task(file).terms), len(written["term"] + written.get("constraint", [])))


class Environments(unittest.TestCase):
    def still(self, task, **changes):
        """With no randomness, so that it can follow an optimised motion."""
        return kg.Task(task, set={"policy.spread": 0, "policy.push": 0} | changes)

    def test_every_bundled_task_plays(self):
        for name, words in (refused := {"pick": "stages", "loop": "the loop"}).items():
            with self.assertRaisesRegex(kg.InputError, f"does not support .*{words}"):
                kg.gymnasium.VectorEnv(name, 2, device=DEVICE)
        for name in sorted(set(kg.bundled_tasks()) - set(refused)):
            env = kg.gymnasium.VectorEnv(name, 2, device=DEVICE)
            first = env.reset(seed=0)[0]
            observations, rewards, *_, info = env.step(env.action_space.sample())
            self.assertTrue(first in env.observation_space and observations in env.observation_space, name)
            self.assertFalse(info["failed"].any() or (first[0] == first[1]).all())
            self.assertEqual(list(info["costs"]), env.task.terms)
            self.assertTrue((rewards < 0).all())

    def test_a_step_is_the_physics_and_the_cost_of_the_task(self):
        env = kg.gymnasium.VectorEnv(self.still("cartpole"), 4, device=DEVICE, precision="f64")
        env.reset(seed=0)
        qpos, qvel, actions = env.qpos, env.qvel, np.c_[[-3, -0.5, 0, 0.5]]
        observations, rewards, *_, info = env.step(actions)
        model = kg.Model("bundled:/robots/cartpole.xml", DEVICE, "f64")
        ctrl = actions.clip(-1, 1)[:, None].repeat(2, 1)
        out = kg.rollout(model, qpos, qvel, ctrl)
        (x, angle), speeds = out.qpos[:, -1].T, out.qvel[:, -1]
        assert_allclose(observations, np.c_[x, np.sin(angle), np.cos(angle), speeds], atol=1e-5)
        assert_allclose(info["costs"]["still"], 0.02 * (speeds**2).sum(1), atol=1e-7)
        assert_allclose(info["costs"]["effort"], 0.02 * 0.05 * ctrl[:, 0, 0] ** 2, atol=1e-7)
        assert_allclose(rewards, -sum(info["costs"].values()))

    def test_each_world_has_its_own_clock(self):
        task = self.still("cartpole", **{"term.pose.until": 0.05, "seconds": 1})
        env = kg.gymnasium.VectorEnv(task, 2, device=DEVICE, autoreset_mode="Disabled")
        env.reset(seed=0)
        for _ in range(3):
            env.step([[0]])
        env.reset(options={"reset_mask": np.array([False, True])})
        observations, *_, info = env.step([[0]])
        elapsed = np.array([4 / 50, 1 / 50])
        assert_allclose(observations[:, 5:7], np.c_[elapsed, np.sin(2 * np.pi * elapsed)], rtol=1e-6)
        self.assertEqual((info["costs"]["pose"] > 0).tolist(), [False, True])

    def test_a_joystick_task_has_its_commands_noise_and_history(self):
        task = kg.Task("bundled:/robots/quadruped.xml", goal="joystick", set={"policy.push": 0})
        env = kg.gymnasium.VectorEnv(task, 8, device=DEVICE, precision="f64")
        seen = [env.reset(seed=0)[0].copy()]
        seen += [env.step(np.zeros(env.action_space.shape))[0].copy() for _ in range(2)]
        assert_array_equal(seen[2][:, :6], np.hstack([seen[0][:, 6:9], seen[1][:, 6:9]]))
        noise = np.abs(seen[2][:, 6:9] - env.qvel[:, 3:6])
        self.assertTrue(0.1 < noise.max() <= 0.2 + 1e-6, noise)
        self.assertGreater(np.ptp(seen[2][:, 18]), 0.3, "each world has its own command")

    def test_costs_see_waypoints_sensors_and_commands(self):
        model = kg.Model(CRAWLER, DEVICE, "f64")
        terms = [
            {"name": "speed", "residual": "velocity", "frame": "trunk", "target": [9, 0, 0]},
            {"name": "mark", "residual": "position", "frame": "pusher", "target": [0, 0, 1]},
            {"name": "hand", "residual": "sensor", "sensor": "hand", "target": [0, 0, 0]},
        ]
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "crawler.xml").write_text(CRAWLER)
        (folder / "task.toml").write_text(
            'model = "crawler.xml"\nseconds = 1\n[policy]\nspeeds = [1, 2]\n'
            '[[mocap]]\nbody = "pusher"\ntimes = [0, 1]\npos = [[0, 0, 1], [5, 0, 1]]\n'
            + "".join("[[term]]\n" + "".join(f"{k} = {v!r}\n" for k, v in term.items()) for term in terms)
        )
        env = kg.gymnasium.VectorEnv(folder / "task.toml", 3, device=DEVICE, precision="f64")
        env.reset(seed=0)
        for _ in range(2):
            observations, *_, info = env.step(np.zeros((3, 2)))
        costs, commands = info["costs"], observations[:, -8]  # before the clock and its waves
        hand = kg.rollout(model, env.qpos, None, np.zeros((1, 1, 2))).sensordata[:, 0, model.sensor("hand")]
        assert_allclose(costs["hand"], 0.02 * (hand**2).sum(1))
        assert_allclose(costs["mark"], 0.02 * 0.2**2)
        assert_allclose(
            costs["speed"], 0.02 * ((env.qvel[:, :3] - np.outer(commands, [1, 0, 0])) ** 2).sum(1)
        )
        self.assertEqual(len(set(commands.clip(1, 2))), 3)

    def test_each_world_plays_as_a_model_with_its_parameters(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "task.toml").write_text(
            'model = "crawler.xml"\nseconds = 1\n[policy]\nspread = 0\npush = 0\n[actions]\nscale = [1, 1]\n'
            '[[mocap]]\nbody = "pusher"\naction = "position"\n'
            '[[term]]\nname = "shake"\nresidual = "sensor"\nsensor = "accelerometer"\ntarget = [0, 0, 0]\n'
            '[[term]]\nresidual = "com"\nframe = "trunk"\ntarget = [0, 0, 0]\nuntil = 0.5\n'
        )
        tasks = []
        for text in (
            CRAWLER,
            CRAWLER.replace('-0.02" size', '-0.02" mass="0.5" size').replace('kp="2"', 'kp="3"'),
        ):
            (folder / "crawler.xml").write_text(text)
            tasks.append(kg.Task(folder / "task.toml"))

        def play(env):
            env.reset(seed=0)
            steps = [env.step(np.full(env.action_space.shape, 0.3)) for _ in range(3)]
            return np.column_stack([steps[-1][0], *steps[-1][4]["costs"].values()])

        make = partial(kg.gymnasium.VectorEnv, device=DEVICE, precision="f64")
        env = make(tasks[0], 2, params={name: getattr(tasks[0].model, name)[None] for name in kg.FIELDS})
        for name, values in env.params.items():
            values[1] = getattr(tasks[1].model, name)
        assert_allclose(play(env), np.vstack([play(make(task, 1)) for task in tasks]), atol=1e-8)
        env.params["body_mass"][1, 2] = -1
        with self.assertRaisesRegex(ValueError, "world 1: body_mass .*'trunk' is negative"):
            play(env)

    def test_a_servo_takes_masses_and_no_gains(self):
        task = self.still("cartpole", **{"actions.servo": True})

        def play(*fields):
            params = {name: getattr(task.model, name)[None] for name in fields}
            env = kg.gymnasium.VectorEnv(task, 1, device=DEVICE, precision="f64", params=params)
            env.reset(seed=0)
            return env.step([[0.3]])[0]

        assert_allclose(play("body_mass"), play(), atol=1e-8)
        for field in ("actuator_gainprm", "actuator_biasprm"):
            with self.assertRaisesRegex(kg.InputError, "not supported .* servo before the motor 'slide'"):
                play(field)

    def test_episodes_end_and_begin_as_the_mode_says(self):
        task = self.still("cartpole", **{"policy.episode": 0.06, "term.effort.limit": 0.9})
        for mode, truncations in (("NextStep", [0, 0, 1, 0, 0, 0, 1]), ("SameStep", [0, 0, 1, 0, 0, 1, 0])):
            env = kg.gymnasium.VectorEnv(task, 2, device=DEVICE, autoreset_mode=mode)
            with self.assertRaises(gymnasium.error.ResetNeeded):
                env.step([[0]])
            env.reset(seed=0)
            steps = [env.step([[0.5], [1]]) for _ in range(7)]
            self.assertEqual([step[3][0] for step in steps], truncations)
            _, rewards, terminated, _, info = steps[0]
            self.assertEqual(terminated.tolist(), [False, True])
            assert_allclose(rewards, -sum(info["costs"].values()) * [1, 3], rtol=1e-5)
            self.assertEqual(steps[2 if mode == "SameStep" else 3][0][0, 3], 0)  # the cart's speed
        self.assertGreater(steps[2][4]["final_obs"][0, 3], 0.1)

    def test_a_bad_action_fails_its_world_alone(self):
        env = kg.gymnasium.VectorEnv("cartpole", 2, device=DEVICE)
        env.reset(seed=0)
        with self.assertWarnsRegex(kg.SimulationWarning, "world 1"):
            observations, rewards, _, truncated, info = env.step([[0], [np.nan]])
        self.assertEqual((truncated.tolist(), info["failed"].tolist()), ([False, True], [False, True]))
        self.assertTrue(np.isfinite(observations).all() and np.isfinite(rewards).all())

    def test_the_example_balances_the_pole(self):
        with warnings.catch_warnings(action="error"):
            idle, balanced = example("environment.py")["compare"](DEVICE)
        self.assertGreater(balanced, idle / 5)


if __name__ == "__main__":
    unittest.main()
