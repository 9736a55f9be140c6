"""The window, which runs as a program of its own."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core
from ._arrays import Arrays, Worlds
from ._calls import take_mocap
from ._device import Place
from ._model import Model
from ._rollout import Rollout
from ._run import Run
from ._task import Task

PROGRAM = Path(__file__).parent / "bin" / "kinegraph"
_MOST_BYTES = 256 << 20


def view(
    source: str | os.PathLike[str] | Run | Task | Model,
    motion: Rollout[Any] | ArrayLike | None = None,
    *,
    ctrl: ArrayLike | None = None,
    mocap_pos: ArrayLike | None = None,
    mocap_quat: ArrayLike | None = None,
    flags: Sequence[str | os.PathLike[str]] = (),
) -> None:
    """Opens the window, and returns when it is closed.

    Args:
        source: A run, a task or a model, or the file of one.
        motion: For a Model: a Rollout of any array library, or qpos as [W, T+1, nq] or [T+1, nq], a row for
            each physics step. The worlds are scrubbed like iterations, and each ends at its first NaN.
        ctrl: The motion's controls, [W, T, nu], for the plots.
        mocap_pos: As for `rollout`.
        mocap_quat: As for `rollout`.
        flags: For the command, as ["--screenshot", "motion.png", "--frames", "3"].

    Raises:
        RuntimeError: If there is no display, or the window fails.
    """
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise RuntimeError("there is no display for the window: neither DISPLAY nor WAYLAND_DISPLAY is set")
    with tempfile.TemporaryDirectory(prefix="kinegraph-") as folder:
        file: str | os.PathLike[str]
        if motion is not None or isinstance(source, Model):
            model = _checks.instance("the source of a motion", source, Model)
            rows = model.qpos0[None] if motion is None else motion
            arrays = _motion_arrays(model, rows, ctrl, (mocap_pos, mocap_quat)) | _model_arrays(model)
            np.savez(file := Path(folder, "python.motions.npz"), **arrays)
        elif isinstance(source, Run):
            source.save(file := Path(folder, "run.npz"))
        elif isinstance(source, Task):
            source._problem.save_task(os.fsencode(file := Path(folder, "task.toml")))
        elif isinstance(source, (str, os.PathLike)):
            file = source
        else:
            raise TypeError(f"source is of type {type(source).__name__}; expected a Run, Task, Model or path")
        done = subprocess.run(
            [PROGRAM, *flags, "--", file], stderr=subprocess.PIPE, text=True, errors="replace"
        )
    if done.returncode != 0:
        raise (_core.InputError if done.returncode == 2 else RuntimeError)(done.stderr.strip())
    sys.stderr.write(done.stderr)


def _model_arrays(model: Model) -> dict[str, Any]:
    """As a saved run holds its model."""
    path, files = model._compiled.files()
    arrays: dict[str, Any] = {"model_path": np.bytes_(path), "model_files": len(files)}
    for index, (name, contents) in enumerate(files):
        arrays[f"model_file_{index}_path"] = np.bytes_(name)
        arrays[f"model_file_{index}"] = np.frombuffer(contents, np.uint8)
    return arrays


def _on_host(value: Any) -> Any:
    return value.detach().cpu() if hasattr(value, "detach") else value


def _motion_arrays(model: Model, motion: Any, ctrl: Any, mocap: tuple[Any, Any]) -> dict[str, Any]:
    """The file of motions in docs/formats.md."""
    worlds = Worlds(Arrays(Place(-1, 0, f64=False)))
    qpos = worlds.arrays.convert("motion", _on_host(motion.qpos if isinstance(motion, Rollout) else motion))
    qpos = worlds.take("motion", qpos[None] if qpos.ndim == 2 else qpos, "rows", model.nq)
    rows = _checks.count("the number of rows in motion", qpos.shape[1], _checks.MOST_STEPS + 1)
    arrays = {"qpos": qpos}
    for name, width in (("qvel", model.nv), ("act", model.na)):
        given = _on_host(getattr(motion, name)) if isinstance(motion, Rollout) else np.zeros((1, rows, width))
        arrays[name] = worlds.take(f"motion.{name}", given, rows, width)
    given = np.zeros((1, rows - 1, model.nu)) if ctrl is None else _on_host(ctrl)
    arrays["ctrl"] = worlds.take("ctrl", given, rows - 1, model.nu)
    if (poses := take_mocap(model, worlds, _on_host(mocap[0]), _on_host(mocap[1]), rows - 1)) and rows > 1:
        by_step = np.concatenate([*map(worlds.spread, poses)], -1)
        arrays["mocap"] = np.concatenate([by_step, by_step[:, -1:]], 1)
    arrays = {name: worlds.spread(array) for name, array in arrays.items()}
    if (size := sum(array.nbytes for array in arrays.values())) > _MOST_BYTES:
        raise ValueError(
            f"motion has {size >> 20} MB, and the window takes {_MOST_BYTES >> 20}; pass fewer worlds"
        )
    sound = np.logical_and.accumulate(np.isfinite(arrays["qpos"]).all(-1), 1)
    sound[:, 0] = True
    kept = {
        name: np.nan_to_num(array[sound[:, 1:] if name == "ctrl" else sound])
        for name, array in arrays.items()
    }
    return kept | {"steps": sound.sum(1) - 1}
