"""The simulator on JAX's arrays, under `jit`, `grad` and `vmap`.

It runs through XLA's foreign function interface, on XLA's own buffers and stream. Nothing is raised for a
world that fails: its results are NaN, and its `status` says why.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.custom_batching import custom_vmap
from jax.custom_derivatives import SymbolicZero
from jax.typing import ArrayLike

from . import _checks, _core
from ._arrays import Arrays, Layout, Shape
from ._calls import Plan
from ._device import Call, Place
from ._model import Model
from ._rollout import Rollout, simulate
from ._status import Status

__all__ = ["rollout"]

jax.ffi.register_ffi_target("kinegraph", _core.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target("kinegraph", _core.xla_handler(True), platform="CUDA")
jax.tree_util.register_dataclass(Status, data_fields=["_reports"], meta_fields=["_model"])


class _JaxArrays(Arrays):
    @property
    def sees_results(self) -> bool:
        return False

    def convert(self, name: str, value: Any, dtype: str | None = None) -> Any:
        if not isinstance(value, Array):
            return jnp.asarray(super().convert(name, value))
        if value.dtype != self.place.dtype and not getattr(value, "weak_type", False):
            raise TypeError(f"{name} has dtype {value.dtype}; expected {self.place.dtype}, as the model's is")
        if not isinstance(value, jax.core.Tracer) and value.devices() != {_device_of(self.place)}:
            places = ", ".join(map(str, value.devices()))
            raise ValueError(f"{name} is on {places}, and the model is on {self.place.device}")
        return value.astype(self.place.dtype)

    def zeros(self, shape: Shape, dtype: str | None = None) -> Any:
        return jnp.zeros(shape, dtype or self.place.dtype)

    def broadcast(self, array: Any, shape: Shape) -> Any:
        return jnp.broadcast_to(array, shape)

    def join(self, arrays: Sequence[Any]) -> Any:
        return jnp.concatenate(arrays, -1)

    def call(
        self,
        engine: _core.Engine,
        call: Call,
        inputs: Sequence[Any],
        layouts: Sequence[Layout],
        seed: int = 0,
    ) -> list[Any]:
        filled = [layout or ((0,), None) for layout in layouts]
        results = [jax.ShapeDtypeStruct(shape, dtype or self.place.dtype) for shape, dtype in filled]
        operands = [self.zeros((0,)) if array is None else array for array in inputs]
        numbers = np.array([_core.xla_number(engine), *call], np.int32)
        outputs = jax.ffi.ffi_call("kinegraph", results)(*operands, call=numbers)
        return [layout and output for layout, output in zip(layouts, outputs, strict=True)]


def _device_of(place: Place) -> Any:
    if place.number < 0:
        return jax.local_devices(backend="cpu")[0]
    for device in jax.local_devices():
        if device.platform != "cpu" and device.local_hardware_id == place.number:
            return device
    raise RuntimeError(f"the model is on {place.device}, which JAX does not have; pass device='cpu'")


# Under vmap, the mapped axis joins that of the worlds. A tape has no axis of worlds by which JAX could slice
# or select it, so none leaves a mapped call: the mapped backward pass simulates again.


def _fold(size: int, mapped: Any, arrays: Any) -> Any:
    def fold(is_mapped: bool, array: Array) -> Array:
        whole = array if is_mapped else jnp.broadcast_to(array, (size, *array.shape))
        return whole.reshape(size * whole.shape[1], *whole.shape[2:])

    return jax.tree.map(fold, mapped, arrays)


def _unfold(size: int, arrays: Any) -> Any:
    return jax.tree.map(lambda array: array.reshape(size, array.shape[0] // size, *array.shape[1:]), arrays)


def _forward(plan: Plan, taped: bool) -> Any:
    """A function from the inputs to the results and the tape."""

    def plain(inputs: list[Any]) -> Any:
        *results, tape = plan.forward(_JaxArrays(plan.model._place), inputs, taped)
        return results, (results[0], tape)

    def mapped(size: int, is_mapped: Any, inputs: list[Any]) -> Any:
        results = _unfold(size, _forward(plan, False)(_fold(size, is_mapped[0], inputs))[0])
        one = jax.tree.map(
            lambda m, x: jax.ShapeDtypeStruct(x.shape[1:] if m else x.shape, x.dtype), is_mapped[0], inputs
        )
        reports, tape = jax.eval_shape(plain, one)[1]
        # Should it be used after all, every world of this tape has a mishap, and so NaN for a gradient.
        blank = jnp.ones(reports.shape, reports.dtype), jnp.zeros(tape.shape, tape.dtype) if taped else None
        return (results, blank), ([True] * len(results), jax.tree.map(lambda _: False, blank))

    function = custom_vmap(plain)
    function.def_vmap(mapped)
    return function


def _backward(plan: Plan, wanted: tuple[bool, ...]) -> Any:
    """A function from the inputs, the tape and the weights to the gradients."""

    def plain(inputs: list[Any], tape: Any, weights: list[Any]) -> Any:
        return plan.backward(
            _JaxArrays(plan.model._place), [*plan.surroundings(inputs), *tape], weights, wanted
        )

    def mapped(size: int, is_mapped: Any, inputs: list[Any], _: Any, weights: list[Any]) -> Any:
        inputs, weights = _fold(size, is_mapped[0], inputs), _fold(size, is_mapped[2], weights)
        tape = _forward(plan, True)(inputs)[1]
        gradients = _unfold(size, _backward(plan, wanted)(inputs, tape, weights))
        return gradients, jax.tree.map(lambda _: True, gradients)

    function = custom_vmap(plain)
    function.def_vmap(mapped)
    return function


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Wanted:
    by_input: tuple[bool, ...]


def _values(plan: Plan, inputs: list[Any]) -> Any:
    return _forward(plan, False)(inputs)[0]


def _values_with_tape(plan: Plan, primals: list[Any]) -> Any:
    if primals[0] is not None and primals[0].perturbed:
        raise ValueError("there is no support for gradients by mocap_pos and mocap_quat; use stop_gradient")
    inputs = [primal and primal.value for primal in primals]
    results, tape = _forward(plan, True)(inputs)
    return results, (inputs, tape, _Wanted(tuple(bool(primal and primal.perturbed) for primal in primals)))


def _gradients(plan: Plan, kept: Any, cotangents: list[Any]) -> Any:
    inputs, tape, wanted = kept
    weights = [None if isinstance(weight, SymbolicZero) else weight for weight in cotangents[1:]]
    return (_backward(plan, wanted.by_input)(inputs, tape, weights),)


_differentiable = jax.custom_vjp(_values, nondiff_argnums=(0,))
_differentiable.defvjp(_values_with_tape, _gradients, symbolic_zeros=True)
_compiled = partial(jax.jit, static_argnums=0)(_differentiable)


def rollout(
    model: Model,
    qpos: ArrayLike | None,
    qvel: ArrayLike | None,
    ctrl: ArrayLike,
    *,
    act: ArrayLike | None = None,
    history: ArrayLike | None = None,
    mocap_pos: ArrayLike | None = None,
    mocap_quat: ArrayLike | None = None,
    params: Mapping[str, ArrayLike] | None = None,
    sensors: bool = True,
) -> Rollout[Array]:
    """`kinegraph.rollout` on JAX's arrays, differentiable once, in reverse, by the state, ctrl and `params`.

    Arrays must be on `model.device` and of its precision; f64 needs `jax_enable_x64`. Under `vmap` all the
    worlds run as one batch, and a gradient simulates them a second time, which the axis of worlds does not.
    The model stays on its device until the process ends, since compiled functions refer to it.
    """
    place = _checks.instance("model", model, Model)._place
    if jax.dtypes.canonicalize_dtype(place.dtype) != place.dtype:
        raise TypeError("the model is in f64, which needs jax.config.update('jax_enable_x64', True)")
    state, mocap = (qpos, qvel, act, history), (mocap_pos, mocap_quat)
    with jax.default_device(_device_of(place)):
        return simulate(model, _JaxArrays(place), _compiled, state, ctrl, mocap, params, sensors)
