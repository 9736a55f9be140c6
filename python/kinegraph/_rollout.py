"""Rollouts and step Jacobians, for any array library, and NumPy's calls."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from . import _checks
from ._arrays import Arrays, Layout, Worlds
from ._calls import Plan, attempt, refuse_timed_sensors, take_mocap, take_params, take_state
from ._device import Operation
from ._model import Model
from ._status import REPORT_WIDTH, Status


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
    results, status = attempt(model, worlds, run, poses, fields, parts, ctrl, sensors)
    return Rollout._make((*results, status))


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
    n = 2 * model.nv + model.na + model.nhistory

    def run(plan: Plan, inputs: list[Any]) -> list[Any]:
        layouts: list[Layout] = [
            ((worlds.count, REPORT_WIDTH), "int32"),
            *(((worlds.count, rows, n + model.nu), None) for rows in (n, plan.sensor_width)),
        ]
        return arrays.call(
            model._runner.engine, plan.call(Operation.LINEARIZE, worlds.count), inputs, layouts
        )

    (step, sensed), status = attempt(model, worlds, run, poses, fields, parts, ctrl[:, None], sensors)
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
