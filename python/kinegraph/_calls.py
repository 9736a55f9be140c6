"""From a user's arguments to the calls of sim/arrays/rollouts.hpp, for any array library."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _checks
from ._arrays import Arrays, Layout, Worlds, with_room
from ._device import Call, Operation, Option
from ._model import FIELDS, Model
from ._status import REPORT_WIDTH, SimulationWarning, Status

STATE = ("qpos", "qvel", "act", "history")


def state_widths(model: Model) -> tuple[int, ...]:
    return model.nq, model.nv, model.na, model.nhistory


@dataclass(frozen=True)
class Plan:
    """All of a call but its inputs. Those are mocap, each field, the parts of the state and ctrl, or None."""

    model: Model
    fields: tuple[str, ...]
    steps: int
    options: int
    capacity: int

    def call(self, operation: Operation, worlds: int, more: int = 0, less: int = 0) -> Call:
        return (
            operation,
            worlds,
            self.steps,
            self.capacity,
            field_bits(self.fields),
            (self.options | more) & ~less,
        )

    @property
    def sensor_width(self) -> int:
        return self.model.nsensordata if self.options & Option.SENSORS else 0

    def forward(self, arrays: Arrays, inputs: Sequence[Any], taped: bool) -> list[Any]:
        """Gives the reports, the parts of the states, sensordata, and the tape or None."""
        engine, worlds = self.model._runner.engine, inputs[-1].shape[0]
        call = self.call(Operation.FORWARD, worlds, Option.TAPE if taped else 0)
        layouts: list[Layout] = [
            ((worlds, REPORT_WIDTH), "int32"),
            *[((worlds, self.steps + 1, width), None) for width in state_widths(self.model)],
            ((worlds, self.steps, self.sensor_width), None),
            ((engine.tape_bytes(call) // 256, 256), "uint8") if taped else None,
        ]
        return arrays.call(engine, call, inputs, layouts)

    def surroundings(self, inputs: Sequence[Any]) -> Sequence[Any]:
        """The inputs that a tape does not hold."""
        return inputs[: 1 + len(self.fields)]

    def backward(
        self, arrays: Arrays, kept: Sequence[Any], weights: Sequence[Any], wanted: Sequence[bool]
    ) -> list[Any]:
        """The gradient by each input that is wanted. `kept` is the surroundings, the reports and the tape."""
        model, worlds = self.model, kept[-2].shape[0]
        by_fields = Option.BY_FIELDS if any(self.surroundings(wanted)) else 0
        call = self.call(Operation.BACKWARD, worlds, by_fields, Option.SENSORS if weights[-1] is None else 0)
        shapes = [
            *[getattr(model, name).shape for name in self.fields],
            *[(width,) for width in state_widths(model)],
            (self.steps, model.nu),
        ]
        layouts = [
            ((worlds, *shape), None) if want else None for shape, want in zip(shapes, wanted[1:], strict=True)
        ]
        return [None, *arrays.call(model._runner.engine, call, [*kept, *weights], layouts)]


def field_bits(names: Iterable[str]) -> int:
    return sum(1 << FIELDS.index(name) for name in names)


def take_state(model: Model, worlds: Worlds, qpos: Any, *rest: Any) -> list[Any]:
    """Its parts, of which some may still be shared. None stands for zeros."""
    if qpos is None:
        qpos = worlds.arrays.constant(model._constants, "qpos0", model.qpos0[None])
    return [
        None if value is None else worlds.take(name, value, width)
        for name, value, width in zip(STATE, (qpos, *rest), state_widths(model), strict=True)
    ]


def take_params(model: Model, worlds: Worlds, params: Mapping[str, Any] | None) -> dict[str, Any]:
    """In the order of FIELDS."""
    if params is not None and not isinstance(params, Mapping):
        raise TypeError(f"params is of type {type(params).__name__}; expected a dict of arrays by field")
    given = params or {}
    for name in given:
        if name not in FIELDS:
            raise ValueError(f"params has {name!r}, which cannot vary; {_checks.suggestion(name, FIELDS)}")
    return {
        name: worlds.take(f"params[{name!r}]", given[name], *getattr(model, name).shape)
        for name in FIELDS
        if name in given
    }


def take_mocap(model: Model, worlds: Worlds, pos: Any, quat: Any, *steps: int) -> list[Any]:
    """Nothing if both are the model's own."""
    if pos is None and quat is None:
        return []
    parts = []
    for name, value, width in (("mocap_pos", pos, 3), ("mocap_quat", quat, 4)):
        shape = (*steps, model.nmocap, width)
        if value is None:
            own = worlds.arrays.constant(model._constants, name, getattr(model, name))
            value = worlds.arrays.broadcast(own, (1, *shape))
        parts.append(worlds.take(name, value, *shape))
    return parts


def refuse_timed_sensors(model: Model, where: str) -> None:
    for name, _, _, timed in model._compiled.sensors():
        if timed:
            raise ValueError(
                f"sensor {name!r} is a clock or has a delay or an interval, which has no support in {where}; "
                "pass sensors=False"
            )


def attempt(
    model: Model,
    worlds: Worlds,
    run: Callable[[Plan, list[Any]], Sequence[Any]],
    mocap: list[Any],
    params: dict[str, Any],
    state: list[Any],
    ctrl: Any,
    sensors: bool,
) -> tuple[list[Any], Status[Any]]:
    """Runs a call whose first output is the reports. Where the host sees them, it acts on what they say."""
    options, poses = Option.GRIPPING if model._gripping else 0, None
    if sensors and model.nsensordata:
        options |= Option.SENSORS
    if mocap and model.nmocap:
        options |= Option.MOCAP
        poses = worlds.arrays.join([worlds.spread(part) for part in mocap])
    inputs = [poses, *map(worlds.spread, (*params.values(), *state, ctrl))]

    def once(capacity: int) -> tuple[list[Any], Status[Any]]:
        reports, *outputs = run(Plan(model, tuple(params), ctrl.shape[1], options, capacity), inputs)
        return outputs, Status(reports, model)

    outputs, status = with_room(worlds.arrays, model._runner, once)
    if worlds.arrays.sees_results and not status.ok.all():
        status._refuse_bad_parameters()
        for name, array in worlds.given.items():
            if isinstance(array, np.ndarray) and not (sound := abs(array) <= 1e10).all():
                place = ", ".join(map(str, np.argwhere(~sound)[0]))
                raise ValueError(f"{name}[{place}] is {array[~sound][0]}; expected a number within 1e10")
        _checks.warn(f"{status._trouble()}. Those results are NaN.", SimulationWarning)
    return outputs, status
