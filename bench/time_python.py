"""Times a rollout and its gradient from torch and from JAX, on the workload of `kinegraph bench`.

It exits with 1 if either takes more than 1.2 times as long as that.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import kinegraph as kg
import numpy as np

STARTS, SETTLE_SECONDS, MOST = 64, 1.5, 1.2
type Work = Callable[[], object]


def median_ms(work: Work) -> float:
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def workload(model: kg.Model, worlds: int, steps: int) -> list[Any]:
    random, (low, high) = np.random.default_rng(0), model.actuator_ctrlrange.T
    settling = random.uniform(
        low, high, (min(worlds, STARTS), round(SETTLE_SECONDS / model.timestep), model.nu)
    )
    settled = kg.rollout(model, None, None, settling, sensors=False)
    starts = [np.resize(rows[:, -1], (worlds, rows.shape[2])) for rows in (settled.qpos, settled.qvel)]
    return [*starts, random.uniform(low, high, (worlds, steps, model.nu)).astype(model.dtype)]


def in_torch(model: kg.Model, arrays: list[Any]) -> tuple[Work, Work]:
    import torch

    given = [torch.tensor(array, device=model.device, requires_grad=True) for array in arrays]
    wait = torch.cuda.synchronize if model.device != "cpu" else lambda: None

    def loss() -> Any:
        qvel = kg.torch.rollout(model, *given, sensors=False).qvel
        return (qvel.square().sum() + given[2].square().sum()) / 2

    assert all(gradient.isfinite().all() for gradient in torch.autograd.grad(loss(), given))
    return lambda: (loss(), wait()), lambda: (torch.autograd.grad(loss(), given), wait())


def in_jax(model: kg.Model, arrays: list[Any]) -> tuple[Work, Work]:
    import jax

    given = jax.device_put(arrays, jax.devices(model.device.partition(":")[0])[0])

    def loss(qpos: Any, qvel: Any, ctrl: Any) -> Any:
        return (
            (kg.jax.rollout(model, qpos, qvel, ctrl, sensors=False).qvel ** 2).sum() + (ctrl**2).sum()
        ) / 2

    value, both = jax.jit(loss), jax.jit(jax.value_and_grad(loss, (0, 1, 2)))
    assert all(np.isfinite(gradient).all() for gradient in both(*given)[1])
    return lambda: jax.block_until_ready(value(*given)), lambda: jax.block_until_ready(both(*given))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="bundled:/robots/humanoid.xml")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--worlds", type=int, default=4096)
    parser.add_argument("--horizon", type=int, default=32)
    given = parser.parse_args()
    flags = [f"--{name}={getattr(given, name)}" for name in ("device", "worlds", "horizon")]
    command = [sys.executable, "-m", "kinegraph", "bench", given.model, *flags, "--precision=f32", "--json"]
    bench = json.loads(subprocess.check_output(command))
    arrays = workload(kg.Model(given.model, given.device, "f32"), given.worlds, given.horizon)
    model = kg.Model(given.model, given.device, "f32")
    kg.rollout(model, *arrays, sensors=False).status.check()  # which makes room for the contacts

    print(f"room for {bench['contact_capacity']} contacts in bench, and {model.contact_capacity} here")
    print(f"bench: forward {bench['forward_ms']:.2f} ms, with the gradient {bench['gradient_ms']:.2f} ms")
    ratios = []
    for name, prepare in (("torch", in_torch), ("JAX", in_jax)):
        forward, whole = map(median_ms, prepare(model, arrays))
        ratios.append(whole / bench["gradient_ms"])
        print(
            f"{name}: forward {forward:.2f} ms, with the gradient {whole:.2f} ms, {ratios[-1]:.2f} of bench"
        )
    sys.exit(max(ratios) > MOST)


if __name__ == "__main__":
    main()
