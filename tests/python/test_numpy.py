"""Models, rollouts, Jacobians and batches on NumPy, against MuJoCo."""

import multiprocessing
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import warnings
from pathlib import Path

import kinegraph as kg
import mujoco
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import CRAWLER, DEVICE, ROCKET, ROOT, crawler, inputs, scaled

WEDGE = (ROOT / "tests/mjcf/models/corner-cases/meshes/wedge.obj").read_bytes()
MESH = """<mujoco><compiler meshdir="meshes"/><asset><mesh name="w" file="wedge.obj"/></asset>
<worldbody><body><freejoint/><geom type="mesh" mesh="w"/></body></worldbody></mujoco>"""


def exact(reference):
    reference.opt.tolerance, reference.opt.iterations, reference.opt.ls_iterations = 0, 100, 100
    return reference


class Models(unittest.TestCase):
    def test_its_fields_are_those_of_mujoco(self):
        model, reference = crawler(), mujoco.MjModel.from_xml_string(CRAWLER)
        shared = [name for name in dir(model) if name[0] != "_" and hasattr(reference, name)]
        arrays = [name for name in shared if isinstance(getattr(reference, name), np.ndarray)]
        self.assertGreater(len(arrays), 100)
        for name in arrays:
            ours, theirs = getattr(model, name), getattr(reference, name)
            if theirs.size and name not in ("body_iquat", "geom_quat"):
                self.assertEqual((name, ours.shape, ours.dtype.kind), (name, theirs.shape, theirs.dtype.kind))
        for name in ("nq", "nv", "nu", "na", "nmocap", "nsensordata", "qpos0", "sensor_adr", *kg.FIELDS):
            assert_allclose(getattr(model, name), getattr(reference, name), atol=1e-12, err_msg=name)
        self.assertEqual((model.jnt_name, model.sensor("hand")), (("", "shoulder", "wrist"), slice(4, 7)))
        with self.assertRaisesRegex(ValueError, "read-only"):
            model.body_mass[1] = 2
        with self.assertRaisesRegex(AttributeError, "params"):
            model.body_mass = 2

    def test_it_opens_every_kind_of_source(self):
        spec = mujoco.MjSpec.from_string(MESH, assets={"wedge.obj": WEDGE})
        mass = spec.compile().body_mass
        assert_allclose(kg.Model(spec, DEVICE).body_mass, mass, rtol=1e-6)
        assert_allclose(kg.Model(MESH, DEVICE, assets={"meshes/wedge.obj": WEDGE}).body_mass, mass, rtol=1e-6)
        file = ROOT / "tests/mjcf/models/corner-cases/mirrored-mesh-scale.xml"
        spec = mujoco.MjSpec.from_file(str(file))
        assert_allclose(kg.Model(spec, DEVICE).body_mass, kg.Model(file, DEVICE).body_mass, rtol=1e-5)
        scene = mujoco.MjSpec()
        scene.attach(spec, frame=scene.worldbody.add_frame())  # whose meshes are in another folder
        assert_allclose(kg.Model(scene, DEVICE).body_mass, kg.Model(file, DEVICE).body_mass, rtol=1e-5)
        with warnings.catch_warnings(action="ignore"):
            crane = ROOT / "tests/urdf/models/crane.urdf"
            self.assertEqual(kg.Model(crane, DEVICE, floating=True).nv, kg.Model(crane, DEVICE).nv + 6)

    def test_a_spec_keeps_every_digit(self):
        spec = mujoco.MjSpec.from_string(ROCKET)
        spec.option.timestep, spec.geoms[0].mass, spec.joints[0].armature = 1 / 300, 1 / 7, np.pi
        model = kg.Model(spec, DEVICE)
        assert_allclose(
            [model.timestep, model.body_mass[1], *model.dof_armature], [1 / 300, 1 / 7, np.pi], 1e-15
        )
        self.assertIn('armature="3.14159"', spec.to_xml())  # MuJoCo's own setting is as it was

    def test_it_pickles_with_its_files(self):
        for folder, name in (
            ("mjcf/models/corner-cases", "include-with-meshdir.xml"),
            ("urdf/models", "crane.urdf"),
        ):
            with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
                copy = shutil.copytree(ROOT / "tests" / folder, Path(scratch, "copy"))
                model = kg.Model(copy / name, DEVICE, "f64", integrator="rk4")
                stored = pickle.dumps(model)
            again = pickle.loads(stored)
            self.assertEqual((again.device, again.precision, again.opt_integrator), (model.device, "f64", 1))
            assert_array_equal(kg.rollout(again, *inputs(model)).qpos, kg.rollout(model, *inputs(model)).qpos)

    def test_mistakes_are_named(self):
        with self.assertRaisesRegex(kg.InputError, r"model.xml:2: .*sise"):
            kg.Model('<mujoco><worldbody>\n<geom sise="1"/></worldbody></mujoco>')
        for error, words, arguments in (
            (kg.InputError, "absent.xml", ["absent.xml"]),
            (TypeError, "source", [3]),
            (kg.InputError, "no device 'cuda:99'", [ROCKET, "cuda:99"]),
            (ValueError, "precision", [ROCKET, "cpu", "f16"]),
        ):
            with self.assertRaisesRegex(error, words):
                kg.Model(*arguments)

    def test_it_needs_neither_torch_nor_jax(self):
        code = "import sys, kinegraph; print({'torch', 'jax', 'gymnasium', 'mujoco'} & set(sys.modules))"
        self.assertEqual(subprocess.check_output([sys.executable, "-B", "-c", code], text=True), "set()\n")


class Rollouts(unittest.TestCase):
    def test_it_follows_mujoco_with_parameters_mocap_and_sensors(self):
        model, random = crawler(), np.random.default_rng(1)
        qpos, qvel, ctrl = inputs(model, 3, 12)
        params = scaled(model, random.uniform(0.9, 1.1, (3, 10)))(np.array)
        mocap = model.mocap_pos + random.uniform(0, 0.002, (3, 12, 1, 3))
        out = kg.rollout(model, qpos, qvel[:1], ctrl, act=[[0.2]], mocap_pos=mocap, params=params)
        self.assertTrue(out.status.ok.all() and (out.status.contacts >= 3).all())
        for world in range(3):
            reference = exact(mujoco.MjModel.from_xml_string(CRAWLER))
            reference.body_sameframe[:] = reference.body_simple[:] = 0
            for name, values in params.items():
                getattr(reference, name)[:] = values[world]
            mujoco.mj_setConst(reference, mujoco.MjData(reference))
            data = mujoco.MjData(reference)
            data.qpos, data.qvel, data.act = qpos[world], qvel[0], 0.2
            for step in range(12):
                data.ctrl, data.mocap_pos = ctrl[world, step], mocap[world, step]
                mujoco.mj_step(reference, data)
                assert_allclose(out.sensordata[world, step], data.sensordata, atol=1e-6)
                for name in ("qpos", "qvel", "act"):
                    assert_allclose(getattr(out, name)[world, step + 1], getattr(data, name), atol=1e-8)

    def test_a_rollout_goes_on_from_another(self):
        model = crawler()
        qpos, qvel, ctrl = inputs(model, steps=8)
        whole, first = kg.rollout(model, qpos, qvel, ctrl), kg.rollout(model, qpos, qvel, ctrl[:, :4])
        qpos, qvel, act, history = (rows[:, -1] for rows in first[:4])
        second = kg.rollout(model, qpos, qvel, ctrl[:, 4:], act=act, history=history, sensors=False)
        assert_allclose(second.qvel, whole.qvel[:, 4:], atol=1e-10)
        self.assertEqual(second.sensordata.shape, (2, 4, 0))

    def test_contacts_get_room_unless_it_is_fixed(self):
        balls = "".join(
            f'<body pos="{i * 1e-3} {i % 3 * 1e-3} 0"><joint type="slide"/><geom size=".1"/></body>'
            for i in range(9)
        )
        heap = f"<mujoco><worldbody>{balls}</worldbody></mujoco>"
        model, apart = kg.Model(heap, DEVICE), [np.zeros(9), np.arange(9)]
        self.assertLess(model.contact_capacity, 36)
        out = kg.rollout(model, apart, None, np.zeros((1, 2, 0)))
        self.assertEqual((out.status.contacts.tolist(), out.status.ok.all()), ([36, 0], True))
        with self.assertWarnsRegex(kg.SimulationWarning, "world 0: .*contact_capacity of 36"):
            out = kg.rollout(kg.Model(heap, DEVICE, contact_capacity=8), apart, None, np.zeros((1, 2, 0)))
        self.assertEqual(out.status.overflowed.tolist(), [True, False])
        self.assertEqual(np.isnan(out.qpos).all(axis=(1, 2)).tolist(), [True, False])

    def test_a_world_that_diverges_is_nan_from_there(self):
        ctrl = np.zeros((2, 5, 1))
        ctrl[1, 2] = 1e9
        with self.assertWarnsRegex(kg.SimulationWarning, "world 1: diverged at step 2") as caught:
            out = kg.rollout(kg.Model(ROCKET, DEVICE), None, None, ctrl)
        self.assertEqual(caught.filename, __file__)
        self.assertEqual(np.isnan(out.qvel[..., 0]).sum(1).tolist(), [0, 3])
        self.assertEqual(
            (out.status.diverged_at.tolist(), out.status.diverged.tolist()), ([-1, 2], [False, True])
        )
        with self.assertRaisesRegex(kg.SimulationError, "world 1"):
            out.status.check()

    def test_wrong_arguments_are_named(self):
        model = crawler()
        qpos, qvel, ctrl = inputs(model)
        masses = np.stack([model.body_mass, model.body_mass * [1, 1, 1, -1, 1]])
        for error, words, changes in (
            (ValueError, r"qpos has shape \(12,\); expected \(worlds, 12\)", {"qpos": qpos[0]}),
            (ValueError, "qvel has 3 worlds, and qpos has 2", {"qvel": np.zeros((3, 10))}),
            (ValueError, r"ctrl .*\(worlds, steps, 2\)", {"ctrl": ctrl[..., :1]}),
            (ValueError, "steps in ctrl", {"ctrl": ctrl[:, :0]}),
            (ValueError, "worlds in ctrl", {"ctrl": ctrl[:0]}),
            (TypeError, "ctrl has dtype complex", {"ctrl": ctrl * 1j}),
            (TypeError, "act is not an array", {"act": [[1], []]}),
            (ValueError, r"qvel\[0, 0\] is nan", {"qvel": qvel * np.nan}),
            (ValueError, "mocap_quat has shape", {"mocap_quat": np.ones((2, 3, 1, 4))}),
            (ValueError, "did you mean 'body_mass'", {"params": {"body_mas": masses}}),
            (ValueError, "world 1: body_mass .*'arm' is negative", {"params": {"body_mass": masses}}),
            (TypeError, "model", {"model": CRAWLER}),
        ):
            with self.subTest(words), self.assertRaisesRegex(error, words):
                kg.rollout(**{"model": model, "qpos": qpos, "qvel": qvel, "ctrl": ctrl} | changes)

    def test_many_shapes_and_threads_share_a_model(self):
        model = crawler(precision="f32")
        qpos, qvel, ctrl = inputs(model, steps=40)
        whole, found = kg.rollout(model, qpos, qvel, ctrl).qpos, {}

        def roll(first):
            for steps in range(first, 41, 2):
                found[steps] = kg.rollout(model, qpos, qvel, ctrl[:, :steps]).qpos

        threads = [threading.Thread(target=roll, args=(first,)) for first in (1, 2)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        for steps in range(1, 41):
            assert_array_equal(found[steps], whole[:, : steps + 1])

    def test_other_threads_run_and_ctrl_c_stops_a_long_rollout(self):
        model = kg.Model(CRAWLER, "cpu", threads=1)
        # The timer's thread needs the GIL, and the rollout would take minutes.
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        started = time.monotonic()
        with self.assertRaises(KeyboardInterrupt):
            kg.Batch(model, 50, sensors=False).step(nstep=20_000)
        self.assertLess(time.monotonic() - started, 5)
        self.assertTrue(kg.rollout(model, *inputs(model)).status.ok.all())

    def test_a_forked_child_can_use_the_model(self):
        model = kg.Model(CRAWLER, "cpu", threads=2)
        qpos = kg.rollout(model, *inputs(model)).qpos
        child = multiprocessing.get_context("fork").Process(
            target=lambda: assert_array_equal(kg.rollout(model, *inputs(model)).qpos, qpos), daemon=True
        )
        with warnings.catch_warnings(action="ignore"):
            child.start()
        child.join(60)
        self.assertEqual(child.exitcode, 0)


class StepJacobians(unittest.TestCase):
    def compare(self, text, integrator):
        model = kg.Model(text, DEVICE, "f64", integrator=integrator)
        reference = exact(mujoco.MjModel.from_xml_string(text))
        reference.opt.integrator = model.opt_integrator
        _, qvel, ctrl = inputs(model, steps=1)
        out = kg.jacobians(model, None, qvel, ctrl[:, 0])
        for world in range(2):
            data = mujoco.MjData(reference)
            data.qvel, data.ctrl = qvel[world], ctrl[world, 0]
            theirs = [np.zeros(matrix.shape[1:]) for matrix in out[:4]]
            mujoco.mjd_transitionFD(reference, data, 1e-7, True, *(m if m.size else None for m in theirs))
            for ours, expected in zip(out[:4], theirs, strict=True):
                assert_allclose(ours[world], expected, atol=1e-5 * abs(expected).max(initial=1))

    def test_they_are_those_of_mujoco(self):
        prompt = CRAWLER.replace(' delay="0.008" nsample="3"', "").replace('delay="0.006" nsample="4"', "")
        for integrator in ("euler", "implicitfast"):
            self.compare(prompt, integrator)

    def test_a_scene_has_the_rows_of_bodies_that_no_control_moves(self):
        balls = "".join(f'<body pos="{i} 0 0.0993"><freejoint/><geom size=".1"/></body>' for i in range(6))
        self.compare(
            f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{balls}</worldbody></mujoco>', "euler"
        )

    def test_under_rk4_and_a_delay_they_match_differences(self):
        model = crawler(integrator="rk4")
        with self.assertRaisesRegex(ValueError, "'late' .* support"):
            kg.jacobians(model, None, None, None)
        _, qvel, ctrl = inputs(model, 1, 1)
        history, nv = np.full((1, model.nhistory), 0.3), model.nv
        a = kg.jacobians(model, None, qvel, ctrl[:, 0], history=history, sensors=False).A[0]
        nudges = 1e-6 * np.concatenate([np.eye(model.nhistory), -np.eye(model.nhistory)])
        ahead, behind = np.split(kg.rollout(model, None, qvel, ctrl, history=history + nudges).qvel[:, 1], 2)
        self.assertGreater(abs(ahead - behind).max(), 1e-9)
        assert_allclose(a[nv : 2 * nv, -model.nhistory :], (ahead - behind).T / 2e-6, atol=1e-7)


class Batches(unittest.TestCase):
    def test_steps_give_the_bits_of_one_rollout(self):
        model = kg.Model(CRAWLER.replace('delay="0.006" nsample="4"', ""), DEVICE)
        qpos, qvel, ctrl = inputs(model, 3, 4)
        params = {"body_mass": model.body_mass * np.c_[[1, 1.5, 2]]}
        batch = kg.Batch(model, 3, params={"body_mass": model.body_mass[None]})
        batch.reset(qpos=qpos)
        batch.qvel, batch.params["body_mass"][:] = qvel, params["body_mass"]
        batch.mocap_pos[:, 0, 0] += 0.001
        live = batch.qpos
        for step in range(4):
            batch.step(ctrl[:, step], nstep=3)
        mocap = batch.mocap_pos[:, None].repeat(12, 1)
        whole = kg.rollout(model, qpos, qvel, ctrl.repeat(3, 1), params=params, mocap_pos=mocap)
        assert_array_equal(live, whole.qpos[:, -1])
        assert_array_equal(batch.sensordata, whole.sensordata[:, -1])

    def test_a_failed_world_stays_nan_until_it_is_reset(self):
        batch = kg.Batch(kg.Model(ROCKET, DEVICE), 2)
        for ctrl in ([[1e9], [1]], [[0], [1]]):
            with self.assertWarnsRegex(kg.SimulationWarning, "world 0"):
                batch.step(ctrl)
        self.assertEqual(np.isnan(batch.qvel[:, 0]).tolist(), [True, False])
        kept = batch.qvel[1, 0]
        batch.reset(~batch.status.ok, qvel=[[5]])
        self.assertEqual((batch.qvel[:, 0].tolist(), batch.ctrl[:, 0].tolist()), ([5, kept], [0, 1]))
        batch.step()
        self.assertTrue(batch.status.ok.all())
        with self.assertRaisesRegex(TypeError, "mask has dtype int"):
            batch.reset([0, 1])
        with self.assertRaisesRegex(ValueError, "ctrl has 3 worlds, and the batch has 2"):
            batch.step(np.zeros((3, 1)))


if __name__ == "__main__":
    unittest.main()
