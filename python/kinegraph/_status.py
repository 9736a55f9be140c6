"""What became of each world."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._model import Model

REPORT_WIDTH = 7
"""Of a WorldReport in sim/arrays/report.hpp."""
_DIVERGED, _OVERFLOWED, _BAD_INPUT, _BAD_PARAMETERS = range(1, 5)


class SimulationError(RuntimeError):
    """Some worlds diverged, ran out of room for contacts, or were refused."""


class SimulationWarning(RuntimeWarning):
    """Some worlds of a call failed, and their results are NaN."""


@dataclass(frozen=True, eq=False)
class Status[Array]:
    """What became of each world in a call. Every array is [worlds], on the device of the results.

    A world that is not `ok` has NaN for results: from the step at which it diverged, or else throughout.
    Its gradient is NaN too, unless the loss has no part of it; then it is zero.
    """

    _reports: Any = field(repr=False)
    _model: Model = field(repr=False)

    def _column(self, index: int, equals: int | None = None) -> Any:
        return self._reports[..., index] if equals is None else self._reports[..., index] == equals

    @property
    def ok(self) -> Array:
        """Neither diverged, nor overflowed, nor refused."""
        return self._as_array(self._column(0, 0))

    @property
    def diverged(self) -> Array:
        """A velocity or an acceleration passed 1e10."""
        return self._as_array(self._column(0, _DIVERGED))

    @property
    def overflowed(self) -> Array:
        """There were more contacts than the model's `contact_capacity`."""
        return self._as_array(self._column(0, _OVERFLOWED))

    @property
    def refused(self) -> Array:
        """An input was not a number within 1e10, or a parameter was not physical."""
        return self._as_array(self._column(0) >= _BAD_INPUT)

    @property
    def contacts(self) -> Array:
        """The most at one step."""
        return self._as_array(self._column(1))

    @property
    def diverged_at(self) -> Array:
        """The first step that diverged, or -1."""
        return self._as_array(self._column(2))

    @property
    def unconverged_steps(self) -> Array:
        """The number of steps at which the solver ran out of iterations."""
        return self._as_array(self._column(3))

    def _as_array(self, value: Array) -> Array:
        return value

    def check(self) -> None:
        """Raises SimulationError, with the worlds and the causes, unless all are `ok`. It waits for a GPU."""
        if trouble := self._trouble():
            raise SimulationError(trouble)

    def _on_host(self) -> Any:
        reports = self._reports.cpu() if hasattr(self._reports, "cpu") else self._reports
        return np.asarray(reports).reshape(-1, REPORT_WIDTH)

    def _trouble(self) -> str:
        reports, sentences = self._on_host(), []
        for mishap in np.unique(reports[reports[:, 0] != 0, 0]):
            worlds = np.flatnonzero(reports[:, 0] == mishap)
            others = f" (and {len(worlds) - 1} more worlds likewise)" if len(worlds) > 1 else ""
            sentences.append(f"world {worlds[0]}: {self._cause(reports[worlds])}{others}")
        return "; ".join(sentences)

    def _cause(self, reports: Any) -> str:
        mishap, contacts, step, _, *fault = reports[0].tolist()
        if mishap == _DIVERGED:
            return f"diverged at step {step}"
        if mishap == _OVERFLOWED:
            return f"had {contacts} contacts, and needs a contact_capacity of {reports[:, 1].max()} or more"
        if mishap == _BAD_INPUT:
            return "an input is not a number within 1e10"
        return self._model._compiled.describe_fault(*fault)

    def _refuse_bad_parameters(self) -> None:
        if (self._on_host()[:, 0] == _BAD_PARAMETERS).any():
            raise ValueError(f"params: {self._trouble()}")

    def __repr__(self) -> str:
        return f"<Status of {self._reports.shape[-2]} worlds>"
