"""Where work runs, and the engines that run it there."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np

from . import _checks, _core

type Precision = Literal["f32", "f64"]


class Operation(IntEnum):
    """As in sim/arrays/program.hpp."""

    FORWARD = 0
    BACKWARD = 1
    LINEARIZE = 2
    BEGIN_EPISODES = 3
    STEP_EPISODES = 4


class Option(IntEnum):
    """Bits."""

    TAPE = 1
    SENSORS = 2
    MOCAP = 4
    LAST_ONLY = 8
    GRIPPING = 16
    BY_FIELDS = 32


type Call = tuple[int, int, int, int, int, int]


def devices() -> dict[str, str]:
    """The name of each usable device, by what `device=` takes for it: "cpu", "cuda:0" and so on."""
    return dict(_core.devices()[0])


def find_device(device: object) -> int:
    """A CUDA ordinal, or -1 for the CPU."""
    if not isinstance(device, str) and type(device).__module__ != "torch":
        raise TypeError(f"device is {device!r}; expected 'auto', 'cpu', 'cuda' or 'cuda:N'")
    number = _core.find_device(str(device))
    if device == "auto" and number < 0 and (reason := _core.devices()[1]):
        _checks.warn(f"Running on the CPU. {reason}")
    return number


def choose_f64(model: _core.CompiledModel, precision: object, qpos: list[float]) -> bool:
    if precision not in (None, "f32", "f64"):
        raise ValueError(f"precision is {precision!r}; expected 'f32' or 'f64'")
    f64, warning = model.choose_precision(None if precision is None else precision == "f64", qpos)
    if warning:
        _checks.warn(warning)
    return f64


def thread_count(threads: int | None) -> int:
    return 0 if threads is None else _checks.count("threads", threads, 1024)


@dataclass(frozen=True)
class Place:
    number: int
    threads: int
    f64: bool

    @property
    def device(self) -> str:
        return "cpu" if self.number < 0 else f"cuda:{self.number}"

    @property
    def dtype(self) -> np.dtype[np.floating]:
        return np.dtype(np.float64 if self.f64 else np.float32)


class Runner:
    """An engine that is opened when it is first needed, and the room that its calls have for contacts."""

    def __init__(self, open: Callable[[], _core.Engine], contact_capacity: int | None) -> None:
        self._open = open
        self._engines: dict[int, _core.Engine] = {}
        self.fixed = contact_capacity is not None
        self._capacity = _checks.count("contact_capacity", contact_capacity, 1 << 16) if self.fixed else None

    @property
    def engine(self) -> _core.Engine:
        # A fork leaves an engine without its threads, so the child opens its own.
        if (process := os.getpid()) not in self._engines:
            self._engines.setdefault(process, self._open())
        return self._engines[process]

    @property
    def capacity(self) -> int:
        if self._capacity is None:
            self._capacity = self.engine.usual_contact_capacity()
        return self._capacity

    def make_room(self, contacts: int) -> None:
        self._capacity = max(self.capacity, (contacts + contacts // 4 + 3) // 4 * 4)
