"""What the package needs of an array library. This is NumPy's; torch's and JAX's derive from it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _checks, _core
from ._device import Call, Place, Runner
from ._status import Status

type Shape = tuple[int, ...]
type Layout = tuple[Shape, str | None] | None
"""Of an output: its shape, and its type if that is not the model's. None leaves it out."""


class Arrays:
    def __init__(self, place: Place) -> None:
        self.place = place

    @property
    def sees_results(self) -> bool:
        """Whether the host can read a call's results with no further wait."""
        return True

    def convert(self, name: str, value: Any, dtype: str | None = None) -> Any:
        """Of the model's type, unless another is given."""
        if getattr(value, "requires_grad", False) or getattr(value, "is_cuda", False):
            raise TypeError(f"{name} is a tensor that has a gradient or is on a GPU; use kinegraph.torch")
        try:
            array = np.asarray(value)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{name} is not an array of numbers: {error}") from None
        if array.dtype.kind not in {None: "fiu", "bool": "b", "int32": "iu"}[dtype]:
            raise TypeError(f"{name} has dtype {array.dtype}; expected {dtype or 'real numbers'}")
        with np.errstate(over="ignore"):
            return array.astype(dtype or self.place.dtype, copy=False)

    def zeros(self, shape: Shape, dtype: str | None = None) -> Any:
        return np.zeros(shape, dtype or self.place.dtype)

    def broadcast(self, array: Any, shape: Shape) -> Any:
        return np.broadcast_to(array, shape)

    def join(self, arrays: Sequence[Any]) -> Any:
        """Along the last axis, into new memory."""
        return np.concatenate(arrays, -1)

    def where(self, mask: Any, chosen: Any, other: Any) -> Any:
        return np.where(mask, chosen, other)

    def constant(self, cache: dict[object, Any], name: str, value: Any) -> Any:
        """For a value of the model's own, which should cross to a GPU only once."""
        return self.convert(name, value)

    def call(
        self,
        engine: _core.Engine,
        call: Call,
        inputs: Sequence[Any],
        layouts: Sequence[Layout],
        seed: int = 0,
    ) -> list[Any]:
        outputs = [layout and np.empty(layout[0], layout[1] or self.place.dtype) for layout in layouts]
        dense = [None if array is None else np.require(array, None, ["C", "A"]) for array in inputs]
        engine.call(call, _unless_empty(dense), _unless_empty(outputs), seed, None)
        return outputs


def _unless_empty(arrays: Sequence[Any]) -> list[Any]:
    return [array if array is not None and array.size else None for array in arrays]


class Worlds:
    """The arguments of one call, which must agree on the number of worlds."""

    def __init__(self, arrays: Arrays, count: int | None = None) -> None:
        self.arrays = arrays
        self.count, self._counted_by = count or 1, "the batch" if count else None
        self.given: dict[str, Any] = {}

    def take(self, name: str, value: Any, *shape: int | str) -> Any:
        """An argument of shape [worlds or 1, *shape]. A word in the shape stands for any length."""
        array = self.given[name] = self.arrays.convert(name, value)
        actual = tuple(array.shape)
        fits = all(isinstance(n, str) or n == m for n, m in zip(shape, actual[1:], strict=False))
        if len(actual) != len(shape) + 1 or not fits:
            expected = ", ".join(map(str, ("worlds", *shape)))
            hint = "; a first axis of one is shared by all worlds" if len(actual) == len(shape) else ""
            raise ValueError(f"{name} has shape {actual}; expected ({expected}){hint}")
        worlds = _checks.count(f"the number of worlds in {name}", actual[0], _checks.MOST_WORLDS)
        if worlds != 1 and self._counted_by is None:
            self.count, self._counted_by = worlds, name
        if worlds not in (1, self.count):
            raise ValueError(f"{name} has {worlds} worlds, and {self._counted_by} has {self.count}")
        return array

    def spread(self, array: Any) -> Any:
        """With a row for every world."""
        if array is None or array.shape[0] == self.count:
            return array
        return self.arrays.broadcast(array, (self.count, *array.shape[1:]))

    def copy(self, array: Any) -> Any:
        """Likewise, in memory of its own."""
        own = self.arrays.zeros((self.count, *array.shape[1:]))
        own[:] = array
        return own

    def take_mask(self, name: str, mask: Any) -> Any:
        """A bool for each world. None chooses all."""
        if mask is None:
            return ~self.arrays.zeros((self.count,), "bool")
        mask = self.arrays.convert(name, mask, "bool")
        if tuple(mask.shape) != (self.count,):
            raise ValueError(f"{name} has shape {tuple(mask.shape)}; expected ({self.count},)")
        return mask


def with_room[Result](
    arrays: Arrays, runner: Runner, attempt: Callable[[int], tuple[Result, Status[Any]]]
) -> tuple[Result, Status[Any]]:
    """Repeats `attempt(contact capacity)` with more room, where the host can see that it overflowed."""
    while True:
        result, status = attempt(runner.capacity)
        if not arrays.sees_results or runner.fixed or not status.overflowed.any():
            return result, status
        runner.make_room(int(status.contacts.max()))
