"""Worlds that keep their state from step to step."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from . import _checks
from ._arrays import Arrays, Layout, Worlds
from ._device import Operation, Option
from ._model import Model
from ._rollout import Plan, attempt, plan_call, refuse_timed_sensors, take_mocap, take_params, take_state
from ._status import REPORT_WIDTH, Status

_LIVE = ("qpos", "qvel", "act", "ctrl", "mocap_pos", "mocap_quat")


class BatchOf[Array]:
    """W worlds that are stepped together. There are no gradients: chain rollouts for those.

    `qpos`, `qvel`, `act`, `ctrl`, `mocap_pos`, `mocap_quat` and the values of `params` are live arrays with
    a row a world: read them, or assign to them, between steps. Stepping in pieces gives the bits of one
    rollout. A world that fails is NaN until it is reset.

    Args:
        model: The robot.
        worlds: Their number. They start at `qpos0`, at rest.
        params: First values of the fields that may differ by world, as for `rollout`.
        sensors: Whether a step reads them.
    """

    _library: type[Arrays] = Arrays

    qpos: Array
    qvel: Array
    act: Array
    ctrl: Array
    mocap_pos: Array
    mocap_quat: Array
    sensordata: Array
    """[W, nsensordata]: as after `mj_step`, at the state from which the last step began. Zeros before it."""
    status: Status[Array]
    """Of the last call of `step`."""

    def __init__(
        self, model: Model, worlds: int, *, params: Mapping[str, Any] | None = None, sensors: bool = True
    ) -> None:
        self.model = _checks.instance("model", model, Model)
        self.worlds = _checks.count("worlds", worlds, _checks.MOST_WORLDS)
        if sensors:
            refuse_timed_sensors(model, "a Batch")
        self._sensors = sensors
        self._arrays = arrays = self._library(model._place)
        given = Worlds(arrays, self.worlds)

        def own(array: Any) -> Any:
            live = arrays.zeros((self.worlds, *array.shape[1:]))
            live[:] = array
            return live

        self._state = own(arrays.join(take_state(model, given, None, None, None, None)))
        moving = model.nq + model.nv
        self.qpos, self.qvel = self._state[:, : model.nq], self._state[:, model.nq : moving]
        self.act, self.ctrl = (
            self._state[:, moving : moving + model.na],
            arrays.zeros((self.worlds, model.nu)),
        )
        self.mocap_pos, self.mocap_quat = map(own, take_mocap(model, given, model.mocap_pos[None], None))
        self.params: dict[str, Array] = {
            name: own(values) for name, values in take_params(model, given, params).items()
        }
        self.sensordata = arrays.zeros((self.worlds, model.nsensordata if sensors else 0))
        reports = arrays.zeros((self.worlds, REPORT_WIDTH), "int32")
        reports[:, 2] = -1
        self.status = Status(reports, model)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Batch has no support for copying or pickling; keep its model and its arrays")

    def __setattr__(self, name: str, value: Any) -> None:
        """An assignment to a live array writes into it."""
        if name not in _LIVE or name not in vars(self):
            return super().__setattr__(name, value)
        live = vars(self)[name]
        live[:] = Worlds(self._arrays, self.worlds).take(name, value, *live.shape[1:])

    def step(self, ctrl: Any = None, nstep: int = 1) -> None:
        """Advances every world by `nstep` physics steps, under `ctrl` [W, nu] or else the last controls."""
        model, arrays = self.model, self._arrays
        steps = _checks.count("nstep", nstep, _checks.MOST_STEPS)
        worlds = Worlds(arrays, self.worlds)
        if ctrl is not None:
            self.ctrl = worlds.take("ctrl", ctrl, model.nu)

        def held(array: Any) -> Any:
            return arrays.broadcast(array[:, None], (self.worlds, steps, *array.shape[1:]))

        fields = take_params(model, worlds, self.params)
        plan, inputs = plan_call(
            model, worlds, [held(self.mocap_pos), held(self.mocap_quat)], fields, self._sensors
        )
        inputs += [self._state, held(self.ctrl)]
        layouts: list[Layout] = [
            ((self.worlds, REPORT_WIDTH), "int32"),
            *[None] * 3,
            (tuple(self._state.shape), None),
            ((self.worlds, plan.sensor_width), None),
        ]

        def run(roomy: Plan) -> list[Any]:
            return arrays.call(model._runner.engine, roomy.call(Operation.FORWARD, inputs), inputs, layouts)

        last_only = replace(plan, options=plan.options | Option.LAST_ONLY)
        (*_, self._state[:], self.sensordata), self.status = attempt(worlds, last_only, run)

    def reset(self, mask: Any = None, *, qpos: Any = None, qvel: Any = None, act: Any = None) -> None:
        """Starts worlds afresh, with controls of zero. Their `params` and mocap bodies stay.

        Args:
            mask: [W] of bools: the worlds to reset. By default all.
            qpos: [W, nq], of which the chosen worlds' rows count, or [1, nq]; by default `qpos0`.
            qvel: Likewise; by default zeros.
            act: Likewise.
        """
        arrays = self._arrays
        worlds = Worlds(arrays, self.worlds)
        fresh = arrays.join([*map(worlds.spread, take_state(self.model, worlds, qpos, qvel, act, None))])
        chosen = take_mask(arrays, "mask", mask, self.worlds)[:, None]
        self._state[:] = arrays.where(chosen, fresh, self._state)
        self.ctrl = arrays.where(chosen, 0, self.ctrl)


def take_mask(arrays: Arrays, name: str, mask: Any, worlds: int) -> Any:
    if mask is None:
        return ~arrays.zeros((worlds,), "bool")
    mask = arrays.convert(name, mask, "bool")
    if tuple(mask.shape) != (worlds,):
        raise ValueError(f"{name} has shape {tuple(mask.shape)}; expected ({worlds},)")
    return mask


class Batch(BatchOf[NDArray[Any]]):
    __doc__ = BatchOf.__doc__
