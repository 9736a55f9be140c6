"""What a robot is to do."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core
from ._model import Integrator, Model, StoredModel, restore, store

if TYPE_CHECKING:
    from ._run import Run


class TaskOptions(TypedDict, total=False):
    """Changes to a task, named as the flags of `kinegraph optimize`.

    `heading` is in radians from +x, and `turn` is a quaternion (w, x, y, z). `guess` is a Run, its file or a
    table, whose controls the search starts from; `motion` is the same for a policy to track.
    `set` changes keys of the task file, as in
    `{"term.speed.weight": 2}`.
    """

    goal: Literal["forward", "stand", "reach", "pose", "move", "joystick", "track"]
    speed: float
    heading: float
    frame: str
    target: ArrayLike
    object: str
    turn: ArrayLike
    qpos: ArrayLike
    keyframe: str
    rough: float
    motion: "str | os.PathLike[str] | Run"
    seconds: float
    start_qpos: ArrayLike
    start_keyframe: str
    integrator: Integrator
    optimizer: Literal["hybrid", "ilqg", "sampling", "ensemble", "adam", "policy"]
    guess: "str | os.PathLike[str] | Run"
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
        self._settings: tuple[Any, ...] = ()
        if not isinstance(source, (Model, Task, str, os.PathLike)):
            raise TypeError(f"source is of type {type(source).__name__}; expected a path, a Model or a Task")
        if isinstance(source, (Model, Task)) and options.get("floating"):
            raise ValueError("floating goes with the path of a URDF file; Model takes it too")
        with native_options(options) as changes:
            if isinstance(source, Model):
                self._problem, self._settings = _core.problem_for(source._compiled, changes), source._asked
            elif isinstance(source, Task):
                self._problem, self._settings = source._problem.with_options(changes), source._settings
            else:
                self._problem = _core.open_problem(os.fsencode(source), changes).without_progress()
                for warning in self._problem.warnings():
                    _checks.warn(warning)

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
        """The names of its costs, and then of its constraints."""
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


@contextmanager
def native_options(options: Mapping[str, Any]) -> Iterator[_core.Options]:
    """They hold within the block, since a Run among them has a file only that long."""
    from ._run import Run

    for one, other in (("qpos", "keyframe"), ("start_qpos", "start_keyframe")):
        if options.get(one) is not None and options.get(other) is not None:
            raise ValueError(f"give {one} or {other}, not both")
    native = _core.Options()
    with ExitStack() as files:
        for name, value in options.items():
            if name not in TaskOptions.__annotations__:
                raise TypeError(
                    f"there is no option {name!r}; {_checks.suggestion(name, TaskOptions.__annotations__)}"
                )
            if name in ("guess", "motion") and isinstance(value, Run):
                value = files.enter_context(value._as_file())
            if value is not None:
                setattr(native, name, _checked(name, value))
        yield native


def assignments(changes: object) -> list[str]:
    """As `--set` takes them."""
    if not isinstance(changes, Mapping):
        raise TypeError(f"set is of type {type(changes).__name__}; expected a dict of values by key")
    return [f"{key}={_toml(item)}" for key, item in changes.items()]


def _checked(name: str, value: Any) -> object:
    match name:
        case "speed" | "heading":
            return _checks.finite(name, value)
        case "seconds" | "rough":
            return _checks.positive(name, value)
        case "worlds":
            return _checks.count(name, value, _checks.MOST_WORLDS)
        case "seed":
            return _checks.count(name, value, _checks.MOST_SEED, least=0)
        case "floating":
            return bool(value)
        case "target" | "turn" | "qpos" | "start_qpos":
            numbers = [_checks.finite(f"a number of {name}", item) for item in np.ravel(value).tolist()]
            size = {"target": 3, "turn": 4}.get(name)
            if not numbers or size not in (None, len(numbers)):
                raise ValueError(f"{name} has {len(numbers)} numbers; expected {size or 'nq'}")
            return numbers
        case "guess" | "motion" if isinstance(value, (str, os.PathLike)):
            return os.fsencode(value)
        case "guess" | "motion":
            raise TypeError(f"{name} is of type {type(value).__name__}; expected a path or a Run")
        case "set":
            return assignments(value)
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
