"""A task's episodes, side by side, for any array library."""

import os
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import _checks, _core
from ._arrays import Arrays, Layout, Worlds, with_room
from ._batch import take_mask
from ._device import Operation, Place, Precision, Runner, choose_f64, find_device, thread_count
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
        self.clocked, self.length, row, self.observation_size, self.action_size = _core.episode_shape(problem)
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

    def _call(
        self, operation: Operation, capacity: int, given: Any, more: list[Layout], seed: int
    ) -> list[Any]:
        call = (operation, self.worlds, 1, capacity, 0, 0)
        inputs = [self.rows, self.ages, given]
        return self.arrays.call(self._runner.engine, call, inputs, self._layouts + more, seed)

    def begin(self, random: np.random.Generator, mask: Any = None) -> None:
        """Starts the chosen episodes afresh, or all."""
        fresh = take_mask(self.arrays, "reset_mask", mask, self.worlds)
        self.rows, self.ages, self.observations = self._call(
            Operation.BEGIN_EPISODES, self._runner.capacity, fresh, [], _seed(random)
        )

    def step(self, random: np.random.Generator, actions: Any) -> Step:
        worlds, seed = Worlds(self.arrays, self.worlds), _seed(random)
        actions = worlds.spread(worlds.take("actions", actions, self.action_size))
        each = (self.worlds,)
        more: list[Layout] = [
            ((self.worlds, REPORT_WIDTH), "int32"),
            (each, None),
            ((self.worlds, len(self.terms)), None),
            *[(each, "bool")] * 2,
        ]

        def once(capacity: int) -> tuple[list[Any], Status[Any]]:
            outputs = self._call(Operation.STEP_EPISODES, capacity, actions, more, seed)
            return outputs, Status(outputs.pop(3), self.task.model)

        outputs, status = with_room(self.arrays, self._runner, once)
        self.rows, self.ages, self.observations, rewards, costs, terminated, truncated = outputs
        if self.arrays.sees_results and not status.ok.all():
            _checks.warn(f"{status._trouble()}. Those episodes are truncated.", SimulationWarning)
        return Step(rewards, costs, terminated, truncated, status)


def _seed(random: np.random.Generator) -> int:
    return int(random.integers(1 << 63))
