"""For probes: read a student's result as plain data, whichever container it came in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from inspect import isroutine
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from helpers.checks.errors import call_answer
from helpers.checks.task import Json


class Unreadable(Exception):
    """The result is not the kind of thing that the task asks for."""

    @classmethod
    def instead_of(cls, wanted: str, value: object) -> "Unreadable":
        if value is None:
            return cls(f"The check needs {wanted}, but got `None`. Is a `return` missing?")
        if value is ...:
            return cls(f"The check needs {wanted}, but got `...`. Replace the dots with your code.")
        if isroutine(value):
            return cls(f"The check needs {wanted}, but got a function. To call a function, add `()` to it.")
        shape = getattr(value, "shape", ())
        size = f" of shape {shape}" if shape else ""
        if isinstance(value, list | tuple):
            size = f" with {len(value)} items"
        return cls(f"The check needs {wanted}, but got a value of type `{type(value).__name__}`{size}.")


def plain(value: object) -> Json:
    """Nested lists, dicts and scalars with the same content. NaN and infinity stay floats."""
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        value = value.tolist()
    if value is None or value is pd.NA:
        return None
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, pd.DataFrame | Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Sequence | set | frozenset):
        # The shortcut matters for 500 folds of row positions.
        return list(value) if set(map(type, value)) <= {int, float} else [plain(item) for item in value]
    raise Unreadable.instead_of("plain numbers or text", value)


def as_function(answer: object) -> Callable[..., Any]:
    """The answer, if it can be called."""
    if not callable(answer):
        raise Unreadable.instead_of("a function that it can call on new inputs", answer)
    return partial(call_answer, answer)


def as_number(value: Any) -> float:
    """One number, also from a container that holds exactly one."""
    if isinstance(value, np.ndarray | pd.Series) and value.size == 1:
        value = value.item()
    if not isinstance(value, Real):
        raise Unreadable.instead_of("one number", value)
    return float(value)


def as_labels(value: object, wanted: str = "a list of values") -> list[Json]:
    """The items of a list, tuple, set, array, Index or Series."""
    _refuse_iterator(value)
    flat = getattr(value, "ndim", 1) == 1 and not isinstance(value, str | Mapping)
    if not (flat and isinstance(value, Iterable)):
        raise Unreadable.instead_of(wanted, value)
    return plain(value if isinstance(value, np.ndarray) else list(value))


def number_for_each_case(answer: object, cases: Iterable[Sequence[Any]]) -> Json:
    """The whole probe for a function that returns one number. Each case holds its arguments."""
    return [as_number(as_function(answer)(*case)) for case in cases]


def as_numbers(value: object, wanted: str = "a flat list or array of numbers") -> list[float]:
    """The items of a flat container of numbers."""
    items = as_labels(value, wanted)
    if not all(issubclass(kind, Real) for kind in set(map(type, items))):
        at, item = next((at, item) for at, item in enumerate(items) if not isinstance(item, Real))
        found = "itself a list or an array" if isinstance(item, list) else f"`{item!r:.60}`"
        raise Unreadable(f"The check needs {wanted}, but item {at} is {found}, not a number.")
    return [float(item) for item in items]


def as_parts(value: object, count: int, wanted: str) -> Sequence[Any]:
    """The things that a function returns together, as a tuple or a list."""
    if not isinstance(value, tuple | list) or len(value) != count:
        raise Unreadable.instead_of(wanted, value)
    return value


def as_dict(value: object, keys: Sequence[str]) -> Mapping[str, Any]:
    """A dict that has these keys."""
    if not isinstance(value, Mapping):
        raise Unreadable.instead_of("a dict", value)
    _require_names(keys, list(value), "dict", "key")
    return value


def _require_names(needed: Sequence[str], present: Sequence[object], container: str, noun: str) -> None:
    for name in needed:
        if name not in present:
            others = [str(other) for other in present if other not in needed]
            nearest = get_close_matches(name, others, n=1) or others[:6]
            found = f" Instead, it has {', '.join(f'`{other}`' for other in nearest)}." if nearest else ""
            raise Unreadable(f"Your {container} has no {noun} `{name}`.{found}")


def as_table(value: Any, columns: Sequence[str] = ()) -> dict[str, list[Json]]:
    """A DataFrame as a dict of columns. A needed column may also be a level of the index."""
    if not isinstance(value, pd.DataFrame):
        raise Unreadable.instead_of("a DataFrame", value)
    if levels := [name for name in columns if name in value.index.names and name not in value.columns]:
        value = value.reset_index(levels)
    _require_names(columns, list(value.columns), "table", "column")
    return plain(value)


def as_splits(value: Any) -> list[list[list[int]]]:
    """Fixed splits, such as a `Folds` or a list of pairs, as ``[train, test]`` lists of positions."""
    _refuse_iterator(value)
    wanted = "a list of `(train, test)` pairs of row positions"
    if not isinstance(value, Iterable) and hasattr(value, "split"):
        raise Unreadable(f"This is a splitter, a recipe for folds. The check needs the folds: {wanted}.")
    if not isinstance(value, Iterable) or isinstance(value, str | Mapping | pd.DataFrame):
        raise Unreadable.instead_of(wanted, value)
    return [_as_split(pair, number) for number, pair in enumerate(value, start=1)]


def _as_split(pair: Any, number: int) -> list[list[int]]:
    sides = list(pair) if isinstance(pair, np.ndarray) and pair.ndim == 2 else pair
    parts = as_parts(sides, 2, f"a `(train, test)` pair as split {number}")
    positions = [as_numbers(side, f"row positions on each side of split {number}") for side in parts]
    if not all(row.is_integer() for side in positions for row in side):
        raise Unreadable(f"Split {number} holds numbers that are not whole, so they are not row positions.")
    return [[int(row) for row in side] for side in positions]


def _refuse_iterator(value: object) -> None:
    # Reading it would use it up, and the student's next cell would find it empty.
    if isinstance(value, Iterator):
        raise Unreadable("This is a generator, which can be read only once. Keep its items with `list(...)`.")
