"""Optimising motions and training policies."""

import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from . import _checks, _core
from ._device import Precision, choose_f64, find_device, thread_count
from ._model import Model
from ._run import Run, check_destination
from ._task import Task, TaskOptions

type Source = str | os.PathLike[str] | Model | Task | Run

_SAVE_SECONDS = 60


class Progress(NamedTuple):
    """Where an optimisation stands after an iteration. `completion` goes from 0 to 1."""

    iteration: int
    loss: float
    completion: float
    seconds: float
    activity: str


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped an optimisation. `run` is what it had come to."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run


class _Bar:
    """One line that is redrawn on a terminal; elsewhere, a new line every few seconds."""

    def __init__(self) -> None:
        self._terminal, self._due = sys.stderr.isatty(), 0.0

    def __call__(self, progress: Progress) -> None:
        if progress.seconds < self._due:
            return
        self._due = progress.seconds + (0.1 if self._terminal else 5)
        line = (
            f"[{'#' * int(16 * progress.completion):.<16}] {progress.completion:4.0%}  "
            f"iteration {progress.iteration + 1}  loss {progress.loss:.4g}  {progress.activity}"
        )
        print(f"\r\033[K{line:.79}" if self._terminal else f"{line}\n", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._terminal:
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def _save(optimization: _core.Optimization, out: str | os.PathLike[str] | None) -> Run:
    with tempfile.TemporaryDirectory(prefix="kinegraph-") as folder:
        file = Path(folder, "run.npz")
        if warning := optimization.save(os.fsencode(file)):
            _checks.warn(warning)
        contents = file.read_bytes()
    try:
        if out is not None:
            _core.write_file(os.fsencode(out), contents)
    except RuntimeError as error:
        _checks.warn(f"The run was not written, but Run.save can still write it: {error}")
    return Run._of(contents)


def _open(source: Source, options: TaskOptions) -> tuple[_core.Problem, tuple[Any, ...]]:
    """With the device, precision and threads that go with the source."""
    if isinstance(source, (str, os.PathLike)) and Path(source).suffix.lower() == ".npz":
        source = Run(source)
    if isinstance(source, Run):
        return source._opened(options), ("auto", source.precision, None)
    task = Task(source, **options)
    return task._problem, task._settings[:3] or ("auto", None, None)


def optimize(
    source: Source,
    *,
    device: str | None = None,
    precision: Precision | None = None,
    threads: int | None = None,
    iterations: int | None = None,
    time_limit: float | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool | Callable[[Progress], object] = True,
    **options: Unpack[TaskOptions],
) -> Run:
    """Optimises a motion, as `kinegraph optimize` does. `Run.met` says whether it reaches its goal.

    Args:
        source: Whatever Task takes, or a Run or its file to go on with.
        device: As for Model. By default that of a Model that was given, or else "auto".
        precision: Likewise; a run goes on in its own.
        threads: Likewise.
        iterations: Runs this many, finished or not.
        time_limit: Stops after this many seconds.
        out: An .npz file, which is written every minute, at the end, and on Ctrl-C or an error.
        progress: True for a bar on standard error, or a function that is called after each iteration. If it
            returns True, the optimisation stops.
        **options: Changes to the task: see TaskOptions.

    Raises:
        Interrupted: On Ctrl-C, with the run so far.
    """
    started = time.monotonic()
    most = math.inf if iterations is None else _checks.count("iterations", iterations, 1 << 30)
    limit = math.inf if time_limit is None else _checks.positive("time_limit", time_limit)
    report = _checks.reporter(progress, bar := _Bar())
    problem, usual = _open(source, options)
    if out is not None:
        check_destination(problem, out)
    f64 = choose_f64(problem.model(), precision or usual[1], problem.start_qpos())
    number = find_device(usual[0] if device is None else device)
    optimization = _core.Optimization(
        problem, number, thread_count(usual[2] if threads is None else threads), f64
    )

    done, saved = 0, started
    try:
        while done < most and (iterations or not optimization.finished()):
            left = limit - (time.monotonic() - started)
            if left <= 0 or (iteration := optimization.iterate(left)) is None:
                break
            messages, index, loss, activity = iteration
            done += 1
            for message in messages:
                _checks.warn(message)
            completion = done / most if iterations else optimization.completion()
            if report(Progress(index, loss, completion, time.monotonic() - started, activity)):
                break
            if out is not None and time.monotonic() > saved + _SAVE_SECONDS:
                _save(optimization, out)
                saved = time.monotonic()
    except KeyboardInterrupt:
        raise Interrupted(_save(optimization, out)) from None
    except Exception:
        if done and out is not None:
            _save(optimization, out)
        raise
    finally:
        if progress is True:
            bar.clear()
    return _save(optimization, out)


def train(
    source: Source,
    *,
    device: str | None = None,
    precision: Precision | None = None,
    threads: int | None = None,
    iterations: int | None = None,
    time_limit: float | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool | Callable[[Progress], object] = True,
    **options: Unpack[TaskOptions],
) -> Run:
    """Trains a feedback policy, as `kinegraph train` does. The arguments are those of `optimize`."""
    if options.setdefault("optimizer", "policy") != "policy":
        raise ValueError(f"optimizer is {options['optimizer']!r}, and train takes only 'policy'")
    return optimize(
        source,
        device=device,
        precision=precision,
        threads=threads,
        iterations=iterations,
        time_limit=time_limit,
        out=out,
        progress=progress,
        **options,
    )
