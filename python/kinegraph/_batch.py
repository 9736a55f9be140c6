"""Worlds that keep their state from step to step."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from . import _checks
from ._arrays import Arrays, Layout, Worlds
from ._calls import Plan, attempt, refuse_timed_sensors, state_widths, take_mocap, take_params, take_state
from ._device import Operation, Option
from ._model import Model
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
        self._state = self._rows(None, None, None)
        moving = model.nq + model.nv
        self.qpos, self.qvel = self._state[:, : model.nq], self._state[:, model.nq : moving]
        self.act, self.ctrl = (
            self._state[:, moving : moving + model.na],
            arrays.zeros((self.worlds, model.nu)),
        )
        self.mocap_pos, self.mocap_quat = map(
            given.copy, take_mocap(model, given, model.mocap_pos[None], None)
        )
        self.params: dict[str, Array] = {
            name: given.copy(values) for name, values in take_params(model, given, params).items()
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
            self.ctrl = ctrl
        worlds.take("ctrl", self.ctrl, model.nu)  # so that a NaN is named

        def held(array: Any) -> Any:
            return arrays.broadcast(array[:, None], (self.worlds, steps, *array.shape[1:]))

        def run(plan: Plan, inputs: list[Any]) -> list[Any]:
            layouts: list[Layout] = [
                ((self.worlds, REPORT_WIDTH), "int32"),
                (tuple(self._state.shape), None),
                ((self.worlds, plan.sensor_width), None),
            ]
            call = plan.call(Operation.FORWARD, self.worlds, Option.LAST_ONLY)
            return arrays.call(model._runner.engine, call, inputs, layouts)

        mocap, fields = [held(self.mocap_pos), held(self.mocap_quat)], take_params(model, worlds, self.params)
        (self._state[:], self.sensordata), self.status = attempt(
            model, worlds, run, mocap, fields, [self._state], held(self.ctrl), self._sensors
        )

    def reset(self, mask: Any = None, *, qpos: Any = None, qvel: Any = None, act: Any = None) -> None:
        """Starts worlds afresh, with controls of zero. Their `params` and mocap bodies stay.

        Args:
            mask: [W] of bools: the worlds to reset. By default all.
            qpos: [W, nq], of which the chosen worlds' rows count, or [1, nq]; by default `qpos0`.
            qvel: Likewise; by default zeros.
            act: Likewise.
        """
        chosen, where = Worlds(self._arrays, self.worlds).take_mask("mask", mask)[:, None], self._arrays.where
        self._state[:] = where(chosen, self._rows(qpos, qvel, act), self._state)
        self.ctrl = where(chosen, 0, self.ctrl)

    def _rows(self, qpos: Any, qvel: Any, act: Any) -> Any:
        """Whole states, which end with the solver's warm start."""
        model, first = self.model, 0
        parts = take_state(model, Worlds(self._arrays, self.worlds), qpos, qvel, act, None)
        rows = self._arrays.zeros((self.worlds, sum(state_widths(model)) + model.nv))
        for part, width in zip(parts, state_widths(model), strict=True):
            if part is not None:
                rows[:, first : first + width] = part
            first += width
        return rows


class Batch(BatchOf[NDArray[Any]]):
    __doc__ = BatchOf.__doc__
