"""What only a GPU can show: streams, and calls that do not wait. scripts/gpu-checks runs it."""

import time
import unittest

import jax
import jax.numpy as jnp
import kinegraph as kg
import numpy as np
import torch
from numpy.testing import assert_allclose, assert_array_equal
from support import CRAWLER, inputs

SECOND = 2_000_000_000  # of a GPU's clock, roughly


class Torch(unittest.TestCase):
    def setUp(self):
        self.model = kg.Model(CRAWLER, "cuda")
        self.given = [torch.tensor(array, device="cuda") for array in inputs(self.model, 64, 8)]
        self.mass = torch.tensor(self.model.body_mass[None].astype("f4"), device="cuda")
        self.expected = [tensor.cpu() for tensor in self.work(*self.given)]

    def work(self, qpos, qvel, ctrl):
        ctrl, mass = ctrl.detach().requires_grad_(), self.mass.detach().requires_grad_()
        out = kg.torch.rollout(self.model, qpos, qvel, ctrl, params={"body_mass": mass})
        loss = out.qvel.square().sum() + out.sensordata.sum()
        return out.qpos.detach(), *torch.autograd.grad(loss, (ctrl, mass))

    def assert_expected(self, results):
        torch.cuda.synchronize()
        for ours, expected in zip(results, self.expected, strict=True):
            self.assertTrue(ours.is_cuda and ours.isfinite().all())
            assert_array_equal(ours.cpu(), expected)

    def test_the_gpu_follows_the_cpu(self):
        results = []
        for device in ("cpu", "cuda"):
            self.model = kg.Model(CRAWLER, device, "f64")
            self.mass = self.mass.to(device, torch.float64)
            results.append(self.work(*(tensor.to(device, torch.float64) for tensor in self.given)))
        for on_cpu, on_gpu in zip(*results, strict=True):
            assert_allclose(on_gpu.cpu(), on_cpu, atol=1e-7 * on_cpu.abs().max().item())

    def test_it_follows_the_callers_stream_and_does_not_wait(self):
        for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
            with torch.cuda.stream(stream):
                self.work(*[tensor.clone() for tensor in self.given])  # torch's allocator may wait at first
                late = [torch.zeros_like(tensor) for tensor in self.given]
                torch.cuda.synchronize()
                torch.cuda._sleep(SECOND // 2)
                for tensor, values in zip(late, self.given, strict=True):
                    tensor.copy_(values)
                results = self.work(*late)
                self.assertFalse(stream.query())
            self.assert_expected(results)

    def test_two_streams_do_not_share_scratch_memory_at_once(self):
        other = [self.given[0], -self.given[1], -self.given[2]]
        streams, results = (torch.cuda.Stream(), torch.cuda.Stream()), []
        torch.cuda.synchronize()
        for stream in streams:
            with torch.cuda.stream(stream):
                torch.cuda._sleep(SECOND // 10)
        for _ in range(10):
            with torch.cuda.stream(streams[0]):
                results.append(self.work(*self.given))
            with torch.cuda.stream(streams[1]):
                self.work(*other)
        for result in results:
            self.assert_expected(result)

    def test_a_batch_steps_without_waiting(self):
        batch, ctrl = kg.torch.Batch(self.model, 64, sensors=False), self.given[2][:, 0]
        for sleep in (0, SECOND // 2):
            torch.cuda._sleep(sleep)
            batch.step(ctrl, 4)
            batch.reset(~batch.status.ok)
        self.assertFalse(torch.cuda.current_stream().query())
        batch.status.check()

    def test_a_cuda_graph_captures_a_rollout(self):
        late, graph = [torch.zeros_like(tensor) for tensor in self.given], torch.cuda.CUDAGraph()
        kg.torch.rollout(self.model, *self.given, params={"body_mass": self.mass})
        with torch.cuda.graph(graph):
            out = kg.torch.rollout(self.model, *late, params={"body_mass": self.mass})
        for tensor, values in zip(late, self.given, strict=True):
            tensor.copy_(values)
        graph.replay()
        assert_array_equal(out.qpos.cpu(), self.expected[0])

    def test_a_failure_shows_in_the_status(self):
        out = kg.torch.rollout(kg.Model(CRAWLER, "cuda", contact_capacity=1), *self.given)
        self.assertTrue(out.status.overflowed.any() and out.qpos[out.status.overflowed].isnan().all())
        out = kg.torch.rollout(self.model, *self.given, params={"body_mass": -self.mass})
        self.assertRaisesRegex(kg.SimulationError, "world 0: body_mass .* negative", out.status.check)
        with self.assertRaisesRegex(ValueError, "qvel is on cpu, and the model is on cuda:0"):
            kg.torch.rollout(self.model, self.given[0], self.given[1].cpu(), self.given[2])


class Jax(unittest.TestCase):
    def test_it_stays_on_the_device_and_does_not_wait(self):
        model = kg.Model(CRAWLER, "cuda")
        qpos, qvel, ctrl = map(jnp.asarray, inputs(model, 32768, 64))
        gradient = jax.jit(
            jax.grad(lambda *given: kg.jax.rollout(model, *given, sensors=False).qvel.sum(), 2)
        )
        first = gradient(qpos, qvel, ctrl).block_until_ready()
        with jax.transfer_guard("disallow"):
            started = time.perf_counter()
            again = gradient(qpos, qvel, ctrl)
            launched = time.perf_counter()
            again.block_until_ready()
        self.assertLess(launched - started, (time.perf_counter() - started) / 2)
        assert_array_equal(again, first)
        self.assertTrue(np.isfinite(first).all() and first.devices() == qpos.devices())

    def test_the_wrong_device_is_refused(self):
        model = kg.Model(CRAWLER, "cpu")
        given = [*map(jnp.asarray, inputs(model))]
        with self.assertRaisesRegex(ValueError, "qpos is on cuda:0, and the model is on cpu"):
            kg.jax.rollout(model, *given)
        with self.assertRaisesRegex(Exception, "the model is on cpu, and JAX runs this function on cuda:0"):
            jax.jit(lambda *given: kg.jax.rollout(model, *given).qpos)(*given).block_until_ready()


if __name__ == "__main__":
    unittest.main()
