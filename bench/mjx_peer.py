"""Times MJX on the workload of `kinegraph bench`, for compare.py. It needs the packages mujoco-mjx and jax.

MJX cannot differentiate its solver's loop, so for gradients that loop gets a fixed length, in which converged
worlds idle. Steps are recomputed in the backward pass, without which large batches run out of memory.
"""

import contextlib
from collections.abc import Callable
from typing import Any
from unittest import mock

import jax
import numpy as np
from mujoco import mjx
from workload import HORIZON, Workload

# Few, to MJX's advantage, yet enough for the humanoid's solver to converge.
SOLVER_ITERATIONS = 6
LINE_SEARCH_ITERATIONS = 4


def bounded_loop(wanted: Callable[[Any], Any], advance: Callable[[Any], Any], first: Any) -> Any:
    def once(_: int, value: Any) -> Any:
        return jax.lax.cond(wanted(value), advance, lambda same: same, value)

    return jax.lax.fori_loop(0, SOLVER_ITERATIONS, once, first)


def prepare(workload: Workload, worlds: int, gradient: bool) -> Callable[[], object]:
    """Traces one batch of rollouts. The result compiles it when first called, and runs it to its end."""
    jax.config.update("jax_default_matmul_precision", "highest")
    host = workload.model.__copy__()
    host.opt.iterations, host.opt.ls_iterations = SOLVER_ITERATIONS, LINE_SEARCH_ITERATIONS
    host.opt.enableflags = 0
    model, blank = mjx.put_model(host), mjx.make_data(host)

    def step(state: dict[str, Any], ctrl: Any) -> tuple[dict[str, Any], Any]:
        data = mjx.step(model, blank.replace(ctrl=ctrl, **state))
        return {name: getattr(data, name) for name in state}, (data.qvel @ data.qvel + ctrl @ ctrl) / 2

    def cost(controls: Any, state: dict[str, Any]) -> Any:
        return jax.lax.scan(jax.checkpoint(step) if gradient else step, state, controls)[1].sum()

    rows = np.resize(workload.starts, (worlds, workload.starts.shape[1]))
    _, qpos, qvel, _ = np.split(rows, np.cumsum([1, host.nq, host.nv]), axis=1)
    start = {"qpos": qpos, "qvel": qvel, "qacc_warmstart": np.zeros_like(qvel)}
    arguments = jax.tree.map(jax.numpy.float32, (workload.controls(worlds, HORIZON), start))
    with mock.patch("jax.lax.while_loop", bounded_loop) if gradient else contextlib.nullcontext():
        traced = jax.jit(jax.vmap(jax.grad(cost) if gradient else cost)).lower(*arguments)
    compiled: list[Any] = []

    def run() -> object:
        if not compiled:
            compiled.append(traced.compile())
        return jax.block_until_ready(compiled[0](*arguments))

    return run
