"""kinegraph.torch."""

import unittest
import warnings

import kinegraph as kg
import numpy as np
import torch
from support import DEVICE, ROCKET, crawler, example, inputs, scaled
from torch.testing import assert_close

torch.set_num_threads(1)


def tensor(array):
    return torch.tensor(np.array(array), device=DEVICE)


def leaves(*arrays):
    return [tensor(array).requires_grad_() for array in arrays]


class Autograd(unittest.TestCase):
    def test_it_gives_the_bits_of_numpy(self):
        model = crawler(precision="f32")
        qpos, qvel, ctrl = leaves(*inputs(model))
        strided = ctrl.transpose(0, 1).contiguous().transpose(0, 1)
        for ours, expected in zip(
            kg.torch.rollout(model, qpos, qvel, strided)[:5],
            kg.rollout(model, *inputs(model))[:5],
            strict=True,
        ):
            assert_close(ours, tensor(expected), rtol=0, atol=0)
        ours = kg.torch.jacobians(model, qpos, qvel, ctrl[:, 0], sensors=False).A
        expected = kg.jacobians(model, *inputs(model)[:2], inputs(model)[2][:, 0], sensors=False).A
        assert_close(ours, tensor(expected), rtol=0, atol=0)

    def test_gradcheck_passes_through_contact(self):
        for integrator in ("euler", "rk4"):
            model = crawler(integrator=integrator)
            qpos, qvel, ctrl = inputs(model, steps=3)
            mocap = tensor(np.broadcast_to(model.mocap_pos + 0.001, (1, 3, 1, 3)))

            def motion(qpos, qvel, ctrl, act, history, factors, model=model, mocap=mocap):
                params = scaled(model, factors)(tensor)
                out = kg.torch.rollout(
                    model, qpos, qvel, ctrl, act=act, history=history, mocap_pos=mocap, params=params
                )
                self.assertTrue((out.status.contacts >= 3).all())
                return out[:5]

            shared = np.full((1, 1), 0.2), np.full((1, model.nhistory), 0.1), np.full((1, 10), 1.05)
            self.assertTrue(torch.autograd.gradcheck(motion, leaves(qpos, qvel, ctrl, *shared), eps=1e-7))

    def test_each_gradient_is_the_same_without_the_others(self):
        model = crawler()
        arrays = [*inputs(model), np.full((1, 1), 0.2), model.body_mass[None], model.dof_damping[None]]

        def loss(qpos, qvel, ctrl, act, mass, damping):
            params = {"body_mass": mass, "dof_damping": damping}
            return kg.torch.rollout(model, qpos, qvel, ctrl, act=act, params=params).qvel.square().sum()

        given = leaves(*arrays)
        for index, expected in enumerate(torch.autograd.grad(loss(*given), given)):
            alone = [part if i == index else part.detach() for i, part in enumerate(given)]
            assert_close(torch.autograd.grad(loss(*alone), given[index])[0], expected)

    def test_several_rollouts_wait_for_one_backward_pass(self):
        model = crawler()
        qpos, qvel, ctrl = leaves(*inputs(model, steps=6))
        mass = leaves(model.body_mass[None])[0]
        wanted = qpos, qvel, ctrl, mass
        whole = kg.torch.rollout(model, qpos, qvel, ctrl, params={"body_mass": mass})
        expected = torch.autograd.grad(whole.qvel[:, -1].square().sum(), wanted)
        state = qpos, qvel, None, None
        for part in ctrl.split(2, 1):
            out = kg.torch.rollout(
                model, *state[:2], part, act=state[2], history=state[3], params={"body_mass": mass}
            )
            state = [rows[:, -1] for rows in out[:4]]
            # One of the same sizes, which must not disturb the tapes.
            kg.torch.rollout(model, qpos, 3 * qvel, -part, params={"body_mass": 2 * mass})
        assert_close(torch.autograd.grad(state[1].square().sum(), wanted), expected)

    def test_a_failed_world_has_nan_for_a_gradient_unless_it_is_left_out(self):
        ctrl = leaves([[[1e9]], [[1.0]]])[0]
        with warnings.catch_warnings(action="ignore"):
            out = kg.torch.rollout(kg.Model(ROCKET, DEVICE, "f64"), None, None, ctrl)
        self.assertEqual(out.status.diverged.tolist(), [True, False])
        whole = torch.autograd.grad(out.qvel.sum(), ctrl, retain_graph=True)[0]
        assert_close(whole.flatten(), tensor([np.nan, 2]), equal_nan=True)
        assert_close(torch.autograd.grad(out.qvel[out.status.ok].sum(), ctrl)[0].flatten(), tensor([0.0, 2]))

    def test_wrong_arguments_are_named(self):
        model = crawler()
        qpos, qvel, ctrl = leaves(*inputs(model))
        with self.assertRaisesRegex(TypeError, "qvel has dtype torch.float32; expected torch.float64"):
            kg.torch.rollout(model, qpos, qvel.float(), ctrl)
        with self.assertRaisesRegex(ValueError, "ctrl is on meta, and the model is on c"):
            kg.torch.rollout(model, qpos, qvel, ctrl.to("meta"))
        with self.assertRaisesRegex(ValueError, "mocap_pos .* support"):
            kg.torch.rollout(model, qpos, qvel, ctrl, mocap_pos=leaves(np.zeros((1, 4, 1, 3)))[0])
        with self.assertRaisesRegex(TypeError, "qpos .* kinegraph.torch"):
            kg.rollout(model, qpos, qvel, ctrl)

    def test_a_batch_and_an_environment_follow_those_of_numpy(self):
        model = crawler()
        ctrl, mask = inputs(model)[2][:, 0], np.array([True, False])
        ours, theirs = kg.torch.Batch(model, 2, sensors=False), kg.Batch(model, 2, sensors=False)
        for batch, convert in ((ours, tensor), (theirs, np.array)):
            batch.step(convert(ctrl), 3)
            batch.reset(convert(mask))
            batch.step()
        assert_close(ours.qvel, tensor(theirs.qvel), rtol=0, atol=0)

        results = []
        for arrays, convert in (("torch", tensor), ("numpy", np.array)):
            env = kg.gymnasium.VectorEnv("hopper", 3, arrays=arrays, device=DEVICE, precision="f64")
            first = env.reset(seed=1)[0]
            steps = [env.step(convert(np.ones(env.action_space.shape)))[:4] for _ in range(60)]
            results.append([first, *(part for step in steps for part in step)])
        assert_close(results[0], [*map(tensor, results[1])], rtol=0, atol=0)

    def test_the_example_learns(self):
        losses = example("torch_policy.py")["train"](DEVICE, iterations=40)
        self.assertLess(losses[-1], losses[0] / 5)


if __name__ == "__main__":
    unittest.main()
