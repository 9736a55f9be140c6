"""What a robot is to do."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core
from ._model import Integrator, Model, StoredModel, restore, store


class TaskOptions(TypedDict, total=False):
    """Changes to a task, named as the flags of `kinegraph optimize`.

    `set` changes keys of the task file, as in `{"term.speed.weight": 2}`.
    """

    goal: Literal["forward", "stand", "reach", "pose"]
    speed: float
    frame: str
    target: ArrayLike
    qpos: ArrayLike
    keyframe: str
    seconds: float
    start_qpos: ArrayLike
    start_keyframe: str
    integrator: Integrator
    optimizer: Literal["hybrid", "ilqg", "sampling", "adam", "policy"]
    worlds: int
    seed: int
    floating: bool
    set: Mapping[str, Any]


def bundled_tasks() -> list[str]:
    """The names that `Task` takes without a file."""
    return sorted(_core.bundled_tasks())


class Task:
    """A model, its first state, and the costs of a motion. It never changes, and pickles with its files.

    Args:
        source: A task file, the name of a bundled task, a saved run's file, another Task, or a Model or a
            model's file, which gets a goal that suits it unless one is given.
        **options: See TaskOptions.

    Raises:
        InputError: For a mistake in a file, with its line, or for a goal that does not suit the model.
    """

    def __init__(
        self, source: "str | os.PathLike[str] | Model | Task", **options: Unpack[TaskOptions]
    ) -> None:
        changes = native_options(options)
        self._settings: tuple[Any, ...] = ()
        if isinstance(source, (Model, Task)) and options.get("floating"):
            raise ValueError("floating goes with the path of a URDF file; Model takes it too")
        if isinstance(source, Model):
            self._problem, self._settings = _core.problem_for(source._compiled, changes), source._asked
        elif isinstance(source, Task):
            self._problem, self._settings = source._problem.with_options(changes), source._settings
        elif isinstance(source, (str, os.PathLike)):
            self._problem = _core.open_problem(os.fsencode(source), changes).without_progress()
            for warning in self._problem.warnings():
                _checks.warn(warning)
        else:
            raise TypeError(f"source is of type {type(source).__name__}; expected a path, a Model or a Task")

    @classmethod
    def _of(cls, problem: _core.Problem, settings: tuple[Any, ...] = ()) -> Self:
        task = cls.__new__(cls)
        task._problem, task._settings = problem.without_progress(), settings
        return task

    @cached_property
    def model(self) -> Model:
        """With the device and precision of the Model that the task was made from, if it was."""
        return Model._of(self._problem.model(), *self._settings)

    @property
    def title(self) -> str:
        return self._problem.title()

    @property
    def terms(self) -> list[str]:
        """The names of its costs."""
        return self._problem.terms()

    @property
    def seconds(self) -> float:
        """The length of its motion."""
        return self._problem.seconds()

    @property
    def interval(self) -> float:
        """The seconds between actions."""
        return self._problem.interval()

    @property
    def text(self) -> str:
        """As a task file."""
        return self._problem.text()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the task file. Unless the disk holds its model, a copy of that goes into a folder beside."""
        self._problem.check_output(os.fsencode(path))
        if notice := self._problem.save_task(os.fsencode(path)):
            _checks.warn(notice)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (store(self._problem.model()), self.text, self._settings)

    def __repr__(self) -> str:
        return f"<Task {self.title!r}>"


def _restored(model: StoredModel, text: str, settings: tuple[Any, ...]) -> Task:
    return Task._of(_core.parse_problem(restore(model), text), settings)


def native_options(options: Mapping[str, Any]) -> _core.Options:
    native = _core.Options()
    for name, value in options.items():
        if name not in TaskOptions.__annotations__:
            raise TypeError(
                f"there is no option {name!r}; {_checks.suggestion(name, TaskOptions.__annotations__)}"
            )
        if value is not None:
            setattr(native, name, _checked(name, value))
    for one, other in (("qpos", "keyframe"), ("start_qpos", "start_keyframe")):
        if options.get(one) is not None and options.get(other) is not None:
            raise ValueError(f"give {one} or {other}, not both")
    return native


def _checked(name: str, value: Any) -> object:
    match name:
        case "speed":
            return _checks.finite(name, value)
        case "seconds":
            return _checks.positive(name, value)
        case "worlds":
            return _checks.count(name, value, _checks.MOST_WORLDS)
        case "seed":
            return _checks.count(name, value, (1 << 63) - 1, least=0)
        case "floating":
            return bool(value)
        case "target" | "qpos" | "start_qpos":
            numbers = [_checks.finite(f"a number of {name}", item) for item in np.ravel(value).tolist()]
            if not numbers or name == "target" and len(numbers) != 3:
                raise ValueError(
                    f"{name} has {len(numbers)} numbers; expected {3 if name == 'target' else 'nq'}"
                )
            return numbers
        case "set" if isinstance(value, Mapping):
            return [f"{key}={_toml(item)}" for key, item in value.items()]
        case "set":
            raise TypeError(f"set is of type {type(value).__name__}; expected a dict of values by key")
    return _checks.instance(name, value, str)


def _toml(value: Any) -> str:
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, (str, bool)):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, (int, float)):
        return repr(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Sequence):
        return "[" + ", ".join(map(_toml, value)) + "]"
    raise TypeError(f"set has a value of type {type(value).__name__}, which a task file cannot hold")
