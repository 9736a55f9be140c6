"""Rollouts and step Jacobians, for any array library, and NumPy's calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks
from ._arrays import Arrays, Layout, Worlds, with_room
from ._device import Call, Operation, Option
from ._model import FIELDS, Model
from ._status import REPORT_WIDTH, SimulationWarning, Status


class Rollout[Array](NamedTuple):
    """The motions of W worlds over T steps.

    Attributes:
        qpos: [W, T+1, nq], from the first state on. So are the next three.
        qvel: [W, T+1, nv].
        act: [W, T+1, na].
        history: [W, T+1, nhistory]: the earlier controls of delayed actuators, for a rollout that goes on.
        sensordata: [W, T, nsensordata]: at each state, under its control. With `sensors=False` it has no
            columns.
        status: What became of each world.
    """

    qpos: Array
    qvel: Array
    act: Array
    history: Array
    sensordata: Array
    status: Status[Array]


class Jacobians[Array](NamedTuple):
    """Of one step in W worlds, as `mjd_transitionFD` gives them: dx' = A dx + B du, ds = C dx + D du.

    The state x has n numbers: the tangent of qpos [nv], qvel [nv], act [na] and history [nhistory].

    Attributes:
        A: [W, n, n].
        B: [W, n, nu].
        C: [W, nsensordata, n]. With `sensors=False` it has no rows, and nor has D.
        D: [W, nsensordata, nu].
        status: What became of each world.
    """

    A: Array
    B: Array
    C: Array
    D: Array
    status: Status[Array]


@dataclass(frozen=True)
class Plan:
    """All of a call but its inputs: mocap, each field, the state and ctrl (sim/arrays/rollouts.hpp)."""

    model: Model
    fields: tuple[str, ...]
    options: int
    capacity: int = 0

    def call(self, operation: Operation, inputs: Sequence[Any], more: int = 0, less: int = 0) -> Call:
        worlds, steps = inputs[-1].shape[:2]
        fields = sum(1 << FIELDS.index(name) for name in self.fields)
        return operation, worlds, steps, self.capacity, fields, (self.options | more) & ~less

    @property
    def sensor_width(self) -> int:
        return self.model.nsensordata if self.options & Option.SENSORS else 0

    def forward(self, arrays: Arrays, inputs: Sequence[Any], taped: bool) -> list[Any]:
        """Gives the reports, qpos, qvel, act with history, sensordata and the tape."""
        m, engine = self.model, self.model._runner.engine
        call = self.call(Operation.FORWARD, inputs, Option.TAPE if taped else 0)
        worlds, steps = call[1:3]
        layouts: list[Layout] = [
            ((worlds, REPORT_WIDTH), "int32"),
            *(((worlds, steps + 1, width), None) for width in (m.nq, m.nv, m.na + m.nhistory)),
            None,
            ((worlds, steps, self.sensor_width), None),
            ((engine.tape_bytes(call) // 256, 256), "uint8") if taped else None,
        ]
        outputs = arrays.call(engine, call, inputs, layouts)
        return outputs[:4] + outputs[5:]

    def backward(
        self,
        arrays: Arrays,
        inputs: Sequence[Any],
        tape: Sequence[Any],
        weights: Sequence[Any],
        by_fields: bool,
    ) -> list[Any]:
        """From the reports and the tape, and weights on the four results, the gradient by each input."""
        *surroundings, state, ctrl = inputs
        unsensed = Option.SENSORS if weights[3] is None else 0
        call = self.call(Operation.BACKWARD, inputs, Option.BY_FIELDS if by_fields else 0, unsensed)
        wanted = [state, ctrl, *(surroundings[1:] if by_fields else ())]
        layouts = [(tuple(array.shape), None) for array in wanted]
        by_state, by_ctrl, *by = arrays.call(
            self.model._runner.engine, call, [*surroundings, *tape, *weights], layouts
        )
        return [None, *(by or [None] * len(self.fields)), by_state, by_ctrl]


def take_state(model: Model, worlds: Worlds, qpos: Any, qvel: Any, act: Any, history: Any) -> list[Any]:
    """The parts of a state row, some of which may still be shared."""
    arrays = worlds.arrays
    parts = {"qvel": (qvel, model.nv), "act": (act, model.na), "history": (history, model.nhistory)}
    if qpos is None:
        qpos = arrays.constant(model._constants, "qpos0", model.qpos0[None])
    return [
        worlds.take("qpos", qpos, model.nq),
        *(
            arrays.zeros((1, width)) if value is None else worlds.take(name, value, width)
            for name, (value, width) in parts.items()
        ),
        arrays.zeros((1, model.nv)),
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


def plan_call(
    model: Model, worlds: Worlds, mocap: list[Any], params: dict[str, Any], sensors: bool
) -> tuple[Plan, list[Any]]:
    """With the first inputs of the call."""
    options = 0
    for option, wanted in (
        (Option.SENSORS, sensors and model.nsensordata),
        (Option.MOCAP, mocap and model.nmocap),
        (Option.GRIPPING, model._gripping),
    ):
        options |= option if wanted else 0
    poses = worlds.arrays.join([worlds.spread(part) for part in mocap]) if options & Option.MOCAP else None
    return Plan(model, tuple(params), options), [poses, *map(worlds.spread, params.values())]


def refuse_timed_sensors(model: Model, where: str) -> None:
    for name, _, _, _, timed in model._compiled.sensors():
        if timed:
            raise ValueError(
                f"sensor {name!r} is a clock or has a delay or an interval, which has no support in {where}; "
                "pass sensors=False"
            )


def attempt(
    worlds: Worlds, plan: Plan, run: Callable[[Plan], Sequence[Any]]
) -> tuple[list[Any], Status[Any]]:
    """Runs a call whose first output is the reports. Where the host sees them, it acts on what they say."""

    def once(capacity: int) -> tuple[list[Any], Status[Any]]:
        reports, *outputs = run(replace(plan, capacity=capacity))
        return outputs, Status(reports, plan.model)

    outputs, status = with_room(worlds.arrays, plan.model._runner, once)
    if worlds.arrays.sees_results and not status.ok.all():
        if status._has_bad_parameters():
            raise ValueError(f"params: {status._trouble()}")
        for name, array in worlds.given.items():
            if isinstance(array, np.ndarray) and not (sound := abs(array) <= 1e10).all():
                place = ", ".join(map(str, np.argwhere(~sound)[0]))
                raise ValueError(f"{name}[{place}] is {array[~sound][0]}; expected a number within 1e10")
        _checks.warn(f"{status._trouble()}. Those results are NaN.", SimulationWarning)
    return outputs, status


def simulate(
    model: Model,
    arrays: Arrays,
    run: Callable[[Plan, list[Any]], Sequence[Any]],
    state: tuple[Any, Any, Any, Any],
    ctrl: Any,
    mocap: tuple[Any, Any],
    params: Mapping[str, Any] | None,
    sensors: bool,
) -> Rollout[Any]:
    """`run` gives what Plan.forward does, but for the tape."""
    worlds = Worlds(arrays)
    parts = take_state(model, worlds, *state)
    ctrl = worlds.take("ctrl", ctrl, "steps", model.nu)
    steps = _checks.count("the number of steps in ctrl", ctrl.shape[1], _checks.MOST_STEPS)
    poses, fields = take_mocap(model, worlds, *mocap, steps), take_params(model, worlds, params)
    plan, inputs = plan_call(model, worlds, poses, fields, sensors)
    inputs += [arrays.join([worlds.spread(part) for part in parts]), worlds.spread(ctrl)]
    (qpos, qvel, memory, sensordata), status = attempt(worlds, plan, lambda roomy: run(roomy, inputs))
    return Rollout(qpos, qvel, memory[..., : model.na], memory[..., model.na :], sensordata, status)


def linearize(
    model: Model,
    arrays: Arrays,
    state: tuple[Any, Any, Any, Any],
    ctrl: Any,
    mocap: tuple[Any, Any],
    params: Mapping[str, Any] | None,
    sensors: bool,
) -> Jacobians[Any]:
    if sensors:
        refuse_timed_sensors(model, "Jacobians")
    worlds = Worlds(arrays)
    parts = take_state(model, worlds, *state)
    ctrl = arrays.zeros((1, model.nu)) if ctrl is None else worlds.take("ctrl", ctrl, model.nu)
    poses, fields = take_mocap(model, worlds, *mocap), take_params(model, worlds, params)
    plan, inputs = plan_call(model, worlds, poses, fields, sensors)
    inputs += [arrays.join([worlds.spread(part) for part in parts]), worlds.spread(ctrl)[:, None]]
    n = 2 * model.nv + model.na + model.nhistory
    layouts: list[Layout] = [
        ((worlds.count, REPORT_WIDTH), "int32"),
        *(((worlds.count, rows, n + model.nu), None) for rows in (n, plan.sensor_width)),
    ]

    def run(roomy: Plan) -> list[Any]:
        return arrays.call(model._runner.engine, roomy.call(Operation.LINEARIZE, inputs), inputs, layouts)

    (step, sensed), status = attempt(worlds, plan, run)
    return Jacobians(step[..., :n], step[..., n:], sensed[..., :n], sensed[..., n:], status)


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
) -> Rollout[NDArray[Any]]:
    """Simulates W worlds for T steps on the model's device, from and to NumPy arrays.

    Worlds come first in every array, and a first axis of one is shared by all.

    Args:
        model: The robot.
        qpos: [W, nq], or None for `qpos0`.
        qvel: [W, nv], or None for zeros.
        ctrl: [W, T, nu], a row for each physics step.
        act: [W, na]; zeros by default.
        history: [W, nhistory], from the rollout that this one continues; zeros by default.
        mocap_pos: [W, T, nmocap, 3]; the model's own by default.
        mocap_quat: [W, T, nmocap, 4]; likewise.
        params: Values of any of FIELDS, each [W, ...] in mjModel's shape, as if `mj_setConst` were called.
        sensors: False saves the time and memory that they take.

    Raises:
        TypeError, ValueError: For an argument of the wrong type or shape, a number that is not finite, or a
            parameter that is not physical.

    Warns:
        SimulationWarning: If a world diverges. See Status.
    """
    arrays = Arrays(_checks.instance("model", model, Model)._place)
    state, mocap = (qpos, qvel, act, history), (mocap_pos, mocap_quat)

    def run(plan: Plan, inputs: list[Any]) -> list[Any]:
        return plan.forward(arrays, inputs, taped=False)[:-1]

    return simulate(model, arrays, run, state, ctrl, mocap, params, sensors)


def jacobians(
    model: Model,
    qpos: ArrayLike | None,
    qvel: ArrayLike | None,
    ctrl: ArrayLike | None,
    *,
    act: ArrayLike | None = None,
    history: ArrayLike | None = None,
    mocap_pos: ArrayLike | None = None,
    mocap_quat: ArrayLike | None = None,
    params: Mapping[str, ArrayLike] | None = None,
    sensors: bool = True,
) -> Jacobians[NDArray[Any]]:
    """The exact Jacobians of one step, in each of W worlds.

    The arguments are those of `rollout` without the axis of steps: `ctrl` is [W, nu], or None for zeros.
    """
    arrays = Arrays(_checks.instance("model", model, Model)._place)
    return linearize(
        model, arrays, (qpos, qvel, act, history), ctrl, (mocap_pos, mocap_quat), params, sensors
    )
