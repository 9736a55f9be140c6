"""The result of an optimisation."""

import io
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from . import _checks, _core
from ._device import Precision, choose_f64, find_device, thread_count
from ._model import Floats, Model
from ._task import Task, assignments, native_options


class Outcome(NamedTuple):
    """One thing that a task asks of its motion: the `error` of a term must be `within` a bound.

    A constraint's error is how far it is broken, and its bound is 0.
    """

    term: str
    text: str
    error: float
    within: float
    met: bool


class Verification(NamedTuple):
    """How a motion holds on models that are a little wrong.

    `share` of the `trials` met everything, and the task asks for `needed`. `outcomes` has each term's share.
    """

    trials: int
    share: float
    needed: float
    diverged: int
    outcomes: dict[str, float]
    text: str

    @property
    def passed(self) -> bool:
        return self.share >= self.needed


class Run:
    """A saved run. Every array of the file (docs/formats.md) is an attribute. It pickles whole.

    Args:
        path: An .npz file of `optimize` or `train`, from Python, the command or the window.

    Raises:
        InputError: For a file that is no run, or is damaged.
    """

    time: Floats
    qpos: Floats
    qvel: Floats
    act: Floats
    ctrl: Floats
    sensordata: Floats
    gain: Floats
    loss: Floats

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".npz":
            raise _core.InputError(f"{os.fspath(path)}: the name of a saved run ends in .npz")
        self._problem = _core.open_problem(os.fsencode(path), _core.Options())
        self._bytes = Path(path).read_bytes()

    @classmethod
    def _of(cls, contents: bytes) -> Self:
        run = cls.__new__(cls)
        run._bytes = contents
        return run

    @contextmanager
    def _as_file(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="kinegraph-") as folder:
            (file := Path(folder, "run.npz")).write_bytes(self._bytes)
            yield file

    def _opened(self, options: Mapping[str, Any]) -> _core.Problem:
        with self._as_file() as file, native_options(options) as changes:
            return _core.open_problem(os.fsencode(file), changes)

    @cached_property
    def _problem(self) -> _core.Problem:
        return self._opened({})

    @cached_property
    def _arrays(self) -> dict[str, NDArray[Any]]:
        with np.load(io.BytesIO(self._bytes)) as archive:
            return dict(archive)

    @cached_property
    def _report(self) -> tuple[str, list[Outcome]]:
        text, outcomes = self._problem.report()
        return text, [Outcome(*outcome) for outcome in outcomes]

    @cached_property
    def task(self) -> Task:
        return Task._of(self._problem)

    @property
    def model(self) -> Model:
        return self.task.model

    @property
    def finished(self) -> bool:
        """Whether the optimiser came to its end. If not, `optimize(run)` goes on."""
        return bool(self._arrays["resume_finished"])

    @property
    def report(self) -> str:
        """The motion in physical terms, as the command prints it."""
        return self._report[0]

    @property
    def outcomes(self) -> list[Outcome]:
        return self._report[1]

    @property
    def met(self) -> bool:
        """Whether it is finished and meets all its outcomes."""
        return self.finished and all(outcome.met for outcome in self.outcomes)

    @cached_property
    def share(self) -> float | None:
        """That of `verify` with the task's `uncertainty.trials`, which run when it is first read.

        None for a run that is not finished or has nothing to meet.
        """
        if not self.finished or not self.outcomes:
            return None
        return self.verify(self._problem.trials()).share

    def verify(
        self,
        trials: int = 100,
        *,
        seed: int = 0,
        device: str = "auto",
        precision: Precision | None = None,
        threads: int | None = None,
        set: Mapping[str, Any] | None = None,
    ) -> Verification:
        """Replays the motion with its feedback, or the policy, on fresh variants, as `kinegraph verify` does.

        Args:
            trials: The number of variants.
            seed: Chooses them.
            device: As for Model.
            precision: By default the run's own.
            threads: As for Model.
            set: Changes keys of the task, as in `{"uncertainty.mass": 0.2}`.

        Raises:
            InputError: For a run with no whole motion yet, or a task with nothing to meet.
        """
        count = _checks.count("trials", trials, _checks.MOST_TRIALS)
        seed = _checks.count("seed", seed, _checks.MOST_SEED, least=0)
        changes, problem = assignments({} if set is None else set), self._problem
        f64 = choose_f64(problem.model(), precision or self.precision, problem.start_qpos())
        with self._as_file() as file:
            share, needed, diverged, outcomes, text = problem.verify(
                os.fsencode(file), changes, count, seed, find_device(device), thread_count(threads), f64
            )
        return Verification(count, share, needed, diverged, dict(outcomes), text)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file at one stroke: a failure leaves an earlier one whole."""
        check_destination(self._problem, path)
        _core.write_file(os.fsencode(path), self._bytes)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._arrays:
            raise AttributeError(f"'Run' object has no attribute {name!r}", name=name, obj=self)
        array = self._arrays[name]
        return array.item().decode() if array.dtype.kind == "S" else array

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._arrays]

    def __reduce__(self) -> tuple[Any, ...]:
        return Run._of, (self._bytes,)

    def __repr__(self) -> str:
        return f"<Run of {len(self.loss)} iterations: {self.task.title!r}>"


def check_destination(problem: _core.Problem, path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() != ".npz":
        raise _core.InputError(f"{os.fspath(path)}: the name of a saved run ends in .npz")
    problem.check_output(os.fsencode(path))
