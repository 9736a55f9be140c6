"""Fitting a model to logs of a real robot."""

import json
import math
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _checks, _core
from ._device import find_device, thread_count
from ._model import Integrator

type File = str | os.PathLike[str]


class Estimate(NamedTuple):
    """One fitted number, with its standard deviation. It is `determined` if the logs say enough of it."""

    before: float
    value: float
    uncertainty: float
    determined: bool
    at_bound: bool


class FitError(NamedTuple):
    """The root mean square error of one measured quantity, on the fitted and the held-out pieces."""

    unit: str
    fitted_before: float
    fitted_after: float
    held_out_before: float
    held_out_after: float


class Fit(NamedTuple):
    """What `identify` found. `report` has it as the command prints it."""

    parameters: dict[str, Estimate]
    errors: dict[str, FitError]
    iterations: int
    converged: bool
    report: str


class FitProgress(NamedTuple):
    """After an iteration; the first, 0, has the model's own values."""

    iteration: int
    error: float
    held_out_error: float


def _show(progress: FitProgress) -> None:
    held_out = "" if math.isnan(progress.held_out_error) else f", held out {progress.held_out_error:.4g}"
    print(f"iteration {progress.iteration}: error {progress.error:.4g}{held_out}", file=sys.stderr)


def _by_name(entries: list[dict[str, Any]], kind: Any) -> Any:
    return {
        entry["name"]: kind(*(math.nan if entry[key] is None else entry[key] for key in kind._fields))
        for entry in entries
    }


def _bound(part: str, ends: Any) -> str:
    """As --bounds takes it."""
    if np.shape(ends) != (2,):
        raise ValueError(f"bounds[{part!r}] is {ends!r}; expected (low, high)")
    low, high = (
        "" if end in (None, -math.inf, math.inf) else _checks.finite(f"bounds[{part!r}]", end) for end in ends
    )
    return f"{part}={low}:{high}"


def identify(
    model: File,
    logs: File | Sequence[File],
    fit: str | Sequence[str],
    *,
    out: File | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    prior: Mapping[str, float] | None = None,
    piece: float | None = None,
    hold_out: float | None = None,
    iterations: int | None = None,
    time_limit: float | None = None,
    floating: bool = False,
    integrator: Integrator | None = None,
    device: str = "auto",
    threads: int | None = None,
    progress: bool | Callable[[FitProgress], object] = True,
) -> Fit:
    """Fits parameters to logs, as `kinegraph identify` does; docs/identify.md explains the arguments.

    Args:
        model: The path of an MJCF or URDF file.
        logs: The paths of tables.
        fit: Fields such as "dof_damping", parts such as "body_mass:hand", or "delay".
        out: Gets the model's own text with the fitted numbers, after Ctrl-C too.
        bounds: The least and the greatest value, by part. None or an infinity leaves that end as it is.
        prior: How far a value is expected to be from the model's, by part.
        progress: True for lines on standard error, or a function that is called after each iteration. If it
            returns True, the fit stops.
    """
    if not isinstance(model, (str, os.PathLike)):
        raise TypeError(f"model is of type {type(model).__name__}; expected the path of the file to fit")
    options = _core.FitOptions()
    options.parts = [
        _checks.instance("a part of fit", part, str)
        for part in (fit.split(",") if isinstance(fit, str) else fit)
    ]
    options.bounds = [_bound(part, ends) for part, ends in (bounds or {}).items()]
    options.priors = [f"{part}={_checks.positive('prior', spread)}" for part, spread in (prior or {}).items()]
    options.floating = bool(floating)
    if integrator is not None:
        options.set_integrator(_checks.instance("integrator", integrator, str))
    if piece is not None:
        options.piece = _checks.positive("piece", piece)
    if hold_out is not None:
        options.hold_out = _checks.finite("hold_out", hold_out)
    if not 0 <= options.hold_out <= 0.5:
        raise ValueError(f"hold_out is {hold_out}; expected 0 to 0.5")
    if iterations is not None:
        options.iterations = _checks.count("iterations", iterations, 1 << 30)
    paths = [logs] if isinstance(logs, (str, os.PathLike, Mapping)) else list(logs)
    if not all(isinstance(path, (str, os.PathLike)) for path in paths):
        raise TypeError(
            f"logs is of type {type(logs).__name__}; expected the path of a table, or a list of them"
        )
    files = [os.fsencode(path) for path in paths]
    if not files or not options.parts:
        raise ValueError(f"{'fit' if files else 'logs'} is empty")
    limit = math.inf if time_limit is None else _checks.positive("time_limit", time_limit)
    report = _checks.reporter(progress, _show)

    work = _core.Fit(os.fsencode(model), files, options)
    for warning in work.warnings():
        _checks.warn(warning)
    if out is not None:
        if Path(out).suffix.lower() not in (".xml", ".mjcf"):
            raise _core.InputError(f"{os.fspath(out)}: out takes a name that ends in .xml or .mjcf")
        work.check_output(os.fsencode(out))
    try:
        work.run(
            find_device(device), thread_count(threads), limit, lambda *now: not report(FitProgress(*now))
        )
    finally:
        if (result := work.result()) and out is not None:
            try:
                work.save(os.fsencode(out))
            except (RuntimeError, _core.InputError) as error:
                error.add_note(result[1])  # so that the values are not lost
                raise
    assert result
    found = json.loads(result[0])
    for doubt in found["doubts"]:
        _checks.warn(doubt)
    parameters, errors = _by_name(found["parameters"], Estimate), _by_name(found["errors"], FitError)
    return Fit(parameters, errors, found["iterations"], found["converged"], result[1])
