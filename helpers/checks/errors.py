"""Describe an error in an answer: what was raised, in which of the student's lines, and on which inputs."""

import inspect
import linecache
import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from textwrap import shorten
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

IN_RESULT = "None of your lines was running: it happened when what you returned was used. Check its settings."
LONGEST_ERROR = 300
LONGEST_VALUE = 60
# XGBoost puts the time and a C++ file before its message, and a C++ stack after it.
NATIVE_NOISE = re.compile(r"\[\d\d:\d\d:\d\d\] \S+:\d+: |\s*Stack trace:.*", re.DOTALL)
QUOTED_PLACE = re.compile(r'File "(.+)", line (\d+), in (\S+)')
QUOTED_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?: .*\n)*")


def call_answer(answer: Callable[..., Any], *inputs: Any) -> Any:
    """Call an answer. After an error, `describe_error` finds the inputs in this function's frame."""
    return answer(*inputs)


def describe_error(error: BaseException, namespace: Mapping[str, Any]) -> str:
    """A few lines that help to find the cause. ``namespace`` holds the variables of the student's cells."""
    errors = list(_chain(error))
    frames = [entry for each in errors for entry in traceback.walk_tb(each.__traceback__)]
    lines = [_headline(errors[-1])]
    own = [
        (frame.f_code.co_filename, number, frame.f_code.co_name)
        for frame, number in frames
        if frame.f_globals is namespace
    ]
    # Only IPython keeps the lines of a file that does not exist, and it does so for cells.
    quoted = QUOTED_PLACE.findall(str(errors[-1]))
    own += [
        (file, int(number), function)
        for file, number, function in quoted
        if file in linecache.cache and not Path(file).exists()
    ]
    if own:
        lines.append(_place(*own[-1]))
    lines += {out_of_date(frame.f_code.co_name) for frame, _ in frames if _is_out_of_date(frame, namespace)}
    if calls := [frame.f_locals for frame, _ in frames if frame.f_code is call_answer.__code__]:
        lines += ["The inputs were:", *_inputs(calls[0]["answer"], calls[0]["inputs"])]
    elif not own:
        lines.append(IN_RESULT)
    return "\n".join(lines)


def _chain(error: BaseException) -> Iterator[BaseException]:
    """The error, and then the one behind it if it is only a warning that scikit-learn issued in its place."""
    yield error
    if isinstance(error, Warning) and error.__context__ is not None:
        yield error.__context__


def _headline(error: BaseException) -> str:
    text = NATIVE_NOISE.sub("", str(error))
    # When a fit or a scorer fails, scikit-learn may quote a whole traceback, which ends with the cause.
    return shorten(QUOTED_TRACEBACK.split(f"{type(error).__name__}: {text}")[-1], LONGEST_ERROR)


def _place(file: str, number: int, function: str) -> str:
    source = linecache.getline(file, number).strip().replace("`", "'")
    # The function may be an earlier answer, in another cell. A lambda has no name to look for.
    inside = f"in `{function}`, " if function.isidentifier() else ""
    return f"It happened {inside}in line {number} of your cell" + (f": `{source}`" if source else ".")


def _is_out_of_date(frame: FrameType, namespace: Mapping[str, Any]) -> bool:
    code = frame.f_code
    current = getattr(namespace.get(code.co_qualname), "__code__", code)
    return frame.f_globals is namespace and current is not code


def out_of_date(name: str) -> str:
    """What to tell a student whose answer still holds a function that they have defined again since."""
    return (
        f"This is an older version of `{name}`, which a later answer still holds. "
        f"Run every cell that uses `{name}` again, from top to bottom."
    )


def _inputs(answer: Callable[..., Any], inputs: tuple[Any, ...]) -> list[str]:
    try:
        names = list(inspect.signature(answer).parameters)
    except (TypeError, ValueError):
        names = []
    labels = [f"`{name}`" for name in names] + [f"input {at + 1}" for at in range(len(names), len(inputs))]
    return [f"{label}: {_summary(value)}" for label, value in zip(labels, inputs, strict=False)]


def _summary(value: object) -> str:
    if isinstance(value, pd.DataFrame):
        return (
            f"a DataFrame of {len(value)} rows, with the columns {_short(list(value.columns), LONGEST_ERROR)}"
        )
    if isinstance(value, pd.Series):
        return f"a Series of {len(value)} values, {_start(value)}, with the index {_start(value.index)}"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}, {_start(value)}"
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        return f"a list of {len(value)} pairs of arrays"
    return "a function" if inspect.isfunction(value) else _short(value)


def _start(values: ArrayLike) -> str:
    array = np.atleast_1d(values)[:LONGEST_VALUE]
    return _short((array.round(3) if array.dtype.kind == "f" else array).tolist())


def _short(value: object, width: int = LONGEST_VALUE) -> str:
    return f"`{shorten(repr(value), width, placeholder=' ...')}`"
