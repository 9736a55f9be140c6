"""kinegraph.jax."""

import unittest

import jax
import jax.numpy as jnp
import kinegraph as kg
import numpy as np
from jax.test_util import check_grads
from numpy.testing import assert_allclose, assert_array_equal
from support import DEVICE, ROCKET, crawler, example, inputs, scaled

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_device", jax.devices("cpu" if DEVICE == "cpu" else "cuda")[0])
MODEL = crawler()
QPOS, QVEL, CTRL = inputs(MODEL, 4, 3)


def loss(qpos, ctrl, mass):
    out = kg.jax.rollout(MODEL, qpos, None, ctrl, params={"body_mass": mass})
    return jnp.sum(out.qvel**2) + 1e-3 * jnp.sum(out.sensordata**2)


class Transformations(unittest.TestCase):
    def test_it_gives_the_bits_of_numpy(self):
        model = crawler(precision="f32")
        expected = kg.rollout(model, *inputs(model))
        for run in (kg.jax.rollout, jax.jit(kg.jax.rollout, static_argnums=0)):
            out = run(model, *inputs(model))
            jax.tree.map(assert_array_equal, out, expected)
            out.status.check()

    def test_check_grads_passes_through_contact(self):
        @jax.jit
        def motion(qpos, qvel, ctrl, act, factors):
            params = scaled(MODEL, factors)(jnp.array)
            return kg.jax.rollout(MODEL, qpos, qvel, ctrl, act=act, params=params)[:5]

        self.assertTrue((kg.jax.rollout(MODEL, QPOS, QVEL, CTRL).status.contacts >= 2).all())
        arguments = QPOS, QVEL, CTRL, np.full((1, 1), 0.2), np.full((4, 10), 1.05)
        check_grads(motion, arguments, order=1, modes=["rev"], eps=1e-8)

    def test_vmap_is_the_axis_of_worlds(self):
        mass = MODEL.body_mass[None]
        by_qpos, by_ctrl, by_mass = jax.grad(loss, (0, 1, 2))(QPOS, CTRL, mass)
        pairs, both = QPOS.reshape(2, 2, -1), CTRL.reshape(2, 2, 3, -1)
        inside = jax.jit(jax.vmap(jax.grad(loss, (0, 1, 2)), (0, 0, None)))(pairs, both, mass)
        assert_array_equal(inside[0].reshape(QPOS.shape), by_qpos)
        assert_allclose(inside[2].sum(0), by_mass)

        twice = jax.vmap(jax.vmap(loss, (0, 0, None)), (0, 0, None))
        outside = jax.jit(jax.grad(lambda ctrl: twice(pairs[:, :, None], ctrl, mass).sum()))(both[:, :, None])
        assert_array_equal(outside.reshape(CTRL.shape), by_ctrl)

        def either(chosen, qpos, ctrl):
            return jax.lax.cond(chosen, lambda: loss(qpos, ctrl, mass), lambda: 0.0)

        some = jax.jit(jax.vmap(jax.grad(either, 2)))(np.array([False, True]), pairs, both)
        assert_array_equal(some, np.stack([0 * by_ctrl[:2], by_ctrl[2:]]))

    def test_jacrev_gives_the_jacobian_of_a_step(self):
        def next_qvel(qvel):
            return kg.jax.rollout(MODEL, QPOS[:1], qvel[None], CTRL[:1, :1]).qvel[0, 1]

        a, nv = kg.jacobians(MODEL, QPOS[:1], QVEL[:1], CTRL[:1, 0], sensors=False).A[0], MODEL.nv
        assert_allclose(jax.jit(jax.jacrev(next_qvel))(QVEL[0]), a[nv : 2 * nv, nv : 2 * nv], atol=1e-10)

    def test_a_scan_keeps_a_tape_for_each_step(self):
        def stepwise(ctrl):
            def step(state, row):
                out = kg.jax.rollout(MODEL, *state[:2], row[:, None], act=state[2], history=state[3])
                return [rows[:, -1] for rows in out[:4]], None

            first = [QPOS, QVEL, jnp.zeros((4, 1)), jnp.zeros((4, MODEL.nhistory))]
            return jnp.sum(jax.lax.scan(step, first, ctrl.swapaxes(0, 1))[0][1] ** 2)

        whole = jax.grad(lambda ctrl: jnp.sum(kg.jax.rollout(MODEL, QPOS, QVEL, ctrl).qvel[:, -1] ** 2))
        assert_allclose(jax.jit(jax.grad(stepwise))(CTRL), jax.jit(whole)(CTRL), atol=1e-9)

    def test_each_failure_shows_in_the_status(self):
        ctrl, mass = np.array([1, 1e9, np.nan, 1]).reshape(4, 1, 1), np.c_[np.zeros(4), [1e-3] * 3 + [-1]]
        out = kg.jax.rollout(kg.Model(ROCKET, DEVICE), None, None, ctrl, params={"body_mass": mass})
        self.assertEqual(out.status.ok.tolist(), np.isfinite(out.qvel[:, 1, 0]).tolist())
        self.assertEqual(out.status.refused.tolist(), [False, False, True, True])
        with self.assertRaisesRegex(kg.SimulationError, "1: diverged.*2: an input.*3: body_mass .* negative"):
            out.status.check()
        self.assertTrue(kg.jax.rollout(crawler(contact_capacity=1), QPOS, QVEL, CTRL).status.overflowed.all())

    def test_wrong_arguments_are_named(self):
        with self.assertRaisesRegex(TypeError, "qvel has dtype float32"):
            kg.jax.rollout(MODEL, QPOS, jnp.asarray(QVEL, jnp.float32), CTRL)
        with self.assertRaisesRegex(ValueError, "support .* mocap_pos"):
            jax.grad(lambda pos: kg.jax.rollout(MODEL, QPOS, QVEL, CTRL, mocap_pos=pos).qpos.sum())(
                jnp.zeros((1, 3, 1, 3))
            )
        with jax.enable_x64(False), self.assertRaisesRegex(TypeError, "jax_enable_x64"):
            kg.jax.rollout(MODEL, QPOS, QVEL, CTRL)

    def test_the_example_finds_the_true_values(self):
        with jax.enable_x64(False):
            found, true = example("jax_fit.py")["fit"](DEVICE)
        assert_allclose(found, true, rtol=0.01)


if __name__ == "__main__":
    unittest.main()
