"""Read columns of text as numbers, dates or categories, and read new rows as the training rows were."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .inputs import Floats, listing

MOST_NUMBERED_LEVELS = 10  # More different values that start with a number are taken for measurements.
NUMBER_WITH_UNIT = r"^(?:USD|EUR|GBP|CHF|INR|Rs)?\W*\d[\d\W]*(\D*|(?<= ).*)$"  # Such as "12,5" or "90 m2".
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = rf"\d\d?\W{MONTH}\W\d\d|{MONTH} \d\d?, \d\d|\d{{4}}-\d\d-\d\d"
NOT_A_LEVEL = r"\W*(n\W?[ad]|nan|null|missing|unknown)?\W*|[<>≤≥]=? ?[\d.,]+|-?\d+,\d+"


def is_number(dtype: Any) -> bool:
    """Whether a column holds numbers or booleans, nullable or not."""
    return dtype.kind in "biuf"


def as_numbers(column: pd.Series) -> Floats:
    """A column as floats; dates and durations in seconds."""
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    return column.to_numpy(dtype=float, na_value=np.nan)


def as_dates(column: pd.Series) -> pd.Series:
    """Dates, or text such as 2024-01-31, as timestamps. They get a time zone only if they have one."""
    has_zone = pd.Timestamp(column.dropna().iloc[0]).tz is not None
    return pd.to_datetime(column.astype(object), format="ISO8601", utc=has_zone)


def read_columns(frame: pd.DataFrame, like: pd.DataFrame | None = None) -> pd.DataFrame:
    """The frame with its text read. With `like`, each column is stored as that table's column is."""
    frame = frame.copy(deep=False)
    for at, (_, column) in enumerate(frame.items()):
        read = read_text(column) if like is None else read_like(column, like.iloc[:, at])
        if read is not column:
            frame.isetitem(at, read)
    return frame


def read_text(column: pd.Series) -> pd.Series:
    """A column of text or objects as dates, numbers, or else categories."""
    if column.dtype.kind not in "OU" or column.dtype == "category":
        return column
    if pd.api.types.infer_dtype(column) in ("date", "datetime"):
        return as_dates(column)
    with suppress(ValueError, TypeError):
        return pd.Series(as_numbers(column), index=column.index)
    counts = column.value_counts().rename(str)
    words = counts[pd.to_numeric(counts.index, errors="coerce").isna()]
    numbered = max(counts.index.str.extract(NUMBER_WITH_UNIT, expand=False).value_counts(), default=0)
    is_slip = words.index.str.fullmatch(NOT_A_LEVEL, case=False).all() or words.sum() < counts.sum() / 20
    numbered = max(numbered, counts.index.str.match(DATE, case=False).sum())
    # As categories, measurements and dates would lose their order without a word.
    if numbered > len(counts) / 2 and (numbered > MOST_NUMBERED_LEVELS or (len(counts) > 2 and is_slip)):
        raise ValueError(
            f"The column {column.name!r} holds numbers mixed with the text {listing(words.index, 3)}. "
            "If these are measurements, correct the text and use pd.to_numeric (errors='coerce' makes text "
            "missing). For decimal commas, read the file with decimal=','. For dates, use pd.to_datetime. "
            "If they are codes, use .astype('category')."
        )
    return column.astype("category")


def read_like(column: pd.Series, like: pd.Series) -> pd.Series:
    """A column of new rows, stored as the column `like` of the training rows."""
    if like.dtype.kind in "OU":
        is_category = like.dtype == "category"
        levels = like.cat.categories if is_category else pd.Index(like.dropna().unique(), dtype=object)
        column = respell(column, levels)
        new = [value for value in column.dropna().unique() if value not in levels]
        dtype = pd.CategoricalDtype([*levels, *new], like.cat.ordered) if is_category else like.dtype
        return column.astype(dtype)
    if column.dtype == like.dtype or (is_number(column.dtype) and is_number(like.dtype)):
        return column
    with suppress(ValueError, TypeError):
        if is_number(like.dtype) and column.dtype.kind in "OU":
            return pd.Series(as_numbers(respell(column, [False, True])), index=column.index)
        if like.dtype.kind in "mM" and column.isna().all():
            return pd.Series(pd.NaT, column.index, like.dtype)
        if like.dtype.kind in "mM" and column.dtype.kind in ("O", "U", like.dtype.kind):
            times = pd.to_timedelta(column.astype(object)) if like.dtype.kind == "m" else as_dates(column)
            return times.astype(like.dtype)  # This fails if only one of the two has a time zone.
    read_text(column.rename(like.name))  # It has the better message for a slip among numbers.
    raise ValueError(
        f"The column {like.name!r} has the type {like.dtype} in the training rows, but the new rows hold "
        f"{listing(column.dropna().unique(), 3)}. Convert it to the same type in both tables."
    )


def respell(column: pd.Series, levels: Any) -> pd.Series:
    """Each value as the level that it stands for: a file can turn the text "4" into 4, or True into text."""

    def meaning(value: Any) -> Any:
        with suppress(ValueError, TypeError):
            return float(str(value))
        return str(value).lower()  # pandas reads "true", "True" and "TRUE" as True.

    values, known = column.astype(object), set(levels)
    # Only a value of the other type is matched, so the texts "01" and "1" stay two levels.
    twins = {(not isinstance(level, str), meaning(level)): level for level in levels}
    new = [value for value in values.unique() if value not in known]
    changes = {value: twins.get((isinstance(value, str), meaning(value)), value) for value in new}
    return pd.Series([changes.get(value, value) for value in values], column.index, object, column.name)
