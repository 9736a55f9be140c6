"""The simulator on torch's tensors, with autograd.

Tensors stay on the model's device, and the work goes on torch's current stream with no wait. So on a GPU
nothing is raised for a world that fails: its results are NaN, and its `status` says why.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.utils.dlpack import to_dlpack

from . import _checks, _core
from ._arrays import Arrays, Layout, Shape
from ._batch import BatchOf
from ._calls import Plan
from ._device import Call, Place
from ._model import Model
from ._rollout import Jacobians, Rollout, linearize, simulate

__all__ = ["Batch", "jacobians", "rollout"]


class Tensors(Arrays):
    def __init__(self, place: Place) -> None:
        super().__init__(place)
        self.device = torch.device(place.device)
        self.dtype = torch.float64 if place.f64 else torch.float32
        if place.number >= 0 and not torch.cuda.is_available():
            raise RuntimeError(
                f"the model is on {place.device}, and this torch has no CUDA; pass device='cpu'"
            )

    @property
    def sees_results(self) -> bool:
        return self.place.number < 0

    def _type(self, dtype: str | None) -> Any:
        return getattr(torch, dtype) if dtype else self.dtype

    def convert(self, name: str, value: Any, dtype: str | None = None) -> Any:
        if not isinstance(value, Tensor):
            return torch.tensor(super().convert(name, value, dtype).copy(), device=self.device)
        if value.device != self.device:
            raise ValueError(f"{name} is on {value.device}, and the model is on {self.device}")
        if value.dtype != self._type(dtype):
            whose = "" if dtype else ", as the model's precision is"
            raise TypeError(f"{name} has dtype {value.dtype}; expected {self._type(dtype)}{whose}")
        if value.layout != torch.strided:
            raise TypeError(f"{name} has layout {value.layout}; expected a dense tensor")
        return value

    def zeros(self, shape: Shape, dtype: str | None = None) -> Any:
        return torch.zeros(shape, dtype=self._type(dtype), device=self.device)

    def broadcast(self, array: Any, shape: Shape) -> Any:
        return array.expand(shape)

    def join(self, arrays: Sequence[Any]) -> Any:
        return torch.cat(list(arrays), -1)

    def where(self, mask: Any, chosen: Any, other: Any) -> Any:
        return torch.where(mask, chosen, other)

    def constant(self, cache: dict[object, Any], name: str, value: Any) -> Any:
        if (key := ("torch", name)) not in cache:
            with torch.inference_mode(False):
                cache[key] = self.convert(name, value)
        return cache[key]

    def call(
        self,
        engine: _core.Engine,
        call: Call,
        inputs: Sequence[Any],
        layouts: Sequence[Layout],
        seed: int = 0,
    ) -> list[Any]:
        outputs = [
            layout and torch.empty(layout[0], dtype=self._type(layout[1]), device=self.device)
            for layout in layouts
        ]
        stream = None if self.sees_results else torch.cuda.current_stream(self.device).cuda_stream
        dense = [None if tensor is None else tensor.resolve_neg().contiguous() for tensor in inputs]
        engine.call(call, _capsules(dense), _capsules(outputs), seed, stream)
        return outputs


_tensors_on = cache(Tensors)


def _capsules(tensors: Sequence[Any]) -> list[Any]:
    return [to_dlpack(tensor) if tensor is not None and tensor.numel() else None for tensor in tensors]


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plan: Plan, *inputs: Any) -> tuple[Tensor, ...]:
        reports, *results, tape = plan.forward(_tensors_on(plan.model._place), inputs, taped=True)
        ctx.plan = plan
        ctx.save_for_backward(*plan.surroundings(inputs), reports, tape)
        ctx.mark_non_differentiable(reports)
        ctx.set_materialize_grads(False)
        return reports, *results

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, _: None, *weights: Tensor | None) -> tuple[Tensor | None, ...]:
        arrays = _tensors_on(ctx.plan.model._place)
        return None, *ctx.plan.backward(arrays, ctx.saved_tensors, weights, ctx.needs_input_grad[1:])


def rollout(
    model: Model,
    qpos: Tensor | None,
    qvel: Tensor | None,
    ctrl: Tensor,
    *,
    act: Tensor | None = None,
    history: Tensor | None = None,
    mocap_pos: Tensor | None = None,
    mocap_quat: Tensor | None = None,
    params: Mapping[str, Tensor] | None = None,
    sensors: bool = True,
) -> Rollout[Tensor]:
    """`kinegraph.rollout` on tensors, differentiable once by the state, the controls and `params`.

    Tensors must be on `model.device` and of its precision; other arrays are copied there. Each rollout has
    its own tape in torch's memory, so any number may come before one backward pass.
    """
    arrays = _tensors_on(_checks.instance("model", model, Model)._place)
    for name, poses in (("mocap_pos", mocap_pos), ("mocap_quat", mocap_quat)):
        if torch.is_grad_enabled() and getattr(poses, "requires_grad", False):
            raise ValueError(f"{name} requires a gradient, for which there is no support; detach it")

    def run(plan: Plan, inputs: list[Any]) -> Any:
        if torch.is_grad_enabled() and any(tensor is not None and tensor.requires_grad for tensor in inputs):
            return _Differentiable.apply(plan, *inputs)
        return plan.forward(arrays, inputs, taped=False)[:-1]

    state, mocap = (qpos, qvel, act, history), (mocap_pos, mocap_quat)
    return simulate(model, arrays, run, state, ctrl, mocap, params, sensors)


def jacobians(
    model: Model,
    qpos: Tensor | None,
    qvel: Tensor | None,
    ctrl: Tensor | None,
    *,
    act: Tensor | None = None,
    history: Tensor | None = None,
    mocap_pos: Tensor | None = None,
    mocap_quat: Tensor | None = None,
    params: Mapping[str, Tensor] | None = None,
    sensors: bool = True,
) -> Jacobians[Tensor]:
    """`kinegraph.jacobians` on tensors. The results have no gradients of their own."""
    arrays = _tensors_on(_checks.instance("model", model, Model)._place)
    return linearize(
        model, arrays, (qpos, qvel, act, history), ctrl, (mocap_pos, mocap_quat), params, sensors
    )


class DetachedTensors(Tensors):
    """For state that is kept, and must not gather a graph."""

    def convert(self, name: str, value: Any, dtype: str | None = None) -> Any:
        return super().convert(name, value, dtype).detach()


class Batch(BatchOf[Tensor]):
    """`kinegraph.Batch` with its state in tensors on the model's device."""

    _library = DetachedTensors
