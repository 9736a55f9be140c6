"""Errors that name the argument, and warnings that point at the caller."""

import difflib
import math
import numbers
import os
import warnings
from collections.abc import Callable, Iterable

MOST_WORLDS = 1 << 20
MOST_STEPS = 200_000
MOST_TRIALS = 10_000
MOST_SEED = (1 << 63) - 1


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    warnings.warn(message, category, stacklevel=2, skip_file_prefixes=(os.path.dirname(__file__),))


def count(name: str, value: object, most: int, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} is {value!r}; expected a whole number")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} is {value}; expected {least} to {most}")
    return int(value)


def finite(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is {value!r}; expected a number")
    if not math.isfinite(value):
        raise ValueError(f"{name} is {value}; expected a finite number")
    return float(value)


def positive(name: str, value: object) -> float:
    if (number := finite(name, value)) <= 0:
        raise ValueError(f"{name} is {value}; expected a positive number")
    return number


def instance[T](name: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{name} is of type {type(value).__name__}; expected {kind.__name__}")
    return value


def reporter[T](
    progress: bool | Callable[[T], object], usual: Callable[[T], object]
) -> Callable[[T], object]:
    if isinstance(progress, bool):
        return usual if progress else lambda _: None
    if not callable(progress):
        raise TypeError(f"progress is {progress!r}; expected True, False or a function")
    return progress


def suggestion(word: object, known: Iterable[str]) -> str:
    """The end of a sentence about an unknown word."""
    words = list(known)
    close = difflib.get_close_matches(str(word), words, 1)
    return f"did you mean {close[0]!r}?" if close else f"expected one of {', '.join(words)}"
