"""Finds the cart's mass and the damping of both joints from recorded motions, by Gauss-Newton in JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import kinegraph as kg
import numpy as np


def fit(device: str = "auto") -> tuple[Any, Any]:
    model = kg.Model("bundled:/robots/cartpole.xml", device)
    cart, random = model.body_name.index("cart"), np.random.default_rng(0)
    qpos, ctrl = random.uniform(-1, 1, (8, 2)), random.uniform(-1, 1, (8, 30, 1))

    def motions(values: Any) -> Any:
        masses = jnp.asarray(model.body_mass, model.dtype).at[cart].set(values[0])
        params = {"body_mass": masses[None], "dof_damping": values[None, 1:]}
        return kg.jax.rollout(model, qpos, None, ctrl, params=params).qvel[:, 10::10].ravel()

    true = jnp.array([1.6, 0.8, 0.01])
    recorded = motions(true)

    def errors(logarithms: Any) -> Any:  # which keep the values positive
        return motions(jnp.exp(logarithms)) - recorded

    @jax.jit
    def improve(logarithms: Any) -> Any:
        step = jnp.linalg.lstsq(jax.jacrev(errors)(logarithms), errors(logarithms))[0]
        return logarithms - step.clip(-1, 1)

    logarithms = jnp.log(jnp.array([model.body_mass[cart], *model.dof_damping], model.dtype))
    for _ in range(10):
        logarithms = improve(logarithms)
    return jnp.exp(logarithms), true


if __name__ == "__main__":
    print("found {}, and the truth is {}".format(*fit()))
