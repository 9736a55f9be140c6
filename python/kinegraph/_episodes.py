"""A task's episodes, side by side, for any array library."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import _checks, _core
from ._arrays import Arrays, Layout, Worlds, with_room
from ._calls import field_bits, take_params
from ._device import Operation, Option, Place, Precision, Runner, choose_f64, find_device, thread_count
from ._model import Model
from ._status import REPORT_WIDTH, SimulationWarning, Status
from ._task import Task

type TaskSource = str | os.PathLike[str] | Model | Task


class Step(NamedTuple):
    rewards: Any
    costs: Any
    terminated: Any
    truncated: Any
    status: Status[Any]


class Episodes:
    """Every call makes new arrays, so those that were handed out stay as they are."""

    def __init__(
        self,
        library: type[Arrays],
        task: TaskSource,
        worlds: int,
        params: Mapping[str, Any] | None,
        device: str | None,
        precision: Precision | None,
        threads: int | None,
        contact_capacity: int | None,
    ) -> None:
        self.task = task if isinstance(task, Task) else Task(task)
        self.worlds = _checks.count("num_envs", worlds, _checks.MOST_WORLDS)
        problem, usual = self.task._problem, self.task._settings or ("auto", None, None, None)
        place = Place(
            find_device(usual[0] if device is None else device),
            thread_count(usual[2] if threads is None else threads),
            choose_f64(problem.model(), precision or usual[1], problem.start_qpos()),
        )
        self.arrays = library(place)
        self.length, row, self.observation_size, self.action_size = _core.episode_shape(problem)
        opening = partial(_core.episode_engine, problem, place.number, place.threads, place.f64)
        self._runner = Runner(opening, usual[3] if contact_capacity is None else contact_capacity)
        self._layouts: list[Layout] = [
            ((self.worlds, row), None),
            ((self.worlds,), "int32"),
            ((self.worlds, self.observation_size), None),
        ]
        self.terms = self.task.terms
        self.rows, self.ages = (
            self.arrays.zeros((self.worlds, row)),
            self.arrays.zeros((self.worlds,), "int32"),
        )
        self.observations: Any = None
        given = Worlds(self.arrays, self.worlds)
        self.params = {
            name: given.copy(values) for name, values in take_params(self.task.model, given, params).items()
        }

    def _call(
        self, operation: Operation, capacity: int, given: list[Any], more: list[Layout], seed: int
    ) -> list[Any]:
        options = Option.GRIPPING if self.task.model._gripping else 0
        call = (operation, self.worlds, 1, capacity, field_bits(self.params), options)
        inputs = [self.rows, self.ages, *given]
        return self.arrays.call(self._runner.engine, call, inputs, self._layouts + more, seed)

    def begin(self, random: np.random.Generator, mask: Any = None) -> None:
        """Starts the chosen episodes afresh, or all."""
        fresh = Worlds(self.arrays, self.worlds).take_mask("reset_mask", mask)
        self.rows, self.ages, self.observations = self._call(
            Operation.BEGIN_EPISODES, self._runner.capacity, [fresh], [], _seed(random)
        )

    def step(self, random: np.random.Generator, actions: Any) -> Step:
        worlds, seed = Worlds(self.arrays, self.worlds), _seed(random)
        actions = worlds.take("actions", actions, self.action_size)
        given = [*map(worlds.spread, (actions, *take_params(self.task.model, worlds, self.params).values()))]
        each = (self.worlds,)
        more: list[Layout] = [
            ((self.worlds, REPORT_WIDTH), "int32"),
            (each, None),
            ((self.worlds, len(self.terms)), None),
            *[(each, "bool")] * 2,
        ]

        def once(capacity: int) -> tuple[list[Any], Status[Any]]:
            outputs = self._call(Operation.STEP_EPISODES, capacity, given, more, seed)
            return outputs, Status(outputs.pop(3), self.task.model)

        outputs, status = with_room(self.arrays, self._runner, once)
        if self.arrays.sees_results and not status.ok.all():
            status._refuse_bad_parameters()
            _checks.warn(f"{status._trouble()}. Those episodes are truncated.", SimulationWarning)
        self.rows, self.ages, self.observations, rewards, costs, terminated, truncated = outputs
        return Step(rewards, costs, terminated, truncated, status)


def _seed(random: np.random.Generator) -> int:
    return int(random.integers(1 << 63))
