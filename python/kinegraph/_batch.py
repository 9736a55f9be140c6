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


class BatchOf[Array]:
    """W worlds that are stepped together. There are no gradients: chain rollouts for those.

    `qpos`, `qvel`, `act`, `ctrl`, `mocap_pos`, `mocap_quat` and the values of `params` are live arrays with
    a row a world: read them, or write into them, between steps. Stepping in pieces gives the bits of one
    rollout. A world that fails is NaN until it is reset.

    Args:
        model: The robot.
        worlds: Their number. They start at `qpos0`, at rest.
        params: First values of the fields that may differ by world, as for `rollout`.
        sensors: Whether a step reads them.
    """

    _library: type[Arrays] = Arrays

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
        self._ctrl = arrays.zeros((self.worlds, model.nu))
        self._mocap = [own(part) for part in take_mocap(model, given, model.mocap_pos[None], None)]
        self.params: dict[str, Array] = {
            name: own(values) for name, values in take_params(model, given, params).items()
        }
        self.sensordata = arrays.zeros((self.worlds, model.nsensordata if sensors else 0))
        reports = arrays.zeros((self.worlds, REPORT_WIDTH), "int32")
        reports[:, 2] = -1
        self.status = Status(reports, model)

    def _columns(self, first: int, count: int) -> Array:
        view: Array = self._state[:, first : first + count]
        return view

    @property
    def qpos(self) -> Array:
        return self._columns(0, self.model.nq)

    @property
    def qvel(self) -> Array:
        return self._columns(self.model.nq, self.model.nv)

    @property
    def act(self) -> Array:
        return self._columns(self.model.nq + self.model.nv, self.model.na)

    @property
    def ctrl(self) -> Array:
        ctrl: Array = self._ctrl
        return ctrl

    @property
    def mocap_pos(self) -> Array:
        pos: Array = self._mocap[0]
        return pos

    @property
    def mocap_quat(self) -> Array:
        quat: Array = self._mocap[1]
        return quat

    def step(self, ctrl: Any = None, nstep: int = 1) -> None:
        """Advances every world by `nstep` physics steps, under `ctrl` [W, nu] or else the last controls."""
        model, arrays = self.model, self._arrays
        steps = _checks.count("nstep", nstep, _checks.MOST_STEPS)
        worlds = Worlds(arrays, self.worlds)
        if ctrl is not None:
            self._ctrl[:] = worlds.take("ctrl", ctrl, model.nu)

        def held(array: Any) -> Any:
            return arrays.broadcast(array[:, None], (self.worlds, steps, *array.shape[1:]))

        fields = take_params(model, worlds, self.params)
        plan, inputs = plan_call(model, worlds, [*map(held, self._mocap)], fields, self._sensors)
        inputs += [self._state, held(self._ctrl)]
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
        self._ctrl[:] = arrays.where(chosen, 0, self._ctrl)


def take_mask(arrays: Arrays, name: str, mask: Any, worlds: int) -> Any:
    if mask is None:
        return ~arrays.zeros((worlds,), "bool")
    mask = arrays.convert(name, mask, "bool")
    if tuple(mask.shape) != (worlds,):
        raise ValueError(f"{name} has shape {tuple(mask.shape)}; expected ({worlds},)")
    return mask


class Batch(BatchOf[NDArray[Any]]):
    __doc__ = BatchOf.__doc__
